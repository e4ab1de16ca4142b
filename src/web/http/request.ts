import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { VERSION } from "../../version.ts";
import { abortable } from "../../workspace/call.ts";
import { displayUrl } from "../urls.ts";
import { readBody } from "./body.ts";
import { basicCredentials, connect } from "./connect.ts";
import { connectionError } from "./http-errors.ts";
import type { Route } from "./route.ts";

export interface HttpResponse {
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  /** Set for a redirect, whose body is not read. */
  location?: string;
}

export interface RequestOptions {
  signal: AbortSignal;
  headers: Record<string, string>;
  /** A body to send as JSON, which makes the request a POST. */
  json?: object;
  /** A time limit on connecting, for a route that has a fallback. */
  connectMs?: number;
  progress?: (done: number, total: number) => void;
}

const REDIRECTS = [301, 302, 303, 307, 308];
/** The limit that browsers use. Cookies and security policies can exceed the runtimes' default of 16 KiB. */
const MAX_HEADER_BYTES = 256 * 1024;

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

/** One request over a connection of its own, which is closed at the end. */
export async function sendRequest(route: Route, options: RequestOptions): Promise<HttpResponse> {
  const { url } = route;
  const finished = new AbortController();
  const signal = AbortSignal.any([options.signal, finished.signal]);
  const timer = options.connectMs && setTimeout(() => finished.abort(), options.connectMs);
  try {
    const socket = await connect(route, signal);
    clearTimeout(timer);
    const path = url.pathname + url.search;
    const body = options.json && Buffer.from(JSON.stringify(options.json));
    const bodyHeaders = body && { "content-type": "application/json", "content-length": body.length };
    const outgoing = request({
      method: body ? "POST" : "GET",
      path,
      headers: { ...headersFor(url, options.headers), ...bodyHeaders },
      maxHeaderSize: MAX_HEADER_BYTES,
      createConnection: () => socket,
    });
    const [response] = (await once(outgoing.on("error", () => {}).end(body), "response", { signal })) as [
      IncomingMessage,
    ];
    const { statusCode: status = 0, headers } = response.on("error", () => {});
    if (REDIRECTS.includes(status) && headers.location) {
      // Header bytes arrive as Latin-1, and servers send UTF-8 paths unescaped.
      return { url, status, headers, bytes: Buffer.of(), location: Buffer.from(headers.location, "latin1").toString() };
    }
    return {
      url,
      status,
      headers,
      bytes: await abortable(readBody(response, displayUrl(url), options.progress), signal),
    };
  } catch (error) {
    throw connectionError(error, route);
  } finally {
    clearTimeout(timer);
    finished.abort();
  }
}
