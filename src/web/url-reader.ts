import { unescape as percentDecode } from "node:querystring";
import { ToolError } from "../errors.ts";
import { reviseBytes } from "../files/revision.ts";
import type { Located } from "../read/schemes.ts";
import { memorySource } from "../text/source.ts";
import { counted, quoted } from "../text/wording.ts";
import { selectorIn, splitAfterUrl } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { runTask } from "../workspace/run-task.ts";
import { perWorkspace } from "../workspace/workspace.ts";
import { Cache } from "./cache.ts";
import { downloadThread } from "./github/thread.ts";
import { parseThreadAddress, type ThreadName, threadAddress, threadAtUrl } from "./github/thread-address.ts";
import { type Download, download, isSuccess, statusError } from "./http/download.ts";
import { detectMedia, type Markup, type Media } from "./media-type.ts";
import { displayUrl, hostOf, isInDomain, parseWebUrl, withoutPassword } from "./urls.ts";
import type { WebConfig } from "./web-config.ts";

const MAX_URL_LENGTH = 16_384;

/** A download, or the text that was made from one. */
interface CachedPage extends Media {
  bytes: Buffer;
  /** The revision of the downloaded bytes, even if `bytes` is converted text. */
  revision: string;
  /** Where it came from, after redirects. */
  url: string;
  name: string;
  converted: boolean;
  fetchedAt: number;
  notes: string[];
}

const pagesOf = perWorkspace(() => new Cache<CachedPage>());

function invalidUrl(address: string): never {
  const form = "Write it as https://host/path; a selector goes after the path, as in https://host/:50-100.";
  throw new ToolError("invalid_arguments", `${quoted(address)} is not a valid URL. ${form}`);
}

/** The URL to fetch, and the selector, member or query that follows it. */
export function splitUrl(address: string, isContainer = (_: URL) => false): { url: URL; suffix: string } {
  if (address.length > MAX_URL_LENGTH) invalidUrl(address);
  const urlOf = (text: string): URL => parseWebUrl(text) ?? invalidUrl(address);
  const [text, suffix] = splitAfterUrl(address, (start) => isContainer(urlOf(start))) ?? invalidUrl(address);
  return { url: urlOf(text), suffix };
}

/** Writes a URL so that `splitUrl` gives it back whole, adding `#` after an ending such as `John_3:16`. */
export function addressOf({ href }: URL): string {
  return splitUrl(href).suffix ? `${href}#` : href;
}

/** Even a copy that is seconds old says so, since the caller may have just changed the page. */
function toLocated(path: string, suffix: string, fetched: CachedPage, askedAt: number): Located {
  const { bytes, name, revision, encoding, converted } = fetched;
  const seconds = Math.ceil((askedAt - fetched.fetchedAt) / 1000);
  const time = seconds < 60 ? counted(seconds, "second") : counted(Math.floor(seconds / 60), "minute");
  const age = seconds > 0 ? [`This is a cached copy, fetched ${time} ago.`] : [];
  return {
    resource: { path, name, bytes: memorySource(bytes), revision, encoding },
    suffix,
    kind: converted ? "web" : undefined,
    notes: [...fetched.notes, ...age],
  };
}

/** For a page that needs scripts to show its content, another URL that has it. If that fails, the page is used. */
export function alternativeUrl(url: URL): URL | undefined {
  const host = hostOf(url);
  // Reddit's HTML has a thread's post, and loads the comments by script.
  if (isInDomain(host, "reddit.com") && /^\/r\/[^/]+\/comments\/[^.]+$/.test(url.pathname)) {
    return new URL(`https://www.reddit.com${url.pathname.replace(/\/$/, "")}/.rss`);
  }
  const [, repository, file] = (host === "github.com" && /^(\/[^/]+\/[^/]+)\/blob(\/.+)$/.exec(url.pathname)) || [];
  return file ? new URL(`https://raw.githubusercontent.com${repository}${file}`) : undefined;
}

