// `filewright config`: prints the settings that add this server and its hooks to a host, or merges them into its files.
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../errors.ts";
import { isTooWideForRoot, realPath, realPathOfEntry } from "../files/lookup.ts";
import { absolutePath } from "../files/paths.ts";
import { CONFIG } from "../history/steps.ts";
import { historyQuotaMib, historyVariables } from "../platform/home.ts";
import { selfCommand } from "../platform/runtime.ts";
import { flushBothOutputs, isTerminal, writeErrorOutput, writeOutput } from "../platform/stdio.ts";
import { forTerminal } from "../text/styles.ts";
import type { Settings } from "../workspace/settings.ts";
import {
  findProgram,
  invocationOf,
  launchOfEntry,
  optionsOf,
  readHostFile,
  shownOptions,
  shownProgram,
} from "./hosts/entry.ts";
import { type Launch, shellWord } from "./hosts/hook-settings.ts";
import {
  filesOf,
  type Host,
  hostNamed,
  lacksShellForHooks,
  PROJECT_VARIABLE,
  type SetUp,
  type SetUpFile,
} from "./hosts/hosts.ts";
import { valueAt } from "./hosts/merge.ts";
import { isInProject, shownPath } from "./hosts/places.ts";
import { snippetOf } from "./hosts/settings-file.ts";
import { writeSetUp } from "./hosts/write.ts";
import { type CommandLine, optionArity, optionNamed, parseCommandLine } from "./options.ts";
import { presentFiles } from "./present-steps.ts";
import { FOR_A_PERSON, inProject, projectAround, projectSettings } from "./project.ts";
import { settingsFrom, toolsOfServer } from "./startup.ts";

const [REPLACE_BUILTINS, WRITE] = ["replace-builtins", "write"];

/** Repeats the user's options with every path made absolute, since the host starts the server somewhere else. */
function optionArguments(flags: CommandLine["flags"], absolute: (path: string) => string): string[] {
  return [...flags].flatMap(([name, values]) => {
    const form = optionNamed(name)?.value;
    if (!form) return [`--${name}`];
    return values.flatMap((value) => {
      const folderAt = form === "NAME=DIR" ? value.indexOf("=") + 1 : 0;
      const given = /(DIR|FILE)$/.test(form) ? value.slice(0, folderAt) + absolute(value.slice(folderAt)) : value;
      return [`--${name}`, given];
    });
  });
}

/** The symlink that started this binary, if any, since an upgrade may remove the file that it leads to. */
function lastingCommand(workingDirectory: string): [string, ...string[]] {
  const link = findProgram(process.argv0, workingDirectory);
  return link && isDeepStrictEqual([realPath(link)], selfCommand()) ? [realPathOfEntry(link)] : selfCommand();
}

/** What the host runs so far. If its file cannot be read, the write says so. */
async function earlierLaunch(host: Host, project: string): Promise<Launch> {
  const file = await readHostFile(filesOf(host)[0], project).catch(() => undefined);
  return launchOfEntry(valueAt(file?.value, host.servers, "filewright"));
}

/** Hosts withhold variables, so the server and the hooks are each told of the history. The entry's quota stays. */
function variablesAfter(earlier: Launch | undefined): Launch["env"] {
  const quota = earlier?.env.FILEWRIGHT_HISTORY_MIB ?? "";
  if (process.env.FILEWRIGHT_HISTORY_MIB || !/^\d+$/.test(quota)) return historyVariables();
  // This command's own step must not cut the history down to the default.
  if (Number(quota) > historyQuotaMib()) process.env.FILEWRIGHT_HISTORY_MIB = quota;
  return { ...historyVariables(), FILEWRIGHT_HISTORY_MIB: quota };
}

/** What the user may not expect of the new entry. */
function entryNotes(file: SetUpFile, launch: Launch, earlier: Launch | undefined, project: string): string[] {
  const notes: string[] = [];
  if (earlier?.command && !isDeepStrictEqual({ ...earlier, env: launch.env }, launch)) {
    const command = invocationOf(earlier, "serve", project);
    notes.push(
      `The entry no longer runs: ${[shownProgram(command.start), ...shownOptions(optionsOf(command))].join(" ")}`,
    );
  }
  const options = shownOptions(optionsOf(invocationOf(launch, "serve", project)));
  if (!isInProject(file) && options.length > 0)
    notes.push(`${shownPath(file.path)} applies to all your projects, so each of them gets: ${options.join(" ")}`);
  return notes.map((note) => forTerminal(note));
}

function fileName(file: SetUpFile): string {
  return isInProject(file) ? `${file.path} in your project` : shownPath(file.path);
}

function textOf(file: SetUpFile): string | undefined {
  return "settings" in file ? snippetOf(file.path, file.settings) : file.plugin;
}

