// Checks a command that a host runs. A project's settings may have come with a clone, so nothing is run as they give
// it: a program outside the project is asked for its version, and the options are checked in this process.
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { exists, isTooWideForRoot, realPath } from "../../files/lookup.ts";
import { isWithin } from "../../files/paths.ts";
import { LIMITS } from "../../limits.ts";
import { canExecute } from "../../platform/executable.ts";
import { defaultHistoryFolder } from "../../platform/home.ts";
import { outputOf } from "../../platform/programs.ts";
import { selfCommand } from "../../platform/runtime.ts";
import { system } from "../../platform/system.ts";
import { VERSION } from "../../version.ts";
import type { Settings } from "../../workspace/settings.ts";
import type { Launch } from "../hosts/hook-settings.ts";
import { PROJECT_VARIABLE } from "../hosts/hosts.ts";
import { type CommandLine, parseCommandLine } from "../options.ts";
import { projectSettings } from "../project.ts";
import { settingsFrom, toolsOfServer } from "../startup.ts";
import { type Finding, failed, warning } from "./check.ts";

export interface Command {
  /** The words that start filewright. */
  start: string[];
  /** Those after `serve` or `hook`. */
  args: string[];
  env: Launch["env"];
}

export function commandOf({ command, args, env }: Launch, subcommand: "serve" | "hook", project: string): Command {
  const words = [command, ...args].map((word) => word.replaceAll(PROJECT_VARIABLE, project));
  const at = words.indexOf(subcommand, 1);
  // The server needs no subcommand.
  if (at < 0 && /filewright[^/\\]*$/.test(command)) return { start: words.slice(0, 1), args: words.slice(1), env };
  return at < 0 ? { start: words, args: [], env } : { start: words.slice(0, at), args: words.slice(at + 1), env };
}

function findProgram(name: string, project: string): string | undefined {
  if (/[/\\]/.test(name)) return [resolve(project, name)].find(exists);
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return folders.flatMap((folder) => [join(folder, name), join(folder, name + system.programSuffix)]).find(canExecute);
}

/** Whether its arguments are for a filewright on this machine, and hold no variable for the host to expand. */
export function isPlain({ start, args }: Command): boolean {
  const isSelf = isDeepStrictEqual(start, selfCommand());
  return (isSelf || start.length === 1) && ![...start, ...args].some((word) => word.includes("${"));
}

/** What is wrong with its program. `whose` starts the message, and `again` ends it. */
export function programFault(command: Command, project: string, whose: string, again: string): Finding | undefined {
  const { start } = command;
  const [name = ""] = start;
  if (isDeepStrictEqual(start, selfCommand())) return undefined;
  const untried = warning(`${whose} ${start.join(" ")}, which doctor does not start. Try that by hand.`);
  const program = findProgram(name, project);
  // The host or its shell may expand these.
  if (!program && /^~|\$/.test(name)) return untried;
  if (!program) return failed(`${whose} ${name}, which is not there. ${again}`);
  if (!canExecute(program)) return failed(`${whose} ${name}, which may not be executed. ${again}`);
  const real = realPath(program);
  if (start.length > 1) return untried;
  if (isDeepStrictEqual([real], selfCommand())) return undefined;
  if (!isTooWideForRoot(project) && [program, real].some((path) => isWithin(project, path))) return untried;
  const version = /^filewright (\S+)/.exec(`${outputOf(program, ["--version"], process.env, LIMITS.work_ms)}`)?.[1];
  if (!version) return failed(`${whose} ${name}, which does not start as filewright. ${again}`);
  return version === VERSION ? undefined : warning(`${whose} filewright ${version}, and this is ${VERSION}. ${again}`);
}

/** Hosts withhold variables, so only the command's own say where its history is. */
function withOwnHistory(settings: Settings, { flags }: CommandLine, { env }: Command): Settings {
  return flags.has("state-dir") ? settings : { ...settings, historyFolder: realPath(defaultHistoryFolder(env)) };
}

/** The settings that a server would have if its host started it in the project. It throws if the server would. */
export async function serverSettings(command: Command, project: string): Promise<Settings> {
  const line = parseCommandLine(command.args);
  const hasRoots = line.positionals.length > 0 || line.flags.has("root");
  const settings = settingsFrom(line, hasRoots ? line.positionals : [project], project);
  await toolsOfServer(settings);
  return withOwnHistory(settings, line, command);
}

export function hookSettingsOf(command: Command, project: string): Settings {
  const line = parseCommandLine(command.args);
  if (!line.flags.has("root")) line.flags.set("root", [project]);
  return withOwnHistory(projectSettings(line, project), line, command);
}
