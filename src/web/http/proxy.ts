// Reads the proxy variables as curl does. The libraries for this do not let `NO_PROXY=example.com` cover subdomains.
import ipaddr from "ipaddr.js";
import { ToolError } from "../../errors.ts";
import { bareHost, hostOf, isInDomain, parseWebUrl, portOf } from "../urls.ts";

function variable(name: string): string {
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
function covers(entry: string, url: URL): boolean {
  const [, name = entry, port] = /^(\[.*]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && Number(port) !== portOf(url)) return false;
  if (/^\*(?!\.)/.test(name)) return hostOf(url).endsWith(name.slice(1));
  if (ipaddr.isValid(bareHost(url))) return isInRange(bareHost(url), name.replace(/[[\]]/g, ""));
  return isInDomain(hostOf(url), name.replace(/^\*?\.|\.$/g, ""));
}

export function isExempt(url: URL, noProxy: string): boolean {
  const entries = noProxy.toLowerCase().match(/[^,\s]+/g) ?? [];
  return entries.some((entry) => covers(entry, url));
}

export function proxyFor(url: URL): URL | undefined {
  const name = `${url.protocol.slice(0, -1).toUpperCase()}_PROXY`;
  const setting = variable(name) || variable("ALL_PROXY");
  if (!setting || isExempt(url, variable("NO_PROXY"))) return undefined;
  const proxy = parseWebUrl(setting.includes("://") ? setting : `http://${setting}`);
  if (proxy) return proxy;
  throw new ToolError(
    "network",
    `${name} or ALL_PROXY names a proxy that is not http:// or https://, the only kinds supported. Change it, or list ${url.hostname} in NO_PROXY.`,
  );
}
