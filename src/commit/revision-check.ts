// A change must be based on the file as it is now. The policy:
//
// 1. The expected revision is the one that the caller passes, or else the one that the session remembers. With neither,
//    the change is `not_read`, unless `--allow-unread` is on.
// 2. If the file is at another revision, the change is `stale_revision`, with a diff where the old bytes are still held.
// 3. Overwriting or deleting also needs the caller to have seen every change that others have made. A partial read or a
//    rebase is not enough for that, and a file that only a search has shown is `not_read`.
// 4. A line number is refused if lines above it were added or removed since the caller last saw that line. Passing
//    `revision` lifts this, since it says which numbering is meant.
import { unifiedDiff } from "../edit/diff.ts";
import { ToolError } from "../errors.ts";
import { codecFor } from "../text/encoding.ts";
import { rangesInclude } from "../text/ranges.ts";
import type { Call } from "../workspace/call.ts";
import { bytesOf, type Entry, type FileEntry, revisionOf } from "../workspace/files/entry.ts";
import { isRevisionOf, parseRevision } from "../workspace/files/revision.ts";

const MAX_STALE_DIFF_BYTES = 8000;

export interface RevisionCheck {
  /** The caller's `revision` argument. */
  revision?: string;
  /** Whether the change does away with all of the old content, and not just a part that the caller names. */
  replacesAll?: boolean;
  /** For the diff in the error. */
  encoding?: string;
}

/** The revision that the caller has seen, if `file` is no longer at it. Throws `not_read` if it has seen none. */
export function findStaleRevision(
  path: string,
  file: FileEntry,
  { revision, replacesAll }: RevisionCheck,
  { session, workspace: { settings, roots } }: Call,
): string | undefined {
  const seen = session.seen(path);
  const needsRead = replacesAll && seen?.isUnread;
  const remembered = needsRead ? undefined : (replacesAll && seen?.unseenChangeSince) || seen?.revision;
  const expected = revision === undefined ? remembered : parseRevision(revision);
  if (expected !== undefined) return isRevisionOf(expected, file) ? undefined : expected;
  if (settings.allowUnread) return undefined;
  let nextStep = "Read it first, or pass its revision from a search or md5_file.";
  if (needsRead) nextStep = "A search is enough to edit it, but to overwrite or delete it, read it first.";
  else if (session.stateless)
    nextStep = "This server remembers no reads (--stateless), so pass the revision that a read returned.";
  else if (!replacesAll)
    nextStep = 'Read it first, or see lines of it with grep (output_mode "content") or find_symbol.';
  const message = `${roots.show(path)} exists, and changing it needs the revision that you saw. ${nextStep}`;
  throw new ToolError("not_read", message, { path });
}

export interface StaleFile {
  path: string;
  expected: string;
  current: Entry;
  encoding?: string;
  /** In place of the usual one. */
  message?: string;
}

export function staleRevisionError(
  { path, expected, current, encoding, message }: StaleFile,
  { session, workspace: { roots, history }, budget }: Call,
): ToolError {
  // What another program has written to a secret must not come back as a diff.
  roots.require("read", path, { session, entry: current });
  const [then, now] = [history.contentOf(path, expected), bytesOf(current)];
  const name = roots.relative(path);
  const diff =
    then &&
    now &&
    unifiedDiff({
      before: { name, bytes: then },
      after: { name, bytes: now },
      codec: codecFor(now, encoding),
      maxBytes: Math.min(budget, MAX_STALE_DIFF_BYTES),
    });
  const revision = revisionOf(current);
  // The caller may retry from this revision, and meet yet another change.
  if (now && revision) history.hold(path, revision, now);
  const retry = `retry with revision "${revision}"`;
  const reread = session.seen(path)?.unseenChangeSince ? "Read all of it in one call" : "Read it again";
  const nextStep =
    diff && !diff.diff_truncated
      ? `If your change still fits after this diff, ${retry}.`
      : `${reread}, or ${retry} if your change still fits.`;
  return new ToolError(
    "stale_revision",
    message ?? `${roots.show(path)} has changed since ${expected}. Nothing was written. ${nextStep}`,
    { path, expected, current: revision, ...diff },
  );
}

/** The error for a line number that may no longer mean the line that the caller saw, if this is one. */
export function staleLineError(path: string, line: number, { session, workspace }: Call): ToolError | undefined {
  const seen = session.seen(path);
  if (!seen || !rangesInclude(seen.staleLines, line)) return undefined;
  const { revision } = seen;
  return new ToolError(
    "stale_revision",
    `Line ${line} of ${workspace.roots.show(path)} may have moved: lines above it were added or removed since you read it. If you counted that in, pass revision "${revision}". If not, read those lines again, or pass the revision that you read with rebase: true.`,
    { path, expected: revision, current: revision, line },
  );
}
