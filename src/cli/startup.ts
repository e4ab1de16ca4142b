// Turns the command line's options into settings, and opens the workspace with them.

import { dirname, join } from "node:path";
import { interruptedChangesNotice } from "../commit/recovery-set.ts";
import { UsageError } from "../errors.ts";
import { exists, isTooWideForRoot, lstatIfPresent, orNothing, realPath } from "../files/lookup.ts";
import { absolutePath } from "../files/paths.ts";
import { onExit } from "../platform/exit.ts";
import { hasPermission } from "../platform/file-system.ts";
import { defaultHistoryFolder, defaultStateFolder } from "../platform/home.ts";
import { isTerminal, writeErrorOutput } from "../platform/stdio.ts";
import { forTerminal, STYLES } from "../text/styles.ts";
import { quoted } from "../text/wording.ts";
import { type OfferedTool, Toolbox } from "../tools/toolbox.ts";
import { GROUPS, type Settings } from "../workspace/settings.ts";
import { Workspace } from "../workspace/workspace.ts";
import { type CommandLine, type OptionName, optionNamed } from "./options.ts";

export function parseChoice<T extends string>(option: string, value: string, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  throw new UsageError(`--${option} takes ${choices.join(", ")}, not ${quoted(value)}.`);
}

export function parseCount(option: string, value: string | undefined, min: number): number | undefined {
  if (value === undefined) return undefined;
  if (/^\d+$/.test(value) && Number(value) >= min) return Number(value);
  throw new UsageError(`${option} takes a whole number of at least ${min}, not ${quoted(value)}.`);
}

function parsePair(option: OptionName, text: string): [name: string, value: string] {
  const [, name, value] = /^([a-z][\w.+-]*)=(.+)$/is.exec(text) ?? [];
  if (name && value) return [name, value];
  throw new UsageError(`--${option} takes a name, = and a value, not ${quoted(text)}.`);
}

function parseLspCommand(text: string): [extension: string, command: string][] {
  const [, extensions, command] = /^(\.?[\w+-]+(?:, *\.?[\w+-]+)*)=\s*(\S.*)$/s.exec(text) ?? [];
  if (extensions && command) return extensions.split(/, */).map((each) => [each.replace(".", ""), command]);
  throw new UsageError(
    `--lsp takes extensions, = and a command, as in "ts,tsx=tsc --lsp --stdio", not ${quoted(text)}.`,
  );
}

function existingFolder(path: string, workingDirectory: string): string {
  const real = realPath(absolutePath(path, workingDirectory));
  if (path && lstatIfPresent(real)?.isDirectory()) return real;
  throw new UsageError(`${quoted(path)} is not a folder. Name one that exists.`);
}

/**
 * The default root is the working directory, unless that is `/` or the home folder. Hosts often start servers in those
 * two, and a user is unlikely to mean to expose either.
 */
function defaultRoot(workingDirectory: string): string {
  const real = realPath(workingDirectory);
  if (!isTooWideForRoot(real)) return real;
  throw new UsageError(
    `The working directory is ${real}, too wide for a default root. Name the folder to work in, as DIR or with --root.`,
  );
}

export function stateFoldersFrom(
  named: string | undefined,
  workingDirectory: string,
): Pick<Settings, "stateDir" | "historyFolder"> {
  const stateDir = realPath(absolutePath(named ?? defaultStateFolder(), workingDirectory));
  const history = named === undefined ? defaultHistoryFolder() : join(stateDir, "history");
  // If the way to it is barred, the history will say so when it is needed.
  return { stateDir, historyFolder: orNothing(() => realPath(history)) ?? history };
}

export function settingsFrom(line: CommandLine, namedRoots: string[], workingDirectory: string): Settings {
  const given = [...namedRoots, ...(line.flags.get("root") ?? [])].map((path) =>
    existingFolder(path, workingDirectory),
  );
  const [first = defaultRoot(workingDirectory), ...others] = new Set(given);
  return { ...settingsWithRoots(line, [first, ...others], workingDirectory), followHostRoots: given.length === 0 };
}

