// Turns a file's structure into the rows of its outline.
import { LIMITS } from "../../limits.ts";
import { clip } from "../../text/characters.ts";
import type { Span } from "../../text/line-map.ts";
import { subtractSpans } from "../parse/source-lines.ts";
import type { Structure, Unparsed } from "./structure.ts";

export interface OutlineRow {
  line: number;
  text: string;
  /** Whether `text` leaves out some of the line. */
  partial: boolean;
  /** Whether the lines between this row and the one before hold more than white space. */
  afterFold: boolean;
}

export interface Outline {
  rows: OutlineRow[];
  unparsed?: Unparsed;
}

const FOLD = " …";
/** Text up to this length before a declaration is shown with it, such as `private` in `private def`. */
const MAX_PREFIX_LENGTH = 60;

interface Piece extends Span {
  /** Whether more of its declaration follows. */
  folded: boolean;
}

/** The parts of the text to show, sorted and not overlapping. */
function piecesOf({ declarations, lines }: Structure): Piece[] {
  const all = declarations
    .filter(({ kind }) => kind !== "member")
    .flatMap(({ signature, end }) => signature.map((span) => ({ ...span, folded: span.end < end })))
    .sort((a, b) => a.start - b.start);
  const pieces: Piece[] = [];
  for (const piece of all) {
    if (!piece.folded && /[;,]/.test(lines.text[piece.end] ?? "")) piece.end++;
    const last = pieces.at(-1);
    const lineStart = lines.lineSpanAt(piece.start).start;
    if (!last || last.end <= lineStart) {
      const prefix = lines.slice({ start: lineStart, end: piece.start });
      pieces.push(prefix.trimStart().length <= MAX_PREFIX_LENGTH ? { ...piece, start: lineStart } : piece);
    } else if (piece.start > last.end) pieces.push(piece);
    else if (piece.end > last.end) Object.assign(last, { end: piece.end, folded: piece.folded });
  }
  return pieces;
}

/** The text to show of each line, by its number. */
function shownText(structure: Structure): Map<number, string> {
  const { lines, comments } = structure;
  const shown = new Map<number, string>();
  for (const piece of piecesOf(structure)) {
    let lastLine = lines.lineAt(piece.start);
    // Minified code has thousands of declarations on a line, far more than a row shows.
    const isFull = (shown.get(lastLine)?.length ?? 0) > 2 * LIMITS.line_characters;
    if (isFull && lines.lineAt(piece.end) === lastLine) continue;
    if (shown.has(lastLine)) shown.set(lastLine, `${shown.get(lastLine)} `);
    for (const span of subtractSpans(piece, comments)) {
      for (const [index, text] of lines.slice(span).split("\n").entries()) {
        const line = lines.lineAt(span.start) + index;
        shown.set(line, (shown.get(line) ?? "") + text);
        if (text.trim()) lastLine = line;
      }
    }
    if (piece.folded) shown.set(lastLine, (shown.get(lastLine) ?? "").trimEnd() + FOLD);
  }
  return shown;
}

export function outlineOf(structure: Structure): Outline {
  const { lines, unparsed } = structure;
  const rows: OutlineRow[] = [];
  for (const [line, shown] of shownText(structure)) {
    const text = clip(shown.trimEnd().toWellFormed(), LIMITS.line_characters);
    if (text === "") continue;
    const span = lines.spanOfLine(line);
    const source = lines.slice(span).trimEnd();
    const between = lines.slice({ start: lines.spanOfLine((rows.at(-1)?.line ?? 0) + 1).start, end: span.start });
    rows.push({ line, text, partial: text !== source && text !== source + FOLD, afterFold: /\S/.test(between) });
  }
  return { rows, unparsed };
}
