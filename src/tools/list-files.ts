import * as v from "valibot";
import { counted } from "../text/wording.ts";
import { entryLine } from "../workspace/listing.ts";
import { integer, string } from "./core/schema.ts";
import { includeIgnoredArgument } from "./core/search-tools.ts";
import { defineTool } from "./core/tool.ts";

export const listFiles = defineTool({
  name: "list_files",
  description: "List a folder with file sizes, breadth first. Ignored folders are named but not entered.",
  schema: v.strictObject({
    path: v.optional(string(), "."),
    depth: v.optional(integer("", 1), 1),
    include_ignored: includeIgnoredArgument,
  }),
  readOnly: true,
  order: () => "read",
  paths: ({ path }) => [path],
  run: async (args, call) => (await import("../search/listing.ts")).listInRoots(args, call),
  present({ path, entries, truncated }, { roots }) {
    const summary = `${roots.show(path)} | ${counted(entries.length, "entry", "entries")}`;
    return [summary + (truncated ? " | truncated" : ""), ...entries.map((entry) => entryLine(entry, roots))].join("\n");
  },
});
