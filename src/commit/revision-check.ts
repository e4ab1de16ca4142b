// A change must be based on the file as it is now, and must not replace text that the caller has not seen. A caller who
// passes the current revision has vouched for the file, and meets only the first of these rules.
//
// 1. The expected revision is the one that the caller passes, or else the remembered one. With neither, the change is
//    `not_read`, unless `--allow-unread` is on.
// 2. An edit may not use a line number that has moved, or cover a line that someone else changed without quoting it.
// 3. Deleting a file needs a read and no unseen change. Overwriting it needs every line too.
// 4. What could not be undone is refused.
import { basename } from "node:path";
import { type Diff, unifiedDiff } from "../edit/diff.ts";
import { countLines, linesBetween, newLinesOf } from "../edit/moved-lines.ts";
import { ToolError } from "../errors.ts";
import { detectFormat } from "../formats/registry.ts";
import { LIMITS } from "../limits.ts";
import { codecFor, HEAD_BYTES } from "../text/encoding.ts";
import { type LineRange, mergeRanges, overlapOf, rangesInclude, subtractRanges } from "../text/ranges.ts";
import { listed, sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { bytesOf, type Entry, type FileEntry, revisionOf } from "../workspace/files/entry.ts";
import { isRevisionOf, parseRevision } from "../workspace/files/revision.ts";
import { ALL_LINES, type Seen, type Version, withLinesKnown } from "../workspace/session/seen.ts";

const MAX_STALE_DIFF_BYTES = 8000;
const MAX_RANGES_NAMED = 6;

export interface RevisionCheck {
  /** The caller's `revision` argument. */
  revision?: string;
  /** For telling lines apart, and for the diff in an error. */
  encoding?: string;
}

/** A file as it is on disk, and what the caller has seen of it. */
export interface CheckedFile {
  path: string;
  file: FileEntry;
  seen: Seen;
  encoding: string | undefined;
}

export function versionOf({ revision, bytes }: FileEntry, encoding: string | undefined): Version {
  return { revision, bytes, codec: codecFor(bytes ?? new Uint8Array(), encoding) };
}

/** What the caller has seen of a file on disk. Passing its revision counts as a read, though of no lines. */
export function seenOnDisk(path: string, file: FileEntry, { revision, encoding }: RevisionCheck, call: Call): Seen {
  const { inError, ...seen } = call.session.seen.of(path, versionOf(file, encoding));
  if (revision === undefined || !isRevisionOf(parseRevision(revision), file)) return seen;
  return { ...withLinesKnown(seen, inError?.revision === file.revision ? inError.lines : []), wasRead: true };
}

function notRead(path: string, nextStep: string, { workspace: { roots, settings } }: Call): ToolError {
  const stateless = "This server remembers no reads (--stateless), so pass the revision that a read returned.";
  const message = `${roots.show(path)} exists, and changing it needs the revision that you saw. ${settings.stateless ? stateless : nextStep}`;
  return new ToolError("not_read", message, { path });
}

/** The revision that the caller has seen, if `file` is no longer at it. Throws `not_read` if it has seen none. */
export function findStaleRevision(
  path: string,
  file: FileEntry,
  { revision }: RevisionCheck,
  call: Call,
): string | undefined {
  if (revision !== undefined) return isRevisionOf(parseRevision(revision), file) ? undefined : parseRevision(revision);
  const seen = call.session.seen.last(path);
  if (seen?.base) return isUpToDate(seen, file.revision) ? undefined : seen.base;
  if (call.workspace.settings.allowUnread) return undefined;
  throw notRead(path, 'Read it first, or see lines of it with grep (output_mode "content") or find_symbol.', call);
}

/** A search does not replace a read's revision, but it may have shown all that has changed since. */
export function isUpToDate({ base, revision, foreign }: Seen, current: string): boolean {
  return base === current || (revision === current && foreign.length === 0);
}

function linesInWords(ranges: LineRange[]): string {
  const names = ranges.map(({ start, end }) => (start === end ? `${start}` : `${start}-${end}`));
  return `${names.length === 1 && ranges[0]?.start === ranges[0]?.end ? "line" : "lines"} ${listed(names, MAX_RANGES_NAMED)}`;
}

/** Rules 3 and 4, for a call that names no revision. */
export function checkWholeFile(checked: CheckedFile, action: "overwrite" | "delete", call: Call): void {
  const { path, file, seen, encoding } = checked;
  const { roots, settings } = call.workspace;
  const { base, since = base, foreign, unread, wasRead } = seen;
  const needsLines = action === "overwrite" && !settings.allowUnread;
  const unseen = needsLines && seen.since ? mergeRanges([...foreign, ...unread]) : foreign;
  if (base && since && (base !== file.revision || unseen.length > 0) && (wasRead || settings.allowUnread))
    throw staleRevisionError({ path, expected: since, current: file, encoding, unseen }, call);
  if (!file.bytes) {
    const message = `${roots.show(path)} is over ${sizeInWords(LIMITS.edit_bytes)}, too large to keep, so this could not be undone. Nothing was written. To ${action} it for good, pass revision "${file.revision}".`;
    throw new ToolError("too_large", message, { path, revision: file.revision });
  }
  if (settings.allowUnread || (needsLines ? unread.length === 0 : wasRead)) return;
  if (!base) throw notRead(path, "Read it first, or pass its revision from a search or md5_file.", call);
  if (!wasRead) throw notRead(path, `A search is enough to edit it, but to ${action} it, read it first.`, call);
  throw unreadLinesError(checked, call);
}

function unreadLinesError({ path, file, seen: { unread, begun }, encoding }: CheckedFile, call: Call): ToolError {
  const { bytes = Buffer.alloc(0), codec } = versionOf(file, encoding);
  const total = countLines(bytes, codec);
  const read = subtractRanges([{ start: 1, end: total }], unread);
  const had = read.length > 0 ? `only ${linesInWords(read)} of the ${total} in` : "none of the lines of";
  const cut = [...(begun ?? [])].some(([, column]) => Number.isFinite(column)) ? " (:raw does not cut long lines)" : "";
  const nextStep = detectFormat(bytes.subarray(0, HEAD_BYTES), basename(path))
    ? `Read all of it, or pass revision "${file.revision}" to replace it unseen.`
    : `Read ${linesInWords(unread)} first${cut}, or change a part with edit_file.`;
  const message = `You have seen ${had} ${call.workspace.roots.show(path)}, and overwriting it would lose the rest. Nothing was written. ${nextStep}`;
  return new ToolError("not_read", message, { path });
}

/** Rule 2, for the lines that an edit covers without quoting them. */
export function checkCoveredLines(checked: CheckedFile, covered: LineRange[], call: Call): void {
  const { path, file, seen, encoding } = checked;
  const unseen = overlapOf(seen.foreign, covered);
  if (unseen.length === 0) return;
  const cause = `This would replace ${linesInWords(unseen)} of ${call.workspace.roots.show(path)}, where there is a change that you have not seen.`;
  throw staleRevisionError(
    { path, expected: seen.since ?? seen.revision, current: file, encoding, cause, unseen },
    call,
  );
}

/** The error for a line number that may no longer mean the line that the caller saw, if this is one. */
export function staleLineError(
  { path, file, seen, encoding }: CheckedFile,
  line: number,
  call: Call,
): ToolError | undefined {
  if (!rangesInclude(seen.renumbered, line)) return undefined;
  const { revision } = file;
  const message = `Line ${line} of ${call.workspace.roots.show(path)} may have moved: lines above it were added or removed since you read it. If you counted that in, pass revision "${revision}". If not, read those lines again, or pass the revision that you read with rebase: true.`;
  const expected = seen.since ?? revision;
  const diff = seen.since && staleDiff({ path, expected, current: file, encoding }, call);
  return new ToolError("stale_revision", message, { path, expected, current: revision, line, ...(diff || {}) });
}

/** For a rebase, whose line numbers are those of the older revision. A search since then has given others, so all are in doubt. */
export function numberingAt(older: string, checked: CheckedFile, { session }: Call): CheckedFile {
  const last = session.seen.last(checked.path);
  return { ...checked, seen: { ...checked.seen, renumbered: last?.revision === older ? last.renumbered : ALL_LINES } };
}

export interface StaleFile {
  path: string;
  expected: string;
  current: Entry;
  encoding?: string;
  /** The lines to read, if reading them is enough. */
  unseen?: LineRange[];
  /** In place of the usual first sentence. */
  cause?: string;
  /** In place of the usual message. */
  message?: string;
}

/** The diff from the expected revision, if that is still held. */
function staleDiff({ path, expected, current, encoding }: StaleFile, call: Call): Diff | undefined {
  const { session, workspace, budget } = call;
  // What another program has written to a secret must not come back as a diff.
  workspace.roots.require("read", path, { session, entry: current });
  const [then, now] = [workspace.history.contentOf(path, expected), bytesOf(current)];
  const revision = revisionOf(current);
  if (!now || !revision) return undefined;
  // The caller may retry from this revision, and meet yet another change.
  workspace.history.hold(path, revision, now);
  if (!then) return undefined;
  const [name, codec] = [workspace.roots.relative(path), codecFor(now, encoding)];
  const maxBytes = Math.min(budget, MAX_STALE_DIFF_BYTES);
  const diff = unifiedDiff({ before: { name, bytes: then }, after: { name, bytes: now }, codec, maxBytes });
  const seen = session.seen.last(path);
  if (seen && !diff.diff_truncated) {
    const lines = newLinesOf(linesBetween(then, now, codec), { gaps: true });
    session.seen.set(path, { ...seen, inError: { revision, lines } });
  }
  return diff;
}

export function staleRevisionError(stale: StaleFile, call: Call): ToolError {
  const { path, expected, unseen = [], message } = stale;
  const { cause = `${call.workspace.roots.show(path)} has changed since ${expected}.` } = stale;
  const diff = staleDiff(stale, call);
  const current = revisionOf(stale.current);
  const retry = `retry with revision "${current}"`;
  const isFew = unseen.length > 0 && unseen.every(({ end }) => Number.isFinite(end));
  const nextStep =
    diff && !diff.diff_truncated
      ? `If your change still fits after this diff, ${retry}.`
      : `Read ${isFew ? linesInWords(unseen) : "it again"}, or ${retry} if your change still fits.`;
  const details = { path, expected, current, ...diff };
  return new ToolError("stale_revision", message ?? `${cause} Nothing was written. ${nextStep}`, details);
}
