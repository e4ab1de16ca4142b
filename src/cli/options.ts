// The command line's options, their parser and the help text.
import { UsageError } from "../errors.ts";
import { nearNames, quoted } from "../text/wording.ts";
import type { GroupName } from "../workspace/settings.ts";

interface Option {
  /** What the value is called in the help. A switch has none. */
  value?: string;
  /** The group without which it does nothing. */
  group?: GroupName;
  help: string;
}

/** Every option that sets up the workspace, with its help. */
const OPTIONS = {
  root: { value: "DIR", help: "A root, as DIR is for serve. Repeatable." },
  "allow-read": { value: "DIR", help: "Also readable, never writable. / reads anywhere. Repeatable." },
  "read-only": { help: "Offer no tool that changes anything." },
  approve: { help: "Write nothing until the caller has agreed to the change." },
  tools: { value: "NAMES", help: "Offer only these tools, separated by commas." },
  deny: { value: "GLOB", help: "Paths that no file tool touches, in gitignore syntax. Repeatable." },
  "allow-path": {
    value: "GLOB",
    help: "Open these secrets, hidden paths or agent settings, which are protected by default. Repeatable.",
  },
  style: { value: "STYLE", help: "How lines are shown: visible (the default), plain or raw." },
  "max-output-bytes": {
    value: "N",
    help: "Text budget of one result. Default 38000 over MCP, else 60000; none for call.",
  },
  "outline-over": { value: "N", help: "A code file of more than N lines, read with no range, gives its outline." },
  "allow-unread": { help: "Let a file that was never read be changed." },
  stateless: { help: "No last file and no remembered revisions, for hosts that mix conversations." },
  "no-index": { help: "Scan for every search." },
  "no-history": { help: "Hold steps in memory only." },
  diff: { help: "Show each change on stderr. On by default when that is a terminal." },
  log: { value: "FILE", help: "Append one line of JSON for each call, with no file's contents." },
  "state-dir": { value: "DIR", help: "For the history, caches, spilled output and recovery copies." },
  enable: {
    value: "GROUPS",
    help: "Turn on shell, web, lsp or workflow. Roots do not confine the shell, and lsp can run a project's code.",
  },
  "allow-host": {
    value: "HOST",
    group: "web",
    help: "a host that may be fetched though its address is not public. Repeatable.",
  },
  "search-url": { value: "URL", group: "web", help: "the SearXNG instance for web_search." },
  lsp: {
    value: "EXTS=COMMAND",
    group: "lsp",
    help: "the language server for these extensions, as in rb,rake=ruby-lsp. Repeatable.",
  },
  skills: { value: "DIR", group: "workflow", help: "a folder of NAME/SKILL.md. Repeatable." },
  agent: { value: "TYPE=COMMAND", group: "workflow", help: "the shell command for a type of agent. Repeatable." },
  mount: { value: "NAME=DIR", group: "workflow", help: "serve DIR, read-only, as NAME://. Repeatable." },
  mcp: {
    value: "NAME=COMMAND",
    group: "workflow",
    help: "read another MCP server's resources as mcp://NAME/. Repeatable.",
  },
  "vision-url": {
    value: "URL",
    group: "workflow",
    help: "the OpenAI-compatible API for inspect_image. Key: FILEWRIGHT_VISION_KEY.",
  },
  "vision-model": { value: "NAME", group: "workflow", help: "the model that inspect_image asks." },
} as const satisfies Record<string, Option>;

export type OptionName = keyof typeof OPTIONS;

/**
 * How a flag is written. A `value` flag needs a value, a `switch` takes none, and a `boolean` may be followed by `true`
 * or `false`. Undefined means that the flag is unknown.
 */
export type Arity = "value" | "switch" | "boolean" | undefined;

export interface CommandLine {
  positionals: string[];
  /** Every value of each flag, in order, by its name without dashes. A switch has "true". */
  flags: Map<string, string[]>;
}

export function optionNamed(name: string): Option | undefined {
  return Object.hasOwn(OPTIONS, name) ? OPTIONS[name as OptionName] : undefined;
}

export function optionArity(name: string): Arity {
  const option = optionNamed(name);
  return option && (option.value ? "value" : "switch");
}

