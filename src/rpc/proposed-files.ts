// What an approver is shown of each file of a change. Whatever the texts and the diff cannot tell is said beside them.
import { bytesOf, type Entry, modeOf, otherNamesOf, sizeOf, withBytes } from "../files/entry.ts";
import {
  actionOf,
  changesAnything,
  changesContent,
  codecOf,
  diffOf,
  type FileChange,
  withoutIncidentalFolders,
} from "../history/change.ts";
import { LIMITS } from "../limits.ts";
import { mapPaced, type Pace } from "../pace.ts";
import { isTar } from "../text/binary.ts";
import type { Codec } from "../text/encoding.ts";
import { counted } from "../text/wording.ts";
import type { Roots } from "../workspace/paths/roots.ts";

export interface ProposedFile {
  path: string;
  /** Null unless the file moves. */
  old_path: string | null;
  action: ReturnType<typeof actionOf>;
  /** The whole text, or a symlink's target. Null where there is no file. */
  before: string | null;
  after: string | null;
  diff: string;
  /** Why the texts are null although there is a file, and the diff has no lines. */
  omitted?: "binary" | "too_large";
  notes?: string[];
}

/** The texts before and after the largest replacement. Only a folder's deletion or an undo can have more. */
const MAX_TEXT_BYTES = 2 * LIMITS.replaced_bytes;

/** An undo writes a file once on each side of a folder's move. The approver needs only where it ends. */
function netChanges(files: FileChange[]): FileChange[] {
  const net: FileChange[] = [];
  const places = new Map<string, number>();
  for (const file of files) {
    const at = places.get(file.oldPath) ?? -1;
    const earlier = net[at];
    if (file.oldPath === file.path && earlier?.after === file.before)
      net[at] = { ...earlier, after: file.after, splices: undefined };
    else places.set(file.path, net.push(file) - 1);
  }
  return net.filter(changesAnything);
}

/** A NUL makes a script look binary, but it still runs. So new content is shown whenever it decodes. */
function omissionOf(file: FileChange, codec: Codec): ProposedFile["omitted"] {
  const contents = [file.before, file.after].filter(({ type }) => type === "file").map(bytesOf);
  if (!contents.every((bytes) => bytes !== undefined)) return "too_large";
  const isWritten = file.after.type === "file" && changesContent(file);
  const isText = (bytes: Buffer): boolean =>
    !codec.isBinary(bytes) || (isWritten && codec.isValid(bytes) && !isTar(bytes));
  return contents.every(isText) ? undefined : "binary";
}

function notesOn(file: FileChange, codec: Codec): string[] {
  const { before, after } = file;
  if (after.type === "absent" || !changesContent(file)) return [];
  const [from, to] = [before, after].map((entry) => modeOf(entry)?.toString(8));
  const others = otherNamesOf(before);
  return [
    from && to && from !== to && `its mode goes from ${from} to ${to}`,
    codec.name !== "utf-8" && `it is written as ${codec.name}`,
    others > 0 && `it has ${counted(others, "other name")}, by hard links`,
  ].filter((note) => typeof note === "string");
}

/** `room` is how many bytes of text it may load. */
function describeFile(change: FileChange, room: number, roots: Roots): ProposedFile {
  const { oldPath, path } = change;
  const fits = sizeOf(change.before) + sizeOf(change.after) <= room;
  const load = (entry: Entry): Entry =>
    fits || entry.type !== "file" ? withBytes(entry) : { ...entry, bytes: undefined };
  const file = { ...change, before: load(change.before), after: load(change.after) };
  const codec = file.codec ?? codecOf(file);
  const [omitted, notes] = [omissionOf(file, codec), notesOn(file, codec)];
  const textOf = (entry: Entry): string | null => {
    if (entry.type === "symlink") return entry.target;
    return entry.type === "file" && entry.bytes && !omitted ? codec.decode(entry.bytes).replace(/^\ufeff/, "") : null;
  };
  return {
    path,
    old_path: oldPath === path ? null : oldPath,
    action: actionOf(file),
    before: textOf(file.before),
    after: textOf(file.after),
    diff: diffOf(file, { maxBytes: Number.POSITIVE_INFINITY, roots, symlinks: true, asText: !omitted }).diff,
    omitted,
    notes: notes.length > 0 ? notes : undefined,
  };
}

export function describeFiles(files: FileChange[], roots: Roots, pace: Pace): Promise<ProposedFile[]> {
  let room = MAX_TEXT_BYTES;
  return mapPaced(withoutIncidentalFolders(netChanges(files)), pace, (change) => {
    const file = describeFile(change, room, roots);
    if (file.omitted !== "too_large") room -= sizeOf(change.before) + sizeOf(change.after);
    return file;
  });
}
