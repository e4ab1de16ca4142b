// `read_file` with `also`: several places in one call, which share its budget.
import { type ErrorCode, ToolError, toToolError } from "../errors.ts";
import type { Call } from "../workspace/call.ts";
import { placesOf, readPlace } from "./places.ts";
import type { ReadRequest } from "./read.ts";
import type { ReadResult } from "./result.ts";

export interface FailedRead {
  path: string;
  error: { code: ErrorCode; message: string };
}

export type Reads = ReadResult & { also?: (ReadResult | FailedRead)[] };

/** What a long file must leave for each read after it. */
const RESERVED_BYTES = 3000;
/** Room for a read's own summary line and notes. */
const SUMMARY_BYTES = 250;
/** With more, the summaries would leave no room for text. */
const MAX_PLACES = 64;

interface Place {
  /** Whether it comes from the first path, which is read with all of the arguments. */
  isMain: boolean;
  path: string | undefined;
  read(call: Call): Promise<ReadResult>;
}

/** A path that cannot be expanded is one place, whose read fails. */
async function placesToRead(paths: (string | undefined)[], request: ReadRequest, call: Call): Promise<Place[]> {
  const { style, encoding, context_before, context_after } = request;
  const places: Place[] = [];
  for (const [index, input] of paths.entries()) {
    const isMain = index === 0;
    const args = isMain ? request : { style, encoding, context_before, context_after };
    try {
      for (const path of input === undefined ? [input] : await placesOf(input, call))
        places.push({ isMain, path, read: (shared) => readPlace({ ...args, file_path: path }, shared) });
    } catch (error) {
      places.push({ isMain, path: input, read: () => Promise.reject(error) });
    }
  }
  if (places.length <= MAX_PLACES) return places;
  throw new ToolError("too_large", `These paths stand for ${places.length} reads. Ask for ${MAX_PLACES} at most.`);
}

/** The budget of one read, if `later` reads are to share `room` with it. */
function shareOf(room: number, later: number): number {
  return Math.max(1, Math.floor(Math.max(room / (later + 1), room - RESERVED_BYTES * later) - SUMMARY_BYTES));
}

/**
 * The result is that of the first place that can be read, with the others in `also`. A failure is reported there too,
 * unless nothing of `file_path` can be read, or nothing at all.
 */
export async function readSeveral(
  { also = [], ...request }: ReadRequest & { also?: string[] },
  call: Call,
): Promise<Reads> {
  const needsMain = request.file_path !== undefined || request.match_id !== undefined || also.length === 0;
  const places = await placesToRead(needsMain ? [request.file_path, ...also] : also, request, call);
  if (places.length === 1 && places[0]) return places[0].read(call);

  let first: ReadResult | undefined;
  let firstError: unknown;
  const others: (ReadResult | FailedRead)[] = [];
  let room = call.budget;
  for (const [index, { isMain, path = "", read }] of places.entries()) {
    if (needsMain && !isMain && !first) break;
    const budget = shareOf(room, places.length - index - 1);
    room -= SUMMARY_BYTES;
    try {
      const result = await read({ ...call, budget, ignore: index === 0 ? call.ignore : () => {} });
      room -= Buffer.byteLength(result.content);
      if (first && result.images?.length) result.notes.push("Read it alone to see its pictures.");
      if (first) others.push({ ...result, images: undefined });
      first ??= result;
    } catch (error) {
      const { code, message } = toToolError(error);
      if (code === "cancelled") throw error;
      firstError ??= error;
      others.push({ path, error: { code, message } });
    }
  }
  if (!first) throw firstError;
  return { ...first, also: others };
}
