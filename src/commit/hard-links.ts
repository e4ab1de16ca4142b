// A change to a file with several names goes to all of them, as its user means it to. An installed package is the
// exception: pnpm, Bun and uv link its files to a store that every project on the machine shares.

import type { Entry } from "../files/entry.ts";
import { changesContent, type FileChange } from "../history/change.ts";
import { counted, listed } from "../text/wording.ts";
import type { Roots } from "../workspace/paths/roots.ts";

const MAX_NAMED = 5;

export function isInPackage(...paths: string[]): boolean {
  return paths.some((path) => /[\\/](node_modules|site-packages)[\\/]/.test(path));
}

export function otherNamesOf(entry: Entry): number {
  return entry.type === "file" ? (entry.inode?.links ?? 1) - 1 : 0;
}

export function notesOnHardLinks(files: FileChange[], roots: Roots): string[] {
  const [shared, unlinked]: [string[], string[]] = [[], []];
  for (const file of files) {
    const { oldPath, path, before, after } = file;
    const others = otherNamesOf(before);
    if (others < 1 || after.type !== "file" || !changesContent(file)) continue;
    if (isInPackage(oldPath, path)) unlinked.push(roots.show(path));
    else shared.push(`${roots.show(path)} has ${counted(others, "other name")}`);
  }
  const notes = [];
  if (shared.length > 0) notes.push(`Hard links change too: ${listed(shared, MAX_NAMED)}.`);
  if (unlinked.length > 0)
    notes.push(`Unlinked from the package store, which stays as it is: ${listed(unlinked, MAX_NAMED)}.`);
  return notes;
}
