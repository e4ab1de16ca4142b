// Writes an issue or a pull request, with its comments, reviews and diffs, as Markdown.
import type * as v from "valibot";
import { ToolError } from "../../errors.ts";
import { fenced, joinFields, joinParagraphs, oneLine } from "../../formats/markdown-writer.ts";
import type { WebConfig } from "../web-config.ts";
import {
  CHANGED_FILE,
  COMMENT,
  RepositoryApi,
  THREAD,
  type Thread,
  type ThreadComment,
  type ThreadFile,
} from "./api.ts";
import type { ThreadName } from "./thread-address.ts";

/** How many lines to show from the end of a diff hunk, which is where the commented line is. */
const HUNK_LINES = 4;

function login(user: Thread["user"]): string {
  return `@${user?.login ?? "ghost"}`;
}

function bodyText(text: Thread["body"]): string | undefined {
  return text?.replaceAll("\r\n", "\n").trimEnd();
}

function timeOf(comment: ThreadComment): string {
  return comment.created_at ?? comment.submitted_at ?? "";
}

function threadHeader(reference: string, thread: Thread): string {
  const { state, state_reason, merged, draft, head, base } = thread;
  const details: [label: string, value: string | null | undefined][] = [
    ["State", merged ? "merged" : [state, state_reason, draft && "draft"].filter(Boolean).join(", ")],
    ["Opened", joinFields([login(thread.user), thread.created_at])],
    ["Branch", head && base && `${head.label ?? head.ref} into ${base.ref}`],
    ["Labels", thread.labels?.map((label) => (typeof label === "string" ? label : label.name)).join(", ")],
    ["Assignees", thread.assignees?.map(login).join(", ")],
    ["Milestone", thread.milestone?.title],
    ["URL", thread.html_url],
  ];
  const lines = details.filter(([, value]) => value).map(([label, value]) => `- ${label}: ${value}`);
  return joinParagraphs([`# ${oneLine(thread.title)} (${reference})`, lines.join("\n"), bodyText(thread.body)]);
}

const SIDES: Record<string, string> = { LEFT: "old", RIGHT: "new" };

/** The lines that a comment is on, and which version of the file their numbers count in. */
function commentedLines({
  line,
  start_line,
  original_line,
  original_start_line,
  side,
  start_side,
}: ThreadComment): string {
  const [start, end] = line ? [start_line, line] : [original_start_line, original_line];
  if (!end) return "";
  const sides = [...new Set([start ? start_side : side, side])].flatMap((each) => SIDES[each ?? ""] ?? []);
  return `:${start ? `${start}-` : ""}${end}${sides.length > 0 ? ` (${sides.join(" to ")} side)` : ""}`;
}

function commentText(comment: ThreadComment): string {
  const { state, path, line, diff_hunk, in_reply_to_id } = comment;
  const place = path && `${in_reply_to_id ? "reply on" : "on"} ${path}${commentedLines(comment)}`;
  const verdict = state && `review: ${state.toLowerCase().replace("_", " ")}`;
  return joinParagraphs([
    `### ${joinFields([login(comment.user), verdict, place, line === null && "outdated", timeOf(comment)])}`,
    !in_reply_to_id && diff_hunk && fenced(diff_hunk.split("\n").slice(-HUNK_LINES).join("\n"), "diff"),
    bodyText(comment.body),
  ]);
}

function changedFileText({ filename, previous_filename, status, additions, deletions, patch }: ThreadFile): string {
  const from = previous_filename && `from ${previous_filename}`;
  const leftOut = !patch && (additions || deletions) ? "GitHub left out its diff" : undefined;
  const heading = joinFields([filename, status, from, `+${additions ?? 0} -${deletions ?? 0}`, leftOut]);
  return joinParagraphs([`### ${heading}`, patch && fenced(patch, "diff")]);
}

function threadText(reference: string, thread: Thread, comments: ThreadComment[], files: ThreadFile[]): string {
  // GitHub makes an empty review for each comment on a line. Those are left out.
  const shown = comments.filter((comment) => comment.body || comment.state !== "COMMENTED");
  shown.sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
  const total = Math.max(thread.changed_files ?? 0, files.length);
  const count = total > files.length ? `${files.length} of ${total}; GitHub left out ${total - files.length}` : total;
  const text = joinParagraphs([
    threadHeader(reference, thread),
    shown.length > 0 && `## Comments (${shown.length})`,
    ...shown.map(commentText),
    total > 0 && `## Changed files (${count})`,
    ...files.map(changedFileText),
  ]);
  return `${text}\n`;
}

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
