import { UsageError } from "../errors.ts";
import type { Settings } from "../workspace/settings.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { parseWebUrl, type Trust, trustHosts } from "./hosts.ts";

export interface WebConfig {
  trusts: Trust;
  searchUrl: URL | undefined;
  githubApi: URL;
  githubToken: string | undefined;
}

function serviceUrl(source: string, text: string, example: string): URL {
  const url = parseWebUrl(text);
  if (url) return url;
  throw new UsageError(`${source} takes an http or https URL, such as ${example}.`);
}

/** Throws a `UsageError` for a value that cannot work. */
function webConfigFrom({ allowHosts, searchUrl }: Settings): WebConfig {
  const api = process.env.GITHUB_API_URL || "https://api.github.com";
  const githubToken = process.env.GITHUB_TOKEN?.trim() || undefined;
  if (githubToken && /[^!-~]/.test(githubToken)) {
    throw new UsageError("GITHUB_TOKEN holds a space or another character that no token has. Set it again.");
  }
  return {
    trusts: trustHosts(allowHosts),
    searchUrl: searchUrl === undefined ? undefined : serviceUrl("--search-url", searchUrl, "http://localhost:8888"),
    githubApi: serviceUrl("GITHUB_API_URL", api, "https://github.example.com/api/v3"),
    githubToken,
  };
}

export const webConfigOf: (workspace: Workspace) => WebConfig = perWorkspace(({ settings }) => webConfigFrom(settings));
