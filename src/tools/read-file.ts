import * as v from "valibot";
import type { Reading, ReadResult } from "../read/result.ts";
import { readSeveral, type Several } from "../read/several.ts";
import { formatSelector, parseSelector } from "../workspace/address.ts";
import { continuationFor, pageOfRange, type RangeArguments } from "./core/line-range.ts";
import {
  orderOfRead,
  presentRead,
  rawContent,
  readsRemoteAddresses,
  reportRead,
  showOptionsFor,
} from "./core/read-tools.ts";
import { needsRevisions, withNotes } from "./core/result-text.ts";
import {
  boolean,
  encodingArgument,
  hidden,
  integer,
  list,
  position,
  regionArgument,
  string,
  styleArgument,
  textEditorArgument,
  token,
  unsetOrOneOf,
} from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

const LINE_FORMATS = {
  visible:
    "Lines show as number, tab, text; ^I is a tab, ^M a CR, $ the line end. Strip the number and these marks before editing.\n",
  plain: "Lines show as number, tab, text.\n",
  raw: "",
};

const MAX_ALSO = 30;

/** The arguments that read on from where the budget cut a reading. */
function nextPage(reading: Several<Reading>, given: RangeArguments): Record<string, unknown> | undefined {
  const { path, kind, selector, truncated, start_line, next_ranges, next_offset, next_column: column } = reading;
  if (!truncated || reading.also || kind === "matches" || next_offset === null) return undefined;
  const raw = selector?.raw;
  const { view_range: _range, start_line: _start, end_line: _end, ...args } = given;
  if (!selector?.ranges) args.limit = pageOfRange(given).limit;
  if (next_ranges)
    return { ...args, file_path: path + formatSelector({ ...parseSelector(`:${next_ranges}`), raw }), column };
  const rest = { ...args, offset: next_offset, limit: args.limit && args.limit - (next_offset - start_line), column };
  // A folder has no selector of its own to replace.
  return selector ? { ...rest, file_path: path + formatSelector({ raw }) } : rest;
}

export const readFile = defineTool({
  name: "read_file",
  description: ({
    style,
  }) => `Read text, a folder, image, PDF, notebook, Office/EPUB/RTF document, archive or SQLite database. Read only what you need: a symbol, matches, a range, or mode=outline for long code or a folder.
${LINE_FORMATS[style]}Selectors after the path: a.ts:50-80, :50+20, :5-9,40-45, :-60 (last 60), :raw, :outline, #Class.method (also after a folder, or alone), :/regex/ (grep a file, folder or glob; /regex/-1+2 adds context). Archives: a.zip lists, a.zip:dir/f.ts:1-9 reads. SQLite: f.db, f.db:table, f.db:table:KEY, f.db:table?limit=50&offset=0&where=…&order=col:desc, f.db?q=SELECT … (also CSV, JSON, Parquet FROM data; sheets)
The manual is at filewright://`,
  schema: v.strictObject({
    file_path: v.optional(string("Omit for the last file used")),
    also: v.optional(
      v.pipe(
        list(
          string(),
          'More paths, or the only ones: ["src#parse", "src:/parse/", "**/a.ts:1-20"]. Find and read all that you need in one call',
        ),
        v.maxLength(MAX_ALSO),
      ),
    ),
    offset: v.optional(position("First line; negative counts from the end")),
    limit: v.optional(integer("Lines. Default 2000", 1)),
    column: v.optional(integer("Where to resume a cut line", 1)),
    style: styleArgument,
    encoding: encodingArgument,
    mode: v.optional(
      unsetOrOneOf(
        "auto",
        ["outline", "conflicts", "image", "document"],
        "conflicts: merge conflicts. image: PDF pages as pictures. document: email, HTML",
      ),
    ),
    pages: v.optional(token('PDF pages, "1-3,7"; at most 20')),
    region: regionArgument,
    symbol: v.optional(string("Name, Class.method, test title or key path")),
    with_comment: v.optional(boolean()),
    match_id: v.optional(token("From search_local; reads around the hit")),
    context_before: v.optional(integer(), 20),
    context_after: v.optional(integer(), 20),
    if_changed: v.optional(token("A revision; no content if still current")),
    view_range: v.optional(hidden(list(integer("", -1)))),
    start_line: v.optional(hidden(integer("", 1))),
    end_line: v.optional(hidden(position("", -1))),
    as_text_editor: textEditorArgument,
  }),
  readOnly: true,
  openWorld: readsRemoteAddresses,
  order: orderOfRead,
  paths: ({ file_path, also = [] }) => [file_path, ...also],
  run(args, call) {
    const style = args.style ?? (args.as_text_editor ? "plain" : undefined);
    const page = { ...pageOfRange(args, call.ignore), continueFrom: continuationFor(args) };
    return readSeveral({ ...args, style, ...page, ...showOptionsFor(call.reader) }, call);
  },
  present(reading, workspace, reader) {
    const showsRevision = !reading.also || needsRevisions(workspace, reader);
    const present = (each: Reading, previous?: Reading): string =>
      presentRead(showsRevision ? each : { ...each, revision: null }, workspace, reader, previous);
    const others = reading.also?.map((each, index, all) => {
      if ("error" in each) return `${each.path} | ${each.error.code}: ${each.error.message}`;
      const previous = all[index - 1] ?? reading;
      return withNotes(present(each, "error" in previous ? undefined : previous), each);
    });
    return [present(reading), ...(others ?? [])].join("\n");
  },
  report(reading): Several<ReadResult> {
    const also = reading.also?.map((each) => ("error" in each ? each : reportRead(each)));
    return also ? { ...reportRead(reading), also } : reportRead(reading);
  },
  bare: (reading, args, workspace) => (reading.also ? undefined : rawContent(reading, args, workspace)),
  nextPage,
});
