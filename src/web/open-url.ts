import { unescape as percentDecode } from "node:querystring";
import { ToolError } from "../errors.ts";
import { runInChild } from "../platform/child-pool.ts";
import type { Located } from "../read/schemes.ts";
import { isSelector, parseSelector } from "../text/selector.ts";
import { memorySource } from "../text/source.ts";
import type { Call } from "../workspace/call.ts";
import { reviseBytes } from "../workspace/revision.ts";
import { webConfigOf } from "./config.ts";
import { cacheOf, type Fetched, locatedAt } from "./fetched.ts";
import { threadAtUrl } from "./github/address.ts";
import { fetchThread } from "./github/thread.ts";
import { shownUrl, withoutPassword } from "./hosts.ts";
import { type Download, download } from "./http/download.ts";
import { isSuccess, statusFailure } from "./http/failures.ts";
import { mediaOf } from "./media.ts";
import { plainerSource } from "./sources.ts";
import { addressOf, splitUrl } from "./split-url.ts";
import type { Converted } from "./tasks.ts";

async function downloadPage(url: URL, { workspace, signal, progress }: Call): Promise<Download> {
  const options = { trusts: webConfigOf(workspace).trusts, signal, progress };
  const source = plainerSource(url);
  const plainer = source && (await download(source, options).catch(() => undefined));
  if (plainer && isSuccess(plainer)) return plainer;
  const page = await download(url, options);
  if (isSuccess(page)) return page;
  throw statusFailure(page);
}

async function fetchPage(asked: URL, call: Call): Promise<Fetched> {
  const { url, bytes, headers, notes } = await downloadPage(asked, call);
  const name = percentDecode(url.pathname.slice(url.pathname.lastIndexOf("/") + 1));
  if (url.href !== asked.href) notes.unshift(`This came from ${shownUrl(url)}.`);
  const { revision } = reviseBytes(bytes);
  const media = mediaOf(bytes, headers["content-type"], name);
  return { ...media, bytes, revision, url: withoutPassword(url), name, converted: false, fetchedAt: Date.now(), notes };
}

async function convert(page: Fetched, { signal }: Call): Promise<Fetched> {
  const { bytes, markup, encoding, url } = page;
  const doing = `Converting ${shownUrl(new URL(url))}`;
  try {
    const input = { bytes, markup, encoding, url };
    const { text, notes } = await runInChild<Converted>("web/convert", input, { signal, doing });
    return { ...page, bytes: Buffer.from(text), converted: true, notes: [...page.notes, ...notes] };
  } catch (error) {
    if (!(error instanceof ToolError) || error.code === "cancelled") throw error;
    const [code, cause] =
      error.code === "timeout" ? (["timeout", "took too long"] as const) : (["unreadable", "failed"] as const);
    throw new ToolError(code, `${doing} ${cause}. Add :raw to read its source.`, { cause: error.message });
  }
}

/** Serves http:// and https://. */
export async function openUrl(address: string, call: Call): Promise<Located> {
  const { workspace, signal } = call;
  const cache = cacheOf(workspace);
  const { url, suffix } = splitUrl(address, ({ href }) => cache.get(href)?.isFormat ?? false);
  const path = addressOf(url);
  const thread = threadAtUrl(url, webConfigOf(workspace).githubApi);
  if (thread) return locatedAt(path, suffix, await fetchThread(thread, call));
  const page = await cache.load(url.href, signal, () => fetchPage(url, call));
  if (!page.markup || (isSelector(suffix) && parseSelector(suffix).raw)) return locatedAt(path, suffix, page);
  // The time in the key ties the text to this download of the page.
  const text = await cache.load(`${page.fetchedAt} ${url.href}`, signal, () => convert(page, call));
  return { ...locatedAt(path, suffix, text), original: memorySource(page.bytes) };
}
