// SearXNG's JSON API: https://docs.searxng.org/dev/search_api
import * as v from "valibot";
import { ToolError } from "../errors.ts";
import { clip } from "../text/characters.ts";
import { counted, listed, quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { webConfigOf } from "./config.ts";
import { hostOf, isInDomain, parseWebUrl, under, withService } from "./hosts.ts";
import { download } from "./http/download.ts";
import { isSuccess, statusFailure } from "./http/failures.ts";
import { parseReply } from "./http/json.ts";
import { oneLine } from "./markdown.ts";

export interface SearchRequest {
  query: string;
  allowed_domains?: string[];
  blocked_domains?: string[];
}

export interface Hit {
  title: string;
  url: string;
  snippet: string;
}

export interface SearchResult {
  query: string;
  results: Hit[];
  truncated: boolean;
  notes: string[];
}

/** When the domain filters leave fewer than this, later pages are asked for too. */
const ENOUGH_HITS = 5;
const MOST_PAGES = 3;
/** What a hit costs beyond its own text. */
const HIT_BYTES = 16;

const text = v.nullish(v.string());
const PAGE = v.object({
  results: v.array(v.object({ url: text, title: text, content: text })),
  unresponsive_engines: v.fallback(v.array(v.array(v.string())), []),
});

/** Takes a domain as people write one: `Python.org`, `*.python.org`, `https://python.org/`. */
function domainFrom(given: string): string {
  const name = given.trim().replace(/^(https?:\/\/)?(\*?\.)?/i, "");
  const url = /^[^\s/?#*,]+\/?$/.test(name) ? parseWebUrl(`http://${name}`) : undefined;
  if (url) return hostOf(url);
  throw new ToolError("invalid_arguments", `${quoted(given)} is no domain. Give one such as python.org, with no path.`);
}

function domainFilter({ allowed_domains = [], blocked_domains = [] }: SearchRequest): (url: URL) => boolean {
  const allowed = allowed_domains.map(domainFrom);
  const blocked = blocked_domains.map(domainFrom);
  return (url) => {
    const holds = (domain: string): boolean => isInDomain(hostOf(url), domain);
    return (allowed.length === 0 || allowed.some(holds)) && !blocked.some(holds);
  };
}

/** To SearXNG, `!word` picks an engine or redirects, `:word` picks a language, and `<3` sets a time limit. */
function asPlainWords(query: string): string {
  return query.replace(/(?<=^|\s)(?:[!:][^\s"]+|<\d+)(?=\s|$)/g, '"$&"');
}

async function fetchResults(base: URL, query: string, page: number, call: Call): Promise<v.InferOutput<typeof PAGE>> {
  const url = /\/search$/.test(base.pathname) ? new URL(base) : under(base, "search");
  url.searchParams.set("q", asPlainWords(query));
  url.searchParams.set("format", "json");
  if (page > 1) url.searchParams.set("pageno", String(page));
  const trusts = withService(webConfigOf(call.workspace).trusts, base);
  const reply = await download(url, { trusts, signal: call.signal, headers: { accept: "application/json" } });
  const check = "Check that --search-url is the base URL of a SearXNG instance.";
  if (isSuccess(reply)) return parseReply(reply, PAGE, check);
  if (reply.status === 403) throw statusFailure(reply, "Add json to search.formats in the instance's settings.yml.");
  throw reply.status === 404 ? new ToolError("network", statusFailure(reply, check).message) : statusFailure(reply);
}

function withinBudget(hits: Hit[], budget: number): Hit[] {
  let room = budget;
  return hits.filter(({ title, url, snippet }) => {
    room -= Buffer.byteLength(title + url + snippet) + HIT_BYTES;
    return room >= 0;
  });
}

export async function searchWeb(base: URL, request: SearchRequest, call: Call): Promise<SearchResult> {
  const query = request.query.trim();
  if (!query) throw new ToolError("invalid_arguments", "query is blank. Pass the words to search for.");
  const passes = domainFilter(request);
  const seen = new Set<string>();
  const hits: Hit[] = [];
  const notes: string[] = [];
  let page = await fetchResults(base, query, 1, call);
  const silent = page.unresponsive_engines.map(([engine, reason]) => `${engine} (${reason})`);
  for (let number = 2; ; number++) {
    const before = seen.size;
    for (const { url: link, title, content } of page.results) {
      const url = parseWebUrl(link ?? "");
      if (!url || seen.has(url.href)) continue;
      seen.add(url.href);
      if (passes(url))
        hits.push({ title: clip(oneLine(title), 300), url: url.href, snippet: clip(oneLine(content), 500) });
    }
    if (hits.length >= ENOUGH_HITS || hits.length === seen.size || seen.size === before || number > MOST_PAGES) break;
    // What the first page gave is worth returning, even if a later one fails.
    page = await fetchResults(base, query, number, call).catch((error) => {
      if (call.signal.aborted) throw error;
      return { results: [], unresponsive_engines: [] };
    });
  }
  if (hits.length < seen.size) {
    const advice = hits.length === 0 && request.allowed_domains?.length ? " Try site:DOMAIN in the query." : "";
    notes.push(`The domain filters removed ${counted(seen.size - hits.length, "result")}.${advice}`);
  }
  if (silent.length > 0) notes.push(`These engines did not answer: ${listed(silent, 5)}.`);
  const results = withinBudget(hits, call.budget);
  return { query, results, truncated: results.length < hits.length, notes };
}
