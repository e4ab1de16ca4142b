// Joins spans into phrases and lines, in the order in which they were drawn.
import { toSuperscript } from "../markdown-writer.ts";
import { inLogicalOrder, RIGHT_TO_LEFT, readsLeftward } from "./right-to-left.ts";
import {
  holdsForMost,
  isNumeric,
  type Line,
  last,
  type Phrase,
  runsOf,
  type Span,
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

function withoutCopies(spans: Span[]): Span[] {
  const byText = new Map<string, Span[]>();
  return spans.filter((span) => {
    const copies = byText.get(span.text) ?? [];
    const shift = OVERPRINT_SHIFT * span.size;
    if (copies.some(({ left, y }) => Math.abs(left - span.left) < shift && Math.abs(y - span.y) < shift)) return false;
    if (copies.push(span) > MAX_COPIES) copies.shift();
    byText.set(span.text, copies);
    return true;
  });
}

/**
 * How many of the span's first characters are printed over the phrase. When each word is printed twice, PDF.js joins
 * the second copy to the first of the next word.
 */
function overprintedLength(phrase: Phrase, span: Span): number {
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

function append(phrase: Phrase, span: Span, spaced: boolean): void {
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

const phraseOf = (span: Span): Phrase => ({ ...span, parts: [span] });

/** Adds a span to a line if it continues that line, and returns whether it did. */
function extend(line: Line, span: Span): boolean {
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
function joinJustified(line: Line): Line {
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
  }) as Line;
}

export function toLines(spans: Span[]): Line[] {
  const lines: Line[] = [];
  for (const span of spans) if (lines.length === 0 || !extend(last(lines), span)) lines.push([phraseOf(span)]);
  return lines;
}

/** Right-to-left text is drawn in either direction, or in both, so only its position tells its order. */
function fromLeftToRight(spans: Span[], isLeftwardPage: boolean): Span[] {
  return runsOf(spans, (run, span) => sharesBaseline(last(run), span)).flatMap((run) =>
    isLeftwardPage || run.some(({ text }) => RIGHT_TO_LEFT.test(text))
      ? run.sort((a, b) => a.left - b.left).map((span) => ({ ...span, spaced: false }))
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
export function drawnLines(spans: Span[]): Line[] {
  const unique = withoutCopies(spans);
  if (!unique.some(({ text }) => RIGHT_TO_LEFT.test(text))) return toLines(unique).map(joinJustified);
  const isLeftwardPage = readsLeftward(unique);
  const lines = toLines(fromLeftToRight(unique, isLeftwardPage));
  for (const phrase of lines.flat()) {
    if (!RIGHT_TO_LEFT.test(phrase.text)) continue;
    phrase.text = inLogicalOrder(phrase.parts, isLeftwardPage || readsLeftward(phrase.parts));
    phrase.parts = [{ ...phrase }];
  }
  return isLeftwardPage ? lines.map((line) => line.map(mirrored).reverse() as Line) : lines;
}
