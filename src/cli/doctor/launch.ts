// Checks a command that a host runs. A project's settings may have come with a clone, so no program that they name is
// started: it is only looked for, and the options are checked in this process.
import { isDeepStrictEqual } from "node:util";
import { realPath } from "../../files/lookup.ts";
import { searchPath } from "../../lsp/commands.ts";
import { canExecute } from "../../platform/executable.ts";
import { defaultHistoryFolder } from "../../platform/home.ts";
import { selfCommand } from "../../platform/runtime.ts";
import type { Settings } from "../../workspace/settings.ts";
import { findProgram, type Invocation, shownProgram } from "../hosts/entry.ts";
import { launchOfLine } from "../hosts/hook-settings.ts";
import { type CommandLine, parseCommandLine } from "../options.ts";
import { projectSettings } from "../project.ts";
import { settingsFrom, toolsOfServer } from "../startup.ts";
import { type Diagnosis, failed, warning } from "./check.ts";

/** The host or its shell may expand these. */
const EXPANDED = /^~|\$/;

/** Whether its arguments are for a filewright on this machine, and hold no variable for the host to expand. */
export function isPlain({ start, args }: Invocation): boolean {
  const isSelf = isDeepStrictEqual(start, selfCommand());
  return (isSelf || start.length === 1) && ![...start, ...args].some((word) => word.includes("${"));
}

/** What is wrong with its program, or not known of it. `whose` starts the message, and `again` ends a failure's. */
export function programFault(
  { start }: Invocation,
  project: string,
  whose: string,
  again: string,
): Diagnosis | undefined {
  const [name = "", ...args] = start;
  const [program, runs] = [findProgram(name, project), `${whose} ${shownProgram(start)}`];
  if (program && isDeepStrictEqual([realPath(program), ...args], selfCommand())) return undefined;
  if (!program && !EXPANDED.test(name)) return failed(`${runs}, which is not there. ${again}`);
  if (program && !canExecute(program)) return failed(`${runs}, which may not be executed. ${again}`);
  return warning(`${runs}, which is not this filewright, so doctor has not checked that it starts. Try that by hand.`);
}

/** The programs that `--lsp` names, and that are not there. */
export function missingLanguageServers({ lspCommands, roots: [root] }: Settings): string[] {
  const names = new Set([...lspCommands.values()].flatMap((line) => launchOfLine(line)?.command ?? []));
  const folders = searchPath({ root, project: root });
  return [...names].filter((name) => !EXPANDED.test(name) && !findProgram(name, root, folders));
}

/** Hosts withhold variables, so only the command's own say where its history is. */
function withOwnHistory(settings: Settings, { flags }: CommandLine, { env }: Invocation): Settings {
  return flags.has("state-dir") ? settings : { ...settings, historyFolder: realPath(defaultHistoryFolder(env)) };
}

/** The settings that a server would have if its host started it in the project. It throws if the server would. */
export async function serverSettings(command: Invocation, project: string): Promise<Settings> {
  const line = parseCommandLine(command.args);
  const hasRoots = line.positionals.length > 0 || line.flags.has("root");
  const settings = settingsFrom(line, hasRoots ? line.positionals : [project], project);
  await toolsOfServer(settings);
  return withOwnHistory(settings, line, command);
}

export function hookSettingsOf(command: Invocation, project: string): Settings {
  const line = parseCommandLine(command.args);
  if (!line.flags.has("root")) line.flags.set("root", [project]);
  return withOwnHistory(projectSettings(line, project), line, command);
}
