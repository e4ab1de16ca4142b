import type { LookupAddress } from "node:dns";
import { getProxyForUrl } from "proxy-from-env";
import { ToolError } from "../../errors.ts";
import { parseWebUrl } from "../hosts.ts";
import { firstNonPublic, requirePublic, resolveHost } from "./addresses.ts";

/** Where the connection for a URL goes. */
export interface Route {
  url: URL;
  /** The addresses that were checked. None for a trusted name that the proxy is left to resolve. */
  addresses: LookupAddress[];
  proxy?: URL;
}

function proxyFor(url: URL): URL | undefined {
  const setting = getProxyForUrl(url.href);
  if (!setting) return undefined;
  // The library gives a bare host:port the scheme of the target, where other clients take it as plain HTTP.
  const isBare = !Object.values(process.env).includes(setting);
  const proxy = parseWebUrl(isBare ? setting.replace(/^https:/, "http:") : setting);
  if (proxy) return proxy;
  const variable = `${url.protocol.slice(0, -1).toUpperCase()}_PROXY`;
  throw new ToolError(
    "network",
    `${variable} or ALL_PROXY names a proxy that is not http:// or https://, the only kinds supported. Change it, or list ${url.hostname} in NO_PROXY.`,
  );
}

/** The routes to try in turn, given what the host resolved to. */
export function routesTo(url: URL, addresses: LookupAddress[], mayUpgrade: boolean): Route[] {
  const routeOf = (url: URL): Route => ({ url, addresses, proxy: proxyFor(url) });
  if (url.protocol === "https:") return [routeOf(url)];
  // A development server or a local service is out of any proxy's reach.
  if (firstNonPublic(addresses)) return [{ url, addresses }];
  return mayUpgrade ? [routeOf(asHttps(url)), routeOf(url)] : [routeOf(url)];
}

export function asHttps(url: URL): URL {
  return new URL(url.href.replace(/^http:/, "https:"));
}

/** Resolves the host once, and refuses it unless it is public or trusted. */
export async function planRoutes(url: URL, trusted: boolean, mayUpgrade: boolean): Promise<Route[]> {
  const proxy = trusted && url.protocol === "https:" ? proxyFor(url) : undefined;
  if (proxy) return [{ url, addresses: [], proxy }];
  const addresses = await resolveHost(url);
  if (!trusted) requirePublic(url, addresses);
  return routesTo(url, addresses, mayUpgrade);
}
