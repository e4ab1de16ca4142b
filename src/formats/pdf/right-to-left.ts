// Arabic and Hebrew. PDF.js gives each span's characters in logical order, but the spans as they were drawn.
import { runsOf, type Span } from "./span.ts";

export const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}](?<=\p{L})/u;
const LEFT_TO_RIGHT = /\p{L}(?<![\p{Script=Arabic}\p{Script=Hebrew}\u0640])/u;
/** PDF.js reverses the two letters of a lam-alef ligature. After an alef that shows, since no word has two in a row. */
const REVERSED_LAM_ALEF = /\u0627([\u0622\u0623\u0625\u0627])\u0644/g;

/** PDF.js counts a space at the start of right-to-left text in its width, which leaves no gap to find. */
const LOST_SPACE = /(?<=\p{Script=Latin})(?=[\p{Script=Arabic}\p{Script=Hebrew}](?<=\p{L}))/gu;

/** Whether most of the text is in a right-to-left script. */
export function readsLeftward(spans: Span[]): boolean {
  const length = (script: RegExp): number =>
    spans.reduce((sum, { text }) => sum + (script.test(text) ? text.length : 0), 0);
  const leftward = length(RIGHT_TO_LEFT);
  return leftward > 0 && leftward >= length(LEFT_TO_RIGHT);
}

type Direction = "leftward" | "rightward" | "number" | "neutral";

function directionOf({ text }: Span): Direction {
  if (RIGHT_TO_LEFT.test(text)) return "leftward";
  if (LEFT_TO_RIGHT.test(text)) return "rightward";
  return /\p{Nd}/u.test(text) ? "number" : "neutral";
}

interface Run {
  text: string;
  direction: Direction;
  /** Whether a space is to its left. */
  spaced: boolean;
}

/** Joins runs that are given from left to right, and read in the given direction. */
function join(runs: Run[], direction: Direction): Run {
  const texts = runs.flatMap(({ text, spaced }, index) => (index > 0 && spaced ? [" ", text] : [text]));
  return { text: (direction === "leftward" ? texts.reverse() : texts).join(""), direction, spaced: !!runs[0]?.spaced };
}

/** Joins each stretch from one run of this direction to the last that follows it with only `between` in the way. */
function joinStretches(runs: Run[], direction: Direction, between: (run: Run) => boolean): Run[] {
  const stretches = runsOf(runs, ([first], run) => first?.direction === direction && between(run));
  return stretches.flatMap((stretch) => {
    const end = Math.max(1, stretch.findLastIndex((run) => run.direction === direction) + 1);
    return [end > 1 ? join(stretch.slice(0, end), direction) : stretch[0], ...stretch.slice(end)];
  });
}

/**
 * The text of spans that are given from left to right, in the order in which it is read. Numbers and dates run to the
 * right in either script, and so does a stretch of the other script within a line.
 */
export function inLogicalOrder(parts: Span[], isLeftward: boolean): string {
  const [base, other] = isLeftward ? (["leftward", "rightward"] as const) : (["rightward", "leftward"] as const);
  const runs = parts.map((part) => ({ text: part.text, spaced: part.spaced, direction: directionOf(part) }));
  const numbers = joinStretches(runs, "number", ({ spaced, direction }) => !spaced && !direction.endsWith("ward"));
  const stretches = joinStretches(numbers, other, ({ direction }) => direction !== base);
  return join(stretches, base).text.replace(LOST_SPACE, " ").replace(REVERSED_LAM_ALEF, "\u0627\u0644$1");
}
