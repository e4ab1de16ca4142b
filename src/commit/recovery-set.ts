// The folder of recovery copies that one change leaves, in the form that docs/changes.md describes. Users may hold these,
// so that form only ever grows.
import { closeSync, fstatSync, openSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { ToolError } from "../errors.ts";
import { lstatIfPresent, namesIn } from "../files/lookup.ts";
import { descriptorSource } from "../files/open-file.ts";
import { discardAll } from "../platform/many-files.ts";
import { isRunningSince } from "../platform/processes.ts";
import { firstBytes } from "../text/characters.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** Holds many copies end to end. */
export const PACK = "0-copies.bin";
export const MANIFEST = "manifest.json";
/** The manifest's name until the copies are whole, and again once they are no longer needed. */
export const INACTIVE_MANIFEST = "inactive.json";
/** Marks a set that its process has finished with, after a rollback that failed. */
export const ABANDONED = "abandoned";

const byteCount = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const manifestSchema = v.object({
  version: v.picklist([1, 2]),
  created: v.string(),
  files: v.array(
    v.object({
      path: v.string(),
      /** Null where `path` did not exist before the change. */
      copy: v.nullable(v.pipe(v.string(), v.regex(/^\d+-[^/]*$/))),
      /** Where in `copy` its bytes are, if they are not all of it. */
      range: v.optional(v.object({ offset: byteCount, size: byteCount })),
      mode: v.optional(v.number()),
      uid: v.optional(v.number()),
      gid: v.optional(v.number()),
    }),
  ),
  symlinks: v.optional(v.array(v.object({ path: v.string(), target: v.string() })), []),
  /** The folders that the change was to make, outermost first. */
  folders: v.optional(v.array(v.string()), []),
  /** The folders that it was to move, in order. Every other path is given as it was before these moves. */
  moves: v.optional(v.array(v.object({ from: v.string(), to: v.string() })), []),
});

export type Manifest = v.InferOutput<typeof manifestSchema>;

export type Range = NonNullable<Manifest["files"][number]["range"]>;

export interface RecoverySet extends Manifest {
  folder: string;
  /** False if the change had not begun or was complete, so that there is nothing to put back. */
  isActive: boolean;
  pid: number;
  isRunning: boolean;
}

export function copyName(path: string, index: number): string {
  return `${index + 1}-${firstBytes(basename(path), 200)}`;
}

export function pathsIn({ files, symlinks, moves }: Manifest): string[] {
  return [
    ...new Set([...[...files, ...symlinks].map(({ path }) => path), ...moves.flatMap(({ from, to }) => [from, to])]),
  ];
}

/** A pack may be larger than a buffer can be, so only the range is read. */
export function readCopy(path: string, range: Range | undefined): Buffer {
  if (!range) return readFileSync(path);
  const descriptor = openSync(path, "r");
  try {
    const bytes = descriptorSource(descriptor, fstatSync(descriptor).size).read(range.offset, range.size);
    if (bytes.length === range.size) return bytes;
    const message = `${path} is shorter than its manifest says. Get the files from a backup.`;
    throw new ToolError("io_error", message, { path });
  } finally {
    closeSync(descriptor);
  }
}

function readSet(folder: string, pid: number): RecoverySet | undefined {
  try {
    const isActive = !!lstatIfPresent(join(folder, MANIFEST));
    const text = readFileSync(join(folder, isActive ? MANIFEST : INACTIVE_MANIFEST), "utf8");
    const manifest = v.parse(manifestSchema, JSON.parse(text));
    const isRunning =
      pid !== process.pid &&
      isRunningSince(pid, Date.parse(manifest.created)) &&
      !lstatIfPresent(join(folder, ABANDONED));
    return { ...manifest, folder, isActive, pid, isRunning };
  } catch {
    return undefined;
  }
}

/** The sets that name a path in the roots, newest first, and the folders that have no manifest that we can read. */
export function findSets({ settings, roots }: Workspace): { sets: RecoverySet[]; unreadable: string[] } {
  const parent = join(settings.stateDir, "recovery");
  const found: ReturnType<typeof findSets> = { sets: [], unreadable: [] };
  for (const name of namesIn(parent).sort().reverse()) {
    const pid = Number(/^\w+-(\d+)-\w+$/.exec(name)?.[1]);
    if (!pid) continue;
    const set = readSet(join(parent, name), pid);
    if (!set) found.unreadable.push(join(parent, name));
    else if (pathsIn(set).some((path) => roots.rootOf(path))) found.sets.push(set);
  }
  return found;
}

/** The line that a start gives if changes in its roots were interrupted. */
export function interruptedChangesNotice(workspace: Workspace): string[] {
  const count = findSets(workspace).sets.filter(({ isRunning }) => !isRunning).length;
  if (count === 0) return [];
  return [
    `${count === 1 ? "A change was" : `${count} changes were`} interrupted here. Run \`filewright recover\` to see or restore the files.`,
  ];
}

/** The manifest stops counting first and goes last, so that a kill in between leaves a set that still makes sense. */
export async function removeSet(folder: string): Promise<void> {
  if (lstatIfPresent(join(folder, MANIFEST))) renameSync(join(folder, MANIFEST), join(folder, INACTIVE_MANIFEST));
  const copies = namesIn(folder).filter((name) => name !== INACTIVE_MANIFEST);
  await discardAll(copies.map((name) => join(folder, name)));
  rmSync(folder, { recursive: true, force: true });
}
