import { UsageError } from "../errors.ts";
import type { Settings } from "../workspace/settings.ts";
import { type Allowlist, parseAllowlist, parseWebUrl } from "./urls.ts";

export interface WebConfig {
  isAllowed: Allowlist;
  searchUrl: URL | undefined;
  githubApi: URL;
  githubToken: string | undefined;
}

export function serviceUrl(source: string, text: string, example: string): URL {
  const url = parseWebUrl(text);
  if (url) return url;
  throw new UsageError(`${source} takes an http or https URL, such as ${example}.`);
}

/** The value of an environment variable that goes in an `Authorization` header. */
export function tokenFrom(variable: string): string | undefined {
  const token = process.env[variable]?.trim() || undefined;
  if (!token || !/[^!-~]/.test(token)) return token;
  throw new UsageError(`${variable} holds a space or another character that no token has. Set it again.`);
}

/** Reads the web group's options and environment variables. Throws a `UsageError` for an invalid value. */
export function webConfigFrom({ allowHosts, searchUrl }: Settings): WebConfig {
  const api = process.env.GITHUB_API_URL || "https://api.github.com";
  return {
    isAllowed: parseAllowlist(allowHosts),
    searchUrl: searchUrl === undefined ? undefined : serviceUrl("--search-url", searchUrl, "http://localhost:8888"),
    githubApi: serviceUrl("GITHUB_API_URL", api, "https://github.example.com/api/v3"),
    githubToken: tokenFrom("GITHUB_TOKEN"),
  };
}
