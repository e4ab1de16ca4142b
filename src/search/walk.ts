// Looks at what is in a folder. ripgrep alone decides what the ignore rules leave out, so that every tool and the index
// agree with it.

import { type Dirent, lstatSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { entriesIn } from "../workspace/paths/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { ripgrep, splitRecords } from "./ripgrep.ts";

/** A folder, and the root that holds it. Global ignore rules are anchored at ripgrep's working directory. */
export interface RootedPath {
  root: string;
  path: string;
}

/** What ripgrep met while it walked a folder. */
export interface WalkReport {
  files: string[];
  /** The files and folders that ignore rules left out. */
  ignored: Set<string>;
  /** False if a name in `files` was decoded with replacement characters, and so leads nowhere. */
  namesAreUtf8: boolean;
  /** The ignore files that were read. */
  ignoreFiles: string[];
}

/** These match lines of `rg --debug`, whose wording may change with any release of ripgrep. */
const IGNORED = /^[^ ]+ DEBUG\|ignore::walk\|\S+ ignoring (.*?): Ignore\(IgnoreMatch\(/s;
export const BINARY = /^[^ ]+ DEBUG\|grep_printer::summary\|\S+ ignoring (.*): found binary data/s;
const IGNORE_FILE = /^[^ ]+ DEBUG\|ignore::gitignore\|\S+ opened gitignore file: (.*)/s;

export function ruleFlags(includeIgnored = false): string[] {
  return ["--glob=!.git", ...(includeIgnored ? ["--no-ignore"] : [])];
}

export function depthFlags(depth: number): string[] {
  return Number.isFinite(depth) ? [`--max-depth=${depth}`] : [];
}

/** Walks a folder as a search would. The debug log is the only way to tell an ignored folder from an empty one. */
export async function reportWalk(
  workspace: Workspace,
  place: RootedPath,
  depth: number,
  signal: AbortSignal,
  includeIgnored = false,
): Promise<WalkReport> {
  const found: WalkReport = { files: [], ignored: new Set(), namesAreUtf8: true, ignoreFiles: [] };
  const addFiles = splitRecords("\0", (path) => found.files.push(path));
  const strict = new TextDecoder("utf-8", { fatal: true });
  await ripgrep(
    workspace,
    ["--files", "--debug", ...ruleFlags(includeIgnored), ...depthFlags(depth), "--", place.path],
    {
      cwd: place.root,
      signal,
      onOutput(chunk) {
        try {
          strict.decode(chunk, { stream: true });
        } catch {
          found.namesAreUtf8 = false;
        }
        return addFiles(chunk);
      },
      onLog(entry) {
        const ignored = IGNORED.exec(entry)?.[1];
        if (ignored) found.ignored.add(ignored);
        const ignoreFile = IGNORE_FILE.exec(entry)?.[1];
        if (ignoreFile) found.ignoreFiles.push(ignoreFile);
      },
    },
  );
  return found;
}

/** Yields `top` and each folder under it that `enters` accepts, breadth first, with its entries. */
export function* foldersFrom(top: string, enters: (folder: string) => boolean): Generator<[string, Dirent[]]> {
  const folders = [top];
  for (const folder of folders) {
    if (!enters(folder)) continue;
    const children = entriesIn(folder);
    for (const child of children) if (child.isDirectory()) folders.push(join(folder, child.name));
    yield [folder, children];
  }
}

/** Returns undefined for a path that is gone or may not be read, since a search skips those. */
export function tryStat(path: string, { follow = false } = {}): Stats | undefined {
  try {
    return (follow ? statSync : lstatSync)(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
