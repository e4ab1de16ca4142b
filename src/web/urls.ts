import { UsageError } from "../errors.ts";
import { clip } from "../text/characters.ts";
import { quoted } from "../text/wording.ts";

/** The normalised host: `Example.COM.` gives `example.com`, and `127.1` gives `127.0.0.1`. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/\.$/, "");
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === "https:" ? 443 : 80));
}

/** The host as a socket takes it: an IPv6 address has no brackets there. */
export function bareHost(url: URL): string {
  return url.hostname.replace(/^\[|]$/g, "");
}

/** Compares whole labels: `docs.python.org` is in `python.org`, and `notpython.org` is not. */
export function isInDomain(host: string, domain: string): boolean {
  return host === domain || host.endsWith(`.${domain}`);
}

export function parseWebUrl(text: string, base?: URL): URL | undefined {
  const url = URL.parse(text, base?.href);
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

export function withoutPassword(url: URL): string {
  return url.origin + url.pathname + url.search;
}

/** A URL for a message, without credentials. It is shortened because a signed URL can be kilobytes long. */
export function displayUrl(url: URL): string {
  return clip(withoutPassword(url), 250);
}

/** The URL of `path` under a service's base URL, which may have a path of its own. */
export function joinUrl(base: URL, path: string): URL {
  const url = new URL(base);
  url.pathname = `${base.pathname.replace(/\/+$/, "")}/${path}`;
  return url;
}

function parseAllowedHost(text: string): string {
  const bracketed = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(text) ? `[${text}]` : text;
  const url = /[\s/\\@?#*,]/.test(text) ? undefined : parseWebUrl(`http://${bracketed}`);
  if (!url) {
    throw new UsageError(`--allow-host takes one host, such as localhost or 10.0.0.5:8080, not ${quoted(text)}.`);
  }
  return /:\d+$/.test(bracketed) ? `${hostOf(url)}:${portOf(url)}` : hostOf(url);
}

/** Whether a URL may be fetched even if its host has a private address. */
export type Allowlist = (url: URL) => boolean;

/** Builds the allowlist from `--allow-host` values. Each is a host on any port, or `host:port`. */
export function parseAllowlist(hosts: string[]): Allowlist {
  const allowed = new Set(hosts.map(parseAllowedHost));
  return (url) => allowed.has(hostOf(url)) || allowed.has(`${hostOf(url)}:${portOf(url)}`);
}

/** Adds a configured service (SearXNG or the GitHub API) to an allowlist, for requests to that service only. */
export function allowService(isAllowed: Allowlist, service: URL): Allowlist {
  return (url) => url.origin === service.origin || isAllowed(url);
}
