import { systemCode, ToolError } from "../errors.ts";
import { clip, firstCharacters, indexAfterCharacters } from "../text/characters.ts";
import { codecFor, HEAD_BYTES } from "../text/encoding.ts";
import { readLines } from "../text/line-reader.ts";
import { TextSource } from "../text/text-source.ts";
import type { Call } from "../workspace/call.ts";
import { type OpenFile, openFile } from "../workspace/open-file.ts";
import { rankedHits } from "./hits.ts";
import { Page } from "./page.ts";
import { checkPattern } from "./pattern.ts";
import { parseQuery } from "./ranking.ts";
import type { Row } from "./rows.ts";
import { runSearch, type Search, type Selection } from "./search.ts";
import { isUnspellable } from "./targets.ts";

export interface LocalRequest extends Selection {
  query: string;
  limit: number;
}

export interface LocalHit {
  path: string;
  match_id?: string;
  line?: number;
  revision?: string;
  snippet?: string;
}

export interface LocalResult {
  results: LocalHit[];
  truncated: boolean;
  notes: string[];
}

const SNIPPET_CHARACTERS = 240;
const SNIPPET_LEAD = 80;
const ATTEMPTS = 3;

function snippetOf({ text, column, cut }: Row): string {
  const skip = cut || text.length <= SNIPPET_CHARACTERS ? 0 : Math.max(0, column - 1 - SNIPPET_LEAD);
  return (skip > 0 ? "…" : "") + clip(text.slice(indexAfterCharacters(text, skip)), SNIPPET_CHARACTERS).trim();
}

/** The start of the row's line in `file`, provided that the line still is what ripgrep saw. */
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

/** Ties a hit to a revision. Gives undefined if the file has changed there since ripgrep read it. */
async function pin(row: Row, search: Search): Promise<LocalHit | undefined> {
  const { path, line } = row;
  if (isUnspellable(path)) return { path, line, snippet: snippetOf(row) };
  const file = openIfPresent(path);
  if (!file) return undefined;
  try {
    const text = await confirmLine(file, row, search);
    if (text === undefined) return undefined;
    const { revision, bytes } = file;
    const { matches, history } = search.call.workspace;
    if (bytes.whole) history.hold(path, revision, bytes.whole);
    const match_id = matches.add({ path, revision, line, text, encoding: search.selection.encoding });
    return { path, match_id, line, revision, snippet: snippetOf(row) };
  } finally {
    file.close();
  }
}

async function attempt(search: Search, { query, limit }: LocalRequest): Promise<[Page<LocalHit>, changing: boolean]> {
  const page = new Page<LocalHit>(0, limit, search.call.budget);
  let changing = false;
  for (const { path, row } of await rankedHits(search, parseQuery(query), limit)) {
    search.signal.throwIfAborted();
    const hit = row && page.items.length < limit ? await pin(row, search) : { path };
    changing ||= !hit;
    if (hit && page.add(hit)) break;
  }
  return [page, changing];
}

export function searchLocal(request: LocalRequest, call: Call): Promise<LocalResult> {
  if (request.query.trim() === "") throw new ToolError("invalid_arguments", "query is empty. Pass the text to find.");
  checkPattern(request.query, "query");
  return runSearch(request, call, async (search) => {
    let [page, changing] = await attempt(search, request);
    for (let tried = 1; changing && tried < ATTEMPTS; tried++) [page, changing] = await attempt(search, request);
    if (changing) search.notes.push("A file that kept changing during the search is left out. grep will find it.");
    if (page.items.length === 0) search.noteWhatWasMissed(request.query);
    return { results: page.items, truncated: page.truncated, notes: search.notes };
  });
}
