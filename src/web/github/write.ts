import { blocks, facts, fenced, oneLine } from "../markdown.ts";
import type { ChangedFile, Comment, Thread } from "./records.ts";

/** A hunk ends at the line that the comment is on. */
const HUNK_LINES = 4;

function login(user: Thread["user"]): string {
  return `@${user?.login ?? "ghost"}`;
}

function body(text: Thread["body"]): string | undefined {
  return text?.replaceAll("\r\n", "\n").trimEnd();
}

function timeOf(comment: Comment): string {
  return comment.created_at ?? comment.submitted_at ?? "";
}

function opening(reference: string, thread: Thread): string {
  const { state, state_reason, merged, draft, head, base } = thread;
  const details: [label: string, value: string | null | undefined][] = [
    ["State", merged ? "merged" : [state, state_reason, draft && "draft"].filter(Boolean).join(", ")],
    ["Opened", facts([login(thread.user), thread.created_at])],
    ["Branch", head && base && `${head.label ?? head.ref} into ${base.ref}`],
    ["Labels", thread.labels?.map((label) => (typeof label === "string" ? label : label.name)).join(", ")],
    ["Assignees", thread.assignees?.map(login).join(", ")],
    ["Milestone", thread.milestone?.title],
    ["URL", thread.html_url],
  ];
  const lines = details.filter(([, value]) => value).map(([label, value]) => `- ${label}: ${value}`);
  return blocks([`# ${oneLine(thread.title)} (${reference})`, lines.join("\n"), body(thread.body)]);
}

function commentText(comment: Comment): string {
  const { state, path, line, original_line, diff_hunk, in_reply_to_id } = comment;
  const number = line ?? original_line;
  const place = path && `${in_reply_to_id ? "reply on" : "on"} ${path}${number ? `:${number}` : ""}`;
  const verdict = state && `review: ${state.toLowerCase().replace("_", " ")}`;
  return blocks([
    `### ${facts([login(comment.user), verdict, place, line === null && "outdated", timeOf(comment)])}`,
    !in_reply_to_id && diff_hunk && fenced(diff_hunk.split("\n").slice(-HUNK_LINES).join("\n"), "diff"),
    body(comment.body),
  ]);
}

function fileText({ filename, previous_filename, status, additions, deletions, patch }: ChangedFile): string {
  const from = previous_filename && `from ${previous_filename}`;
  const heading = facts([filename, status, from, `+${additions ?? 0} -${deletions ?? 0}`]);
  return blocks([`### ${heading}`, patch && fenced(patch, "diff")]);
}

export function threadText(reference: string, thread: Thread, comments: Comment[], files: ChangedFile[]): string {
  // Each comment on a line comes with an empty review of its own.
  const said = comments.filter((comment) => comment.body || comment.state !== "COMMENTED");
  said.sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
  const text = blocks([
    opening(reference, thread),
    said.length > 0 && `## Comments (${said.length})`,
    ...said.map(commentText),
    files.length > 0 && `## Changed files (${files.length})`,
    ...files.map(fileText),
  ]);
  return `${text}\n`;
}
