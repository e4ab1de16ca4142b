// The `search_local` tool. It ranks the files, then reopens each of the best to check its line and take its revision.
// If a file changed in between, the whole search is tried again.
import { systemCode, ToolError } from "../errors.ts";
import { type OpenFile, openFile } from "../files/open-file.ts";
import { clip, firstCharacters, indexAfterCharacters } from "../text/characters.ts";
import { codecFor, HEAD_BYTES } from "../text/encoding.ts";
import { readLines } from "../text/line-reader.ts";
import { TextSource } from "../text/text-source.ts";
import type { Call } from "../workspace/call.ts";
import { hasNonUtf8Name } from "./batches.ts";
import { explainEmpty } from "./empty-result.ts";
import { FoundFile, ShownFiles } from "./found-files.ts";
import { Gaps } from "./gaps.ts";
import { nearWords } from "./near-words.ts";
import { Page } from "./paging.ts";
import { checkPattern, escapeRegex } from "./pattern.ts";
import { MAX_WORDS, parseQuery, type Query } from "./ranking/query.ts";
import { rankedHits } from "./ranking/rank.ts";
import type { Row } from "./ripgrep-output.ts";
import { type PrepareSearch, runSearch, type Search, type Selection } from "./search.ts";

export interface LocalRequest extends Selection {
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

/** The file and the line that each hit shows. */
type Sources = Map<LocalHit, { file: FoundFile; row: Row }>;

const SNIPPET_CHARACTERS = 240;
const SNIPPET_LEAD = 80;
const MAX_ATTEMPTS = 3;

function snippetOf({ text, column, cut }: Row): string {
  const skip = cut || text.length <= SNIPPET_CHARACTERS ? 0 : Math.max(0, column - 1 - SNIPPET_LEAD);
  return (skip > 0 ? "…" : "") + clip(text.slice(indexAfterCharacters(text, skip)), SNIPPET_CHARACTERS).trim();
}

/** Returns the start of the row's line in `file`, or undefined if the line is no longer what ripgrep saw. */
async function confirmLine(
  file: OpenFile,
  row: Row,
  { call: { pace }, encoding }: Search,
): Promise<string | undefined> {
  const { bytes } = file;
  const codec = codecFor(bytes.read(0, HEAD_BYTES), encoding);
  const position = await new TextSource(bytes, codec).seek(row.line, pace);
  if (position === undefined) return undefined;
  const part = async (skip: number): Promise<string> => {
    const lines = readLines(bytes, codec, position, { skip, keep: 2 * row.text.length + 1, measure: false, pace });
    return (await lines.next()).value?.[0]?.text ?? "";
  };
  const start = await part(0);
  const same = row.cut
    ? (await part(Math.max(0, row.column - row.text.length))).includes(row.text)
    : start.startsWith(row.text);
  return same ? firstCharacters(start, SNIPPET_CHARACTERS) : undefined;
}

function openIfPresent(path: string): OpenFile | undefined {
  try {
    return openFile(path);
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** Converted text cannot be edited, so the hit has no revision. */
function documentHit(row: Row, revision: string, { call, documents, encoding }: Search): LocalHit {
  const { path, page, mode, text } = row;
  const line = documents.lineInPage(row);
  const match_id = call.workspace.matches.add({ path, revision, line, text, encoding, page, mode });
  return { path, match_id, line, page, mode, snippet: snippetOf(row) };
}

/** Gives a hit its revision and match id. Returns undefined if its line has changed since ripgrep read it. */
async function confirmHit(row: Row, search: Search, sources: Sources): Promise<LocalHit | undefined> {
  const { path, line } = row;
  if (hasNonUtf8Name(path)) return { path, line, snippet: snippetOf(row) };
  const file = openIfPresent(path);
  if (!file) return undefined;
  try {
    if (search.documents.has(path)) return documentHit(row, file.revision, search);
    const text = await confirmLine(file, row, search);
    if (text === undefined) return undefined;
    const { revision, bytes } = file;
    const { history, matches } = search.call.workspace;
    const { encoding } = search.selection;
    const match_id = matches.add({ path, revision, line, text, encoding });
    const hit = { path, match_id, line, revision, snippet: snippetOf(row) };
    if (!bytes.whole) return hit;
    history.hold(path, revision, bytes.whole);
    const found = new FoundFile(path, revision, bytes.whole, codecFor(bytes.whole, encoding), true);
    sources.set(hit, { file: found, row: hit.snippet === row.text.trim() ? row : { ...row, cut: true } });
    return hit;
  } finally {
    file.close();
  }
}

async function searchOnce(
  search: Search,
  query: Query,
  limit: number,
  sources: Sources,
  gaps: Gaps,
): Promise<[Page<LocalHit>, changing: boolean]> {
  const page = new Page<LocalHit>(0, limit, search.call.budget);
  let changing = false;
  for (const { path, row } of await rankedHits(search, query, limit, gaps)) {
    search.signal.throwIfAborted();
    const hit = row && page.items.length < limit ? await confirmHit(row, search, sources) : { path };
    changing ||= !hit;
    if (hit && page.add(hit)) break;
  }
  return [page, changing];
}

/** A file that has none of the query's words would not have been a hit. */
function gapsOf(search: Search, { text, isOneWord }: Query): Gaps {
  const words = isOneWord ? [text] : text.split(" ", MAX_WORDS);
  return new Gaps(search, { source: words.map(escapeRegex).join("|"), ignoreCase: true });
}

async function explainNoHits(search: Search, query: Query, gaps: Gaps): Promise<void> {
  const near = query.isName ? await nearWords(query.names[0] as string, search) : [];
  if (near.length > 0) search.notes.push(`Near names: ${near.join(", ")}.`);
  await explainEmpty(search, gaps);
}

export function searchLocal(request: LocalRequest, call: Call, prepare: PrepareSearch): Promise<LocalResult> {
  if (request.query.trim() === "") throw new ToolError("invalid_arguments", "query is empty. Pass the text to find.");
  const query = parseQuery(request.query);
  checkPattern(query.text, "query");
  return runSearch(request, call, async (search) => {
    await prepare(search);
    if (query.isCut) search.notes.push(`The query is long, so only its start was used. Keep to ${MAX_WORDS} words.`);
    const gaps = gapsOf(search, query);
    const sources: Sources = new Map();
    let [page, changing] = await searchOnce(search, query, request.limit, sources, gaps);
    for (let tried = 1; changing && tried < MAX_ATTEMPTS; tried++)
      [page, changing] = await searchOnce(search, query, request.limit, sources, gaps);
    if (changing) search.notes.push("A file that kept changing during the search is left out. grep will find it.");
    gaps.setSearched([...search.scopes, ...page.items.filter(({ line }) => line)].map(({ path }) => path));
    if (page.items.length === 0) await explainNoHits(search, query, gaps);
    await gaps.note();
    const { items: results, truncated } = page;
    const shown = new ShownFiles(search, "hit");
    for (const { file, row } of results.flatMap((hit) => sources.get(hit) ?? [])) shown.addRowsOf(file, [row]);
    const cut_by_budget = (truncated && results.length < request.limit) || undefined;
    return { results, truncated, cut_by_budget, notes: search.notes };
  });
}
