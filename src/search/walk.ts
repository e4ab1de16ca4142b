// Looks at what is in a folder. Every tool and the index walk it in this one way, in which ripgrep applies the ignore rules.

import { basename, dirname } from "node:path";
import { tryStat } from "../files/lookup.ts";
import { isWithin, pathFrom } from "../files/paths.ts";
import { workTreeAt, workTreeOf } from "../workspace/paths/git.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { excludesOf, isOtherWorkTree } from "./repositories.ts";
import { ripgrep, splitRecords } from "./ripgrep.ts";

/** A folder, and the root that holds it. Global ignore rules are anchored at ripgrep's working directory. */
export interface RootedPath {
  root: string;
  path: string;
}

export interface WalkOptions {
  signal: AbortSignal;
  depth?: number;
  includeIgnored?: boolean;
  /** The flags that make ripgrep print some of the files. By default it prints them all. */
  flags?: string[];
  /** The flags that keep it to some types of file. `binary` is then empty. */
  types?: string[];
}

/** What ripgrep met while it walked a folder. */
export interface WalkReport {
  files: string[];
  /** The files and folders that ignore rules left out, and each `.git`. Git may track some of them. */
  ignored: string[];
  /** The other work trees of the same repository, which are left out. */
  workTrees: string[];
  /** The files whose search ended at a NUL. */
  binary: string[];
  unreadable: string[];
  /** The files that decided what is ignored. */
  ignoreFiles: string[];
}

const FINDINGS = ["files", "ignored", "workTrees", "binary", "unreadable"] as const;

/** These match lines of `rg --debug`, whose wording may change with any release of ripgrep. */
const IGNORED = /^[^ ]+ DEBUG\|ignore::walk\|\S+ ignoring (.*?): Ignore\(IgnoreMatch\(/s;
const BINARY = /^[^ ]+ DEBUG\|grep_printer::summary\|\S+ ignoring (.*): found binary data/s;
const IGNORE_FILE = /^[^ ]+ DEBUG\|ignore::gitignore\|\S+ opened gitignore file: (.*)/s;

/** The debug log is the only way to tell an ignored folder from an empty one. */
async function walkOnce(workspace: Workspace, rules: string[], cwd: string, options: WalkOptions): Promise<WalkReport> {
  const { signal, flags = ["--files"], types = [] } = options;
  const found: WalkReport = { files: [], ignored: [], workTrees: [], binary: [], unreadable: [], ignoreFiles: [] };
  const onOutput = splitRecords("\0", (path) => found.files.push(path));
  const logged = [
    [IGNORED, found.ignored],
    [BINARY, found.binary],
    [IGNORE_FILE, found.ignoreFiles],
  ] as const;
  const onLog = (entry: string): void => {
    for (const [form, paths] of logged) paths.push(...(form.exec(entry)?.slice(1) ?? []));
  };
  const common = { cwd, signal, onOutput, onUnreadable: (path: string) => found.unreadable.push(path) };
  if (types.length === 0) await ripgrep(workspace, ["--debug", ...flags, ...rules], { ...common, onLog });
  else {
    // With types, ripgrep would log every file, which takes several times as long as a second walk for the log alone.
    await Promise.all([
      ripgrep(workspace, [...flags, ...types, ...rules], common),
      ripgrep(workspace, ["--debug", "--files", ...rules], { cwd, signal, onLog }),
    ]);
  }
  return found;
}

/** Walks a folder. A repository inside it that has another `core.excludesFile` gets a walk of its own. */
export async function reportWalk(workspace: Workspace, place: RootedPath, options: WalkOptions): Promise<WalkReport> {
  const { depth = Number.POSITIVE_INFINITY, includeIgnored } = options;
  const tree = includeIgnored ? undefined : workTreeOf(place.path);
  const { file, sources } = excludesOf(tree);
  const rules = [
    "--glob=!.git",
    ...(includeIgnored ? ["--no-ignore"] : []),
    ...(file ? ["--no-ignore-global"] : []),
    ...(file && tryStat(file, { follow: true })?.isFile() ? [`--ignore-file=${file}`] : []),
    ...(Number.isFinite(depth) ? [`--max-depth=${depth}`] : []),
  ];
  const report = await walkOnce(workspace, [...rules, "--", place.path], tree && file ? tree.top : place.root, options);
  report.ignoreFiles.push(...sources);
  const nested = report.ignored.filter((path) => basename(path) === ".git").map(dirname);
  const replaced: string[] = [];
  for (const top of nested.sort()) {
    if (top === place.path || replaced.some((each) => isWithin(each, top))) continue;
    const isOther = isOtherWorkTree(top, workspace);
    const own = excludesOf(includeIgnored || isOther ? undefined : workTreeAt(top));
    report.ignoreFiles.push(...own.sources);
    if (!isOther && !file && !own.file) continue;
    replaced.push(top);
    const below = { ...options, depth: depth - pathFrom(place.path, top).split("/").length };
    const inner = isOther ? undefined : await reportWalk(workspace, { root: place.root, path: top }, below);
    for (const key of FINDINGS)
      report[key] = report[key].filter((path) => !isWithin(top, path)).concat(inner?.[key] ?? []);
    report.ignoreFiles = report.ignoreFiles
      .filter((path) => !isOther || !isWithin(top, path))
      .concat(inner?.ignoreFiles ?? []);
    if (isOther) report.workTrees.push(top);
  }
  return report;
}
