// The paths that stand for a search, so that one call of `read_file` can both find and read: `path:/regex/` is a grep,
// `folder#name` a `find_symbol`, and `**/name` a glob.
import { basename } from "node:path";
import { ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { openFile } from "../files/open-file.ts";
import { detectFormat, PDF } from "../formats/registry.ts";
import { glob } from "../search/glob.ts";
import { grep } from "../search/grep.ts";
import { definitionLines, hitLines } from "../search/hit-lines.ts";
import type { Selection } from "../search/search.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import { listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { prepareDocuments } from "./documents/prepare-documents.ts";
import type { ReadResult } from "./result.ts";

const MAX_MATCHES = 100;
const MAX_DEFINITIONS = 3;
const MAX_FILES = 5;

export interface LineSearch {
  path: string;
  pattern: string;
  /** How many lines to show before and after each match. */
  before: number;
  after: number;
  encoding: string | undefined;
}

export function isSearchable(input: string, { workspace: { roots }, session }: Call): boolean {
  // With the colon it may be a name of its own, such as the drive in C:/app/.
  if (lstatIfPresent(roots.absolute(`${input}:/`))) return false;
  const path = roots.forReading(input, session);
  const stats = lstatIfPresent(path);
  if (!stats?.isFile()) return !input.includes(":");
  const file = openFile(path);
  try {
    // Only text and PDFs are searched, since in a zip or a Word file `:/name/` is a folder inside it.
    return [undefined, PDF].includes(detectFormat(file.bytes.read(0, HEAD_BYTES), basename(path)));
  } finally {
    file.close();
  }
}

function matchesResult(path: string, content: string, notes: string[], { workspace }: Call): ReadResult {
  const noLines = { revision: null, start_line: 0, end_line: 0, total_lines: null, next_offset: null };
  return { path: workspace.roots.absolute(path), kind: "matches", ...noLines, content, notes };
}

/** A path that has a `*` or a `{` and names nothing is a glob. */
function selectionOf(path: string, { workspace: { roots } }: Call): Selection {
  return /[*{]/.test(path) && !lstatIfPresent(roots.absolute(path)) ? { glob: path } : { path };
}

export async function readMatchingLines({ path, ...search }: LineSearch, call: Call): Promise<ReadResult> {
  const fixed = { output_mode: "content", line_numbers: true, head_limit: MAX_MATCHES, offset: 0 } as const;
  const enclosing = search.before + search.after === 0;
  // read_file has no `multiline` argument, so a newline in the regex turns it on. `[^\n]` does not.
  const multiline = /\n|(?<![\\^])\\n/.test(search.pattern);
  const result = await grep(
    { ...search, ...selectionOf(path, call), ...fixed, enclosing, multiline },
    call,
    prepareDocuments,
  );
  const { matches = [], truncated, notes } = result;
  const lines = matches.map((row, index) => hitLines(row, matches[index - 1], call.workspace.roots));
  if (truncated) notes.push("There are more matches. Use grep for them.");
  return matchesResult(path, lines.join("\n"), notes, call);
}

export async function readDefinitions(folder: string, symbol: string, call: Call): Promise<ReadResult> {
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
