// The last step of a read: formats the lines that fit the budget, and records that the caller has seen them.
import { imagesWithin } from "../formats/figures.ts";
import type { Kind } from "../formats/format.ts";
import { LIMITS } from "../limits.ts";
import { codecFor, HEAD_BYTES } from "../text/encoding.ts";
import type { Line } from "../text/line-reader.ts";
import { formatRanges, type LineRange } from "../text/ranges.ts";
import { CONTROL_EXCEPT_TAB, numberedRow, type Style } from "../text/styles.ts";
import type { TextSource } from "../text/text-source.ts";
import { readWindow, type TextWindow, type WindowOptions } from "../text/window.ts";
import { counted, listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { NO_LINES, type Sighting } from "../workspace/session/seen.ts";
import type { Content } from "./convert.ts";
import type { Overhead, Reading } from "./result.ts";

export interface ShowOptions {
  style?: Style;
  column?: number;
  overhead?: Overhead;
  /** Whether to say in words what the plain style has no marks for, and an edit of the lines must know. */
  describeWhitespace?: boolean;
  /** Whether the reader pays for every byte, and so gets a shorter form of what would be very long. */
  brief?: boolean;
}

const MAX_LINES_NAMED = 8;
/** Enough of a very long line to tell what it is. */
const GLIMPSE_CHARACTERS = 200;
/** Where more lines than this share are very long, they are what is being read. */
const STRAY_SHARE = 0.1;
/** A listing, a query's rows or some of a PDF's pages are not all that a file holds, even if read to their end. */
const WHOLE_CONVERSIONS: Kind[] = ["text", "notebook", "document", "image"];

export function windowOptions(content: Content, asked: ShowOptions, call: Call): WindowOptions {
  let style = content.selector.raw ? "raw" : (asked.style ?? call.workspace.settings.style);
  // Converted text has no whitespace of the file's own to make visible.
  if (style === "visible" && content.kind !== "text") style = "plain";
  return { style, column: asked.column || 1, budget: call.budget, pace: call.pace };
}

/** Makes this the last file, and records what the caller has now seen of it. */
export function rememberRead(content: Content, sighting: Sighting, call: Call): void {
  const { resource, origin: path, inner, kind, text, asDocument } = content;
  const { session, workspace } = call;
  const { revision, file } = resource;
  call.remember(() => {
    session.lastFile = { path, inner, asDocument };
    // The file can be edited, but these are not its lines.
    if (asDocument || workspace.settings.singleCall) return;
    const bytes = file?.bytes.whole;
    const isOwnText = text.bytes === file?.bytes;
    const version = { revision, bytes, codec: isOwnText || !bytes ? text.codec : codecFor(bytes) };
    if (isOwnText) session.seen.add(path, version, sighting);
    else if (inner === "" && WHOLE_CONVERSIONS.includes(kind))
      session.seen.addConverted(path, version, { revision, bytes: text.bytes.whole, codec: text.codec }, sighting);
    else session.seen.add(path, version, NO_LINES);
    if (bytes && (kind === "text" || kind === "notebook"))
      workspace.history.contents.hold(path, revision, bytes, "read");
  });
}

/** Takes the lines of a read as they are shown, to tell what is unusual in their whitespace. */
class Whitespace {
  readonly #control: number[] = [];
  readonly #trailing: number[] = [];
  readonly #byEnding: Record<Line["ending"], number[]> = { "\n": [], "\r\n": [], "": [] };

  readonly add = ({ text, ending, omitted }: Line, number: number): void => {
    if (CONTROL_EXCEPT_TAB.test(text)) this.#control.push(number);
    if (omitted === 0 && (text.endsWith(" ") || text.endsWith("\t"))) this.#trailing.push(number);
    if (omitted === 0) this.#byEnding[ending].push(number);
  };

  /** `head` is the start of the file, which says what is usual in it. */
  describe(head: string, shownText: string): { traits: string[]; notes: string[] } {
    const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
    const isCrlf = 2 * count(head, /\r\n/g) > count(head, /\n/g);
    const hasTabs = /^\t/m.test(head) || /^-?\d+\t\t/m.test(shownText);
    const unusual: [string, number[]][] = [
      ["control characters", this.#control],
      ["trailing blanks", this.#trailing],
      [isCrlf ? "an LF ending" : "a CRLF ending", this.#byEnding[isCrlf ? "\n" : "\r\n"]],
      ["no final newline", this.#byEnding[""]],
    ];
    const parts = unusual
      .filter(([, lines]) => lines.length > 0)
      .map(([what, lines]) => `${what}: ${listed(lines, MAX_LINES_NAMED)}`);
    return {
      traits: [...(hasTabs ? ["indented with tabs"] : []), ...(isCrlf ? ["CRLF"] : [])],
      notes: parts.length > 0 ? [`Lines with ${parts.join("; ")}.`] : [],
    };
  }
}

function windowNotes({ text, kind }: Content, window: TextWindow): string[] {
  const notes: string[] = [];
  if (window.shown.length === 0) {
    const total = window.totalLines;
    notes.push(total ? `That is past the end: the file has ${counted(total, "line")}.` : "The file is empty.");
  }
  if (window.totalLines === 1 && /\r[^\n]/.test(text.codec.decode(text.bytes.read(0, HEAD_BYTES)))) {
    notes.push("Its lines end in CR alone, so it counts as one line. To match across them, write \\r.");
  }
  if (kind === "text" && text.codec.hasEarlyNul(text.bytes.read(0, HEAD_BYTES)) && window.content.includes("^@")) {
    notes.push("^@ marks a NUL. To match one, write \\u0000.");
  }
  const { whole } = text.bytes;
  if (kind === "text" && window.content.includes("\ufffd") && !(whole && text.codec.isValid(whole))) {
    notes.push(text.codec.invalidBytesNote());
  }
  return notes;
}

/** A few lines that are too long to show whole, among many that are not, are mostly data that nobody asked for. */
function shortenStrayLines(window: TextWindow, longLines: Map<number, Line>, style: Style): void {
  const count = window.shown.reduce((sum, { start, end }) => sum + end - start + 1, 0);
  if (window.cuts.length > count * STRAY_SHARE) return;
  for (const cut of window.cuts) {
    const line = longLines.get(cut.line);
    if (!line || cut.column > 1) continue;
    const { text, cutAt } = numberedRow(line, cut.line, style, GLIMPSE_CHARACTERS);
    window.content = window.content.replace(numberedRow(line, cut.line, style).text, () => text);
    cut.nextColumn = cutAt;
  }
}

/** An `excerpt` has parts of the same lines to show in their place, which does not count as seeing them. */
export async function showLines(
  content: Content,
  ranges: LineRange[],
  asked: ShowOptions,
  call: Call,
  excerpt?: TextSource,
): Promise<Reading> {
  const { resource, kind, figures = [], origin, inner, selector, text } = content;
  const options = windowOptions(content, asked, call);
  const whitespace =
    asked.describeWhitespace && options.style === "plain" && kind === "text" ? new Whitespace() : undefined;
  const gaps = (asked.overhead?.gap ?? 0) * (ranges.length - 1);
  const budget = Math.max(call.budget / 2, call.budget - gaps);
  const isNumberedText = kind === "text" && options.style !== "raw";
  const longLines = new Map<number, Line>();
  const watch = (line: Line, number: number): void => {
    whitespace?.add(line, number);
    if (line.text.length >= LIMITS.line_characters) longLines.set(number, line);
  };
  const onLine = asked.brief && isNumberedText ? watch : whitespace?.add;
  const window = await readWindow(excerpt ?? text, ranges, { ...options, budget, onLine });
  shortenStrayLines(window, longLines, options.style);
  const unseen = whitespace?.describe(text.codec.decode(text.bytes.read(0, HEAD_BYTES)), window.content);
  const { shown, rest } = window;
  if (excerpt) window.totalLines = await text.totalLines(call.pace);
  rememberRead(content, excerpt ? NO_LINES : { by: "read", lines: shown, cuts: window.cuts }, call);
  // Images come with the lines that stand for them, so that paging sends each only once.
  const pictures = imagesWithin(
    figures,
    shown,
    kind === "pdf" || kind === "image" ? "Ask for those pages alone." : "Read from that line to get them.",
  );
  return {
    path: origin + inner,
    kind,
    revision: resource.revision,
    start_line: shown[0]?.start ?? 0,
    end_line: shown.at(-1)?.end ?? 0,
    total_lines: window.totalLines,
    next_offset: window.nextOffset,
    next_column: window.nextColumn,
    next_ranges: selector.ranges && (rest[0]?.start ?? 0) > 0 ? formatRanges(rest) : undefined,
    truncated: rest.length > 0 || undefined,
    content: window.content,
    images: pictures.images,
    notes: [...content.notes, ...pictures.notes, ...windowNotes(content, window), ...(unseen?.notes ?? [])],
    layout: { shown, traits: unseen?.traits ?? [], isComplete: rest.length === 0 },
    parts: isNumberedText ? [{ path: origin + inner, content: window.content }] : undefined,
  };
}
