import * as v from "valibot";
import { placeInDocument } from "../read/hit-lines.ts";
import type { LocalHit, LocalResult } from "../search/search-local.ts";
import { clip } from "../text/characters.ts";
import { counted } from "../text/wording.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { boolean, encodingArgument, integer, literalText } from "./core/schema.ts";
import { globArgument, includeIgnoredArgument, pathArgument } from "./core/search-tools.ts";
import { defineTool, type Reader } from "./core/tool.ts";

const HITS_IN_FULL = 3;
const SHORT_SNIPPET = 100;

function presentHit({ path, line, match_id, revision, snippet, ...place }: LocalHit, roots: Roots): string {
  if (line === undefined) return `${roots.show(path)} | by its name`;
  return `${[`${roots.show(path)}:${line}`, placeInDocument(place), match_id, revision].filter(Boolean).join(" | ")}\n  ${snippet}`;
}

function presentBriefly({ path, line, snippet = "" }: LocalHit, roots: Roots): string {
  return line === undefined ? roots.show(path) : `${roots.show(path)}:${line}: ${clip(snippet, SHORT_SNIPPET)}`;
}

function present({ results, truncated, cut_by_budget }: LocalResult, { roots }: Workspace, reader: Reader): string {
  const advice = cut_by_budget ? " by the output budget; narrow the query" : "; raise limit or narrow the query";
  const summary = counted(results.length, "result") + (truncated ? ` | truncated${advice}` : "");
  const hits = results.map((hit, rank) => {
    // A model mostly acts on one of the first hits. It can read the others by their path and line.
    const isBrief = reader === "model" && rank >= HITS_IN_FULL && !placeInDocument(hit);
    return isBrief ? presentBriefly(hit, roots) : presentHit(hit, roots);
  });
  return [summary, ...hits].join("\n");
}

export const searchLocal = defineTool({
  name: "search_local",
  description:
    "Rank files for a name, words or a question, with each one's best line. Pass a hit's match_id to read_file to see around it, or its revision to edit_file. For a regex or every hit, use grep.",
  schema: v.strictObject({
    query: literalText("Plain text; also matches file names"),
    path: pathArgument,
    glob: globArgument,
    limit: v.optional(integer("", 1), 10),
    encoding: encodingArgument,
    include_ignored: includeIgnoredArgument,
    documents: v.optional(boolean()),
  }),
  readOnly: true,
  order: () => "read",
  paths: ({ path }) => [path],
  run: async (args, call) => (await import("../search/search-local.ts")).searchRanked(args, call),
  present,
});
