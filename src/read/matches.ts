// The paths that stand for a search, so that one call of `read_file` can both find and read: `path:/regex/` is a grep,
// `folder#name` a `find_symbol`, and `**/name` a glob.
import { ToolError } from "../errors.ts";
import { glob } from "../search/glob.ts";
import { grep } from "../search/grep.ts";
import { definitionLines, hitLines } from "../search/hit-lines.ts";
import { listed } from "../text/wording.ts";
import type { Address, RegexSelector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { prepareDocuments } from "./documents/prepare-documents.ts";
import type { ReadRequest } from "./read.ts";
import type { ReadResult } from "./result.ts";

const MAX_MATCHES = 100;
const MAX_DEFINITIONS = 3;
const MAX_FILES = 5;

function matchesResult(path: string, content: string, notes: string[], { workspace }: Call): ReadResult {
  const noLines = { revision: null, start_line: 0, end_line: 0, total_lines: null, next_offset: null };
  return { path: workspace.roots.absolute(path), kind: "matches", ...noLines, content, notes };
}

export function readMatches(address: Address, request: ReadRequest, call: Call): Promise<ReadResult> {
  const { path, symbol = "", regex } = address;
  return regex ? readMatchingLines(address, regex, request, call) : readDefinitions(path, symbol, call);
}

async function readMatchingLines(
  address: Address,
  regex: RegexSelector,
  { encoding }: ReadRequest,
  call: Call,
): Promise<ReadResult> {
  const path = address.path || ".";
  const { ignoreCase, ...search } = regex;
  const fixed = { output_mode: "content", line_numbers: true, head_limit: MAX_MATCHES, offset: 0 } as const;
  const enclosing = search.before + search.after === 0;
  // read_file has no `multiline` argument, so a newline in the regex turns it on. `[^\n]` does not.
  const multiline = /\n|(?<![\\^])\\n/.test(search.pattern);
  const result = await grep(
    {
      ...search,
      ignore_case: ignoreCase,
      encoding,
      ...(address.type === "glob" ? { glob: path } : { path }),
      ...fixed,
      enclosing,
      multiline,
    },
    call,
    prepareDocuments,
  );
  const { matches = [], truncated, notes } = result;
  const lines = matches.map((row, index) => hitLines(row, matches[index - 1], call.workspace.roots));
  if (truncated) notes.push("There are more matches. Use grep for them.");
  if (address.symbol) notes.push(`A regex searches all of ${path}, so #${address.symbol} had no effect.`);
  return matchesResult(path, lines.join("\n"), notes, call);
}

async function readDefinitions(folder: string, symbol: string, call: Call): Promise<ReadResult> {
  const { findSymbol } = await import("../search/symbols/find-symbol.ts");
  const request = { symbol, path: folder || undefined, uses: false, head_limit: MAX_DEFINITIONS, offset: 0 };
  const { definitions, notes } = await findSymbol(request, call).catch((error) => {
    // It may as well be the name of a missing file, such as #notes#, and a program then expects this code.
    if (!(error instanceof ToolError) || error.code !== "no_match") throw error;
    throw new ToolError("not_found", error.message, {
      ...error.details,
      path: call.workspace.roots.absolute(`${folder}#${symbol}`),
    });
  });
  const texts = definitions.map((definition) => definitionLines(definition, call.workspace));
  return matchesResult(folder, texts.join("\n"), notes, call);
}

export async function filesOfGlob(pattern: string, call: Call): Promise<string[]> {
  const { files, total } = await glob({ pattern, head_limit: MAX_FILES, offset: 0 }, call);
  if (total > 0 && total <= MAX_FILES) return files.toSorted();
  const some = listed(files.map((path) => call.workspace.roots.show(path)));
  throw total === 0
    ? new ToolError("not_found", `No file matches ${pattern}. Find it with glob.`, { path: pattern })
    : new ToolError("too_large", `${total} files match ${pattern}, such as ${some}. Name ${MAX_FILES} at most.`, {
        path: pattern,
      });
}
