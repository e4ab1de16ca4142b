import { fenced, oneLine } from "../../formats/markdown-writer.ts";
import { joinFields, joinParagraphs } from "../markdown.ts";
import type { ChangedFile, Comment, Thread } from "./api-schemas.ts";

/** How many lines to show from the end of a diff hunk, which is where the commented line is. */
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
  return joinParagraphs([`# ${oneLine(thread.title)} (${reference})`, lines.join("\n"), body(thread.body)]);
}

const SIDES: Record<string, string> = { LEFT: "old", RIGHT: "new" };

/** The lines that a comment is on, and which version of the file their numbers count in. */
function linesOf({ line, start_line, original_line, original_start_line, side, start_side }: Comment): string {
  const [start, end] = line ? [start_line, line] : [original_start_line, original_line];
  if (!end) return "";
  const sides = [...new Set([start ? start_side : side, side])].flatMap((each) => SIDES[each ?? ""] ?? []);
  return `:${start ? `${start}-` : ""}${end}${sides.length > 0 ? ` (${sides.join(" to ")} side)` : ""}`;
}

function commentText(comment: Comment): string {
  const { state, path, line, diff_hunk, in_reply_to_id } = comment;
  const place = path && `${in_reply_to_id ? "reply on" : "on"} ${path}${linesOf(comment)}`;
  const verdict = state && `review: ${state.toLowerCase().replace("_", " ")}`;
  return joinParagraphs([
    `### ${joinFields([login(comment.user), verdict, place, line === null && "outdated", timeOf(comment)])}`,
    !in_reply_to_id && diff_hunk && fenced(diff_hunk.split("\n").slice(-HUNK_LINES).join("\n"), "diff"),
    body(comment.body),
  ]);
}

function fileText({ filename, previous_filename, status, additions, deletions, patch }: ChangedFile): string {
  const from = previous_filename && `from ${previous_filename}`;
  const leftOut = !patch && (additions || deletions) ? "GitHub left out its diff" : undefined;
  const heading = joinFields([filename, status, from, `+${additions ?? 0} -${deletions ?? 0}`, leftOut]);
  return joinParagraphs([`### ${heading}`, patch && fenced(patch, "diff")]);
}

export function threadText(reference: string, thread: Thread, comments: Comment[], files: ChangedFile[]): string {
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
    ...files.map(fileText),
  ]);
  return `${text}\n`;
}
