import { UsageError } from "../errors.ts";
import { selfCommand } from "../platform/runtime.ts";
import { writeErrorOutput, writeOutput } from "../platform/stdio.ts";
import { quoted } from "../text/wording.ts";
import { Toolbox } from "../tools/toolbox.ts";
import { absolutePath } from "../workspace/paths.ts";
import { Workspace } from "../workspace/workspace.ts";
import { type CommandLine, OPTIONS, type OptionName, parseCommandLine } from "./options.ts";
import { settingsFrom } from "./settings.ts";

interface Launch {
  command: string;
  args: string[];
}

interface Host {
  /** Where the snippet goes. */
  place: string;
  /**
   * The root when none is given. A host may start its servers in the project, have a variable for the project, or
   * promise neither, so that the folder must be fixed now.
   */
  root: "inherited" | "variable" | "fixed";
  snippet(launch: Launch): string;
}

// biome-ignore lint/suspicious/noTemplateCurlyInString: the host expands it
const PROJECT_VARIABLE = "${workspaceFolder}";

function json(key: string, fields: object = {}): Host["snippet"] {
  return (launch) => JSON.stringify({ [key]: { filewright: { ...fields, ...launch } } }, null, 2);
}

function codexToml({ command, args }: Launch): string {
  // A JSON string is a TOML string, but for DEL, which TOML wants escaped.
  const string = (text: string): string => JSON.stringify(text).replaceAll("\x7f", "\\u007f");
  return `[mcp_servers.filewright]\ncommand = ${string(command)}\nargs = [${args.map(string).join(", ")}]`;
}

const STDIO = { type: "stdio" };

const HOSTS = new Map<string, Host>(
  Object.entries({
    "claude-code": { place: ".mcp.json in your project", root: "inherited", snippet: json("mcpServers", STDIO) },
    "claude-desktop": {
      place: "claude_desktop_config.json (Settings > Developer > Edit Config)",
      root: "fixed",
      snippet: json("mcpServers"),
    },
    cursor: { place: ".cursor/mcp.json in your project", root: "variable", snippet: json("mcpServers", STDIO) },
    vscode: { place: ".vscode/mcp.json in your project", root: "variable", snippet: json("servers", STDIO) },
    zed: { place: ".zed/settings.json in your project", root: "fixed", snippet: json("context_servers") },
    codex: { place: "~/.codex/config.toml", root: "inherited", snippet: codexToml },
    gemini: { place: "~/.gemini/settings.json", root: "inherited", snippet: json("mcpServers") },
  } as const),
);

function hostNamed(name: string | undefined): Host {
  const host = HOSTS.get(name ?? "");
  if (host) return host;
  const cause = name === undefined ? "config needs a host" : `There is no host ${quoted(name)}`;
  throw new UsageError(`${cause}. The hosts are ${[...HOSTS.keys()].join(", ")}.`);
}

/** The options as they were given, but with absolute folders: the host starts the server somewhere else. */
function optionArguments({ flags }: CommandLine, absolute: (path: string) => string): string[] {
  return [...flags].flatMap(([name, values]) => {
    const option = OPTIONS[name as OptionName];
    if (!("value" in option)) return [`--${name}`];
    return values.flatMap((value) => {
      const folderAt = option.value === "NAME=DIR" ? value.indexOf("=") + 1 : 0;
      const given = option.value.endsWith("DIR") ? value.slice(0, folderAt) + absolute(value.slice(folderAt)) : value;
      return [`--${name}`, given];
    });
  });
}

export async function configCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parseCommandLine(args);
  const [name, ...folders] = line.positionals;
  const host = hostNamed(name);
  const isRooted = folders.length > 0 || line.flags.has("root");
  // What the server would refuse is refused here, where the user can see it, and not later in a host's log.
  const settings = settingsFrom(line, isRooted || host.root === "fixed" ? folders : ["."], workingDirectory);
  await Toolbox.open(new Workspace(settings));

  const absolute = (path: string): string => absolutePath(path, workingDirectory);
  const defaultRoots = { inherited: [], variable: [PROJECT_VARIABLE], fixed: [workingDirectory] }[host.root];
  const roots = isRooted ? folders.map(absolute) : defaultRoots;
  const [command, ...rest] = selfCommand("serve", ...roots, ...optionArguments(line, absolute));
  writeErrorOutput(`Put this in ${host.place}, beside any servers that are there, and restart the host.\n`);
  writeOutput(`${host.snippet({ command, args: rest })}\n`);
  return 0;
}
