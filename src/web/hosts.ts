import { UsageError } from "../errors.ts";
import { clip } from "../text/characters.ts";
import { quoted } from "../text/wording.ts";

/** A host in one spelling: `Example.COM.` and `example.com` are the same, and so are `127.1` and `127.0.0.1`. */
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

/** By whole labels: `docs.python.org` is in `python.org`, and `notpython.org` is not. */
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

/** For notes and errors. A signed address, such as downloads redirect to, runs to kilobytes. */
export function shownUrl(url: URL): string {
  return clip(withoutPassword(url), 250);
}

/** The URL of `path` under a service's base URL, which may have a path of its own. */
export function under(base: URL, path: string): URL {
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

/** Whether a URL may be fetched wherever its host leads. */
export type Trust = (url: URL) => boolean;

/** `--allow-host`: a host on any port, or `host:port`. */
export function trustHosts(hosts: string[]): Trust {
  const allowed = new Set(hosts.map(parseAllowedHost));
  return (url) => allowed.has(hostOf(url)) || allowed.has(`${hostOf(url)}:${portOf(url)}`);
}

/** Also trusts a service that the user configured, for the requests made to it as that service. */
export function withService(trusts: Trust, service: URL): Trust {
  return (url) => url.origin === service.origin || trusts(url);
}
