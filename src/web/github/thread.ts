import type * as v from "valibot";
import { ToolError } from "../../errors.ts";
import type { Located } from "../../read/schemes.ts";
import type { Call } from "../../workspace/call.ts";
import { reviseBytes } from "../../workspace/revision.ts";
import { cacheOf, type Fetched, locatedAt } from "../fetched.ts";
import { parseThreadAddress, type ThreadName, threadAddress } from "./address.ts";
import { RepositoryApi } from "./api.ts";
import { CHANGED_FILE, COMMENT, THREAD } from "./records.ts";
import { threadText } from "./write.ts";

async function readThread({ scheme, repository, number }: ThreadName, call: Call, notes: string[]): Promise<string> {
  const api = new RepositoryApi(repository, call);
  const reference = `${repository}#${number}`;
  // Issues and pull requests share their numbers, so issue:// may lead to either.
  const issue = scheme === "issue" ? await api.one(`issues/${number}`, THREAD) : undefined;
  const thread = issue && !issue.pull_request ? issue : await api.one(`pulls/${number}`, THREAD);
  const comments = await api.all(`issues/${number}/comments`, COMMENT);
  if (thread === issue) return threadText(reference, thread, comments, []);
  const listed = <T>(list: string, schema: v.GenericSchema<unknown, T>): Promise<T[]> =>
    api.all(`pulls/${number}/${list}`, schema).catch((error) => {
      // GitHub answers 422 for a diff that is too large to make. The discussion is still worth reading.
      if (!(error instanceof ToolError && [404, 422].includes(error.details.status as number))) throw error;
      notes.push(`GitHub did not give the pull request's ${list} (status ${error.details.status}).`);
      return [];
    });
  const reviews = [...(await listed("reviews", COMMENT)), ...(await listed("comments", COMMENT))];
  return threadText(reference, thread, [...comments, ...reviews], await listed("files", CHANGED_FILE));
}

export function fetchThread(name: ThreadName, call: Call): Promise<Fetched> {
  const url = threadAddress(name);
  return cacheOf(call.workspace).load(url, call.signal, async () => {
    const notes: string[] = [];
    const bytes = Buffer.from(await readThread(name, call, notes));
    const { revision } = reviseBytes(bytes);
    return { bytes, revision, url, name: `${name.number}.md`, converted: true, fetchedAt: Date.now(), notes };
  });
}

/** Serves issue:// and pr://. */
export async function openThread(address: string, call: Call): Promise<Located> {
  const [name, suffix] = parseThreadAddress(address);
  return locatedAt(threadAddress(name), suffix, await fetchThread(name, call));
}
