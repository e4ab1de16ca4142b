// Joins spans into phrases and lines, in the order in which they were drawn, and puts right-to-left text in order.

import { toSuperscript } from "../markdown-writer.ts";
import {
  byLeft,
  holdsForMost,
  isNumeric,
  last,
  type PdfLine,
  type PdfSpan,
  type Phrase,
  runsOf,
  sharesBaseline,
  widthOf,
} from "./span.ts";

// These distances are in multiples of the font size.
const WORD_GAP = 0.15;
const MAX_WORD_GAP = 4;
const CELL_GAP = 1.2;
/** Two numbers this far apart are in different cells, however tight the table. */
const NUMBER_GAP = 0.65;
/** Bold and shadows are faked by printing text again, at most this far away. */
const OVERPRINT_SHIFT = 0.12;
/** The same text is compared with this many of its latest copies, which keeps a page of zeros quick. */
const MAX_COPIES = 200;

const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}](?<=\p{L})/u;
const LEFT_TO_RIGHT = /\p{L}(?<![\p{Script=Arabic}\p{Script=Hebrew}\u0640])/u;
/** PDF.js reverses the two letters of a lam-alef ligature. After an alef that shows, since no word has two in a row. */
const REVERSED_LAM_ALEF = /\u0627([\u0622\u0623\u0625\u0627])\u0644/g;

/** PDF.js counts a space at the start of right-to-left text in its width, which leaves no gap to find. */
const LOST_SPACE = /(?<=\p{Script=Latin})(?=[\p{Script=Arabic}\p{Script=Hebrew}](?<=\p{L}))/gu;

function withoutCopies(spans: PdfSpan[]): PdfSpan[] {
  const byText = new Map<string, PdfSpan[]>();
  return spans.filter((span) => {
    const copies = byText.getOrInsert(span.text, []);
    const shift = OVERPRINT_SHIFT * span.size;
    if (copies.some(({ left, y }) => Math.abs(left - span.left) < shift && Math.abs(y - span.y) < shift)) return false;
    if (copies.push(span) > MAX_COPIES) copies.shift();
    return true;
  });
}

/**
 * How many of the span's first characters are printed over the phrase. When each word is printed twice, PDF.js joins
 * the second copy to the first of the next word.
 */
function overprintedLength(phrase: Phrase, span: PdfSpan): number {
  const shift = OVERPRINT_SHIFT * span.size;
  const covered = phrase.right - span.left;
  if (covered < 1.5 * shift || Math.abs(phrase.y - span.y) > shift || span.left < phrase.left - shift) return 0;
  if (span.right < phrase.right + shift) {
    const isAtEnd = span.right > phrase.right - shift && phrase.text.endsWith(span.text);
    return isAtEnd || (span.text.length > 1 && phrase.text.includes(span.text)) ? span.text.length : 0;
  }
  const expected = (span.text.length * covered) / widthOf(span);
  for (let length = Math.min(span.text.length, Math.ceil(2 * expected)); length > expected / 3; length--) {
    if (phrase.text.endsWith(span.text.slice(0, length))) return length;
  }
  return 0;
}

function append(phrase: Phrase, span: PdfSpan, spaced: boolean): void {
  const isRaised = span.size < 0.85 * phrase.size && phrase.y - span.y > 0.2 * phrase.size;
  const text = isRaised ? toSuperscript(span.text) : span.text;
  phrase.text += spaced ? ` ${text}` : text;
  phrase.parts.push({ ...span, text, spaced });
  if (!span.pitch) phrase.pitch = undefined;
  phrase.left = Math.min(phrase.left, span.left);
  phrase.right = Math.max(phrase.right, span.right);
  // A raised footnote mark must not set the baseline.
  if (span.size > phrase.size) Object.assign(phrase, { y: span.y, size: span.size });
}

const phraseOf = (span: PdfSpan): Phrase => ({ ...span, parts: [span] });

/** Adds a span to a line if it continues that line, and returns whether it did. */
function extend(line: PdfLine, span: PdfSpan): boolean {
  const end = last(line);
  if (!sharesBaseline(end, span)) return false;
  const repeated = overprintedLength(end, span);
  if (repeated > 0) {
    const rest = span.text.slice(repeated);
    if (rest) append(end, { ...span, text: rest.trimStart(), left: end.right }, rest.startsWith(" "));
    return true;
  }
  const gap = (span.left - end.right) / Math.max(end.size, span.size);
  if (gap < -1) return false;
  const separatesNumbers =
    gap > NUMBER_GAP && isNumeric(span.text) && isNumeric(last(end.parts).text) && !end.text.endsWith(",");
  const endsLeader = gap > WORD_GAP && end.text.endsWith("....") && !span.text.startsWith(".");
  if (gap > CELL_GAP || separatesNumbers || endsLeader) line.push(phraseOf(span));
  else append(end, span, span.spaced || gap > WORD_GAP);
  return true;
}

