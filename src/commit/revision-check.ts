// A change must be based on the file as it is now, and must not replace text that the caller has not seen. A caller who
// passes the current revision has vouched for the file, and meets only the first of these rules.
//
// 1. The expected revision is the one that the caller passes, or else the remembered one. With neither, the change is
//    `not_read`, unless `--allow-unread` is on.
// 2. An edit may not use a line number that has moved, or cover a line that someone else changed without quoting it.
// 3. Deleting a file needs a read and no unseen change. Overwriting it needs every line too.
// 4. Which lines of a large file have been seen is not known, so it is not overwritten. `history/record.ts` refuses what
//    could not be undone.
import { basename } from "node:path";
import { countLines } from "../edit/moved-lines.ts";
import { ToolError } from "../errors.ts";
import type { FileEntry } from "../files/entry.ts";
import { isRevisionOf, parseRevision } from "../files/revision.ts";
import { detectFormat } from "../formats/registry.ts";
import { LIMITS } from "../limits.ts";
import { codecFor, HEAD_BYTES } from "../text/encoding.ts";
import { type LineRange, linesInWords, mergeRanges, overlapOf, rangesInclude, subtractRanges } from "../text/ranges.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { ALL_LINES, type Seen, type Version, withLinesKnown } from "../workspace/session/seen.ts";
import { revisionArgument, staleRevisionError, whatToRead } from "./stale-error.ts";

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

/** Rules 3 and 4, for a call that names no revision. */
export function checkWholeFile(checked: CheckedFile, action: "overwrite" | "delete", call: Call): void {
  const { path, file, seen, encoding } = checked;
  const { roots, settings } = call.workspace;
  const { base, since = base, foreign, unread, wasRead } = seen;
  const needsLines = action === "overwrite" && !settings.allowUnread;
  const unseen = needsLines && seen.since ? mergeRanges([...foreign, ...unread]) : foreign;
  const isUnchecked = !file.bytes && action === "overwrite";
  const unchecked = `It is over ${sizeInWords(LIMITS.edit_bytes)}, too large to check what you have seen. To ${action} it all the same, pass ${revisionArgument(file.revision, call)}.`;
  if (base && since && (base !== file.revision || unseen.length > 0) && (wasRead || settings.allowUnread)) {
    // Passing the revision would lift the other rules too, so the advice must meet them.
    const neverRead = needsLines && subtractRanges(unread, foreign).length > 0;
    const risk = "If the history has no room for it, that cannot be undone.";
    const nextStep = !file.bytes ? `${unchecked} ${risk}` : neverRead ? adviceOnUnread(checked, call) : undefined;
    throw staleRevisionError({ path, expected: since, current: file, encoding, unseen, nextStep }, call);
  }
  if (isUnchecked)
    throw new ToolError("too_large", `${roots.show(path)} was not changed. ${unchecked}`, {
      path,
      revision: file.revision,
    });
  if (settings.allowUnread || (needsLines ? unread.length === 0 : wasRead)) return;
  if (!base) throw notRead(path, `Read it first. To ${action} it unseen, pass the revision that md5_file gives.`, call);
  if (!wasRead) throw notRead(path, `A search is enough to edit it, but to ${action} it, read it first.`, call);
  throw new ToolError("not_read", `${roots.show(path)} was not changed. ${adviceOnUnread(checked, call)}`, { path });
}

function adviceOnUnread({ path, file, seen: { unread, begun }, encoding }: CheckedFile, call: Call): string {
  const { bytes = Buffer.alloc(0), codec } = versionOf(file, encoding);
  const total = countLines(bytes, codec);
  const read = subtractRanges([{ start: 1, end: total }], unread);
  const had = read.length > 0 ? `only ${linesInWords(read)} of its ${total}` : "none of its lines";
  const cut = [...(begun ?? [])].some(([, column]) => Number.isFinite(column)) ? " (:raw does not cut long lines)" : "";
  const otherwise = detectFormat(bytes.subarray(0, HEAD_BYTES), basename(path))
    ? `pass ${revisionArgument(file.revision, call)} to replace it unseen`
    : "edit only a part";
  return `You have seen ${had}, and overwriting it would lose the rest. Read ${whatToRead(path, file, unread)} first${cut}, or ${otherwise}.`;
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
  const cause = `Line ${line} of ${call.workspace.roots.show(path)} may have moved: lines above it were added or removed since you read it.`;
  if (seen.since && seen.foreign.length > 0)
    return staleRevisionError({ path, expected: seen.since, current: file, encoding, cause, details: { line } }, call);
  const rebase = call.tool === "edit_file" ? ", or pass the revision that you read with rebase: true" : "";
  const message = `${cause} If you counted that in, pass ${revisionArgument(revision, call)}. If not, read those lines again${rebase}.`;
  return new ToolError("stale_revision", message, { path, expected: revision, current: revision, line });
}

/** For a rebase, whose line numbers are those of the older revision. A search since then has given others, so all are in doubt. */
export function numberingAt(older: string, checked: CheckedFile, { session }: Call): CheckedFile {
  const last = session.seen.last(checked.path);
  return { ...checked, seen: { ...checked.seen, renumbered: last?.revision === older ? last.renumbered : ALL_LINES } };
}
