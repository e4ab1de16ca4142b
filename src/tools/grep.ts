import * as v from "valibot";
import type { GrepResult } from "../search/grep.ts";
import { counted } from "../text/wording.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { boolean, encodingArgument, integer, literalText, oneOf, string } from "./schema.ts";
import { globArgument, includeIgnoredArgument, pathArgument, withSummary } from "./searching.ts";
import { defineTool, type Tool } from "./tool.ts";

function presentMatches(result: GrepResult, { roots }: Workspace): string {
  const { matches = [], line_numbers } = result;
  const lines = matches.map(({ path, line, column, text, context, cut }) => {
    const fields = line_numbers === false ? [roots.show(path)] : [roots.show(path), line];
    const part = context ? `${text}…` : `[long line; match at column ${column}] ${text}`;
    return [...fields, cut ? part : text].join(context ? "-" : ":");
  });
  const matching = matches.filter(({ context }) => !context);
  const files = new Set(matching.map(({ path }) => path)).size;
  return withSummary(`${counted(matching.length, "matching line")} in ${counted(files, "file")}`, result, lines);
}

function present(result: GrepResult, workspace: Workspace): string {
  const { roots } = workspace;
  const { files, counts } = result;
  if (files) {
    const lines = files.map((path) => roots.show(path));
    return withSummary(counted(files.length, "matching file"), result, lines);
  }
  if (!counts) return presentMatches(result, workspace);
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  const lines = counts.map(({ path, count }) => `${roots.show(path)}:${count}`);
  return withSummary(`${counted(total, "matching line")} in ${counted(counts.length, "file")}`, result, lines);
}

export const grep: Tool = defineTool({
  name: "grep",
  description:
    "Search file contents with a ripgrep regex. Sees hidden files, but not ignored or binary ones unless named as path. Ordered by path and line.",
  schema: v.strictObject({
    pattern: literalText(),
    path: pathArgument,
    glob: globArgument,
    type: v.optional(string("ripgrep file type: js, py, go…")),
    output_mode: v.optional(oneOf(["files_with_matches", "content", "count"]), "files_with_matches"),
    before: v.optional(integer()),
    after: v.optional(integer()),
    context: v.optional(integer("Lines before and after, for content")),
    ignore_case: v.optional(boolean()),
    line_numbers: v.optional(boolean(), true),
    literal: v.optional(boolean("The pattern is plain text")),
    multiline: v.optional(boolean("Match across lines; (?s) lets . do so")),
    include_ignored: includeIgnoredArgument,
    head_limit: v.optional(integer("Matches; 0 for all"), 250),
    offset: v.optional(integer(), 0),
    encoding: encodingArgument,
  }),
  aliases: { "-A": "after", "-B": "before", "-C": "context", "-i": "ignore_case", "-n": "line_numbers" },
  readOnly: true,
  order: () => "read",
  run: async (args, call) => (await import("../search/grep.ts")).grep(args, call),
  present,
});
