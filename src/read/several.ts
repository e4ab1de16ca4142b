// `read_file` with `also` or a glob: several places in one call, which share its budget.
import { type ErrorCode, ToolError, toToolError } from "../errors.ts";
import { type Address, formatAddress, parseAddress, splitHeadAndTail } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { type ReadRequest, read } from "./read.ts";
import type { Part, Reading } from "./result.ts";

interface FailedRead {
  path: string;
  error: { code: ErrorCode; message: string };
}

export type Several<Result> = Result & { also?: (Result | FailedRead)[] };

/** What a long file must leave for each read after it. */
const RESERVED_BYTES = 3000;
/** Room for a read's own summary line and notes. */
const SUMMARY_BYTES = 250;
/** With more, the summaries would leave no room for text. */
const MAX_PLACES = 64;

interface PendingRead {
  /** Whether it comes from the first path, which is read with all of the arguments. */
  isMain: boolean;
  path: string | undefined;
  read(call: Call, earlier?: Part[]): Promise<Reading>;
}

/** The addresses that one path stands for: each file of a glob, and the head and the tail of `a.ts:1-20,-5`. */
async function expand(input: string, call: Call): Promise<Address[]> {
  const { roots } = call.workspace;
  const address = parseAddress(input, roots);
  if (address.regex) return [address];
  if (address.type !== "glob") return splitHeadAndTail(address, roots);
  const files = await (await import("./matches.ts")).filesOfGlob(address.path, call);
  return files.flatMap((file) => splitHeadAndTail(parseAddress(file + address.suffix, roots), roots));
}

/** A path that cannot be expanded is one place, whose read fails. */
async function placesToRead(paths: (string | undefined)[], request: ReadRequest, call: Call): Promise<PendingRead[]> {
  const { style, encoding, overhead, describeWhitespace, brief } = request;
  const places: PendingRead[] = [];
  for (const [index, input] of paths.entries()) {
    const isMain = index === 0;
    const args = isMain ? request : { style, encoding, overhead, describeWhitespace, brief };
    try {
      for (const address of input === undefined ? [undefined] : await expand(input, call)) {
        const path = address && formatAddress(address);
        places.push({
          isMain,
          path,
          read: (shared, earlier) => read({ ...args, file_path: path, address, earlier }, shared),
        });
      }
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
): Promise<Several<Reading>> {
  const needsMain = request.file_path !== undefined || request.match_id !== undefined || also.length === 0;
  const places = await placesToRead(needsMain ? [request.file_path, ...also] : also, request, call);
  if (places.length === 1 && places[0]) return places[0].read(call);

  let first: Reading | undefined;
  let firstError: unknown;
  const others: (Reading | FailedRead)[] = [];
  const earlier: Part[] = [];
  let room = call.budget;
  for (const [index, { isMain, path = "", read }] of places.entries()) {
    if (needsMain && !isMain && !first) break;
    const budget = shareOf(room, places.length - index - 1);
    room -= SUMMARY_BYTES;
    try {
      const result = await read({ ...call, budget, ignore: index === 0 ? call.ignore : () => {} }, earlier);
      earlier.push(...(result.parts ?? []));
      room -= Buffer.byteLength(result.content);
      if (result.elided) room -= request.overhead?.of(result.elided) ?? 0;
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
