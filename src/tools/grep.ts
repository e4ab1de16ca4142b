import * as v from "valibot";
import { hitLines, markedText, placeInDocument } from "../read/hit-lines.ts";
import type { GrepCosts, GrepResult } from "../search/grep.ts";
import type { FileCount, TallyEntry } from "../search/match.ts";
import type { Row } from "../search/ripgrep-output.ts";
import { counted } from "../text/wording.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { boolean, encodingArgument, integer, literalText, oneOf, token } from "./core/schema.ts";
import {
  costAs,
  globArgument,
  includeIgnoredArgument,
  itemTexts,
  pathArgument,
  withSummary,
} from "./core/search-tools.ts";
import { defineTool, type Reader } from "./core/tool.ts";

function tallyLine({ text, count }: TallyEntry): string {
  return `${count}\t${text.replaceAll("\n", "\\n")}`;
}

function countLine({ path, count }: FileCount, roots: Roots): string {
  return `${roots.show(path)}:${count}`;
}

/** `path:line:text`, which pipes rely on. */
function pipeLine(row: Row, roots: Roots, numbered = true): string {
  const fields = [roots.show(row.path), placeInDocument(row), numbered && row.line, row.symbol];
  return [...fields.filter(Boolean), markedText(row)].join(row.context ? "-" : ":");
}

function costsForModel({ roots }: Workspace): GrepCosts {
  return {
    files: costAs((path) => roots.show(path)),
    matches: costAs((row, previous) => hitLines(row, previous, roots)),
    counts: costAs((count) => countLine(count, roots)),
    tally: costAs(tallyLine),
  };
}

function present(result: GrepResult, { roots }: Workspace, reader: Reader): string {
  const { files, counts, tally, matches = [], line_numbers } = result;
  const inFiles = (lines: number, files: number): string =>
    `${counted(lines, "matching line")} in ${counted(files, "file")}`;
  if (tally) return withSummary(counted(tally.length, "distinct text"), result, tally.map(tallyLine));
  if (files) {
    const lines = files.map((path) => roots.show(path));
    return withSummary(counted(files.length, "matching file"), result, lines);
  }
  if (counts) {
    const total = counts.reduce((sum, { count }) => sum + count, 0);
    const lines = counts.map((count) => countLine(count, roots));
    return withSummary(inFiles(total, counts.length), result, lines);
  }
  const paths = matches.filter(({ context }) => !context).map(({ path }) => path);
  const lines = itemTexts(matches, (row, previous) =>
    reader === "model" ? hitLines(row, previous, roots, line_numbers) : pipeLine(row, roots, line_numbers),
  );
  return withSummary(inFiles(paths.length, new Set(paths).size), result, lines);
}

export const grep = defineTool({
  name: "grep",
  description: ({ stateless }) =>
    `Search file contents with a ripgrep regex. Sees hidden files, but not ignored or binary ones unless named as path.${stateless ? "" : " Lines shown can be edited with no read."}`,
  schema: v.strictObject({
    pattern: literalText(),
    path: pathArgument,
    glob: globArgument,
    type: v.optional(token("ripgrep file type: js, py, go…")),
    output_mode: v.optional(
      oneOf(["files_with_matches", "content", "count", "tally"], "tally counts each matched text"),
      "files_with_matches",
    ),
    before: v.optional(integer()),
    after: v.optional(integer()),
    context: v.optional(integer("Lines before and after, for content")),
    ignore_case: v.optional(boolean()),
    line_numbers: v.optional(boolean(), true),
    literal: v.optional(boolean("The pattern is plain text")),
    word: v.optional(boolean()),
    enclosing: v.optional(boolean("Name the declaration around each line")),
    multiline: v.optional(boolean("Match across lines; (?s) lets . do so")),
    include_ignored: includeIgnoredArgument,
    documents: v.optional(boolean("Also PDF, Office, email")),
    head_limit: v.optional(integer("Matches; 0 for all"), 250),
    offset: v.optional(integer(), 0),
    encoding: encodingArgument,
  }),
  aliases: { "-A": "after", "-B": "before", "-C": "context", "-i": "ignore_case", "-n": "line_numbers" },
  readOnly: true,
  order: () => "read",
  paths: ({ path }) => [path],
  async run(given, call) {
    // Beside `context`, a 0 for both of its sides can only be a filler.
    const args = given.before === 0 && given.after === 0 ? { ...given, before: undefined, after: undefined } : given;
    const { grepFiles } = await import("../search/grep.ts");
    if (call.reader !== "model") return grepFiles(args, call);
    return grepFiles({ ...args, headings: true }, call, costsForModel(call.workspace));
  },
  present,
});
