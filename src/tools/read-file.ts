import * as v from "valibot";
import { read } from "../read/read.ts";
import { orderOfRead, presentRead, rawContent } from "./reading.ts";
import { encodingArgument, integer, oneOf, string, styleArgument } from "./schema.ts";
import { defineTool, type Tool } from "./tool.ts";

export const readFile: Tool = defineTool({
  name: "read_file",
  description: `Read text, a folder, image, PDF, notebook, Office/EPUB/RTF document, archive or SQLite database. Read only what you need: a range, a symbol, or mode=outline for long code.
Lines show as number, tab, text; ^I is a tab, ^M a CR, $ the line end. Strip the number and these marks before editing.
Selectors after the path: a.ts:50-80, :50+20, :5-9,40-45, :-60 (last 60), :raw. Archives: a.zip lists, a.zip:dir/f.ts:1-9 reads. SQLite: f.db, f.db:table, f.db:table:KEY, f.db:table?limit=50&offset=0&where=…&order=col:desc, f.db?q=SELECT …
The manual is at filewright://`,
  schema: v.strictObject({
    file_path: v.optional(string("Omit for the last file used")),
    offset: v.optional(integer("First line; negative counts from the end", Number.MIN_SAFE_INTEGER)),
    limit: v.optional(integer("Lines. Default 2000")),
    column: v.optional(integer("Where to resume a cut line")),
    style: styleArgument,
    encoding: encodingArgument,
    mode: v.optional(
      oneOf(["outline", "conflicts", "image"], "conflicts: merge conflicts. image: PDF pages as pictures"),
    ),
    pages: v.optional(string('PDF pages, "1-3,7"; at most 20')),
    symbol: v.optional(string("One declaration: name or Class.method")),
    match_id: v.optional(string("From search_local; reads around the hit")),
    context_before: v.optional(integer(), 20),
    context_after: v.optional(integer(), 20),
    if_changed: v.optional(string("A revision; no content if still current")),
  }),
  readOnly: true,
  order: orderOfRead,
  run: (args, call) => read(args, call),
  present: presentRead,
  bare: rawContent,
  nextPage(result, args) {
    const { truncated, path, next_ranges, next_offset, next_column: column, start_line } = result;
    if (!truncated || next_offset === null) return undefined;
    const raw = /:raw(:|$)/.test(args.file_path ?? "") ? ":raw" : "";
    if (next_ranges) return { ...args, file_path: `${path}:${next_ranges}${raw}`, column };
    const limit = args.limit && args.limit - (next_offset - start_line);
    return { ...args, file_path: path + raw, offset: next_offset, limit, column };
  },
});
