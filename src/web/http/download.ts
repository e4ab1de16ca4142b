// Whole exchanges with a server, within a time limit, and the errors for replies that are of no use.
import { STATUS_CODES } from "node:http";
import * as v from "valibot";
import { cancelled, ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { quoted } from "../../text/wording.ts";
import { limitedTo } from "../../turns.ts";
import { abortable } from "../../workspace/call.ts";
import { type Allowlist, displayUrl, parseWebUrl, withoutPassword } from "../urls.ts";
import { type HttpResponse, type RequestOptions, sendRequest } from "./request.ts";
import { asHttps, planRoutes, type Route } from "./route.ts";

const MAX_REDIRECTS = 10;
/** A site without https often drops its packets, which would otherwise use up the whole time. */
const UPGRADE_CONNECT_MS = 5000;
/** Limits concurrent downloads, and so the memory that their bodies take. */
const inTurn = limitedTo(16);

interface DownloadOptions extends Pick<RequestOptions, "signal" | "headers" | "progress"> {
  isAllowed: Allowlist;
  /** Sent with the first request alone, never after a redirect. */
  authorization?: string;
  timeoutMs?: number;
}

/** The last reply of a chain of redirects, whatever its status. */
export interface Download extends HttpResponse {
  redirected: boolean;
  notes: string[];
}

/** Tries the first route. If that fails with a network error, tries the second, which is plain http. */
export async function requestWithFallback(
  routes: Route[],
  options: RequestOptions,
  notes: string[],
): Promise<HttpResponse> {
  const [first, second] = routes as [Route, Route?];
  if (!second) return sendRequest(first, options);
  try {
    return await sendRequest(first, { ...options, connectMs: UPGRADE_CONNECT_MS });
  } catch (error) {
    if (options.signal.aborted || (error as ToolError).code !== "network") throw error;
    notes.push(`${second.url.host} could not be reached over https, so this came over plain http.`);
    return sendRequest(second, options);
  }
}

async function followRedirects(start: URL, options: DownloadOptions, signal: AbortSignal): Promise<Download> {
  const { isAllowed, authorization, progress } = options;
  const notes: string[] = [];
  const visited = new Set<string>();
  let url = start;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    // A site that sends its https visitors back to http is not upgraded a second time.
    const planning = planRoutes(url, isAllowed(url), !visited.has(asHttps(url).href));
    const routes = await abortable(planning, signal).catch((error) => {
      throw hops > 0 && error instanceof ToolError ? error.within(`${displayUrl(start)} redirects`) : error;
    });
    const headers = { ...options.headers, ...(hops === 0 && authorization && { authorization }) };
    const reply = await requestWithFallback(routes, { signal, headers, progress }, notes);
    if (reply.location === undefined) return { ...reply, redirected: hops > 0, notes };
    visited.add(reply.url.href);
    const target = parseWebUrl(reply.location, reply.url);
    if (!target) {
      const message = `${displayUrl(reply.url)} redirects to ${quoted(reply.location)}, which is no http or https URL. Look for another source.`;
      throw new ToolError("network", message);
    }
    url = target;
  }
  const cause = visited.has(url.href) ? "redirects in a loop" : `redirects more than ${MAX_REDIRECTS} times`;
  const nextStep = "It may need cookies or a login; look for another source.";
  throw new ToolError("network", `${displayUrl(start)} ${cause}. ${nextStep}`);
}

async function withTimeLimit<T>(
  { signal, timeoutMs, tooSlow }: { signal: AbortSignal; timeoutMs: number; tooSlow: string },
  exchange: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    return await exchange(AbortSignal.any([signal, timeout]));
  } catch (error) {
    if (signal.aborted) throw cancelled();
    throw timeout.aborted ? new ToolError("timeout", tooSlow) : error;
  }
}

/** Sends a GET and follows its redirects within one time limit. Each redirect's host is checked like the first. */
export function download(url: URL, options: DownloadOptions): Promise<Download> {
  const { signal, timeoutMs = LIMITS.work_ms } = options;
  const tooSlow = `${displayUrl(url)} did not finish within ${timeoutMs / 1000} s: the server is slow, or the body never ends. Try later, or another source.`;
  const limit = { signal, timeoutMs, tooSlow };
  return inTurn(signal, () => withTimeLimit(limit, (limited) => followRedirects(url, options, limited)));
}

/** Posts to a service that the user has named. Redirects are not followed, so what is sent goes to no other address. */
export function postJson(
  url: URL,
  options: RequestOptions & { timeoutMs: number; tooSlow: string },
): Promise<HttpResponse> {
  return withTimeLimit(options, async (signal) => {
    const [route] = await abortable(planRoutes(url, true, false), signal);
    return sendRequest(route as Route, { ...options, signal });
  });
}

/** When a `Retry-After` header, in seconds or as a date, allows the next request. */
export function retryTime({ headers }: HttpResponse): string | undefined {
  const value = headers["retry-after"] ?? "";
  return isoTime(/^\d+$/.test(value) ? Date.now() + Number(value) * 1000 : Date.parse(value));
}

export function isoTime(milliseconds: number): string | undefined {
  return new Date(milliseconds).toJSON()?.replace(/\.\d+Z$/, "Z");
}

function generalNextStep(reply: HttpResponse): string {
  const { status } = reply;
  const retry = retryTime(reply);
  if (retry) return `Try again after ${retry}.`;
  if (status === 401 || status === 403) return "It needs a login, or turns programs away. Look for another source.";
  return status === 429 || status >= 500 ? "Try again later." : "Check the URL.";
}

export function isSuccess({ status }: HttpResponse): boolean {
  return status >= 200 && status < 300;
}

export function statusError(reply: HttpResponse, nextStep: string = generalNextStep(reply)): ToolError {
  const { url, status, headers, bytes } = reply;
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

/** Parses a service's JSON reply, and checks the fields that we use. */
export function parseJsonResponse<T>(
  { url, bytes }: HttpResponse,
  schema: v.GenericSchema<unknown, T>,
  nextStep: string,
): T {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), bytes.toString());
  if (parsed.success) return parsed.output;
  throw new ToolError("network", `${displayUrl(url)} did not answer with the JSON that was expected. ${nextStep}`);
}
