// For a name that no code defines, finds what else `read_file` takes as a symbol: a titled call, a data file's key or a
// Markdown heading.
import { inBatches } from "../../code/code-matches.ts";
import { languageOf } from "../../code/languages.ts";
import { LIMITS } from "../../limits.ts";
import { runInChild } from "../../platform/child-pool.ts";
import { matchingAmong } from "../batches.ts";
import { openFound } from "../found-files.ts";
import { escapeRegex } from "../pattern.ts";
import type { Search } from "../search.ts";
import { bestFirst, MAX_PARSED_FILES, type PlacedDefinition } from "./definitions.ts";
import type { WantedSymbol } from "./wanted-symbol.ts";

/** A lock file has a key for every package, and is slow to parse. */
const LOCK_FILE = /[-.]lock\.(json|yaml)$/;
const MAX_IN_FILE = 100;

/** Lines on which the name may end a title, be a key or be in a heading. */
function namingLines(own: string): string {
  const name = escapeRegex(own);
  return String.raw`${name}(?:["'\x60\]]|\s*[:=]|\.\d)|^\s*(?:#.*)?${name}[ #]*$`;
}

export async function otherDefinitions(
  wanted: WantedSymbol,
  paths: string[],
  search: Search,
): Promise<PlacedDefinition[]> {
  const { name, own, owner, ordinal } = wanted;
  let likely = paths.filter((path) => languageOf(path) && !LOCK_FILE.test(path));
  if (owner) likely = await matchingAmong(search, { source: owner, literal: true }, likely);
  // A number may pick any kind of declaration, such as an `impl` block.
  if (ordinal === undefined)
    likely = await matchingAmong(search, { source: namingLines(own) }, likely, MAX_PARSED_FILES + 1);
  const files = likely
    .slice(0, MAX_PARSED_FILES)
    .flatMap((path) => openFound(path, search) ?? [])
    .filter(({ bytes }) => bytes.length <= LIMITS.syntax_check_bytes);
  const sources = files.map(({ path, lines }) => ({ name: path, text: lines.text }));
  const found = await inBatches(sources, search, (batch, options) =>
    runInChild("code/declarationsNamed", { sources: batch, symbol: name, ordinal, limit: MAX_IN_FILE }, options),
  );
  const placed = files.flatMap((file, index) => found[index]?.map((each) => ({ ...each, file })) ?? []);
  if (placed.length > 0 && likely.length > files.length)
    search.notes.push("Some files were not parsed, so there may be more definitions. Narrow it with path.");
  return bestFirst(placed, name, search);
}
