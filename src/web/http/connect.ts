// Sockets are made here and handed to node:http. Left to itself, each runtime resolves the name again, and may send the
// request to a proxy of its own choosing.
import { once } from "node:events";
import { request } from "node:http";
import { connect as connectTcp, isIP, type LookupFunction, type Socket } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { checkServerIdentity, connect as connectTls } from "node:tls";
import { ToolError } from "../../errors.ts";
import { bareHost, portOf } from "../urls.ts";
import type { Route } from "./route.ts";

/** Ties a socket's life to `signal`, and waits for it to be ready. */
async function whenReady<S extends Socket>(socket: S, event: string, signal: AbortSignal): Promise<S> {
  // An error with no listener would end the process. The code that uses the socket adds its own listener later.
  socket.on("error", () => {});
  if (signal.aborted) socket.destroy();
  signal.addEventListener("abort", () => socket.destroy());
  await once(socket, event, { signal });
  return socket;
}

function withTls(socket: Socket, url: URL, signal: AbortSignal): Promise<Socket> | Socket {
  if (url.protocol !== "https:") return socket;
  const host = bareHost(url).replace(/\.$/, "");
  const tls = connectTls({
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
  });
  return whenReady(tls, "secureConnect", signal);
}

function connectDirectly({ url, addresses }: Route, signal: AbortSignal): Promise<Socket> {
  // With autoSelectFamily the runtime asks for every address, and tries them in turn.
  const lookup: LookupFunction = (_name, _options, answer) => process.nextTick(answer, null, addresses);
  const socket = connectTcp({ host: bareHost(url), port: portOf(url), lookup, autoSelectFamily: true });
  return whenReady(socket, "connect", signal);
}

/** The `Authorization` value for a URL's `user:password@`. */
export function basicCredentials({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString("base64")}`;
}

/** The proxy is given the checked address and not the name, which it might resolve to another. */
function tunnelTarget({ url, addresses }: Route): string {
  const chosen = addresses.find(({ family }) => family === 4) ?? addresses[0];
  const host = chosen?.family === 6 ? `[${chosen.address}]` : (chosen?.address ?? url.hostname);
  return `${host}:${portOf(url)}`;
}

async function tunnel(route: Route, proxy: URL, signal: AbortSignal): Promise<Socket> {
  const tcp = await whenReady(connectTcp({ host: bareHost(proxy), port: portOf(proxy) }), "connect", signal);
  const socket = await withTls(tcp, proxy, signal);
  const path = tunnelTarget(route);
  const credentials = basicCredentials(proxy);
  const headers = { host: path, ...(credentials && { "proxy-authorization": credentials }) };
  const outgoing = request({ method: "CONNECT", path, headers, createConnection: () => socket });
  const [{ statusCode }] = await once(outgoing.on("error", () => {}).end(), "connect", { signal });
  if (statusCode < 300) return socket;
  const byName = route.addresses.length > 0 ? ` If it takes only names, pass --allow-host ${route.url.hostname}.` : "";
  const nextStep = statusCode === 407 ? " Give user:password@ in the proxy's URL." : byName;
  throw new ToolError(
    "network",
    `The proxy ${proxy.host} refused a tunnel to ${path} (status ${statusCode}).${nextStep}`,
  );
}

/** A socket to the route's address, with TLS for the URL's own name. It is closed when `signal` aborts. */
export async function openSocket(route: Route, signal: AbortSignal): Promise<Socket> {
  const socket = await (route.proxy ? tunnel(route, route.proxy, signal) : connectDirectly(route, signal));
  return withTls(socket, route.url, signal);
}
