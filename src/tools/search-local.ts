import * as v from "valibot";
import type { LocalHit } from "../search/local.ts";
import { counted } from "../text/wording.ts";
import type { Roots } from "../workspace/roots.ts";
import { encodingArgument, integer, literalText } from "./schema.ts";
import { globArgument, includeIgnoredArgument, pathArgument } from "./searching.ts";
import { defineTool, type Tool } from "./tool.ts";

function presentHit({ path, line, match_id, revision, snippet }: LocalHit, roots: Roots): string {
  if (line === undefined) return `${roots.show(path)} | by its name`;
  return `${[`${roots.show(path)}:${line}`, match_id, revision].filter(Boolean).join(" | ")}\n  ${snippet}`;
}

export const searchLocal: Tool = defineTool({
  name: "search_local",
  description:
    "Find where a name or phrase is: the best line of the best files, definitions first. Pass a hit's match_id to read_file to see around it, or its revision to edit_file. For a regex or every hit, use grep.",
  schema: v.strictObject({
    query: literalText("Plain text, any case; also matches file names"),
    path: pathArgument,
    glob: globArgument,
    limit: v.optional(integer("", 1), 10),
    encoding: encodingArgument,
    include_ignored: includeIgnoredArgument,
  }),
  readOnly: true,
  order: () => "read",
  run: async (args, call) => (await import("../search/local.ts")).searchLocal(args, call),
  present({ results, truncated }, { roots }) {
    const more = truncated ? " | truncated; raise limit or narrow the query" : "";
    return [counted(results.length, "result") + more, ...results.map((hit) => presentHit(hit, roots))].join("\n");
  },
});