/** Justifying a narrow column can leave gaps as wide as a table's, but they are all alike, and part plain words. */
function joinJustified(line: PdfLine): PdfLine {
  if (line.length < 3) return line;
  const gapBefore = (index: number): number =>
    (line[index]?.left ?? Number.NaN) - (line[index - 1]?.right ?? Number.NaN);
  const runs = runsOf(line, (_, { size, pitch }, index) => {
    const gap = gapBefore(index);
    const isLike = (other: number): boolean => Math.abs(gap - gapBefore(other)) < 0.02 * size;
    return !pitch && gap < MAX_WORD_GAP * size && (isLike(index - 1) || isLike(index + 1));
  });
  return runs.flatMap((run) => {
    const [first, ...rest] = run;
    if (!holdsForMost(rest, ({ text }) => /^\p{Ll}{2}/u.test(text))) return run;
    for (const phrase of rest) append(first, phrase, true);
    return [first];
  }) as PdfLine;
}

export function toLines(spans: PdfSpan[]): PdfLine[] {
  const lines: PdfLine[] = [];
  for (const span of spans) if (lines.length === 0 || !extend(last(lines), span)) lines.push([phraseOf(span)]);
  return lines;
}

/** Whether most of the text is in a right-to-left script. */
function readsLeftward(spans: PdfSpan[]): boolean {
  const length = (script: RegExp): number =>
    spans.reduce((sum, { text }) => sum + (script.test(text) ? text.length : 0), 0);
  const leftward = length(RIGHT_TO_LEFT);
  return leftward > 0 && leftward >= length(LEFT_TO_RIGHT);
}

type Direction = "leftward" | "rightward" | "number" | "neutral";

function directionOf({ text }: PdfSpan): Direction {
  if (RIGHT_TO_LEFT.test(text)) return "leftward";
  if (LEFT_TO_RIGHT.test(text)) return "rightward";
  return /\p{Nd}/u.test(text) ? "number" : "neutral";
}

interface DirectedRun {
  text: string;
  direction: Direction;
  /** Whether a space is to its left. */
  spaced: boolean;
}

/** Joins runs that are given from left to right, and read in the given direction. */
function joinRuns(runs: DirectedRun[], direction: Direction): DirectedRun {
  const texts = runs.flatMap(({ text, spaced }, index) => (index > 0 && spaced ? [" ", text] : [text]));
  return { text: (direction === "leftward" ? texts.reverse() : texts).join(""), direction, spaced: !!runs[0]?.spaced };
}

/** Joins each stretch from one run of this direction to the last that follows it with only `between` in the way. */
function joinStretches(
  runs: DirectedRun[],
  direction: Direction,
  between: (run: DirectedRun) => boolean,
): DirectedRun[] {
  const stretches = runsOf(runs, ([first], run) => first.direction === direction && between(run));
  return stretches.flatMap((stretch) => {
    const end = Math.max(1, stretch.findLastIndex((run) => run.direction === direction) + 1);
    return [end > 1 ? joinRuns(stretch.slice(0, end), direction) : stretch[0], ...stretch.slice(end)];
  });
}

/**
 * The text of spans that are given from left to right, in the order in which it is read. PDF.js gives the characters of
 * Arabic and Hebrew in that order, but the spans as they were drawn. Numbers and dates run to the right in either
 * script, and so does a stretch of the other script within a line.
 */
function inLogicalOrder(parts: PdfSpan[], isLeftward: boolean): string {
  const [base, other] = isLeftward ? (["leftward", "rightward"] as const) : (["rightward", "leftward"] as const);
  const runs = parts.map((part) => ({ text: part.text, spaced: part.spaced, direction: directionOf(part) }));
  const numbers = joinStretches(runs, "number", ({ spaced, direction }) => !spaced && !direction.endsWith("ward"));
  const stretches = joinStretches(numbers, other, ({ direction }) => direction !== base);
  return joinRuns(stretches, base).text.replace(LOST_SPACE, " ").replace(REVERSED_LAM_ALEF, "\u0627\u0644$1");
}

/** Right-to-left text is drawn in either direction, or in both, so only its position tells its order. */
function fromLeftToRight(spans: PdfSpan[], isLeftwardPage: boolean): PdfSpan[] {
  return runsOf(spans, (run, span) => sharesBaseline(last(run), span)).flatMap((run) =>
    isLeftwardPage || run.some(({ text }) => RIGHT_TO_LEFT.test(text))
      ? run.sort(byLeft).map((span) => ({ ...span, spaced: false }))
      : run,
  );
}

function mirrored(phrase: Phrase): Phrase {
  return phraseOf({ ...phrase, left: -phrase.right, right: -phrase.left });
}

/**
 * The lines of a page as it draws them, with overprinted text once, and each phrase's text in logical order. A page that
 * is read from the right is mirrored, so that the rest of layout can read every page from the left.
 */
export function drawnLines(spans: PdfSpan[]): PdfLine[] {
  const unique = withoutCopies(spans);
  if (!unique.some(({ text }) => RIGHT_TO_LEFT.test(text))) return toLines(unique).map(joinJustified);
  const isLeftwardPage = readsLeftward(unique);
  const lines = toLines(fromLeftToRight(unique, isLeftwardPage));
  for (const phrase of lines.flat()) {
    if (!RIGHT_TO_LEFT.test(phrase.text)) continue;
    phrase.text = inLogicalOrder(phrase.parts, isLeftwardPage || readsLeftward(phrase.parts));
    phrase.parts = [{ ...phrase }];
  }
  return isLeftwardPage ? lines.map((line) => line.map(mirrored).reverse() as PdfLine) : lines;
}
