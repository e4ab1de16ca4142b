// The addresses that stand for a search, so that one call of `read_file` can both find and read: `path:/regex/` is a
// grep, `folder#name` a `find_symbol`, and `src/*.ts` a glob. Each match is one line to `offset` and `limit`.
import { ToolError } from "../errors.ts";
import { openFile } from "../files/open-file.ts";
import { globFiles } from "../search/glob.ts";
import { type GrepRequest, grepFiles } from "../search/grep.ts";
import type { Row } from "../search/ripgrep-output.ts";
import { codecFor, HEAD_BYTES } from "../text/encoding.ts";
import { lineCost, Page } from "../text/page.ts";
import { skippedBy } from "../text/ranges.ts";
import { endMark, visible } from "../text/styles.ts";
import { TextSource } from "../text/text-source.ts";
import { listed } from "../text/wording.ts";
import { type Address, formatAddress, type RegexSelector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { briefMatches } from "./brief-matches.ts";
import { definitionLines, hitLines, markedText } from "./hit-lines.ts";
import type { ReadRequest } from "./read.ts";
import type { Reading } from "./result.ts";

const MAX_MATCHES = 100;
const MAX_DEFINITIONS = 3;
const MAX_FILES = 5;
const MAX_COUNTED_FILES = 30;
const NOT_FOR_A_SEARCH = ["column", "mode", "pages", "region", "symbol", "with_comment", "anchor", "if_changed"];

type MatchesPage = Pick<Reading, "next_offset" | "truncated" | "content" | "notes" | "parts">;

export async function readMatches(address: Address, request: ReadRequest, call: Call): Promise<Reading> {
  call.ignore(NOT_FOR_A_SEARCH, "not used for a search");
  const matches = address.regex
    ? await readMatchingLines(address, address.regex, request, call)
    : await readDefinitions(address, request, call);
  const path = call.workspace.roots.absolute(address.path);
  return { path, kind: "matches", revision: null, start_line: 0, end_line: 0, total_lines: null, ...matches };
}

/** For a search of which no line is shown. */
function unseen(call: Call): Call {
  return { ...call, budget: Number.POSITIVE_INFINITY, remember: () => {}, ignore: () => {} };
}

/** ripgrep counts a match across lines once, so the lines of such matches are listed to count them. */
async function countMatchingLines(search: GrepRequest, call: Call): Promise<number> {
  const output_mode = search.multiline ? "content" : "count";
  const all = { output_mode, head_limit: 0, before: 0, after: 0, enclosing: false, brief: false } as const;
  const { matches, counts = [] } = await grepFiles({ ...search, ...all }, unseen(call));
  return matches?.length ?? counts.reduce((sum, { count }) => sum + count, 0);
}

/** A line that counts, for each file, the matches after those of a first page, in at most `budget` bytes. */
async function countsOfRest(search: GrepRequest, rows: Row[], budget: number, call: Call): Promise<string> {
  const shown = Map.groupBy(
    rows.filter(({ context }) => !context),
    ({ path }) => path,
  );
  const head_limit = shown.size + MAX_COUNTED_FILES;
  const { counts = [], truncated } = await grepFiles({ ...search, output_mode: "count", head_limit }, unseen(call));
  const entries = counts.flatMap(({ path, count }) => {
    const left = count - (shown.get(path)?.length ?? 0);
    return left > 0 ? `${call.workspace.roots.show(path)} (${left})` : [];
  });
  const [start, more] = ["\nNot shown: ", " and more files"];
  const room = budget - start.length - more.length;
  const page = new Page<string>({ budget: room, mayBeEmpty: true, cost: (entry) => lineCost(entry) + 1 }).fill(entries);
  return page.counted > 0 ? start + page.items.join(", ") + (truncated || page.truncated ? more : "") : "";
}

/** The endings of the rows' lines, which a search leaves out. A part of a line, or a line of a document, has none. */
async function rowEndings(rows: Row[], { encoding }: ReadRequest, { pace }: Call): Promise<Map<Row, string>> {
  const endings = new Map<Row, string>();
  const whole = rows.filter(({ cut, page, mode }) => !cut && !page && !mode);
  for (const [path, own] of Map.groupBy(whole, ({ path }) => path)) {
    const file = openFile(path);
    try {
      const text = new TextSource(file.bytes, codecFor(file.bytes.read(0, HEAD_BYTES), encoding));
      for (const row of own) endings.set(row, await text.endingOfLine(row.line, pace));
    } finally {
      file.close();
    }
  }
  return endings;
}

async function readMatchingLines(
  { path, type, symbol }: Address,
  { ignoreCase, ...regex }: RegexSelector,
  request: ReadRequest,
  call: Call,
): Promise<MatchesPage> {
  // Matches have no marks unless the call itself asks for them.
  const { offset, limit, encoding, style = "plain" } = request;
  const { roots } = call.workspace;
  const isBrief = request.brief && style !== "raw";
  const search: GrepRequest = {
    ...regex,
    ...(type === "glob" ? { glob: path } : { path: path || "." }),
    encoding,
    ignore_case: ignoreCase,
    // read_file has no `multiline` argument, so a newline in the regex turns it on. `[^\n]` does not.
    multiline: /\n|(?<![\\^])\\n/.test(regex.pattern),
    output_mode: "content",
    line_numbers: style !== "raw",
    enclosing: style !== "raw",
    headings: true,
    brief: isBrief && !limit,
    head_limit: limit || MAX_MATCHES,
    offset: 0,
  };
  search.offset = await skippedBy(offset, () => countMatchingLines(search, call));
  const render = (row: Row, previous: Row | undefined, ending?: string): string => {
    if (style === "raw") return markedText(row) + (ending || "\n");
    const text = style === "visible" ? visible(row.text) + (row.cut ? "" : endMark(ending)) : row.text;
    return hitLines({ ...row, text }, previous, roots);
  };
  // A row's ending is not known yet, so the longest is assumed.
  const costs = { matches: (row: Row, previous?: Row) => lineCost(render(row, previous, "\r\n")) };
  const { matches = [], next_offset: next, notes } = await grepFiles(search, call, costs);
  const endings = style === "plain" ? undefined : await rowEndings(matches, request, call);
  const withEnding = (row: Row, previous?: Row, heading = row.heading): string =>
    render({ ...row, heading }, previous, endings?.get(row));
  let content = isBrief
    ? briefMatches(matches, request.earlier ?? [], withEnding, roots)
    : matches.map((row, index) => withEnding(row, matches[index - 1])).join(style === "raw" ? "" : "\n");
  const truncated = next !== undefined && next - search.offset !== limit;
  if (truncated) notes.push("There are more matches. Use grep for them.");
  if (symbol) notes.push(`A regex searches all of ${path || "."}, so #${symbol} had no effect.`);
  // ripgrep counts a match across lines once, and one file may be a huge log that takes long to count.
  if (truncated && search.brief && search.offset === 0 && !search.multiline && type !== "file")
    content += await countsOfRest(search, matches, call.budget - Buffer.byteLength(content), call).catch((error) => {
      // The matches are worth having without the counts, and a note says that there are more.
      if (error instanceof ToolError && error.code === "timeout") return "";
      throw error;
    });
  return { next_offset: next === undefined ? null : next + 1, truncated: truncated || undefined, content, notes };
}

async function readDefinitions(address: Address, request: ReadRequest, call: Call): Promise<MatchesPage> {
  const { offset, limit, style, encoding } = request;
  const { searchSymbol } = await import("../search/symbols/find-symbol.ts");
  const { path, symbol = "" } = address;
  const page = { head_limit: limit || MAX_DEFINITIONS, offset: 0, firstDefinition: offset || 1 };
  const search = { symbol, path: path || undefined, encoding, style, uses: false, ...page };
  const found = await searchSymbol(search, call, { line: lineCost }).catch((error) => {
    // It may as well be the name of a missing file, such as #notes#, and a program then expects this code.
    if (!(error instanceof ToolError) || error.code !== "no_match") throw error;
    const missing = call.workspace.roots.absolute(formatAddress(address));
    throw new ToolError("not_found", error.message, { ...error.details, path: missing });
  });
  const { definitions, next_offset: next, notes } = found;
  const content =
    style === "raw"
      ? definitions.map(({ content }) => `${content}\n`).join("")
      : definitions.map((definition) => definitionLines(definition, call.workspace)).join("\n");
  const truncated = found.truncated || (next !== undefined && definitions.length !== limit);
  const parts = (style ?? call.workspace.settings.style) === "raw" ? undefined : definitions;
  return {
    next_offset: next === undefined ? null : next + 1,
    truncated: truncated || undefined,
    content,
    notes,
    parts,
  };
}

export async function filesOfGlob(pattern: string, call: Call): Promise<string[]> {
  const { files, total } = await globFiles({ pattern, head_limit: MAX_FILES, offset: 0 }, call);
  if (total > 0 && total <= MAX_FILES) return files.toSorted();
  const some = listed(files.map((path) => call.workspace.roots.show(path)));
  throw total === 0
    ? new ToolError("not_found", `No file matches ${pattern}. Find it with glob.`, { path: pattern })
    : new ToolError("too_large", `${total} files match ${pattern}, such as ${some}. Name ${MAX_FILES} at most.`, {
        path: pattern,
      });
}
