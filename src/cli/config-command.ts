// `filewright config`: prints the snippets that add this server and its hooks to a host's configuration.
import { UsageError } from "../errors.ts";
import { absolutePath } from "../files/paths.ts";
import { historyVariables } from "../platform/home.ts";
import { selfCommand } from "../platform/runtime.ts";
import { flushBothOutputs, writeErrorOutput, writeOutput } from "../platform/stdio.ts";
import { system } from "../platform/system.ts";
import { quoted } from "../text/wording.ts";
import { Toolbox } from "../tools/toolbox.ts";
import type { Launch } from "./hook-settings.ts";
import { HOSTS, type Host, type SetUp, type SetUpFile } from "./hosts.ts";
import { type CommandLine, optionArity, optionNamed, parseCommandLine } from "./options.ts";
import { openWorkspace, settingsFrom } from "./startup.ts";

// biome-ignore lint/suspicious/noTemplateCurlyInString: the host expands it
const PROJECT_VARIABLE = "${workspaceFolder}";
const REPLACE_BUILTINS = "replace-builtins";

function hostNamed(name: string): Host {
  const host = HOSTS.get(name);
  if (host) return host;
  const cause = name === "" ? "config needs a host" : `There is no host ${quoted(name)}`;
  throw new UsageError(`${cause}. The hosts are ${[...HOSTS.keys()].join(", ")}.`);
}

/** Repeats the user's options with every folder made absolute, since the host starts the server somewhere else. */
function optionArguments(flags: CommandLine["flags"], absolute: (path: string) => string): string[] {
  return [...flags].flatMap(([name, values]) => {
    const form = optionNamed(name)?.value;
    if (!form) return [`--${name}`];
    return values.flatMap((value) => {
      const folderAt = form === "NAME=DIR" ? value.indexOf("=") + 1 : 0;
      const given = form.endsWith("DIR") ? value.slice(0, folderAt) + absolute(value.slice(folderAt)) : value;
      return [`--${name}`, given];
    });
  });
}

/** Hosts withhold variables, so the server and the hooks are each told where the history is. */
function launchOf(...words: string[]): Launch {
  const [command, ...args] = selfCommand(...words);
  return { command, args, env: historyVariables() };
}

function fileName({ path, where }: SetUpFile): string {
  if (where) return `${path} (${where})`;
  return path.startsWith("~/") ? path : `${path} in your project`;
}

async function print({ files: [main, ...others], advice }: Required<SetUp>): Promise<void> {
  writeErrorOutput(`Put this in ${fileName(main)}, merged with what is there, and restart the host.\n`);
  // Both streams may go to one terminal, where each heading must stay above its own snippet.
  await flushBothOutputs();
  writeOutput(`${main.snippet}\n`);
  await flushBothOutputs();
  for (const line of advice) writeErrorOutput(`${line}\n`);
  for (const file of others) writeErrorOutput(`Also put this in ${fileName(file)}:\n${file.snippet}\n`);
}

export async function configCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parseCommandLine(args, (flag) => (flag === REPLACE_BUILTINS ? "switch" : optionArity(flag)));
  const replaceBuiltins = line.flags.delete(REPLACE_BUILTINS);
  // The server's default stays `visible` for the programs that rely on it, but `plain` costs a model less.
  if (!line.flags.has("style")) line.flags.set("style", ["plain"]);
  const [name = "", ...folders] = line.positionals;
  const host = hostNamed(name);
  const hasRoots = folders.length > 0 || line.flags.has("root");
  // Check the options as the server will, so that the user sees an error now and not later in the host's log.
  const settings = settingsFrom(line, hasRoots || host.root === "fixed" ? folders : ["."], workingDirectory);
  await using workspace = openWorkspace(settings);
  const toolbox = await Toolbox.open(workspace);
  const reads = toolbox.offered.filter((tool) => tool.readOnly).map((tool) => tool.name);

  const absolute = (path: string): string => absolutePath(path, workingDirectory);
  const defaultRoots = { inherited: [], variable: [PROJECT_VARIABLE], fixed: [workingDirectory] }[host.root];
  const roots = hasRoots ? folders.map(absolute) : defaultRoots;
  const launch = launchOf("serve", ...roots, ...optionArguments(line.flags, absolute));

  const hookFlags = new Map([...line.flags].filter(([flag]) => flag === "state-dir" || flag === "deny"));
  if (hasRoots) hookFlags.set("root", [settings.roots[0]]);
  const wantsHooks = !line.flags.has("no-history");
  // The hooks' commands are for a POSIX shell, which hosts do not use on Windows.
  const lacksShell = host.runsHooksInShell && system.hasDriveLetters;
  const hook = wantsHooks && !lacksShell ? launchOf("hook", name, ...optionArguments(hookFlags, absolute)) : undefined;
  const { files, advice = [] } = host.setUp({ launch, hook, reads, replaceBuiltins });
  if (wantsHooks && lacksShell) advice.push("There are no hooks for Windows. Start the host with filewright run.");
  await print({ files, advice });
  return 0;
}
