import type * as v from "valibot";
import { ToolError } from "../../errors.ts";
import type { WebConfig } from "../web-config.ts";
import { RepositoryApi } from "./api.ts";
import { CHANGED_FILE, COMMENT, THREAD } from "./api-schemas.ts";
import type { ThreadName } from "./thread-address.ts";
import { threadText } from "./thread-markdown.ts";

/** Downloads an issue or a pull request, with its comments, as Markdown. Adds to `notes` if a part is missing. */
export async function downloadThread(
  { scheme, repository, number }: ThreadName,
  config: WebConfig,
  signal: AbortSignal,
  notes: string[],
): Promise<string> {
  const api = new RepositoryApi(repository, config, signal);
  const reference = `${repository}#${number}`;
  // Issues and pull requests share their numbers, so issue:// may lead to either.
  const issue = scheme === "issue" ? await api.get(`issues/${number}`, THREAD) : undefined;
  const thread = issue && !issue.pull_request ? issue : await api.get(`pulls/${number}`, THREAD);
  const comments = await api.list(`issues/${number}/comments`, COMMENT);
  if (thread === issue) return threadText(reference, thread, comments, []);
  const pullRequestList = <T>(list: string, schema: v.GenericSchema<unknown, T>): Promise<T[]> =>
    api.list(`pulls/${number}/${list}`, schema).catch((error) => {
      // GitHub answers 422 for a diff that is too large to make. The discussion is still worth reading.
      if (!(error instanceof ToolError && [404, 422].includes(error.details.status as number))) throw error;
      notes.push(`GitHub did not give the pull request's ${list} (status ${error.details.status}).`);
      return [];
    });
  const reviews = [...(await pullRequestList("reviews", COMMENT)), ...(await pullRequestList("comments", COMMENT))];
  const files = await pullRequestList("files", CHANGED_FILE);
  if (files.length > 0 && files.length < (thread.changed_files ?? 0)) {
    notes.push(
      `GitHub lists only ${files.length} of the ${thread.changed_files} changed files. For the rest, use git diff.`,
    );
  }
  return threadText(reference, thread, [...comments, ...reviews], files);
}
