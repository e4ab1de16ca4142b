// A file with its bodies left out: the rows of its outline, and its public text.
import { LIMITS } from "../../limits.ts";
import { clip } from "../../text/characters.ts";
import type { Span } from "../../text/line-map.ts";
import type { Language } from "../languages.ts";
import { subtractSpans } from "../parse/source-lines.ts";
import type { Structure, Unparsed } from "./structure.ts";
import { type SourceText, structureOf } from "./structure-of.ts";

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

/** A return type follows the last parameter, so the header does not end at that bracket. */
function hasReturnType(header: string): boolean {
  return /\)\s*:/.test(header) && !/\)\s*(=>\s*)?$/.test(header);
}

/** Whether a function's body says nothing about its type, given the text before that body. */
const HIDES_BODY: Partial<Record<Language, (header: string, name: string) => boolean>> = {
  TypeScript: hasReturnType,
  TSX: hasReturnType,
  // A method's body declares attributes.
  Python: (header, name) => !name.includes(".") && /\)\s*->[^()]*:\s*$/.test(header),
  Go: () => true,
  Rust: (header) => !/\b(const|async|impl)\b/.test(header),
};

/**
 * What other files can depend on: a file's text without the bodies of functions whose types are all written out.
 * Undefined for a language in which any body may matter, and for a file that does not parse.
 */
export async function publicText({
  withComments,
  ...source
}: SourceText & { withComments: boolean }): Promise<string | undefined> {
  const { text, language } = source;
  const hidesBody = HIDES_BODY[language];
  if (!hidesBody) return undefined;
  const { declarations, comments, unparsed } = await structureOf(source);
  if (unparsed) return undefined;
  const bodies: Span[] = [];
  for (const { kind, name, start, bodyStart, end } of declarations) {
    if (kind !== "function" || bodyStart === undefined || start < (bodies.at(-1)?.end ?? 0)) continue;
    if (hidesBody(text.slice(start, bodyStart), name)) bodies.push({ start: bodyStart, end });
  }
  return subtractSpans({ start: 0, end: text.length }, bodies)
    .flatMap((span) => (withComments ? span : subtractSpans(span, comments)))
    .map(({ start, end }) => text.slice(start, end))
    .join(" ");
}
