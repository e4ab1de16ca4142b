// Whether a change is based on the file as it is now.
import { unifiedDiff } from "../edit/diff.ts";
import { ToolError } from "../errors.ts";
import { codecFor } from "../text/encoding.ts";
import { rangesInclude } from "../text/ranges.ts";
import type { Call } from "./call.ts";
import { bytesOf, type Entry, type FileEntry, revisionOf } from "./entry.ts";
import { isRevisionOf, parseRevision } from "./revision.ts";

const STALE_DIFF_BYTES = 8000;

export interface Basis {
  /** The caller's `revision`. */
  revision: string | undefined;
  /** Whether the change does away with all the old content, and not just a part that the caller names. */
  replacesAll?: boolean;
  encoding?: string;
}

export interface Staleness {
  path: string;
  expected: string;
  current: Entry;
  encoding?: string;
}

/** `explain` words the error, given the file's name and present revision. The diff is added where it can be. */
export function staleRevision(
  { path, expected, current, encoding }: Staleness,
  { workspace: { roots, history, session }, budget }: Call,
  explain?: (shown: string) => string,
): ToolError {
  const [then, now] = [history.contentOf(path, expected), bytesOf(current)];
  const name = roots.relative(path);
  const mostBytes = Math.min(budget, STALE_DIFF_BYTES);
  const diff =
    then &&
    now &&
    unifiedDiff({
      before: { name, bytes: then },
      after: { name, bytes: now },
      codec: codecFor(now, encoding),
      mostBytes,
    });
  const revision = revisionOf(current);
  if (now && revision) history.hold(path, revision, now);
  const retry = `retry with revision "${revision}"`;
  const reread = session.knowledgeOf(path)?.beforeUnseenChange ? "Read all of it in one call" : "Read it again";
  const nextStep =
    diff && !diff.diff_truncated
      ? `If your change still fits after this diff, ${retry}.`
      : `${reread}, or ${retry} if your change still fits.`;
  const message =
    explain?.(roots.show(path)) ??
    `${roots.show(path)} has changed since ${expected}. Nothing was written. ${nextStep}`;
  return new ToolError("stale_revision", message, { path, expected, current: revision, ...diff });
}

/** The revision that a change is based on, if the file has moved on from it. Throws if there must be one and is none. */
export function outdatedBasis(path: string, file: FileEntry, basis: Basis, { workspace }: Call): string | undefined {
  const { session, settings, roots } = workspace;
  const known = session.knowledgeOf(path);
  const remembered = (basis.replacesAll && known?.beforeUnseenChange) || known?.revision;
  const expected = basis.revision === undefined ? remembered : parseRevision(basis.revision);
  if (expected !== undefined) return isRevisionOf(expected, file) ? undefined : expected;
  if (settings.allowUnread) return undefined;
  const nextStep = session.stateless
    ? "This server remembers no reads (--stateless), so pass the revision that a read returned."
    : "Read it first, or pass its revision from a search or md5_file.";
  throw new ToolError(
    "not_read",
    `${roots.show(path)} exists, and changing it needs the revision that you saw. ${nextStep}`,
    { path },
  );
}

/** Checks a line number that a caller gave with no revision to say which numbering it means. */
export function distrustLine(path: string, line: number, { workspace }: Call): ToolError | undefined {
  const known = workspace.session.knowledgeOf(path);
  if (!known || !rangesInclude(known.doubtful, line)) return undefined;
  const { revision } = known;
  return new ToolError(
    "stale_revision",
    `Line ${line} of ${workspace.roots.show(path)} may have moved: lines above it were added or removed since you read it. If you counted that in, pass revision "${revision}". If not, read those lines again, or pass the revision that you read with rebase: true.`,
    { path, expected: revision, current: revision, line },
  );
}
