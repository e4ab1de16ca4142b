import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { ToolError } from "../../errors.ts";
import { bareHost, hostOf } from "../urls.ts";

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

export async function resolveHost(url: URL): Promise<LookupAddress[]> {
  const host = bareHost(url);
  const family = isIP(host);
  if (family) return [{ address: host, family }];
  return lookup(host, { all: true }).catch((error) => {
    const message = `The name ${host} could not be resolved (${error.code}). Check its spelling, and that this machine is online.`;
    throw new ToolError("network", message);
  });
}

export function firstNonPublic(addresses: LookupAddress[]): string | undefined {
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
