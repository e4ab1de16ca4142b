// Finds the lines most like some text that is not in the file, in time that does not grow with that text's length.
import { splitLines } from "../text/newlines.ts";

/** Only this much of the missing text is looked for. */
const MOST_LINES = 200;
const PROBE_CHARACTERS = 200;
const LEAST_LIKENESS = 0.4;

export function squash(text: string): string {
  return text.replace(/\s+/g, "");
}

/** Each line that the file has too, whatever its indent, votes for where the text would start. */
function byWholeLines(lines: string[], wanted: string[]): number | undefined {
  const positions = new Map<string, number>();
  for (const [position, line] of wanted.entries())
    if (!positions.has(line.trim())) positions.set(line.trim(), position);
  const votes = new Map<number, number>();
  let best: { start: number; votes: number } | undefined;
  for (const [index, line] of lines.entries()) {
    const trimmed = line.trim();
    const position = trimmed.length > 3 ? positions.get(trimmed) : undefined;
    if (position === undefined) continue;
    const start = index - position;
    const total = (votes.get(start) ?? 0) + trimmed.length;
    votes.set(start, total);
    if (total > (best?.votes ?? 0)) best = { start, votes: total };
  }
  return best?.start;
}

/** Calls back with a hash of each three characters in a row, passing over whitespace and ASCII letter case. */
function eachTrigram(text: string, visit: (hash: number, index: number) => void): void {
  let hash = 0;
  for (let index = 0, seen = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code <= 0x20) continue;
    hash = ((hash << 6) ^ ((code | 0x20) & 0xff)) & 0x3ffff;
    if (++seen >= 3) visit(hash & 0xffff, index);
  }
}

/** The stretch of one line that shares the most trigrams with `probe`. */
function byLikeness(lines: string[], probe: string): { index: number; column: number } | undefined {
  const wanted = new Uint8Array(0x10000);
  let total = 0;
  eachTrigram(probe, (hash) => {
    total += 1 - (wanted[hash] ?? 0);
    wanted[hash] = 1;
  });
  const countedIn = new Uint32Array(0x10000);
  let stretch = 0;
  let best = { index: -1, column: 0, shared: total * LEAST_LIKENESS };
  for (const [index, line] of lines.entries()) {
    let column = Number.NEGATIVE_INFINITY;
    let shared = 0;
    eachTrigram(line, (hash, at) => {
      if (!wanted[hash]) return;
      if (at - column > 2 * probe.length) [column, shared, stretch] = [at, 0, stretch + 1];
      if (countedIn[hash] === stretch) return;
      countedIn[hash] = stretch;
      if (++shared > best.shared) best = { index, column, shared };
    });
  }
  return best.index < 0 ? undefined : best;
}

export interface Nearest {
  /** The number of the first of `lines`. */
  line: number;
  /** About where the likeness starts, for a line too long to show whole. */
  column: number;
  lines: string[];
}

export function nearestLines(text: string, missing: string): Nearest | undefined {
  const lines = splitLines(text);
  const wanted = splitLines(missing).slice(0, MOST_LINES);
  let start = byWholeLines(lines, wanted);
  let column = 0;
  if (start === undefined) {
    const probe = wanted.reduce((longest, line) => (line.trim().length > longest.trim().length ? line : longest), "");
    const like = byLikeness(lines, probe.trim().slice(0, PROBE_CHARACTERS));
    // Text too short to have trigrams can still differ by whitespace alone.
    const index = like?.index ?? (squash(probe) ? lines.findIndex((line) => line.includes(probe.trim())) : -1);
    if (index < 0) return undefined;
    start = index - wanted.indexOf(probe);
    column = like?.column ?? 0;
  }
  const first = Math.max(0, start);
  return { line: first + 1, column, lines: lines.slice(first, start + wanted.length) };
}
