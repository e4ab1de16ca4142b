// Parses the lines that ripgrep prints, as they stream in. A line that is too long is cut to the part around its match.
import { ToolError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import { countCharacters, firstCharacters, indexAfterCharacters } from "../text/characters.ts";

/** One line of a result: a matching line, or a line of context. */
export interface Row {
  path: string;
  line: number;
  /** Where the match starts, in code points from 1. */
  column: number;
  text: string;
  /** Present when `text` is only the part of the line around its match. */
  cut?: true;
  context?: true;
  /** For a PDF. */
  page?: number;
  /** For an email, whose `line` is that of a read in this mode. */
  mode?: "document";
  /** The declaration around the line, if that was asked for. */
  symbol?: string | null;
  /** In text that has headings: the declaration around this row's match, with its line, or null at the top level. */
  heading?: string | null;
}

type LineExcerpt = Pick<Row, "column" | "text" | "cut">;

/** Returns true to stop the search. */
export type RowReceiver = (row: Row) => boolean | undefined;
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
const SHOWN_BEFORE = 100;
const SHOWN_AFTER = 300;
/** Enough for the longest line that is shown whole, and a little more. */
const KEPT_BYTES = 4 * LIMITS.line_characters + 8;

/**
 * Joins the text before the match and the text from it on. `skipped` counts characters already dropped from the start.
 */
function excerpt(before: string, after: string, skipped = 0): LineExcerpt {
  const leading = countCharacters(before);
  const column = skipped + leading + 1;
  if (column - 1 + countCharacters(after) <= LIMITS.line_characters) return { column, text: before + after };
  const start = indexAfterCharacters(before, Math.max(0, leading - SHOWN_BEFORE));
  return { column, text: before.slice(start) + firstCharacters(after, SHOWN_AFTER), cut: true };
}

export function excerptOfBytes(line: Buffer, matchAt: number): LineExcerpt {
  const end = line.at(-1) === 0x0d ? line.length - 1 : line.length;
  const split = Math.min(matchAt, end);
  return excerpt(line.toString("utf8", 0, split), line.toString("utf8", split, Math.min(end, split + KEPT_BYTES)));
}

/** Builds the excerpt of a line that arrives in pieces, in constant memory. */
class LongLine {
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  #before = "";
  #skipped = 0;
  #after: Buffer = Buffer.alloc(0);

  constructor(private bytesToMatch: number) {}

  add(piece: Buffer): void {
    const split = Math.min(this.bytesToMatch, piece.length);
    this.bytesToMatch -= split;
    const before = this.#before + this.#decoder.decode(piece.subarray(0, split), { stream: true });
    const surplus = Math.max(0, countCharacters(before) - KEPT_BYTES);
    this.#before = before.slice(indexAfterCharacters(before, surplus));
    this.#skipped += surplus;
    const room = KEPT_BYTES - this.#after.length;
    if (room > 0) this.#after = Buffer.concat([this.#after, piece.subarray(split, split + room)]);
  }

  finish(): LineExcerpt {
    const before = this.#before + this.#decoder.decode();
    const after = this.#after.toString();
    return excerpt(after ? before : before.replace(/\r$/, ""), after.replace(/\r$/, ""), this.#skipped);
  }
}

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

function rowAt({ path, line, context }: Pick<LinePrefix, "path" | "line" | "context">, shown: LineExcerpt): Row {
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
        if (receive(rowAt(prefix, shown))) return true;
        long = undefined;
      }
      at = end < 0 ? bytes.length : end + 1;
    }
    held = bytes.subarray(at);
    return false;
  };
}

export type JsonData = { text: string } | { bytes: string };

export interface JsonMessage {
  type: string;
  data: {
    path: JsonData;
    lines: JsonData;
    line_number: number;
    submatches: { start: number; end: number; replacement?: JsonData }[];
  };
}

export function bytesOfData(data: JsonData): Buffer {
  return "text" in data ? Buffer.from(data.text) : Buffer.from(data.bytes, "base64");
}

/** Yields a row for each line that a match touches. A line on which no match starts has column 1. */
function* rowsOfMessage({ type, data }: JsonMessage): Generator<Row> {
  if (type !== "match" && type !== "context") return;
  const [path, lines] = [bytesOfData(data.path).toString(), bytesOfData(data.lines)];
  let next = 0;
  for (let start = 0, line = data.line_number; start < lines.length; line++) {
    const end = lines.includes(LF, start) ? lines.indexOf(LF, start) : lines.length;
    while ((data.submatches[next]?.start ?? start) < start) next++;
    const matchAt = data.submatches[next]?.start ?? start;
    const shown = excerptOfBytes(lines.subarray(start, end), matchAt <= end ? matchAt - start : 0);
    yield rowAt({ path, line, context: type === "context" }, shown);
    start = end + 1;
  }
}

/** Parses `--json`. `receive` returns true to stop the search. */
export function parseMessages(
  receive: (message: JsonMessage) => boolean,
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
