// Builds the `no_match` error, which explains why some text was not found and shows the nearest text in the file.
import { ToolError } from "../errors.ts";
import { countCharacters, isAscii } from "../text/characters.ts";
import { unknownEncodingError } from "../text/encoder.ts";
import { endingOf, splitLines, withoutEnding } from "../text/newlines.ts";
import { numberedRow } from "../text/styles.ts";
import type { TextDocument } from "./document.ts";
import { type NearestLines, nearestLines, withoutWhitespace } from "./nearest-lines.ts";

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
