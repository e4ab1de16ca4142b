// A ranked search. It ranks the files, then reopens each of the best to check its line and take its revision. If a file
// changed in between, the whole search is tried again.
import { ToolError } from "../errors.ts";
import { clip, indexAfterCharacters } from "../text/characters.ts";
import { jsonCost, Page } from "../text/page.ts";
import type { Call } from "../workspace/call.ts";
import { prepareDocuments } from "./documents/documents.ts";
import { explainEmpty, nearWords } from "./explain.ts";
import { confirmLine, type FoundFile, ShownFiles } from "./found-files.ts";
import { explainGaps } from "./gaps.ts";
import { hasNonUtf8Name } from "./match.ts";
import { Misreading } from "./misreading.ts";
import { pageOptions } from "./page.ts";
import { checkPattern, escapeRegex } from "./pattern.ts";
import { MAX_WORDS, parseQuery, type Query } from "./ranking/query.ts";
import { type RankedFile, rankFiles } from "./ranking/rank.ts";
import type { Row } from "./ripgrep-output.ts";
import { type FileSelection, runSearch, type Search } from "./search.ts";

interface LocalRequest extends FileSelection {
  query: string;
  limit: number;
}

export interface LocalHit {
  path: string;
  match_id?: string;
  line?: number;
  page?: number;
  mode?: "document";
  revision?: string;
  snippet?: string;
}

export interface LocalResult {
  results: LocalHit[];
  truncated: boolean;
  /** Present if the output budget, and not `limit`, left hits out. */
  cut_by_budget?: true;
  notes: string[];
}

/** A hit, with the line that it shows if that can be edited. */
interface ConfirmedHit {
  hit: LocalHit;
  shows?: [FoundFile, Row[]];
}

const SNIPPET_CHARACTERS = 240;
const SNIPPET_LEAD = 80;
const MAX_ATTEMPTS = 3;

export function searchRanked(request: LocalRequest, call: Call): Promise<LocalResult> {
  const { limit } = request;
  if (request.query.trim() === "") throw new ToolError("invalid_arguments", "query is empty. Pass the text to find.");
  const query = parseQuery(request.query);
  checkPattern(query.text, "query");
  return runSearch(request, call, async (search) => {
    const { notes } = search;
    await prepareDocuments(search);
    if (query.isCut) notes.push(`The query is long, so only its start was used. Keep to ${MAX_WORDS} words.`);
    const misreading = misreadingOf(query, search);
    for (let attempt = 1; ; attempt++) {
      const { ranked, suspects } = await rankFiles(search, query, limit, misreading);
      const { page, isComplete } = await pageOfHits(ranked, limit, search);
      if (!isComplete && attempt < MAX_ATTEMPTS) {
        search.listings.clear();
        continue;
      }
      if (!isComplete) notes.push("A file that kept changing during the search is left out. grep will find it.");

      const shown = new ShownFiles(search, "hit");
      for (const { shows } of page.items) if (shows) shown.addRowsOf(...shows);
      const results = page.items.map(({ hit }) => hit);
      const searched = [...search.scopes, ...results.filter(({ line }) => line)].map(({ path }) => path);
      const near = results.length === 0 && query.isName ? await nearWords(query.names[0] as string, search) : [];
      if (near.length > 0) notes.push(`Near names: ${near.join(", ")}.`);
      await (results.length === 0 ? explainEmpty : explainGaps)(search, { misreading, suspects, searched });
      const { truncated } = page;
      return { results, truncated, cut_by_budget: (truncated && results.length < limit) || undefined, notes };
    }
  });
}

/** A file that has none of the query's words would not have been a hit. */
function misreadingOf({ text, isOneWord }: Query, search: Search): Misreading {
  const words = isOneWord ? [text] : text.split(" ", MAX_WORDS);
  return new Misreading({ source: words.map(escapeRegex).join("|"), ignoreCase: true }, search);
}

/** The page is not complete if a file has changed since it was ranked, and is left out. */
async function pageOfHits(
  ranked: RankedFile[],
  limit: number,
  search: Search,
): Promise<{ page: Page<ConfirmedHit>; isComplete: boolean }> {
  const cost = ({ hit }: ConfirmedHit): number => jsonCost(hit);
  const page = new Page(pageOptions({ offset: 0, head_limit: limit }, search.call.budget, cost));
  let isComplete = true;
  for (const { path, row } of ranked) {
    await search.pace();
    const confirmed = row && page.counted < limit ? await confirmHit(row, search) : { hit: { path } };
    isComplete &&= confirmed !== undefined;
    if (confirmed && page.add(confirmed)) break;
  }
  return { page, isComplete };
}

/** Gives a hit its revision and match id. Returns undefined if its line has changed since ripgrep read it. */
async function confirmHit(row: Row, search: Search): Promise<ConfirmedHit | undefined> {
  const { path, page, mode } = row;
  const line = search.documents.lineInPage(row);
  const snippet = snippetOf(row);
  if (hasNonUtf8Name(path)) return { hit: { path, line, snippet } };
  const confirmed = await confirmLine(row, search);
  if (!confirmed) return undefined;
  const { revision, text, file } = confirmed;
  const { encoding } = search.selection;
  const match_id = search.workspace.matches.add({ path, revision, line, text, encoding, page, mode });
  // Converted text cannot be edited, so its hit has no revision.
  const hit = {
    path,
    match_id,
    line,
    page,
    mode,
    revision: search.documents.has(path) ? undefined : revision,
    snippet,
  };
  return { hit, shows: file && [file, [snippet === row.text.trim() ? row : { ...row, cut: true }]] };
}

function snippetOf({ text, column, cut }: Row): string {
  const skip = cut || text.length <= SNIPPET_CHARACTERS ? 0 : Math.max(0, column - 1 - SNIPPET_LEAD);
  return (skip > 0 ? "…" : "") + clip(text.slice(indexAfterCharacters(text, skip)), SNIPPET_CHARACTERS).trim();
}
