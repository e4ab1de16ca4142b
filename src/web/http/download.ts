import * as v from "valibot";
import { cancelled, ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { Semaphore } from "../../platform/semaphore.ts";
import { quoted } from "../../text/wording.ts";
import { abortable } from "../../workspace/call.ts";
import { type Allowlist, displayUrl, parseWebUrl } from "../urls.ts";
import { type HttpResponse, type RequestOptions, sendRequest } from "./request.ts";
import { asHttps, planRoutes, type Route } from "./route.ts";

const MAX_REDIRECTS = 10;
/** A site without https often drops its packets, which would otherwise use up the whole time. */
const UPGRADE_CONNECT_MS = 5000;
/** Limits concurrent downloads, and so the memory that their bodies take. */
const slots = new Semaphore(16);

export interface DownloadOptions extends Pick<RequestOptions, "signal" | "progress"> {
  isAllowed: Allowlist;
  headers?: Record<string, string>;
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

function redirectTarget({ url }: HttpResponse, location: string): URL {
  const target = parseWebUrl(location, url);
  if (target) return target;
  const message = `${displayUrl(url)} redirects to ${quoted(location)}, which is no http or https URL. Look for another source.`;
  throw new ToolError("network", message);
}

async function followRedirects(start: URL, options: DownloadOptions, signal: AbortSignal): Promise<Download> {
  const { isAllowed, authorization, progress } = options;
  const notes: string[] = [];
  const visited = new Set<string>();
  let url = start;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    // A site that sends its https visitors back to http is not upgraded a second time.
    const routes = await abortable(planRoutes(url, isAllowed(url), !visited.has(asHttps(url).href)), signal).catch(
      (error) => {
        throw hops > 0 && error instanceof ToolError ? error.within(`${displayUrl(start)} redirects`) : error;
      },
    );
    const headers = { ...options.headers, ...(hops === 0 && authorization && { authorization }) };
    const reply = await requestWithFallback(routes, { signal, headers, progress }, notes);
    if (reply.location === undefined) return { ...reply, redirected: hops > 0, notes };
    visited.add(reply.url.href);
    url = redirectTarget(reply, reply.location);
  }
  const cause = visited.has(url.href) ? "redirects in a loop" : `redirects more than ${MAX_REDIRECTS} times`;
  throw new ToolError(
    "network",
    `${displayUrl(start)} ${cause}. It may need cookies or a login; look for another source.`,
  );
}

/** Sends a GET and follows its redirects within one time limit. Each redirect's host is checked like the first. */
export function download(url: URL, options: DownloadOptions): Promise<Download> {
  const { signal, timeoutMs = LIMITS.work_ms } = options;
  return slots.run(signal, async () => {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), timeoutMs);
    try {
      return await followRedirects(url, options, AbortSignal.any([signal, timeout.signal]));
    } catch (error) {
      if (signal.aborted) throw cancelled();
      if (!timeout.signal.aborted) throw error;
      const message = `${displayUrl(url)} did not finish within ${timeoutMs / 1000} s: the server is slow, or the body never ends. Try later, or another source.`;
      throw new ToolError("timeout", message);
    } finally {
      clearTimeout(timer);
    }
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
