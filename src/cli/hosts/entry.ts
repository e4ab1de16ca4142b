// Reads back what a host's files say that it runs, and shows that without the credentials that it may hold.
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { TextDocument } from "../../edit/document.ts";
import { ToolError } from "../../errors.ts";
import { exists, orNothing } from "../../files/lookup.ts";
import { peekAt } from "../../files/peek.ts";
import { canExecute } from "../../platform/executable.ts";
import { system } from "../../platform/system.ts";
import { codecFor } from "../../text/encoding.ts";
import { quoted } from "../../text/wording.ts";
import { type CommandLine, optionNamed, parseCommandLine } from "../options.ts";
import { type Launch, shellWord } from "./hook-settings.ts";
import { PROJECT_VARIABLE, type SetUpFile } from "./hosts.ts";
import { valueAt } from "./merge.ts";
import { locate, shownPath } from "./places.ts";
import { SettingsFile } from "./settings-file.ts";

export const HIDDEN = "…";

export interface HostFile {
  name: string;
  /** What it holds, if it is there: its settings, or a plug-in's text. */
  value?: unknown;
  misuse?: string;
}

export async function readHostFile(file: SetUpFile, project: string): Promise<HostFile> {
  const path = locate(file, project);
  const [name, bytes] = [shownPath(path, project), peekAt(path)];
  if (!bytes && exists(path))
    throw new ToolError("denied", `${name} cannot be read. Make it a file that you may read.`);
  if (!bytes || !("settings" in file)) return { name, value: bytes?.toString() };
  const parsed = await SettingsFile.parse(name, await TextDocument.of(bytes, codecFor(bytes), () => undefined));
  return { name, value: parsed.value, misuse: parsed.misuseOf(file.rejects) };
}

/** opencode has the arguments in `command`, and calls the variables `environment`. */
export function launchOfEntry(entry: unknown): Launch {
  const [command = "", ...args] = [valueAt(entry, "command") ?? [], valueAt(entry, "args") ?? []].flat().map(String);
  const variables = Object.entries(valueAt(entry, "env") ?? valueAt(entry, "environment") ?? {});
  return { command, args, env: Object.fromEntries(variables.map(([name, value]) => [name, String(value)])) };
}

export interface Invocation {
  /** The words that start filewright. */
  start: string[];
  /** Those after `serve` or `hook`. */
  args: string[];
  env: Launch["env"];
}

export function invocationOf(
  { command, args, env }: Launch,
  subcommand: "serve" | "hook",
  project: string,
): Invocation {
  const words = [command, ...args].map((word) => word.replaceAll(PROJECT_VARIABLE, project));
  const at = words.indexOf(subcommand, 1);
  // The server needs no subcommand.
  if (at < 0 && /filewright[^/\\]*$/.test(command)) return { start: words.slice(0, 1), args: words.slice(1), env };
  return at < 0 ? { start: words, args: [], env } : { start: words.slice(0, at), args: words.slice(at + 1), env };
}

export function findProgram(
  name: string,
  workingDirectory: string,
  folders: string[] = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute),
): string | undefined {
  if (/[/\\]/.test(name)) return [resolve(workingDirectory, name)].find(exists);
  return folders.flatMap((folder) => [join(folder, name), join(folder, name + system.programSuffix)]).find(canExecute);
}

/** Another program's arguments may hold a token, and so may a whole command line that stands for its name. */
export function shownProgram([name = "", ...args]: string[]): string {
  const shown = exists(name) ? name : name.replace(/[\s=].*/s, "");
  return shown === name && args.length === 0 ? name : `${shown} ${HIDDEN}`;
}

/** A command or a URL may hold a credential. So may a DIR that looks like one, as when arguments have run together. */
function mayHoldSecret(value: string, option?: string): boolean {
  return option ? /COMMAND|URL/.test(optionNamed(option)?.value ?? "") : /=|:\/\/| -/.test(value);
}

/** Undefined if they are not filewright's. */
export function optionsOf({ args }: Invocation): CommandLine | undefined {
  return orNothing(() => parseCommandLine(args));
}

/** As a user would give them to `config`, which adds the plain style by itself. */
export function shownOptions(line: CommandLine | undefined): string[] {
  if (!line) return [HIDDEN];
  const shown = (value: string, option?: string): string => (mayHoldSecret(value, option) ? HIDDEN : shellWord(value));
  const options = [...line.flags].flatMap(([name, values]) =>
    optionNamed(name)?.value ? values.map((value) => `--${name} ${shown(value, name)}`) : `--${name}`,
  );
  return [...line.positionals.map((folder) => shown(folder)), ...options.filter((each) => each !== "--style plain")];
}

/** An error about an option quotes its value. */
export function withoutSecrets(message: string, command: Invocation): string {
  // An unknown option is quoted up to its `=`.
  const words = command.args.flatMap((word) => [word, word.replace(/=.*/s, "")]);
  const secrets = [[undefined, words] as const, ...(optionsOf(command)?.flags ?? [])].flatMap(([name, values]) =>
    values.filter((value) => mayHoldSecret(value, name)),
  );
  return secrets.reduce((text, secret) => text.replaceAll(quoted(secret), HIDDEN), message);
}
