// Builds the `no_match` error, which explains why some text was not found and shows the nearest text in the file.
import { ToolError } from "../errors.ts";
import { countCharacters, isAscii } from "../text/characters.ts";
import { unknownEncodingError } from "../text/encoding.ts";
import { endingOf, splitLines, withoutEnding } from "../text/newlines.ts";
import { numberedRow } from "../text/styles.ts";
import type { TextDocument } from "./document.ts";

const MAX_SHOWN_LINES = 12;
const MAX_SHOWN_CHARACTERS = 300;

function withoutLineNumbers(text: string): string {
  return text.replace(/^ *-?\d+[\t→]/gm, "");
}

function withoutDisplayMarks(text: string): string {
  return text
    .replace(/(\^M)?\$(?=\r?$)/gm, "")
    .replaceAll("^I", "\t")
    .replaceAll("^@", "\0");
}

/** Mistakes that callers make when they copy text from a read, each with a function that undoes it. */
const COPYING_MISTAKES: [cause: string, fix: (text: string) => string][] = [
  ["It holds line numbers copied from a read: drop each number and the tab after it.", withoutLineNumbers],
  ["It holds display marks copied from a read: write a real tab for ^I, and drop ^M and $.", withoutDisplayMarks],
  [
    "It holds line numbers and display marks copied from a read: drop each number and its tab, write a real tab for ^I, and drop ^M and $.",
    (text) => withoutDisplayMarks(withoutLineNumbers(text)),
  ],
];

/** Removes whitespace and invisible characters, and turns typographic quotes and dashes into ASCII. */
function foldLookAlikes(text: string): string {
  return withoutWhitespace(text.normalize("NFKC"))
    .replace(/[\u2018\u2019]/g, "'")
    .replace(/[\u201c\u201d]/g, '"')
    .replace(/[\u2010-\u2015]/g, "-")
    .replace(/\p{Cf}/gu, "");
}

function causeOfDifference(missing: string, near: string): string {
  if (withoutWhitespace(near).includes(withoutWhitespace(missing))) {
    if (near.includes("\t") && !missing.includes("\t"))
      return "Only whitespace differs: the file has tabs, not spaces.";
    if (missing.includes("\t") && !near.includes("\t"))
      return "Only whitespace differs: the file has spaces, not tabs.";
    return "Only whitespace differs.";
  }
  if (foldLookAlikes(near).includes(foldLookAlikes(missing))) {
    return "Only look-alike characters differ, such as quotes, dashes or accents.";
  }
  return withoutWhitespace(near).toLowerCase().includes(withoutWhitespace(missing).toLowerCase())
    ? "Only letter case differs."
    : "";
}

/** The nearest lines with their whitespace visible, from just before the first one that differs. */
function showNearest({ line, column, lines }: NearestLines, missing: string): string {
  const wanted = splitLines(missing).map(withoutEnding);
  const differing = lines.findIndex((each, index) => !withoutEnding(each).endsWith(wanted[index] ?? ""));
  const from = Math.max(0, Math.min(differing - 2, lines.length - MAX_SHOWN_LINES));
  return lines
    .slice(from, from + MAX_SHOWN_LINES)
    .map((each, index) => {
      const cut = each.length > MAX_SHOWN_CHARACTERS && column < each.length ? Math.max(0, column - 60) : 0;
      const text = (cut ? "…" : "") + withoutEnding(each).slice(cut).toWellFormed();
      const skipped = cut && countCharacters(each.slice(0, cut)) - 1;
      return numberedRow(
        { text, ending: endingOf(each), skipped, omitted: 0 },
        line + from + index,
        "visible",
        MAX_SHOWN_CHARACTERS,
      ).text;
    })
    .join("\n");
}

/** The error for text that is not in the file: the cause, if it is known, and the nearest text. */
export function noMatch(document: TextDocument, missing: string, what: string): ToolError {
  if (!isAscii(missing) && document.hasUnknownEncoding) return unknownEncodingError();
  if (document.text.length === document.start) {
    return new ToolError("no_match", `${what} is not in the file, which is empty. Use insert or write_file.`);
  }
  const isPresent = (text: string): boolean =>
    text !== missing && text !== "" && !document.find(text, { overlapping: false }).next().done;
  const mistake = COPYING_MISTAKES.find(([, fix]) => isPresent(fix(missing)));
  const intended = mistake?.[1](missing) ?? missing;
  const nearest = nearestLines(document.text.slice(document.start), intended);
  const cause = mistake?.[0] ?? (nearest ? causeOfDifference(intended, nearest.lines.join("")) : "");
  const opening = `${what} is not in the file. ${cause && `${cause} `}`;
  if (!nearest)
    return new ToolError("no_match", `${opening}No line is like it. Read the file and copy the text exactly.`);
  const text = showNearest(nearest, intended);
  return new ToolError(
    "no_match",
    `${opening}Copy it from the nearest text, without the numbers and marks (^I is a tab, $ a line end):\n${text}`,
    {
      nearest: { line: nearest.line, text },
    },
  );
}

/** Only this much of the missing text is looked for. */
const MAX_LINES = 200;
const MAX_PROBE_CHARACTERS = 200;
const MAX_COMPARED_CHARACTERS = 1_000_000;
const MAX_PIECES = 5;
const MIN_SIMILARITY = 0.4;

function withoutWhitespace(text: string): string {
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

interface NearestLines {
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

/** The lines most like some text that is not in the file, found in time that does not grow with that text's length. */
function nearestLines(text: string, missing: string): NearestLines | undefined {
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
