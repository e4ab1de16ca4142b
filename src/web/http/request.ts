// One request and its reply: the headers, the body and its limits, and what to say if the connection fails.
import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip, createZstdDecompress } from "node:zlib";
import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { quoted, sizeInWords } from "../../text/wording.ts";
import { VERSION } from "../../version.ts";
import { abortable } from "../../workspace/call.ts";
import { displayUrl } from "../urls.ts";
import { basicCredentials, openSocket } from "./connect.ts";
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
  headers?: Record<string, string>;
  /** A body to send as JSON, which makes the request a POST. */
  json?: object;
  /** A time limit on connecting, for a route that has a fallback. */
  connectMs?: number;
  progress?: (done: number, total: number) => void;
}

const REDIRECTS = [301, 302, 303, 307, 308];
/** The limit that browsers use. Cookies and security policies can exceed the runtimes' default of 16 KiB. */
const MAX_HEADER_BYTES = 256 * 1024;

const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
  ["zstd", createZstdDecompress],
]);

export function downloadTooLarge(subject: string): ToolError {
  const message = `${subject} over ${sizeInWords(LIMITS.download_bytes)}, where downloads stop. Save it to a file another way, and read that.`;
  return new ToolError("too_large", message, { limit: LIMITS.download_bytes });
}

async function readWithinLimit(stream: Readable, subject: string, onBytes?: (size: number) => void): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > LIMITS.download_bytes) throw downloadTooLarge(subject);
    chunks.push(chunk);
    onBytes?.(size);
  }
  return Buffer.concat(chunks);
}

/** Reads and decompresses a body. The download limit applies both before and after decompression. */
async function readBody(response: IncomingMessage, name: string, { progress }: RequestOptions): Promise<Buffer> {
  const length = Number(response.headers["content-length"]);
  if (length > LIMITS.download_bytes) throw downloadTooLarge(`${name} is ${sizeInWords(length)}, which is`);
  let bytes = await readWithinLimit(response, `${name} is`, (size) => length && progress?.(size, length));
  const codings = response.headers["content-encoding"]?.toLowerCase().match(/[^,\s]+/g) ?? [];
  for (const coding of codings.toReversed()) {
    const decoder = DECODERS.get(coding);
    // Servers put "identity", "none" and even charsets in this header.
    if (!decoder || bytes.length === 0) continue;
    bytes = await readWithinLimit(Readable.from([bytes]).pipe(decoder()), `${name} unpacks to`).catch((error) => {
      if (error instanceof ToolError) throw error;
      const message = `${name} came as ${quoted(coding)} data that is damaged (${error.message}). Try again.`;
      throw new ToolError("network", message);
    });
  }
  return bytes;
}

const CAUSES: [codes: RegExp, cause: string, nextStep: string][] = [
  [/^ECONNREFUSED$/, "the connection was refused", "Check the port, and that the server is running."],
  [/^(ECONNRESET|EPIPE|ERR_STREAM_PREMATURE)/, "the connection closed before the reply was whole", "Try again."],
  [/^E(HOST|NET)UNREACH$/, "the host cannot be reached", "Check that this machine is online."],
  [/^HPE_/, "the reply is not valid HTTP", "Check the port, and whether it needs https."],
  [/CERT|SIGNATURE|ISSUER/, "its certificate is not trusted", "A private authority goes in NODE_EXTRA_CA_CERTS."],
  [/SSL|TLS|^EPROTO$/, "no TLS connection could be made", "Check that the port serves https."],
];

/** Turns a socket error into a `ToolError` that names the URL, the cause and the next step. */
function connectionError(thrown: unknown, { url, proxy }: Route): ToolError {
  if (thrown instanceof ToolError) return thrown;
  const { code = "", message } = (
    thrown instanceof AggregateError ? thrown.errors[0] : thrown
  ) as NodeJS.ErrnoException;
  const [, cause = message, nextStep = "Check the URL, and try again."] =
    CAUSES.find(([codes]) => codes.test(code)) ?? [];
  const way = proxy ? ` through the proxy ${proxy.host}` : "";
  const failure = `Fetching ${displayUrl(url)}${way} failed: ${cause}${code && ` (${code})`}.`;
  return new ToolError("network", `${failure} ${nextStep}`);
}

function requestHeaders(url: URL, body: Buffer | undefined): Record<string, string | number> {
  const authorization = basicCredentials(url);
  return {
    host: url.host,
    "user-agent": `filewright/${VERSION}`,
    accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
    "accept-encoding": "gzip, br",
    ...(authorization && { authorization }),
    ...(body && { "content-type": "application/json", "content-length": body.length }),
  };
}

/** One request over a connection of its own, which is closed at the end. */
export async function sendRequest(route: Route, options: RequestOptions): Promise<HttpResponse> {
  const { url } = route;
  const finished = new AbortController();
  const signal = AbortSignal.any([options.signal, finished.signal]);
  const timer = options.connectMs && setTimeout(() => finished.abort(), options.connectMs);
  try {
    const socket = await openSocket(route, signal);
    clearTimeout(timer);
    const body = options.json && Buffer.from(JSON.stringify(options.json));
    const outgoing = request({
      method: body ? "POST" : "GET",
      path: url.pathname + url.search,
      headers: { ...requestHeaders(url, body), ...options.headers },
      maxHeaderSize: MAX_HEADER_BYTES,
      createConnection: () => socket,
    });
    outgoing.on("error", () => {}).end(body);
    const [response] = (await once(outgoing, "response", { signal })) as [IncomingMessage];
    const { statusCode: status = 0, headers } = response.on("error", () => {});
    if (REDIRECTS.includes(status) && headers.location) {
      // Header bytes arrive as Latin-1, and servers send UTF-8 paths unescaped.
      return { url, status, headers, bytes: Buffer.of(), location: Buffer.from(headers.location, "latin1").toString() };
    }
    return { url, status, headers, bytes: await abortable(readBody(response, displayUrl(url), options), signal) };
  } catch (error) {
    throw connectionError(error, route);
  } finally {
    clearTimeout(timer);
    finished.abort();
  }
}
