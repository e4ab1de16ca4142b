// SearXNG's JSON API: https://docs.searxng.org/dev/search_api
import * as v from "valibot";
import { ToolError } from "../errors.ts";
import { oneLine } from "../formats/markdown-writer.ts";
import { clip } from "../text/characters.ts";
import { Page } from "../text/page.ts";
import { counted, listed, quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { download, isSuccess, parseJsonResponse, statusError } from "./http/download.ts";
import { allowService, hostOf, isInDomain, joinUrl, parseWebUrl } from "./urls.ts";
import type { WebConfig } from "./web-config.ts";

type Searxng = WebConfig & { searchUrl: URL };

interface WebSearchRequest {
  query: string;
  allowed_domains?: string[];
  blocked_domains?: string[];
}

interface WebHit {
  title: string;
  url: string;
  snippet: string;
}

export interface WebSearchResult {
  query: string;
  /** Direct answers, such as a sum, a definition or a translation. */
  answers: string[];
  results: WebHit[];
  truncated: boolean;
  notes: string[];
}

/** When the domain filters leave fewer than this, later pages are asked for too. */
const ENOUGH_HITS = 5;
const MAX_PAGES = 3;
/** The bytes that a hit's number and line breaks add to the result. */
const HIT_OVERHEAD_BYTES = 16;

const MAX_ANSWERS = 5;
/** SearXNG's limiter refuses a request that does not accept HTML, or that names no language. */
const HEADERS = { accept: "application/json, text/html;q=0.1", "accept-language": "*" };
const LIMITER_ADVICE =
  "If the instance's limiter is on, add this computer to pass_ip in its limiter.toml, or set server.limiter to false in its settings.yml.";

const optionalText = v.nullish(v.string());
/** Older instances give an answer as a string. Newer ones give an object, whose fields depend on its kind. */
const ANSWER = v.fallback(
  v.union([
    v.string(),
    v.pipe(
      v.object({ answer: v.string(), url: optionalText }),
      v.transform(({ answer, url }) => (url ? `${answer} (${url})` : answer)),
    ),
    v.pipe(
      v.object({ translations: v.array(v.object({ text: optionalText })) }),
      v.transform(({ translations }) => translations.map((each) => each.text).join("; ")),
    ),
    v.pipe(
      v.object({ current: v.object({ summary: v.string() }) }),
      v.transform(({ current }) => current.summary),
    ),
  ]),
  "",
);
const PAGE = v.object({
  answers: v.fallback(v.array(ANSWER), []),
  results: v.array(v.object({ url: optionalText, title: optionalText, content: optionalText })),
  unresponsive_engines: v.fallback(v.array(v.array(v.string())), []),
});
type ResultsPage = v.InferOutput<typeof PAGE>;

/** Takes a domain as people write one: `Python.org`, `*.python.org`, `https://python.org/`. */
function domainFrom(given: string): string {
  const name = given.trim().replace(/^(https?:\/\/)?(\*?\.)?/i, "");
  const url = /^[^\s/?#*,]+\/?$/.test(name) ? parseWebUrl(`http://${name}`) : undefined;
  if (url) return hostOf(url);
  throw new ToolError("invalid_arguments", `${quoted(given)} is no domain. Give one such as python.org, with no path.`);
}

function domainFilter({ allowed_domains = [], blocked_domains = [] }: WebSearchRequest): (url: URL) => boolean {
  const allowed = allowed_domains.map(domainFrom);
  const blocked = blocked_domains.map(domainFrom);
  return (url) => {
    const holds = (domain: string): boolean => isInDomain(hostOf(url), domain);
    return (allowed.length === 0 || allowed.some(holds)) && !blocked.some(holds);
  };
}

/** To SearXNG, `!word` picks an engine or redirects, `:word` picks a language, and `<3` sets a time limit. */
function quoteCommands(query: string): string {
  return query.replace(/(?<=^|\s)(?:[!:][^\s"]+|<\d+)(?=\s|$)/g, '"$&"');
}

async function fetchResults(service: Searxng, query: string, page: number, { signal }: Call): Promise<ResultsPage> {
  const base = service.searchUrl;
  const url = /\/search$/.test(base.pathname) ? new URL(base) : joinUrl(base, "search");
  url.searchParams.set("q", quoteCommands(query));
  url.searchParams.set("format", "json");
  if (page > 1) url.searchParams.set("pageno", String(page));
  const isAllowed = allowService(service.isAllowed, base);
  const reply = await download(url, { isAllowed, signal, headers: HEADERS });
  const check = "Check that --search-url is the base URL of a SearXNG instance.";
  // The limiter sends a client that it suspects to the home page.
  if (isSuccess(reply)) return parseJsonResponse(reply, PAGE, reply.redirected ? `${check} ${LIMITER_ADVICE}` : check);
  if (reply.status === 429) throw statusError(reply, LIMITER_ADVICE);
  if (reply.status === 403) throw statusError(reply, "Add json to search.formats in the instance's settings.yml.");
  throw reply.status === 404 ? new ToolError("network", statusError(reply, check).message) : statusError(reply);
}

function withinBudget(allAnswers: string[], hits: WebHit[], budget: number): Omit<WebSearchResult, "query" | "notes"> {
  const cost = (shown: string): number => Buffer.byteLength(shown) + HIT_OVERHEAD_BYTES;
  const page = new Page({ budget, cost, mayBeEmpty: true });
  const answers = allAnswers.filter((answer) => !page.add(answer));
  const results = hits.filter(({ title, url, snippet }) => !page.add(title + url + snippet));
  return { answers, results, truncated: page.truncated };
}

export async function searchWeb(service: Searxng, request: WebSearchRequest, call: Call): Promise<WebSearchResult> {
  const query = request.query.trim();
  if (!query) throw new ToolError("invalid_arguments", "query is blank. Pass the words to search for.");
  const passes = domainFilter(request);
  const seen = new Set<string>();
  const hits: WebHit[] = [];
  const notes: string[] = [];
  let page = await fetchResults(service, query, 1, call);
  const unresponsive = page.unresponsive_engines.map(([engine, reason]) => `${engine} (${reason})`);
  const answers = page.answers
    .map((answer) => clip(oneLine(answer), 1000))
    .filter(Boolean)
    .slice(0, MAX_ANSWERS);
  for (let number = 2; ; number++) {
    const before = seen.size;
    for (const { url: link, title, content } of page.results) {
      const url = parseWebUrl(link ?? "");
      if (!url || seen.has(url.href)) continue;
      seen.add(url.href);
      if (passes(url))
        hits.push({ title: clip(oneLine(title), 300), url: url.href, snippet: clip(oneLine(content), 500) });
    }
    if (hits.length >= ENOUGH_HITS || hits.length === seen.size || seen.size === before || number > MAX_PAGES) break;
    // What the first page gave is worth returning, even if a later one fails.
    page = await fetchResults(service, query, number, call).catch((error) => {
      if (call.signal.aborted) throw error;
      return { answers: [], results: [], unresponsive_engines: [] };
    });
  }
  if (hits.length < seen.size) {
    const advice = hits.length === 0 && request.allowed_domains?.length ? " Try site:DOMAIN in the query." : "";
    notes.push(`The domain filters removed ${counted(seen.size - hits.length, "result")}.${advice}`);
  }
  if (unresponsive.length > 0) notes.push(`These engines did not answer: ${listed(unresponsive, 5)}.`);
  return { query, ...withinBudget(answers, hits, call.budget), notes };
}
