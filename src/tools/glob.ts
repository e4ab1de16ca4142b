import * as v from "valibot";
import { counted } from "../text/wording.ts";
import { integer, string } from "./core/schema.ts";
import { includeIgnoredArgument, pathArgument, withSummary } from "./core/search-tools.ts";
import { defineTool } from "./core/tool.ts";

export const glob = defineTool({
  name: "glob",
  description: "Find files by path, newest first. Sees hidden files, but not ignored ones.",
  schema: v.strictObject({
    pattern: string("*.json is the top level only; src/**/*.{ts,tsx} any depth"),
    path: pathArgument,
    include_ignored: includeIgnoredArgument,
    head_limit: v.optional(integer("0 for all"), 100),
    offset: v.optional(integer(), 0),
  }),
  readOnly: true,
  order: () => "read",
  // Such a pattern can lead out of `path`.
  paths: ({ pattern, path }) => [/^[/~]|\.\./.test(pattern) ? undefined : path],
  run: async (args, call) => (await import("../search/glob.ts")).globFiles(args, call),
  present(result, { roots }) {
    const { files, total } = result;
    const summary = `${files.length < total ? `${files.length} of ` : ""}${counted(total, "file")}, newest first`;
    const lines = files.map((path) => roots.show(path));
    return withSummary(total > 0 ? summary : "0 files", result, lines);
  },
});
