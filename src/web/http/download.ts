import { cancelled, ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { Slots } from "../../platform/slots.ts";
import { quoted } from "../../text/wording.ts";
import { abortable } from "../abortable.ts";
import { parseWebUrl, shownUrl, type Trust } from "../hosts.ts";
import { type ExchangeOptions, exchange, type Reply } from "./exchange.ts";
import { asHttps, planRoutes, type Route } from "./route.ts";

const MOST_REDIRECTS = 10;
/** A site without https often drops its packets, which would otherwise use up the whole time. */
const UPGRADE_CONNECT_MS = 5000;
/** Bounds the memory of bodies on their way. */
const slots = new Slots(16);

export interface DownloadOptions extends Pick<ExchangeOptions, "signal" | "progress"> {
  trusts: Trust;
  headers?: Record<string, string>;
  /** Sent with the first request alone, never after a redirect. */
  authorization?: string;
  timeoutMs?: number;
}

/** The last reply of a chain of redirects, whatever its status. */
export interface Download extends Reply {
  redirected: boolean;
  notes: string[];
}

/** Takes the second route, which is plain http, only if the first fails in the network. */
export async function exchangeOverFirst(routes: Route[], options: ExchangeOptions, notes: string[]): Promise<Reply> {
  const [first, second] = routes as [Route, Route?];
  if (!second) return exchange(first, options);
  try {
    return await exchange(first, { ...options, connectMs: UPGRADE_CONNECT_MS });
  } catch (error) {
    if (options.signal.aborted || (error as ToolError).code !== "network") throw error;
    notes.push(`${second.url.host} could not be reached over https, so this came over plain http.`);
    return exchange(second, options);
  }
}

function redirectTarget({ url }: Reply, location: string): URL {
  const target = parseWebUrl(location, url);
  if (target) return target;
  const message = `${shownUrl(url)} redirects to ${quoted(location)}, which is no http or https URL. Look for another source.`;
  throw new ToolError("network", message);
}

async function follow(start: URL, options: DownloadOptions, signal: AbortSignal): Promise<Download> {
  const { trusts, authorization, progress } = options;
  const notes: string[] = [];
  const asked = new Set<string>();
  let url = start;
  for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
    // A site that sends its https visitors back to http is not upgraded a second time.
    const routes = await abortable(planRoutes(url, trusts(url), !asked.has(asHttps(url).href)), signal).catch(
      (error) => {
        throw hops > 0 && error instanceof ToolError ? error.within(`${shownUrl(start)} redirects`) : error;
      },
    );
    const headers = { ...options.headers, ...(hops === 0 && authorization && { authorization }) };
    const reply = await exchangeOverFirst(routes, { signal, headers, progress }, notes);
    if (reply.location === undefined) return { ...reply, redirected: hops > 0, notes };
    asked.add(reply.url.href);
    url = redirectTarget(reply, reply.location);
  }
  const cause = asked.has(url.href) ? "redirects in a loop" : `redirects more than ${MOST_REDIRECTS} times`;
  throw new ToolError(
    "network",
    `${shownUrl(start)} ${cause}. It may need cookies or a login; look for another source.`,
  );
}

/** A GET that checks the address at every hop, within one time limit. */
export function download(url: URL, options: DownloadOptions): Promise<Download> {
  const { signal, timeoutMs = LIMITS.work_ms } = options;
  return slots.run(signal, async () => {
    const overdue = new AbortController();
    const timer = setTimeout(() => overdue.abort(), timeoutMs);
    try {
      return await follow(url, options, AbortSignal.any([signal, overdue.signal]));
    } catch (error) {
      if (signal.aborted) throw cancelled();
      if (!overdue.signal.aborted) throw error;
      const message = `${shownUrl(url)} did not finish within ${timeoutMs / 1000} s: the server is slow, or the body never ends. Try later, or another source.`;
      throw new ToolError("timeout", message);
    } finally {
      clearTimeout(timer);
    }
  });
}
