// Lists the entries of a folder that the policy lets a caller see.
import type { Dirent } from "node:fs";
import { basename, join } from "node:path";
import { entriesIn, tryStat } from "../files/lookup.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Roots } from "./paths/roots.ts";

export interface ListedEntry {
  path: string;
  type: "file" | "directory" | "symlink";
  /** Null unless the entry is a file. */
  size: number | null;
  /** Present on a folder that was not entered because it is ignored, or is another work tree. */
  ignored?: true;
}

function typeOfChild(child: Dirent): ListedEntry["type"] | undefined {
  if (child.isDirectory()) return "directory";
  return child.isSymbolicLink() ? "symlink" : child.isFile() ? "file" : undefined;
}

function* listedIn(folder: string, roots: Roots): Generator<ListedEntry> {
  for (const child of entriesIn(folder).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, child.name);
    const type = typeOfChild(child);
    if (type && !roots.denies(path, type === "directory")) yield { path, type, size: null };
  }
}

/**
 * Yields each folder's entries, breadth first and sorted by name, with those of them that it will enter next. To keep it
 * out of one, mark that as `ignored`. `withSize` adds sizes later, only to the entries that are shown.
 */
export function* listLevels(
  top: string,
  depth: number,
  roots: Roots,
): Generator<{ level: number; entries: ListedEntry[]; toEnter: ListedEntry[] }> {
  const queue = [{ folder: top, level: 1 }];
  for (const { folder, level } of queue) {
    const entries = [...listedIn(folder, roots)];
    const toEnter = level < depth ? entries.filter(({ type }) => type === "directory") : [];
    for (const entry of toEnter) if (basename(entry.path) === ".git") entry.ignored = true;
    yield { level, entries, toEnter };
    for (const { path, ignored } of toEnter) if (!ignored) queue.push({ folder: path, level: level + 1 });
  }
}

export function withSize(entry: ListedEntry): ListedEntry {
  return entry.type === "file" ? { ...entry, size: tryStat(entry.path)?.size ?? null } : entry;
}

export function entryLine({ path, type, size, ignored }: ListedEntry, roots: Roots): string {
  const shown = roots.show(path);
  if (type === "directory") return `${shown}/${ignored ? "\tignored" : ""}`;
  if (type === "symlink") return `${shown}\tsymlink`;
  return size === null ? shown : `${shown}\t${sizeInWords(size)}`;
}
