// ripgrep alone decides what the ignore rules leave, so that every tool and the index agree with it.
import type { Workspace } from "../workspace/workspace.ts";
import { ripgrep, splitRecords } from "./ripgrep.ts";

/** A folder, and the root that holds it. Global ignore rules are anchored at ripgrep's working directory. */
export interface Place {
  root: string;
  path: string;
}

export interface Survey {
  files: string[];
  /** The files and folders that were met and left out. */
  ignored: Set<string>;
  /** The ignore files that were read. */
  ruleFiles: string[];
}

export const SKIP_GIT = "--glob=!.git";

const IGNORED = /^[^ ]+ DEBUG\|ignore::walk\|\S+ ignoring (.*?): Ignore\(IgnoreMatch\(/s;
const RULE_FILE = /^[^ ]+ DEBUG\|ignore::gitignore\|\S+ opened gitignore file: (.*)/s;

export function depthFlags(depth: number): string[] {
  return Number.isFinite(depth) ? [`--max-depth=${depth}`] : [];
}

/** Walks a folder as a search would. Only the debug log tells an ignored folder from an empty one. */
export async function survey(workspace: Workspace, place: Place, depth: number, signal: AbortSignal): Promise<Survey> {
  const found: Survey = { files: [], ignored: new Set(), ruleFiles: [] };
  await ripgrep(workspace, ["--files", "--debug", SKIP_GIT, ...depthFlags(depth), "--", place.path], {
    cwd: place.root,
    signal,
    onOutput: splitRecords("\0", (path) => found.files.push(path)),
    onLog(entry) {
      const ignored = IGNORED.exec(entry)?.[1];
      if (ignored) found.ignored.add(ignored);
      const ruleFile = RULE_FILE.exec(entry)?.[1];
      if (ruleFile) found.ruleFiles.push(ruleFile);
    },
  });
  return found;
}
