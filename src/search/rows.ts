// Reads ripgrep's lines as they stream in.
import { ToolError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import { type Excerpted, excerptOfBytes, LongLine } from "./excerpt.ts";

export interface Row extends Excerpted {
  path: string;
  line: number;
  context?: true;
}

/** Returns true once it wants no more. */
export type RowReceiver = (row: Row) => boolean;
type ChunkReceiver = (chunk: Buffer) => boolean;

/** Not `--json`, which lists every match in a line: a 5 MB line would come as 250 MB. */
export const ROW_FLAGS = [
  "--line-number",
  "--column",
  "--no-heading",
  "--no-context-separator",
  "--field-match-separator=\\x00",
  "--field-context-separator=\\x01",
];

const LF = 0x0a;
const LONGEST_HELD_BYTES = 256 * 1024;
/** The line number, then a column or the mark of context. A match at the very end of a file has no column. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are the separators that ROW_FLAGS asks for
const NUMBERS = /^(\d+)(?:(\x01)|\0(?:(\d+)\0)?)/;
const LONGEST_NUMBERS = 40;

interface Heading {
  path: string;
  line: number;
  context: boolean;
  /** Where the text starts in the output, and the match in the text. */
  textAt: number;
  matchAt: number;
}

function headingAt(bytes: Buffer, start: number, pathEnd: number): Heading {
  const numbers = bytes.toString("latin1", pathEnd + 1, pathEnd + LONGEST_NUMBERS);
  const [all = "", line, context, column = Number.POSITIVE_INFINITY] = NUMBERS.exec(numbers) ?? [];
  return {
    path: bytes.toString("utf8", start, pathEnd),
    line: Number(line),
    context: context !== undefined,
    textAt: pathEnd + 1 + all.length,
    matchAt: context ? 0 : Number(column) - 1,
  };
}

function rowOf({ path, line, context }: Pick<Heading, "path" | "line" | "context">, shown: Excerpted): Row {
  return context ? { path, line, ...shown, context } : { path, line, ...shown };
}

export function lineRows(receive: RowReceiver): ChunkReceiver {
  let held: Buffer = Buffer.alloc(0);
  let long: { heading: Heading; line: LongLine } | undefined;
  return (chunk) => {
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    let at = 0;
    while (at < bytes.length) {
      // A path may hold a line break, but never a NUL.
      const pathEnd = long ? at : bytes.indexOf(0, at);
      const end = pathEnd < 0 ? -1 : bytes.indexOf(LF, pathEnd);
      if (!long && end < 0) {
        if (bytes.length - at < LONGEST_HELD_BYTES) break;
        const heading = headingAt(bytes, at, pathEnd);
        long = { heading, line: new LongLine(heading.matchAt) };
        at = heading.textAt;
      }
      long?.line.add(bytes.subarray(at, end < 0 ? undefined : end));
      if (end >= 0) {
        const heading = long?.heading ?? headingAt(bytes, at, pathEnd);
        const shown = long?.line.finish() ?? excerptOfBytes(bytes.subarray(heading.textAt, end), heading.matchAt);
        if (receive(rowOf(heading, shown))) return true;
        long = undefined;
      }
      at = end < 0 ? bytes.length : end + 1;
    }
    held = bytes.subarray(at);
    return false;
  };
}

type Data = { text: string } | { bytes: string };

interface Message {
  type: string;
  data: { path: Data; lines: Data; line_number: number; submatches: { start: number }[] };
}

function bytesOf(data: Data): Buffer {
  return "text" in data ? Buffer.from(data.text) : Buffer.from(data.bytes, "base64");
}

/** A row for each line that a match touches. One that the match only runs on into has column 1. */
function* rowsOfMessage({ type, data }: Message): Generator<Row> {
  if (type !== "match" && type !== "context") return;
  const [path, lines] = [bytesOf(data.path).toString(), bytesOf(data.lines)];
  let next = 0;
  for (let start = 0, line = data.line_number; start < lines.length; line++) {
    const end = lines.includes(LF, start) ? lines.indexOf(LF, start) : lines.length;
    while ((data.submatches[next]?.start ?? start) < start) next++;
    const matchAt = data.submatches[next]?.start ?? start;
    const shown = excerptOfBytes(lines.subarray(start, end), matchAt <= end ? matchAt - start : 0);
    yield rowOf({ path, line, context: type === "context" }, shown);
    start = end + 1;
  }
}

/** Only `--json` says where the matches are in a run of lines. */
export function multilineRows(receive: RowReceiver): ChunkReceiver {
  let pieces: Buffer[] = [];
  let heldBytes = 0;
  return (chunk) => {
    let at = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, at)) {
      const message = JSON.parse(Buffer.concat([...pieces, chunk.subarray(at, end)]).toString());
      if (rowsOfMessage(message).some(receive)) return true;
      [pieces, heldBytes, at] = [[], 0, end + 1];
    }
    pieces.push(chunk.subarray(at));
    heldBytes += chunk.length - at;
    if (heldBytes <= LIMITS.edit_bytes) return false;
    const cause = `One run of multiline matches takes over ${LIMITS.edit_bytes / MIB} MiB`;
    throw new ToolError("too_large", `${cause}. Match less, as with .*? for .*, or leave out multiline.`);
  };
}
