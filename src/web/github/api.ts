// GitHub's REST API, and the fields that we use from it. A thread is an issue or a pull request.
import * as v from "valibot";
import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import {
  type Download,
  download,
  isoTime,
  isSuccess,
  parseJsonResponse,
  retryTime,
  statusError,
} from "../http/download.ts";
import { downloadTooLarge } from "../http/request.ts";
import { allowService, joinUrl, parseWebUrl } from "../urls.ts";
import type { WebConfig } from "../web-config.ts";

const text = v.nullish(v.string());
const count = v.nullish(v.number());
/** Null once the account is deleted. */
const user = v.nullish(v.object({ login: v.string() }));
const branch = v.nullish(v.object({ label: text, ref: text }));

/** An issue, or a pull request, which is an issue with more fields. */
export const THREAD = v.object({
  title: v.string(),
  state: text,
  state_reason: text,
  user,
  body: text,
  html_url: text,
  created_at: text,
  labels: v.nullish(v.array(v.union([v.string(), v.object({ name: text })]))),
  assignees: v.nullish(v.array(user)),
  milestone: v.nullish(v.object({ title: text })),
  pull_request: v.optional(v.unknown()),
  draft: v.nullish(v.boolean()),
  merged: v.nullish(v.boolean()),
  changed_files: count,
  head: branch,
  base: branch,
});

/** A comment, a review (with `state`), or a review's comment on a line (with `path`). */
export const COMMENT = v.object({
  user,
  body: text,
  created_at: text,
  submitted_at: text,
  state: text,
  path: text,
  line: count,
  original_line: count,
  /** Set for a comment on several lines. */
  start_line: count,
  original_start_line: count,
  /** `LEFT` for the lines before the change, and `RIGHT` for those after it. */
  side: text,
  start_side: text,
  diff_hunk: text,
  in_reply_to_id: count,
});

export const CHANGED_FILE = v.object({
  filename: v.string(),
  previous_filename: text,
  status: text,
  additions: count,
  deletions: count,
  patch: text,
});

export type Thread = v.InferOutput<typeof THREAD>;
export type ThreadComment = v.InferOutput<typeof COMMENT>;
export type ThreadFile = v.InferOutput<typeof CHANGED_FILE>;

const HEADERS = { accept: "application/vnd.github+json", "x-github-api-version": "2022-11-28" };
const CHECK_URL = "Check GITHUB_API_URL.";
/** A page has 100 items, so this is far more than GitHub lets a thread have. */
const MAX_PAGES = 200;

/** Recognises a rate limit, checking the headers in the order of GitHub's "Best practices for using the REST API". */
function rateLimitError(reply: Download, hasToken: boolean): ToolError | undefined {
  const { status, headers, bytes } = reply;
  if (status !== 403 && status !== 429) return undefined;
  const isSpent = headers["x-ratelimit-remaining"] === "0";
  const stated = retryTime(reply) ?? (isSpent ? isoTime(Number(headers["x-ratelimit-reset"]) * 1000) : undefined);
  if (!stated && status === 403 && !bytes.includes("rate limit")) return undefined;
  const reset = stated ?? isoTime(Date.now() + 60_000);
  const advice = hasToken ? "" : ", or set GITHUB_TOKEN for a higher limit";
  const message = `GitHub's rate limit is used up, and resets at ${reset}. Try again then${advice}.`;
  return new ToolError("network", message, { status, reset });
}

function accessAdvice({ status, redirected }: Download, hasToken: boolean): string | undefined {
  if (![401, 403, 404].includes(status)) return undefined;
  if (redirected && hasToken) return "It has moved, and the token does not follow a redirect. Use its new name.";
  if (status === 401) return "Set GITHUB_TOKEN to a valid token.";
  const access = hasToken ? "that GITHUB_TOKEN may read the repository" : "set GITHUB_TOKEN if it is private";
  return `Check the name and number, and ${access}.`;
}

/** The requests for one thread, in one repository. They go one at a time, as GitHub asks. */
export class RepositoryApi {
  #bytes = 0;

  constructor(
    private readonly repository: string,
    private readonly config: WebConfig,
    private readonly signal: AbortSignal,
  ) {}

  async get<T>(path: string, schema: v.GenericSchema<unknown, T>): Promise<T> {
    return parseJsonResponse(await this.#request(this.#url(path)), schema, CHECK_URL);
  }

  /** Every page of a list. */
  async list<T>(path: string, schema: v.GenericSchema<unknown, T>): Promise<T[]> {
    const pages: T[][] = [];
    let url: URL | undefined = this.#url(path);
    url.searchParams.set("per_page", "100");
    while (url) {
      if (pages.length === MAX_PAGES) {
        throw new ToolError("network", `The list at ${path} goes on past ${MAX_PAGES} pages. ${CHECK_URL}`);
      }
      const reply: Download = await this.#request(url);
      pages.push(parseJsonResponse(reply, v.array(schema), CHECK_URL));
      const next = /<([^<>]+)>;\s*rel="next"/.exec(String(reply.headers.link))?.[1];
      url = next ? parseWebUrl(next, reply.url) : undefined;
    }
    return pages.flat();
  }

  #url(path: string): URL {
    return joinUrl(this.config.githubApi, `repos/${this.repository}/${path}`);
  }

  async #request(url: URL): Promise<Download> {
    const { githubApi, githubToken, isAllowed } = this.config;
    // The server chooses the next page's URL, so the token is sent only if that is on the API's own origin.
    const authorization = githubToken && url.origin === githubApi.origin ? `Bearer ${githubToken}` : undefined;
    const options = { isAllowed: allowService(isAllowed, githubApi), signal: this.signal, headers: HEADERS };
    const reply = await download(url, { ...options, authorization });
    this.#bytes += reply.bytes.length;
    if (this.#bytes > LIMITS.download_bytes) throw downloadTooLarge("The thread is");
    if (isSuccess(reply)) return reply;
    const hasToken = githubToken !== undefined;
    throw rateLimitError(reply, hasToken) ?? statusError(reply, accessAdvice(reply, hasToken));
  }
}
