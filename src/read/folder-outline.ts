// The map of a folder: each source file, with the names of its top-level declarations.
import { inBatches } from "../code/code-matches.ts";
import { isCode, languageOf } from "../code/languages.ts";
import { LIMITS, MIB } from "../limits.ts";
import { runInChild } from "../platform/child-pool.ts";
import { batchesOf } from "../search/batches.ts";
import { openFound } from "../search/found-files.ts";
import { filesIn } from "../search/scope-files.ts";
import { runSearch, type Search } from "../search/search.ts";
import { sortedByRank, sourceRank } from "../search/source-order.ts";
import { clip } from "../text/characters.ts";
import type { Call } from "../workspace/call.ts";
import { FolderPage } from "./folder-page.ts";
import type { LocatedFolder } from "./location.ts";
import type { ReadRequest } from "./read.ts";
import type { ReadResult } from "./result.ts";

/** A larger file is nearly always generated, and would take longer to parse than the rest of the page. */
const MAX_PARSED_BYTES = MIB;
const FILES_AT_ONCE = 48;

function entryOf(shownPath: string, names: string[] | undefined): string {
  if (!names) return `${shownPath} (not parsed)`;
  let entry = shownPath;
  for (const [index, name] of names.entries()) {
    if (entry.length > LIMITS.line_characters) return `${entry} and ${names.length - index} more`;
    entry += `${index === 0 ? ":" : ","} ${clip(name, 100)}`;
  }
  return entry;
}

async function namesIn(paths: string[], search: Search): Promise<Map<string, string[] | undefined>> {
  const sources = paths.flatMap((name) => {
    const file = openFound(name, search);
    return file && file.bytes.length <= MAX_PARSED_BYTES ? { name, text: file.lines.text } : [];
  });
  const names = await inBatches(sources, search, (batch, options) =>
    runInChild("code/topLevelNames", { sources: batch }, options),
  );
  return new Map(sources.map(({ name }, index) => [name, names[index]]));
}

export function readFolderOutline(located: LocatedFolder, request: ReadRequest, call: Call): Promise<ReadResult> {
  return runSearch({ path: located.folder, encoding: request.encoding }, call, async (search) => {
    const isSource = (path: string): boolean => isCode(languageOf(path));
    const found = await Promise.all(search.scopes.map((scope) => filesIn(search, scope, isSource)));
    const paths = sortedByRank(
      found.flat().map(({ path }) => path),
      (path) => sourceRank(path, search),
    );
    const page = new FolderPage(located, request, call);
    const batchSize = Math.min(request.limit || FILES_AT_ONCE, FILES_AT_ONCE);
    for (const batch of batchesOf(paths.slice(page.first - 1), batchSize, batchSize)) {
      const names = await namesIn(batch, search);
      for (const path of batch) page.add(entryOf(call.workspace.roots.show(path), names.get(path)));
      if (page.isFull) break;
    }
    const result = page.result("outline", paths.length);
    if (paths.length === 0) result.notes.push("No file here is in a language with a grammar. Read it without mode.");
    return result;
  });
}
