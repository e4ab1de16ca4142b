import * as v from "valibot";
import { prepareDocuments } from "../read/documents/prepare-documents.ts";
import type { GrepResult } from "../search/grep.ts";
import { hitLines, markedText, placeInDocument, tallyLine } from "../search/hit-lines.ts";
import { counted } from "../text/wording.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { boolean, encodingArgument, integer, literalText, oneOf, string } from "./core/schema.ts";
import { globArgument, includeIgnoredArgument, pathArgument, withSummary } from "./core/search-tools.ts";
import { defineTool } from "./core/tool.ts";

function withMatchCount(result: GrepResult, lines: string[]): string {
  const matching = result.matches?.filter(({ context }) => !context) ?? [];
  const files = new Set(matching.map(({ path }) => path)).size;
  return withSummary(`${counted(matching.length, "matching line")} in ${counted(files, "file")}`, result, lines);
}

function presentMatches(result: GrepResult, { roots }: Workspace): string {
  const { matches = [], line_numbers } = result;
  const lines = matches.map((row) => {
    const fields = [
      roots.show(row.path),
      placeInDocument(row),
      line_numbers === false ? undefined : row.line,
      row.symbol,
    ];
    return [...fields.filter(Boolean), markedText(row)].join(row.context ? "-" : ":");
  });
  return withMatchCount(result, lines);
}

function presentToModel(result: GrepResult, workspace: Workspace): string {
  const { matches, line_numbers } = result;
  if (!matches) return present(result, workspace);
  const lines = matches.map((row, index) => hitLines(row, matches[index - 1], workspace.roots, line_numbers));
  return withMatchCount(result, lines);
}

function present(result: GrepResult, workspace: Workspace): string {
  const { roots } = workspace;
  const { files, counts, tally } = result;
  if (tally) return withSummary(counted(tally.length, "distinct text"), result, tally.map(tallyLine));
  if (files) {
    const lines = files.map((path) => roots.show(path));
    return withSummary(counted(files.length, "matching file"), result, lines);
  }
  if (!counts) return presentMatches(result, workspace);
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  const lines = counts.map(({ path, count }) => `${roots.show(path)}:${count}`);
  return withSummary(`${counted(total, "matching line")} in ${counted(counts.length, "file")}`, result, lines);
}

export const grep = defineTool({
  name: "grep",
  description: ({ stateless }) =>
    `Search file contents with a ripgrep regex. Sees hidden files, but not ignored or binary ones unless named as path.${stateless ? "" : " Lines shown can be edited with no read."}`,
  schema: v.strictObject({
    pattern: literalText(),
    path: pathArgument,
    glob: globArgument,
    type: v.optional(string("ripgrep file type: js, py, go…")),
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
  run: async (args, call) => (await import("../search/grep.ts")).grep(args, call, prepareDocuments),
  present,
  presentToModel,
});
