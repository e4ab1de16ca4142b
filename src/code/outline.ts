// Turns a file's structure into the rows of its outline.
import { LIMITS } from "../limits.ts";
import { clip } from "../text/characters.ts";
import type { Span } from "./lines.ts";
import { type Structure, without } from "./structure.ts";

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
  errorLine?: number;
}

const FOLD = " …";
/** Text this short before a declaration is shown with it: `private def`, or `return function`. */
const LEAD_IN_LENGTH = 60;

interface Piece extends Span {
  /** Whether more of its declaration follows. */
  folded: boolean;
}

/** The parts of the text to show, in order and apart. */
function piecesOf({ declarations, lines }: Structure): Piece[] {
  const all = declarations
    .filter(({ kind }) => kind !== "member")
    .flatMap(({ signature, to }) => signature.map((span) => ({ ...span, folded: span.to < to })))
    .sort((a, b) => a.from - b.from);
  const pieces: Piece[] = [];
  for (const piece of all) {
    if (!piece.folded && /[;,]/.test(lines.text[piece.to] ?? "")) piece.to++;
    const last = pieces.at(-1);
    const lineStart = lines.around(piece.from).from;
    if (!last || last.to <= lineStart) {
      const leadIn = lines.slice({ from: lineStart, to: piece.from });
      pieces.push(leadIn.trimStart().length <= LEAD_IN_LENGTH ? { ...piece, from: lineStart } : piece);
    } else if (piece.from > last.to) pieces.push(piece);
    else if (piece.to > last.to) Object.assign(last, { to: piece.to, folded: piece.folded });
  }
  return pieces;
}

/** The text to show of each line, by its number. */
function shownText(structure: Structure): Map<number, string> {
  const { lines, comments } = structure;
  const shown = new Map<number, string>();
  for (const piece of piecesOf(structure)) {
    let lastLine = lines.numberAt(piece.from);
    // Minified code has thousands of declarations on a line, far more than a row shows.
    const isFull = (shown.get(lastLine)?.length ?? 0) > 2 * LIMITS.line_characters;
    if (isFull && lines.numberAt(piece.to) === lastLine) continue;
    if (shown.has(lastLine)) shown.set(lastLine, `${shown.get(lastLine)} `);
    for (const span of without(piece, comments)) {
      for (const [index, text] of lines.slice(span).split("\n").entries()) {
        const line = lines.numberAt(span.from) + index;
        shown.set(line, (shown.get(line) ?? "") + text);
        if (text.trim()) lastLine = line;
      }
    }
    if (piece.folded) shown.set(lastLine, (shown.get(lastLine) ?? "").trimEnd() + FOLD);
  }
  return shown;
}

export function outlineOf(structure: Structure): Outline {
  const { lines, errorLine } = structure;
  const rows: OutlineRow[] = [];
  for (const [line, shown] of shownText(structure)) {
    const text = clip(shown.trimEnd().toWellFormed(), LIMITS.line_characters);
    if (text === "") continue;
    const span = lines.span(line);
    const source = lines.slice(span).trimEnd();
    const between = lines.slice({ from: lines.span((rows.at(-1)?.line ?? 0) + 1).from, to: span.from });
    rows.push({ line, text, partial: text !== source && text !== source + FOLD, afterFold: /\S/.test(between) });
  }
  return { rows, errorLine };
}
