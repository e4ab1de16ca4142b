import { ToolError } from "../../errors.ts";
import { quoted } from "../../text/wording.ts";
import { splitSelector } from "../../workspace/address.ts";

/** An issue or a pull request. */
export interface ThreadName {
  scheme: "issue" | "pr";
  /** `owner/repo`. */
  repository: string;
  number: string;
}

// Neither name can be . or .., which would lead the token to another of the API's paths.
const REPOSITORY = String.raw`([\w-]+/(?!\.\.?/)[\w.-]+)`;
const ADDRESS = new RegExp(String.raw`^(issue|pr)://${REPOSITORY}/(\d+)/?$`, "i");
const PAGE_PATH = new RegExp(String.raw`^/${REPOSITORY}/(issues|pull)/(\d+)(?:/files|/changes)?/?$`);

export function threadAddress({ scheme, repository, number }: ThreadName): string {
  return `${scheme}://${repository}/${number}`;
}

export function parseThreadAddress(input: string): [name: ThreadName, suffix: string] {
  const [address, suffix] = splitSelector(input);
  const [, scheme, repository, number] = ADDRESS.exec(address) ?? [];
  if (scheme && repository && number) {
    return [{ scheme: scheme.toLowerCase() as ThreadName["scheme"], repository, number }, suffix];
  }
  const message = `${quoted(input)} names no issue or pull request. Write issue://owner/repo/123 or pr://owner/repo/123.`;
  throw new ToolError("invalid_arguments", message);
}

/** The issue or pull request that a web page shows, if the page is on the GitHub site that `api` belongs to. */
export function threadAtUrl(url: URL, api: URL): ThreadName | undefined {
  const isEnterpriseServer = api.protocol === "https:" && /^\/api\/v3\/?$/.test(api.pathname);
  const site = isEnterpriseServer ? api.host : (/^api\.(.+\.ghe\.com)$/.exec(api.host)?.[1] ?? "github.com");
  const [, repository, kind, number] = PAGE_PATH.exec(url.pathname) ?? [];
  if (url.host.replace(/^www\./, "") !== site || !repository || !number) return undefined;
  return { scheme: kind === "pull" ? "pr" : "issue", repository, number };
}
