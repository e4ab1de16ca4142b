// `filewright config`: prints the snippet that adds this server to a host's configuration.
import { UsageError } from "../errors.ts";
import { absolutePath } from "../files/paths.ts";
import { selfCommand } from "../platform/runtime.ts";
import { flushBothOutputs, writeErrorOutput, writeOutput } from "../platform/stdio.ts";
import { quoted } from "../text/wording.ts";
import { Toolbox } from "../tools/toolbox.ts";
import { HOSTS, type Host } from "./hosts.ts";
import { type CommandLine, optionArity, optionNamed, parseCommandLine } from "./options.ts";
import { openWorkspace, settingsFrom } from "./startup.ts";

// biome-ignore lint/suspicious/noTemplateCurlyInString: the host expands it
const PROJECT_VARIABLE = "${workspaceFolder}";
const REPLACE_BUILTINS = "replace-builtins";

function hostNamed(name: string | undefined): Host {
  const host = HOSTS.get(name ?? "");
  if (host) return host;
  const cause = name === undefined ? "config needs a host" : `There is no host ${quoted(name)}`;
  throw new UsageError(`${cause}. The hosts are ${[...HOSTS.keys()].join(", ")}.`);
}

/** Repeats the user's options with every folder made absolute, since the host starts the server somewhere else. */
function optionArguments({ flags }: CommandLine, absolute: (path: string) => string): string[] {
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

export async function configCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parseCommandLine(args, (flag) => (flag === REPLACE_BUILTINS ? "switch" : optionArity(flag)));
  const replaceBuiltins = line.flags.delete(REPLACE_BUILTINS);
  // The server's default stays `visible` for the programs that rely on it, but `plain` costs a model less.
  if (!line.flags.has("style")) line.flags.set("style", ["plain"]);
  const [name, ...folders] = line.positionals;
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
  const [command, ...rest] = selfCommand("serve", ...roots, ...optionArguments(line, absolute));
  const { snippet, other, advice } = host.setUp({ launch: { command, args: rest }, reads, replaceBuiltins });
  writeErrorOutput(`Put this in ${host.file}, merged with what is there, and restart the host.\n`);
  // Both streams may go to one terminal, where each heading must stay above its own snippet.
  await flushBothOutputs();
  writeOutput(`${snippet}\n`);
  await flushBothOutputs();
  if (advice) writeErrorOutput(`${advice}\n`);
  if (other) writeErrorOutput(`Also put this in ${other.file}:\n${other.snippet}\n`);
  return 0;
}