async function print({ files: [main, ...others], advice }: Required<SetUp>): Promise<number> {
  writeErrorOutput(`Put this in ${fileName(main)}, merged with what is there, and restart the host.\n`);
  // Both streams may go to one terminal, where each heading must stay above its own snippet.
  await flushBothOutputs();
  writeOutput(`${textOf(main)}\n`);
  await flushBothOutputs();
  for (const line of ["With --write, config does this for you.", ...advice]) writeErrorOutput(`${line}\n`);
  for (const file of others.filter(textOf)) writeErrorOutput(`Also put this in ${fileName(file)}:\n${textOf(file)}\n`);
  return 0;
}

/** The options that lead another command from here to this project and its history. */
function optionsToReach({ roots: [project], workingDirectory }: Settings, line: CommandLine): string {
  const here = { positionals: [], flags: new Map([...line.flags].filter(([flag]) => flag === "state-dir")) };
  const [found] = projectSettings(here, workingDirectory).roots;
  const words = [...(found === project ? [] : ["--root", project]), ...optionArguments(here.flags, String)];
  return words.map((word) => ` ${shellWord(word)}`).join("");
}

function write(name: string, { files, advice }: Required<SetUp>, line: CommandLine, server: Settings): Promise<number> {
  const [project] = server.roots;
  if (files.some(isInProject) && isTooWideForRoot(project))
    throw new UsageError(`${name} is set up for each project, and ${project} is none. Go to a project's folder.`);
  // The options are the server's, so they do not keep this step from being written or recorded.
  const own = {
    allowUnread: true,
    deny: [],
    approve: false,
    readOnly: false,
    keepsHistory: true,
    logFile: undefined,
    singleCall: true,
  };
  return inProject({ ...server, ...own, ...FOR_A_PERSON }, { tool: CONFIG, doing: "Writing" }, async (call) => {
    const { step, files: written, notes } = await writeSetUp(files, call);
    const options = optionsToReach(server, line);
    const undo = call.workspace.history.isOnDisk && step ? ` To take that back: filewright undo ${step}${options}` : "";
    const changed = presentFiles(written, (path) => shownPath(path, project), isTerminal(1));
    const next = `Restart the host. To check the set-up: filewright doctor${options}`;
    const where = isInProject(files[0]) ? project : shownPath(dirname(files[0].path));
    const whose = where === project ? "" : `, as a step of ${project}`;
    const lines = changed
      ? [forTerminal(`Set up ${name} in ${where}${whose}.${undo}`), changed, ...advice, forTerminal(next)]
      : [forTerminal(`${name} is already set up this way in ${where}, so nothing changed.`)];
    writeOutput(`${lines.join("\n")}\n`);
    await call.tellNotes(notes);
  });
}

export async function configCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parseCommandLine(args, (flag) =>
    [REPLACE_BUILTINS, WRITE].includes(flag) ? "switch" : optionArity(flag),
  );
  const [replaceBuiltins, writes] = [line.flags.delete(REPLACE_BUILTINS), line.flags.delete(WRITE)];
  // The server's default stays `visible` for the programs that rely on it, but `plain` costs a model less.
  if (!line.flags.has("style")) line.flags.set("style", ["plain"]);
  const [name = "", ...folders] = line.positionals;
  const host = hostNamed(name);
  const hasRoots = folders.length > 0 || line.flags.has("root");
  const here = writes ? projectAround(line, workingDirectory) : workingDirectory;
  // Check the options as the server will, so that the user sees an error now and not later in the host's log.
  const settings = settingsFrom(
    line,
    hasRoots || (host.root === "fixed" && isTooWideForRoot(realPath(here))) ? folders : [here],
    workingDirectory,
  );
  const reads = (await toolsOfServer(settings)).filter((tool) => tool.readOnly).map((tool) => tool.name);

  const absolute = (path: string): string => absolutePath(path, workingDirectory);
  const defaultRoots = { inherited: [], variable: [PROJECT_VARIABLE], fixed: [here] }[host.root];
  const roots = hasRoots ? folders.map(absolute) : defaultRoots;
  const earlier = writes ? await earlierLaunch(host, settings.roots[0]) : undefined;
  const [[command, ...start], env] = [lastingCommand(workingDirectory), variablesAfter(earlier)];
  const launchOf = (...words: string[]): Launch => ({ command, args: [...start, ...words], env });
  const launch = launchOf("serve", ...roots, ...optionArguments(line.flags, absolute));

  // A hook writes no log, but must keep the server's out of the history.
  const hookFlags = new Map([...line.flags].filter(([flag]) => ["state-dir", "deny", "log"].includes(flag)));
  if (hasRoots) hookFlags.set("root", [settings.roots[0]]);
  const wantsHooks = !line.flags.has("no-history");
  const lacksShell = lacksShellForHooks(host);
  const hook = wantsHooks && !lacksShell ? launchOf("hook", name, ...optionArguments(hookFlags, absolute)) : undefined;
  const { files, advice = [] } = host.setUp({ launch, hook, reads, replaceBuiltins });
  advice.unshift(...entryNotes(files[0], launch, earlier, settings.roots[0]));
  if (wantsHooks && lacksShell) advice.push("There are no hooks for Windows. Start the host with filewright run.");
  return await (writes ? write(name, { files, advice }, line, settings) : print({ files, advice }));
}