/**
 * Splits arguments into flags and positionals. `util.parseArgs` is not used because the valid flags depend on the tool
 * that is named, and because a value such as `-5` or `--force` must be taken as a value.
 */
export function parseCommandLine(
  args: string[],
  arityOf: (name: string) => Arity = optionArity,
  known: string[] = [],
): CommandLine {
  const line: CommandLine = { positionals: [], flags: new Map() };
  const rest = args.toReversed();
  for (let arg = rest.pop(); arg !== undefined; arg = rest.pop()) {
    if (arg === "--") {
      line.positionals.push(...rest.reverse());
      break;
    }
    const [, long, short, inline] = /^(?:--([^=]+)|(-[a-zA-Z]))(?:=(.*))?$/s.exec(arg) ?? [];
    const name = long ?? short;
    if (name === undefined) {
      line.positionals.push(arg);
      continue;
    }
    const arity = arityOf(name);
    if (!arity) throw unknownOption(name, known);
    if (arity === "switch" && inline !== undefined) throw new UsageError(`--${name} takes no value.`);
    const takesNext = arity === "value" || (arity === "boolean" && /^(true|false)$/.test(rest.at(-1) ?? ""));
    const value = inline ?? (takesNext ? rest.pop() : "true");
    if (value === undefined) throw new UsageError(`${arg} needs a value.`);
    line.flags.set(name, [...(line.flags.get(name) ?? []), value]);
  }
  return line;
}

function unknownOption(name: string, known: string[]): UsageError {
  const [near] = nearNames(name, [...known, ...Object.keys(OPTIONS)]);
  const valid = known.length > 0 ? ` The tool takes --${known.join(", --")}.` : "";
  const flag = quoted(name.startsWith("-") ? name : `--${name}`);
  return new UsageError(`There is no option ${flag}.${near ? ` Did you mean --${near}?` : ""}${valid}`);
}

export function helpText(): string {
  const options = Object.entries<Option>(OPTIONS).map(([name, { value, group, help }]) => {
    const usage = `--${name}${value ? ` ${value}` : ""}`;
    return `  ${usage.padEnd(23)} ${group ? `${group}: ` : ""}${help}`;
  });
  return `filewright: file tools for coding agents, editors and scripts.

Usage:
  filewright [serve] [DIR...] [options]
      Serve JSON-RPC and MCP on stdio. Each DIR is a root; the default is the working directory and the host's roots.
  filewright call TOOL [ARG] [--name value ...] [--json] [options]
      Make one call. ARG is a JSON object, - for one on stdin, or the tool's first argument.
      Exits 1 if the tool fails, and 2 for bad usage.
  filewright tools [TOOL] [--json [--format anthropic|openai|gemini]]
      Print the tool reference, or the definitions to send to a model.
  filewright config HOST [DIR...] [--write] [--replace-builtins] [options]
      Print the set-up for claude-code, claude-desktop, cursor, vscode, zed, codex, gemini or opencode.
      --write merges it into the host's files. --replace-builtins turns the host's own file tools off.
  filewright doctor [--json]
      Try the main job here, and check the hosts' set-up and the language servers. Exits 1 on a failure.
  filewright run -- COMMAND [ARG...]
      Run it, and record what it changes in the project as one step.
  filewright log [PATH] [-n N] [--json]
      List the project's newest 50 steps.
  filewright diff [STEP...] [--since N] [--who me|agents|all] [--path P]
      Show what those steps did. By default, the step that undo would take back.
  filewright undo [STEP...] [--since N] [--who me|agents|all] [--path P] [--force] [--dry-run]
      Take them back, and keep later changes. --force puts the older contents back whole.
  filewright checkpoint [LABEL]
      Mark the project as it is now. undo --since goes back to the mark.
  filewright forget [PATH]
      Remove the project's history, or all that it holds of PATH.
  filewright hook HOST
      Record a host's own commands and edits. config prints the set-up.
  filewright recover [--restore | --discard] [options]
      List the roots' interrupted changes, put their files back, or drop their copies.
  filewright --help | --version

Options:
${options.join("\n")}

Examples:
  filewright call read_file README.md:1-20
  filewright call grep TODO --output_mode content
  filewright call read_file filewright://        (the manual)
`;
}