async function downloadPage(url: URL, { isAllowed }: WebConfig, { signal, progress }: Call): Promise<Download> {
  const options = { isAllowed, signal, progress };
  const source = alternativeUrl(url);
  const alternative = source && (await download(source, options).catch(() => undefined));
  if (alternative && isSuccess(alternative)) return alternative;
  const page = await download(url, options);
  if (isSuccess(page)) return page;
  throw statusError(page);
}

async function loadPage(asked: URL, config: WebConfig, call: Call): Promise<CachedPage> {
  const { url, bytes, headers, notes } = await downloadPage(asked, config, call);
  const name = percentDecode(url.pathname.slice(url.pathname.lastIndexOf("/") + 1));
  if (url.href !== asked.href) notes.unshift(`This came from ${displayUrl(url)}.`);
  const { revision } = reviseBytes(bytes);
  const media = detectMedia(bytes, headers["content-type"], name);
  return { ...media, bytes, revision, url: withoutPassword(url), name, converted: false, fetchedAt: Date.now(), notes };
}

async function convertPage(page: CachedPage, markup: Markup, call: Call): Promise<CachedPage> {
  const { bytes, encoding, url } = page;
  const doing = `Converting ${displayUrl(new URL(url))}`;
  try {
    const input = { bytes, markup, encoding, url };
    const { text, notes } = await runTask(call, "web/convert", input, { doing });
    return { ...page, bytes: Buffer.from(text), converted: true, notes: [...page.notes, ...notes] };
  } catch (error) {
    if (!(error instanceof ToolError) || error.code === "cancelled") throw error;
    const [code, cause] =
      error.code === "timeout" ? (["timeout", "took too long"] as const) : (["unreadable", "failed"] as const);
    throw new ToolError(code, `${doing} ${cause}. Add :raw to read its source.`, { cause: error.message });
  }
}

/** Opens web addresses for the read path, and caches what it downloads and converts. */
export class UrlReader {
  constructor(private readonly config: WebConfig) {}

  /**
   * Serves http:// and https://. A GitHub issue or pull request is read from the API. HTML, feeds and JSON are converted
   * to text unless the selector is `:raw`. The read path treats anything else like a local file.
   */
  async openUrl(address: string, call: Call): Promise<Located> {
    const { signal, workspace } = call;
    const cache = pagesOf(workspace);
    const askedAt = Date.now();
    const { url, suffix } = splitUrl(address, ({ href }) => cache.get(href)?.isFormat ?? false);
    const path = addressOf(url);
    const thread = threadAtUrl(url, this.config.githubApi);
    if (thread) return toLocated(path, suffix, await this.#fetchThread(thread, call), askedAt);
    const page = await cache.load(url.href, signal, () => loadPage(url, this.config, call));
    const { markup } = page;
    if (!markup || selectorIn(suffix)?.raw) return toLocated(path, suffix, page, askedAt);
    // The time in the key ties the text to this download of the page.
    const text = await cache.load(`${page.fetchedAt} ${url.href}`, signal, () => convertPage(page, markup, call));
    return { ...toLocated(path, suffix, text, askedAt), original: memorySource(page.bytes) };
  }

  /** Serves issue:// and pr://. */
  async openThread(address: string, call: Call): Promise<Located> {
    const askedAt = Date.now();
    const [name, suffix] = parseThreadAddress(address);
    return toLocated(threadAddress(name), suffix, await this.#fetchThread(name, call), askedAt);
  }

  #fetchThread(name: ThreadName, { signal, workspace }: Call): Promise<CachedPage> {
    const url = threadAddress(name);
    return pagesOf(workspace).load(url, signal, async () => {
      const notes: string[] = [];
      const bytes = Buffer.from(await downloadThread(name, this.config, signal, notes));
      const { revision } = reviseBytes(bytes);
      return { bytes, revision, url, name: `${name.number}.md`, converted: true, fetchedAt: Date.now(), notes };
    });
  }
}