export function settingsWithRoots(
  { flags }: CommandLine,
  roots: Settings["roots"],
  workingDirectory: string,
): Settings {
  const all = (option: OptionName): string[] => flags.get(option) ?? [];
  const last = (option: OptionName): string | undefined => all(option).at(-1);
  const names = (option: OptionName): string[] =>
    all(option).flatMap((list) => list.split(",").map((name) => name.trim()));
  const on = (option: OptionName): boolean => flags.has(option);
  const folder = (path: string): string => existingFolder(path, workingDirectory);

  const logFile = last("log");
  const groups = names("enable").map((name) => parseChoice("enable", name, GROUPS));
  if (on("read-only") && groups.includes("shell")) {
    throw new UsageError("--read-only cannot hold with the shell, which can change anything. Drop one of them.");
  }
  if (on("read-only") && groups.includes("lsp")) {
    throw new UsageError("--read-only cannot hold with lsp, whose servers can run a project's code. Drop one of them.");
  }
  for (const name of flags.keys()) {
    const group = optionNamed(name)?.group;
    if (group && !groups.includes(group)) throw new UsageError(`--${name} does nothing without --enable ${group}.`);
  }
  return {
    roots,
    followHostRoots: false,
    allowRead: all("allow-read").map(folder),
    deny: all("deny"),
    allowPath: all("allow-path"),
    workingDirectory: realPath(workingDirectory),
    readOnly: on("read-only"),
    approve: on("approve"),
    allowUnread: on("allow-unread"),
    stateless: on("stateless"),
    style: parseChoice("style", last("style") ?? "visible", STYLES),
    maxOutputBytes: parseCount("--max-output-bytes", last("max-output-bytes"), 1) ?? 60_000,
    maxModelBytes: parseCount("--max-output-bytes", last("max-output-bytes"), 1) ?? 38_000,
    lineLimit: 2000,
    outlineOver: parseCount("--outline-over", last("outline-over"), 0),
    index: !on("no-index"),
    diff: on("diff") || isTerminal(2),
    logFile: logFile === undefined ? undefined : absolutePath(logFile, workingDirectory),
    ...stateFoldersFrom(last("state-dir"), workingDirectory),
    keepsHistory: !on("no-history"),
    groups: GROUPS.filter((group) => groups.includes(group)),
    tools: names("tools"),
    allowHosts: all("allow-host"),
    searchUrl: last("search-url"),
    lspCommands: new Map(all("lsp").flatMap(parseLspCommand)),
    skills: all("skills").map(folder),
    agents: new Map(all("agent").map((text) => parsePair("agent", text))),
    mcpServers: new Map(all("mcp").map((text) => parsePair("mcp", text))),
    visionUrl: last("vision-url"),
    visionModel: last("vision-model"),
    mounts: new Map(
      all("mount")
        .map((text) => parsePair("mount", text))
        .map(([name, path]) => [name.toLowerCase(), folder(path)]),
    ),
  };
}

/** Take it with `await using`. It also closes if a signal, or the loss of stdout, ends the process first. */
export function openWorkspace(settings: Settings): Workspace & AsyncDisposable {
  const workspace = new Workspace(settings);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= workspace.close());
  onExit(close);
  return Object.assign(workspace, { [Symbol.asyncDispose]: close });
}

/** The tools that a server would offer. It throws where a server would not start, but creates no log. */
export async function toolsOfServer(settings: Settings): Promise<OfferedTool[]> {
  const { logFile } = settings;
  const canLog = (file: string): boolean =>
    !lstatIfPresent(file)?.isDirectory() && hasPermission("write", exists(file) ? file : dirname(file));
  if (logFile && !canLog(logFile))
    throw new UsageError(`--log cannot write to ${quoted(logFile)}. Name a file in a folder that you may write.`);
  await using workspace = openWorkspace(settings);
  return (await Toolbox.open(workspace)).offered;
}

/** Warns on stderr about recovery copies that an earlier process left, and returns the warnings. */
export function warnOfInterruptedChanges(workspace: Workspace): string[] {
  const notes = interruptedChangesNotice(workspace);
  for (const note of notes) writeErrorOutput(forTerminal(`filewright: ${note}\n`));
  return notes;
}
