import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { VERSION } from "../../version.ts";
import { abortable } from "../abortable.ts";
import { shownUrl } from "../hosts.ts";
import { readBody } from "./body.ts";
import { basicCredentials, connect } from "./connect.ts";
import { connectionFailure } from "./failures.ts";
import type { Route } from "./route.ts";

export interface Reply {
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  /** Set for a redirect, whose body is not read. */
  location?: string;
}

export interface ExchangeOptions {
  signal: AbortSignal;
  headers: Record<string, string>;
  /** A limit on connecting alone, for a route that is only a first try. */
  connectMs?: number;
  progress?: (done: number, total: number) => void;
}

const REDIRECTS = [301, 302, 303, 307, 308];
/** What browsers take. Cookies and security policies pass the runtimes' own 16 KiB. */
const MOST_HEADER_BYTES = 256 * 1024;

function headersFor(url: URL, given: Record<string, string>): Record<string, string> {
  const authorization = basicCredentials(url);
  return {
    host: url.host,
    "user-agent": `filewright/${VERSION}`,
    accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
    "accept-encoding": "gzip, br",
    ...(authorization && { authorization }),
    ...given,
  };
}

/** One GET over a connection of its own, which is closed at the end. */
export async function exchange(route: Route, options: ExchangeOptions): Promise<Reply> {
  const { url } = route;
  const finished = new AbortController();
  const signal = AbortSignal.any([options.signal, finished.signal]);
  const timer = options.connectMs && setTimeout(() => finished.abort(), options.connectMs);
  try {
    const socket = await connect(route, signal);
    clearTimeout(timer);
    const path = url.pathname + url.search;
    const asking = request({
      path,
      headers: headersFor(url, options.headers),
      maxHeaderSize: MOST_HEADER_BYTES,
      createConnection: () => socket,
    });
    const [response] = (await once(asking.on("error", () => {}).end(), "response", { signal })) as [IncomingMessage];
    const { statusCode: status = 0, headers } = response.on("error", () => {});
    if (REDIRECTS.includes(status) && headers.location) {
      // Header bytes arrive as Latin-1, and servers send UTF-8 paths unescaped.
      return { url, status, headers, bytes: Buffer.of(), location: Buffer.from(headers.location, "latin1").toString() };
    }
    return {
      url,
      status,
      headers,
      bytes: await abortable(readBody(response, shownUrl(url), options.progress), signal),
    };
  } catch (error) {
    throw connectionFailure(error, route);
  } finally {
    clearTimeout(timer);
    finished.abort();
  }
}
