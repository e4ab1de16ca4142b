// Parses the lines that ripgrep prints, as they stream in.
import { ToolError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import { type Excerpt, excerptOfBytes, LongLine } from "./excerpt.ts";

/** One line of a result: a matching line, or a line of context. */
export interface Row extends Excerpt {
  path: string;
  line: number;
  context?: true;
  /** For a PDF. */
  page?: number;
  /** For an email, whose `line` is that of a read in this mode. */
  mode?: "document";
  /** The declaration around the line, if that was asked for. */
  symbol?: string | null;
}

/** Returns true to stop the search. */
export type RowReceiver = (row: Row) => boolean;
export type ChunkReceiver = (chunk: Buffer) => boolean;

/** The plain format is used because `--json` lists every match in a line, so a 5 MB line could come as 250 MB. */
export const ROW_FLAGS = [
  "--line-number",
  "--column",
  "--no-heading",
  "--no-context-separator",
  "--field-match-separator=\\x00",
  "--field-context-separator=\\x01",
];

const LF = 0x0a;
const MAX_BUFFERED_BYTES = 256 * 1024;
/** The line number, then a column or the mark of context. A match at the very end of a file has no column. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are the separators that ROW_FLAGS asks for
const NUMBERS = /^(\d+)(?:(\x01)|\0(?:(\d+)\0)?)/;
const MAX_NUMBERS_BYTES = 40;

interface LinePrefix {
  path: string;
  line: number;
  context: boolean;
  /** Where the text starts in the output. */
  textAt: number;
  /** Where the match starts in the text. */
  matchAt: number;
}

function prefixAt(bytes: Buffer, start: number, pathEnd: number): LinePrefix {
  const numbers = bytes.toString("latin1", pathEnd + 1, pathEnd + MAX_NUMBERS_BYTES);
  const [all = "", line, context, column = Number.POSITIVE_INFINITY] = NUMBERS.exec(numbers) ?? [];
  return {
    path: bytes.toString("utf8", start, pathEnd),
    line: Number(line),
    context: context !== undefined,
    textAt: pathEnd + 1 + all.length,
    matchAt: context ? 0 : Number(column) - 1,
  };
}

function rowOf({ path, line, context }: Pick<LinePrefix, "path" | "line" | "context">, shown: Excerpt): Row {
  return context ? { path, line, ...shown, context } : { path, line, ...shown };
}

/** Parses the format that `ROW_FLAGS` asks for. A very long line is read in pieces, so that it is never held whole. */
export function lineRows(receive: RowReceiver): ChunkReceiver {
  let held: Buffer = Buffer.alloc(0);
  let long: { prefix: LinePrefix; line: LongLine } | undefined;
  return (chunk) => {
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    let at = 0;
    while (at < bytes.length) {
      // A path may hold a line break, but never a NUL.
      const pathEnd = long ? at : bytes.indexOf(0, at);
      const end = pathEnd < 0 ? -1 : bytes.indexOf(LF, pathEnd);
      if (!long && end < 0) {
        if (bytes.length - at < MAX_BUFFERED_BYTES) break;
        const prefix = prefixAt(bytes, at, pathEnd);
        long = { prefix, line: new LongLine(prefix.matchAt) };
        at = prefix.textAt;
      }
      long?.line.add(bytes.subarray(at, end < 0 ? undefined : end));
      if (end >= 0) {
        const prefix = long?.prefix ?? prefixAt(bytes, at, pathEnd);
        const shown = long?.line.finish() ?? excerptOfBytes(bytes.subarray(prefix.textAt, end), prefix.matchAt);
        if (receive(rowOf(prefix, shown))) return true;
        long = undefined;
      }
      at = end < 0 ? bytes.length : end + 1;
    }
    held = bytes.subarray(at);
    return false;
  };
}

type Data = { text: string } | { bytes: string };

export interface Message {
  type: string;
  data: {
    path: Data;
    lines: Data;
    line_number: number;
    submatches: { start: number; end: number; replacement?: Data }[];
  };
}

export function bytesOf(data: Data): Buffer {
  return "text" in data ? Buffer.from(data.text) : Buffer.from(data.bytes, "base64");
}

/** Yields a row for each line that a match touches. A line on which no match starts has column 1. */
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

/** Parses `--json`. `receive` returns true to stop the search. */
export function parseMessages(
  receive: (message: Message) => boolean,
  maxBytes: number,
  tooLarge: () => ToolError,
): ChunkReceiver {
  let pieces: Buffer[] = [];
  let heldBytes = 0;
  return (chunk) => {
    let at = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, at)) {
      if (receive(JSON.parse(Buffer.concat([...pieces, chunk.subarray(at, end)]).toString()))) return true;
      [pieces, heldBytes, at] = [[], 0, end + 1];
    }
    pieces.push(chunk.subarray(at));
    heldBytes += chunk.length - at;
    if (heldBytes > maxBytes) throw tooLarge();
    return false;
  };
}

/** `--json` is the only format that says where matches start when they span several lines. */
export function multilineRows(receive: RowReceiver): ChunkReceiver {
  const cause = `One run of multiline matches takes over ${LIMITS.edit_bytes / MIB} MiB`;
  const tooLarge = (): ToolError =>
    new ToolError("too_large", `${cause}. Match less, as with .*? for .*, or leave out multiline.`);
  return parseMessages((message) => rowsOfMessage(message).some(receive), LIMITS.edit_bytes, tooLarge);
}
