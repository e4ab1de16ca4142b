// Decides where the connection for a URL goes: to which addresses, if they may be reached at all, and by which proxy.
import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { ToolError } from "../../errors.ts";
import { bareHost, hostOf, isInDomain, parseWebUrl, portOf } from "../urls.ts";

/** Everything else in IPv6 is unassigned or special, whether or not a range has a name for it. */
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
/** On an IPv6-only network, every IPv4 site resolves into this prefix. */
const NAT64 = ipaddr.parseCIDR("64:ff9b::/96");

export function isPublicAddress(text: string): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  if (address.kind() === "ipv4") return address.range() === "unicast";
  if (address.match(NAT64)) return isPublicAddress(address.toByteArray().slice(-4).join("."));
  return address.match(GLOBAL_IPV6) && address.range() === "unicast";
}

async function resolveHost(url: URL): Promise<LookupAddress[]> {
  const host = bareHost(url);
  const family = isIP(host);
  if (family) return [{ address: host, family }];
  return lookup(host, { all: true }).catch((error) => {
    const message = `The name ${host} could not be resolved (${error.code}). Check its spelling, and that this machine is online.`;
    throw new ToolError("network", message);
  });
}

function firstNonPublic(addresses: LookupAddress[]): string | undefined {
  return addresses.find(({ address }) => !isPublicAddress(address))?.address;
}

/** Refuses a host if any of its addresses is not public, since a connection may go to any of them. */
export function requirePublic(url: URL, addresses: LookupAddress[]): void {
  const address = firstNonPublic(addresses);
  if (!address) return;
  const host = hostOf(url);
  const cause = address === bareHost(url) ? `${host} is not` : `${host} resolves to ${address}, which is not`;
  const message = `${cause} a public address. To fetch it, restart filewright with --allow-host ${host}.`;
  throw new ToolError("denied", message, { host, address });
}

function proxyVariable(name: string): string {
  return process.env[name.toLowerCase()] || process.env[name] || "";
}

/** `range` is an address, or one with a prefix length. */
function isInRange(host: string, range: string): boolean {
  const [first = "", bits] = range.split("/");
  if (!ipaddr.isValid(first) || (bits !== undefined && !ipaddr.isValidCIDR(range))) return false;
  const [address, start] = [ipaddr.parse(host), ipaddr.parse(first)];
  return address.kind() === start.kind() && address.match(start, Number(bits ?? start.toByteArray().length * 8));
}

/** Whether one entry of `NO_PROXY` covers a URL. A port and a leading `*` are taken too, as other clients take them. */
function exempts(entry: string, url: URL): boolean {
  const [, name = entry, port] = /^(\[.*]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && Number(port) !== portOf(url)) return false;
  if (/^\*(?!\.)/.test(name)) return hostOf(url).endsWith(name.slice(1));
  if (ipaddr.isValid(bareHost(url))) return isInRange(bareHost(url), name.replace(/[[\]]/g, ""));
  return isInDomain(hostOf(url), name.replace(/^\*?\.|\.$/g, ""));
}

export function isExempt(url: URL, noProxy: string): boolean {
  const entries = noProxy.toLowerCase().match(/[^,\s]+/g) ?? [];
  return entries.some((entry) => exempts(entry, url));
}

/** Reads the proxy variables as curl does. The libraries for this do not let `NO_PROXY=example.com` cover subdomains. */
function proxyFor(url: URL): URL | undefined {
  const name = `${url.protocol.slice(0, -1).toUpperCase()}_PROXY`;
  const setting = proxyVariable(name) || proxyVariable("ALL_PROXY");
  if (!setting || isExempt(url, proxyVariable("NO_PROXY"))) return undefined;
  const proxy = parseWebUrl(setting.includes("://") ? setting : `http://${setting}`);
  if (proxy) return proxy;
  throw new ToolError(
    "network",
    `${name} or ALL_PROXY names a proxy that is not http:// or https://, the only kinds supported. Change it, or list ${url.hostname} in NO_PROXY.`,
  );
}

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
