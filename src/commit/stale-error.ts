// The `stale_revision` error. A caller who follows its advice must lose nothing, so it offers a retry only along with a diff
// of every change that the caller has not seen.
import { basename } from "node:path";
import { type Diff, unifiedDiff } from "../edit/diff.ts";
import { linesBetween, newLinesOf } from "../edit/moved-lines.ts";
import { ToolError } from "../errors.ts";
import { bytesOf, type Entry, revisionOf } from "../files/entry.ts";
import { detectFormat } from "../formats/registry.ts";
import { codecFor, HEAD_BYTES } from "../text/encoding.ts";
import { type LineRange, linesInWords } from "../text/ranges.ts";
import type { Call } from "../workspace/call.ts";

const MAX_DIFF_BYTES = 8000;

interface StaleFile {
  path: string;
  expected: string;
  /** The content of `expected`, if it is at hand. */
  older?: Buffer;
  current: Entry;
  encoding?: string;
  /** The lines to read, if reading them is enough. */
  unseen?: LineRange[];
  /** In place of the usual first sentence. */
  cause?: string;
  /** In place of the usual advice. */
  nextStep?: string;
  /** In place of the whole message. */
  message?: string;
  details?: Record<string, unknown>;
}

/** How this tool takes a revision. */
export function revisionArgument(revision: string | null, { tool }: Call): string {
  return tool === "apply_patch" ? `"${revision}" in revisions` : `revision "${revision}"`;
}

/** What to read in order to see these lines. A file that a read converts has other lines there. */
export function whatToRead(path: string, file: Entry, lines: LineRange[]): string {
  const head = bytesOf(file)?.subarray(0, HEAD_BYTES);
  if (!head || lines.length === 0) return "it again";
  return detectFormat(head, basename(path)) ? "all of it" : linesInWords(lines);
}

/** Undefined if the older content is no longer held. */
function diffOfUnseen({ path, expected, older, current, encoding }: StaleFile, call: Call): Diff | undefined {
  const { session, workspace, budget } = call;
  // What another program has written to a secret must not come back as a diff.
  workspace.roots.require("read", path, { session, entry: current });
  const seen = session.seen.last(path);
  const since = seen?.foreign.length ? seen.since : undefined;
  const then = since ? session.seen.contentOf(path, since) : (older ?? session.seen.contentOf(path, expected));
  const now = bytesOf(current);
  const revision = revisionOf(current);
  if (!now || !revision) return undefined;
  // The caller may retry from this revision, and meet yet another change.
  workspace.history.contents.hold(path, revision, now, "read");
  if (!then) return undefined;
  const [name, codec] = [workspace.roots.relative(path), codecFor(now, encoding)];
  const maxBytes = Math.min(budget, MAX_DIFF_BYTES);
  const diff = unifiedDiff({ before: { name, bytes: then }, after: { name, bytes: now }, codec, maxBytes });
  if (seen && !diff.diff_truncated) {
    const lines = newLinesOf(linesBetween(then, now, codec), { gaps: true });
    session.seen.set(path, { ...seen, inError: { revision, lines } });
  }
  return diff;
}

function nextStepAfter(
  diff: Diff | undefined,
  { path, current, encoding, unseen = [] }: StaleFile,
  call: Call,
): string {
  const retry = `retry with ${revisionArgument(revisionOf(current), call)}`;
  if (diff?.diff && !diff.diff_truncated)
    return `If your change still fits after this diff, ${retry}, or after a read.`;
  const bytes = bytesOf(current);
  if (bytes && codecFor(bytes, encoding).isBinary(bytes)) return `It is binary. To change it all the same, ${retry}.`;
  return `Read ${whatToRead(path, current, unseen)}, then retry.`;
}

export function staleRevisionError(stale: StaleFile, call: Call): ToolError {
  const { path, expected } = stale;
  const shown = call.workspace.roots.show(path);
  const diff = diffOfUnseen(stale, call);
  const current = revisionOf(stale.current);
  const changed = expected === current ? "has changed, and changed back" : `has changed since ${expected}`;
  const { cause = `${shown} ${changed}.`, nextStep = nextStepAfter(diff, stale, call) } = stale;
  const message = stale.message ?? `${cause} Nothing was written. ${nextStep}`;
  return new ToolError("stale_revision", message, {
    path,
    expected,
    current,
    ...stale.details,
    diff: diff?.diff,
    diff_truncated: diff?.diff_truncated,
  });
}
