// Schemas for the fields that we use from GitHub's REST API. A thread is an issue or a pull request.
import * as v from "valibot";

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
export type Comment = v.InferOutput<typeof COMMENT>;
export type ChangedFile = v.InferOutput<typeof CHANGED_FILE>;
