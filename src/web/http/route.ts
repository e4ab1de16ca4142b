import type { LookupAddress } from "node:dns";
import { firstNonPublic, requirePublic, resolveHost } from "./addresses.ts";
import { proxyFor } from "./proxy.ts";

/** Where the connection for a URL goes. */
export interface Route {
  url: URL;
  /** The addresses that were checked. Empty for an allowed host whose name the proxy resolves. */
  addresses: LookupAddress[];
  proxy?: URL;
}

/**
 * The routes to try, in order. A public http URL is tried as https first, if `mayUpgrade`. Plain http to a private
 * address goes direct. Everything else uses the proxy that the environment names, if any.
 */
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
