import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { UsageError } from "../errors.ts";
import { userCacheFolder } from "../platform/folders.ts";
import { isTerminal } from "../platform/stdio.ts";
import { STYLES } from "../text/styles.ts";
import { quoted } from "../text/wording.ts";
import { absolutePath, lstatIfPresent, realPath } from "../workspace/paths.ts";
import { GROUPS, type GroupName, type Settings } from "../workspace/settings.ts";
import type { CommandLine, OptionName } from "./options.ts";

const NEEDS_GROUP: [OptionName, GroupName][] = [
  ["allow-host", "web"],
  ["search-url", "web"],
  ["skills", "workflow"],
  ["agent", "workflow"],
  ["mount", "workflow"],
];

function choice<T extends string>(option: OptionName, value: string, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  throw new UsageError(`--${option} takes ${choices.join(", ")}, not ${quoted(value)}.`);
}

function count(option: OptionName, value: string | undefined, least: number): number | undefined {
  if (value === undefined) return undefined;
  if (/^\d+$/.test(value) && Number(value) >= least) return Number(value);
  throw new UsageError(`--${option} takes a whole number of at least ${least}, not ${quoted(value)}.`);
}

function pair(option: OptionName, text: string): [name: string, value: string] {
  const [, name, value] = /^([a-z][\w.+-]*)=(.+)$/is.exec(text) ?? [];
  if (name && value) return [name, value];
  throw new UsageError(`--${option} takes a name, = and a value, not ${quoted(text)}.`);
}

function existingFolder(path: string, workingDirectory: string): string {
  const real = realPath(absolutePath(path, workingDirectory));
  if (path && lstatIfPresent(real)?.isDirectory()) return real;
  throw new UsageError(`${quoted(path)} is not a folder. Name one that exists.`);
}

/** Hosts often start servers in one of these two, and nobody means to hand over either. */
function defaultRoot(workingDirectory: string): string {
  const real = realPath(workingDirectory);
  if (dirname(real) !== real && real !== realPath(homedir())) return real;
  throw new UsageError(
    `The working directory is ${real}, too wide for a default root. Name the folder to work in, as DIR or with --root.`,
  );
}

export function settingsFrom({ flags }: CommandLine, namedRoots: string[], workingDirectory: string): Settings {
  const all = (option: OptionName): string[] => flags.get(option) ?? [];
  const last = (option: OptionName): string | undefined => all(option).at(-1);
  const on = (option: OptionName): boolean => flags.has(option);
  const folder = (path: string): string => existingFolder(path, workingDirectory);

  const [firstRoot = defaultRoot(workingDirectory), ...otherRoots] = new Set(
    [...namedRoots, ...all("root")].map(folder),
  );
  const groups = all("enable").flatMap((names) =>
    names.split(",").map((name) => choice("enable", name.trim(), GROUPS)),
  );
  if (on("read-only") && groups.includes("shell")) {
    throw new UsageError("--read-only cannot hold with the shell, which can change anything. Drop one of them.");
  }
  for (const [option, group] of NEEDS_GROUP) {
    if (on(option) && !groups.includes(group))
      throw new UsageError(`--${option} does nothing without --enable ${group}.`);
  }
  return {
    roots: [firstRoot, ...otherRoots],
    allowRead: all("allow-read").map(folder),
    deny: all("deny"),
    readOnly: on("read-only"),
    allowUnread: on("allow-unread"),
    stateless: on("stateless"),
    style: choice("style", last("style") ?? "visible", STYLES),
    maxOutputBytes: count("max-output-bytes", last("max-output-bytes"), 1) ?? 60_000,
    lineLimit: 2000,
    outlineOver: count("outline-over", last("outline-over"), 0),
    index: !on("no-index"),
    diff: on("diff") || isTerminal(2),
    stateDir: realPath(absolutePath(last("state-dir") ?? join(userCacheFolder(), "filewright"), workingDirectory)),
    groups: GROUPS.filter((group) => groups.includes(group)),
    allowHosts: all("allow-host"),
    searchUrl: last("search-url"),
    skills: all("skills").map(folder),
    agents: new Map(all("agent").map((text) => pair("agent", text))),
    mounts: new Map(
      all("mount")
        .map((text) => pair("mount", text))
        .map(([name, path]) => [name.toLowerCase(), folder(path)]),
    ),
  };
}
