import { hostOf, isInDomain } from "./hosts.ts";

/** Where a site serves a page's content without scripts, if the page itself lacks it. The page is the fallback. */
export function plainerSource(url: URL): URL | undefined {
  const host = hostOf(url);
  // Reddit's HTML has a thread's post, and loads the comments by script.
  if (isInDomain(host, "reddit.com") && /^\/r\/[^/]+\/comments\/[^.]+$/.test(url.pathname)) {
    return new URL(`https://www.reddit.com${url.pathname.replace(/\/$/, "")}/.rss`);
  }
  const [, repository, file] = (host === "github.com" && /^(\/[^/]+\/[^/]+)\/blob(\/.+)$/.exec(url.pathname)) || [];
  return file ? new URL(`https://raw.githubusercontent.com${repository}${file}`) : undefined;
}
