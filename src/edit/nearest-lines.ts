// Finds the lines most like some text that is not in the file, in time that does not grow with that text's length.
import { splitLines } from "../text/newlines.ts";

/** Only this much of the missing text is looked for. */
const MAX_LINES = 200;
const MAX_PROBE_CHARACTERS = 200;
const MAX_COMPARED_CHARACTERS = 1_000_000;
const MAX_PIECES = 5;
const MIN_SIMILARITY = 0.4;

export function withoutWhitespace(text: string): string {
  return text.replace(/\s+/g, "");
}

/** Each wanted line that is in the file, ignoring indentation, votes by its length for where the text starts. */
function findByEqualLines(lines: string[], wanted: string[]): number | undefined {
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

/** Calls back with a hash of each three characters in a row, ignoring whitespace and ASCII letter case. */
function forEachTrigram(text: string, visit: (hash: number, index: number) => void): void {
  let hash = 0;
  for (let index = 0, seen = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code <= 0x20) continue;
    hash = ((hash << 6) ^ ((code | 0x20) & 0xff)) & 0x3ffff;
    if (++seen >= 3) visit(hash & 0xffff, index);
  }
}

/** The part of one line that shares the most trigrams with `probe`. */
function findByTrigrams(lines: string[], probe: string): { index: number; column: number } | undefined {
  const wanted = new Uint8Array(0x10000);
  let total = 0;
  forEachTrigram(probe, (hash) => {
    total += 1 - (wanted[hash] ?? 0);
    wanted[hash] = 1;
  });
  const lastCountedWindow = new Uint32Array(0x10000);
  let windowId = 0;
  let best = { index: -1, column: 0, shared: total * MIN_SIMILARITY };
  for (const [index, line] of lines.entries()) {
    let column = Number.NEGATIVE_INFINITY;
    let shared = 0;
    forEachTrigram(line, (hash, at) => {
      if (!wanted[hash]) return;
      if (at - column > 2 * probe.length) [column, shared, windowId] = [at, 0, windowId + 1];
      if (lastCountedWindow[hash] === windowId) return;
      lastCountedWindow[hash] = windowId;
      if (++shared > best.shared) best = { index, column, shared };
    });
  }
  return best.index < 0 ? undefined : best;
}

export interface NearestLines {
  /** The number of the first of `lines`. */
  line: number;
  /** Roughly where the similar text starts, for a line that is too long to show whole. */
  column: number;
  lines: string[];
}

/** Comparing every line of a huge file takes too long, so only the part around a piece of the missing text is compared. */
function partToCompare(text: string, missing: string): { part: string; linesBefore: number } {
  if (text.length <= MAX_COMPARED_CHARACTERS) return { part: text, linesBefore: 0 };
  const pieces = missing.slice(0, MAX_LINES * MAX_PROBE_CHARACTERS).match(/\S+/g) ?? [];
  const longest = [...new Set(pieces)].sort((a, b) => b.length - a.length).slice(0, MAX_PIECES);
  const at =
    longest
      .values()
      .map((piece) => text.indexOf(piece))
      .find((index) => index >= 0) ?? 0;
  const start = text.lastIndexOf("\n", at - MAX_COMPARED_CHARACTERS / 2) + 1;
  let linesBefore = 0;
  for (let end = text.indexOf("\n"); end >= 0 && end < start; end = text.indexOf("\n", end + 1)) linesBefore++;
  return { part: text.slice(start, at + MAX_COMPARED_CHARACTERS / 2), linesBefore };
}

export function nearestLines(text: string, missing: string): NearestLines | undefined {
  const { part, linesBefore } = partToCompare(text, missing);
  const lines = splitLines(part);
  const wanted = splitLines(missing).slice(0, MAX_LINES);
  let start = findByEqualLines(lines, wanted);
  let column = 0;
  if (start === undefined) {
    const probe = wanted.reduce((longest, line) => (line.trim().length > longest.trim().length ? line : longest), "");
    const similar = findByTrigrams(lines, probe.trim().slice(0, MAX_PROBE_CHARACTERS));
    // Text too short to have trigrams can still differ by whitespace alone.
    const index =
      similar?.index ?? (withoutWhitespace(probe) ? lines.findIndex((line) => line.includes(probe.trim())) : -1);
    if (index < 0) return undefined;
    start = index - wanted.indexOf(probe);
    column = similar?.column ?? 0;
  }
  const first = Math.max(0, start);
  return { line: linesBefore + first + 1, column, lines: lines.slice(first, start + wanted.length) };
}
