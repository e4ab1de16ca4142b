import { STATUS_CODES } from "node:http";
import { ToolError } from "../../errors.ts";
import { quoted } from "../../text/wording.ts";
import { displayUrl, withoutPassword } from "../urls.ts";
import type { HttpResponse } from "./request.ts";
import type { Route } from "./route.ts";

const CAUSES: [codes: RegExp, cause: string, nextStep: string][] = [
  [/^ECONNREFUSED$/, "the connection was refused", "Check the port, and that the server is running."],
  [/^(ECONNRESET|EPIPE|ERR_STREAM_PREMATURE)/, "the connection closed before the reply was whole", "Try again."],
  [/^E(HOST|NET)UNREACH$/, "the host cannot be reached", "Check that this machine is online."],
  [/^HPE_/, "the reply is not valid HTTP", "Check the port, and whether it needs https."],
  [/CERT|SIGNATURE|ISSUER/, "its certificate is not trusted", "A private authority goes in NODE_EXTRA_CA_CERTS."],
  [/SSL|TLS|^EPROTO$/, "no TLS connection could be made", "Check that the port serves https."],
];

/** Turns a socket error into a `ToolError` that names the URL, the cause and the next step. */
export function connectionError(thrown: unknown, { url, proxy }: Route): ToolError {
  if (thrown instanceof ToolError) return thrown;
  const { code = "", message } = (
    thrown instanceof AggregateError ? thrown.errors[0] : thrown
  ) as NodeJS.ErrnoException;
  const [, cause = message, nextStep = "Check the URL, and try again."] =
    CAUSES.find(([codes]) => codes.test(code)) ?? [];
  const way = proxy ? ` through the proxy ${proxy.host}` : "";
  return new ToolError(
    "network",
    `Fetching ${displayUrl(url)}${way} failed: ${cause}${code && ` (${code})`}. ${nextStep}`,
  );
}

/** When a `Retry-After` header, in seconds or as a date, allows the next request. */
export function retryTime({ headers }: HttpResponse): string | undefined {
  const value = headers["retry-after"] ?? "";
  return isoTime(/^\d+$/.test(value) ? Date.now() + Number(value) * 1000 : Date.parse(value));
}

export function isoTime(milliseconds: number): string | undefined {
  return new Date(milliseconds).toJSON()?.replace(/\.\d+Z$/, "Z");
}

function nextStepAfter(download: HttpResponse): string {
  const { status } = download;
  const retry = retryTime(download);
  if (retry) return `Try again after ${retry}.`;
  if (status === 401 || status === 403) return "It needs a login, or turns programs away. Look for another source.";
  return status === 429 || status >= 500 ? "Try again later." : "Check the URL.";
}

export function isSuccess({ status }: HttpResponse): boolean {
  return status >= 200 && status < 300;
}

export function statusError(download: HttpResponse, nextStep: string = nextStepAfter(download)): ToolError {
  const { url, status, headers, bytes } = download;
  // An API explains itself in the body; an error page in HTML is mostly menus.
  const explanation = /json|text\/plain/.test(headers["content-type"] ?? "")
    ? bytes.toString("utf8", 0, 1000).trim()
    : "";
  const answer = [status, STATUS_CODES[status]].filter(Boolean).join(" ") + (explanation && `: ${quoted(explanation)}`);
  const code = status === 404 || status === 410 ? "not_found" : "network";
  return new ToolError(code, `${displayUrl(url)} answered ${answer}. ${nextStep}`, {
    status,
    url: withoutPassword(url),
  });
}
