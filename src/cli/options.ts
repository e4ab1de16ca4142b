import { UsageError } from "../errors.ts";
import { nearNames, quoted } from "../text/wording.ts";

interface Option {
  /** What the value is called in the help. A switch has none. */
  value?: string;
  help: string;
}

/** Every option that sets up the workspace, with its help. */
export const OPTIONS = {
  root: { value: "DIR", help: "A root, as DIR is for serve. Repeatable." },
  "allow-read": { value: "DIR", help: "Also readable, never writable. / reads anywhere. Repeatable." },
  "read-only": { help: "Offer no tool that changes anything." },
  deny: { value: "GLOB", help: "Paths that no file tool touches, in gitignore syntax. Repeatable." },
  style: { value: "STYLE", help: "How lines are shown: visible (the default), plain or raw." },
  "max-output-bytes": { value: "N", help: "Text budget of one result. Default 60000; none for call." },
  "outline-over": { value: "N", help: "A code file of more than N lines, read with no range, gives its outline." },
  "allow-unread": { help: "Let a file that was never read be changed." },
  stateless: { help: "No last file and no remembered revisions, for hosts that mix conversations." },
  "no-index": { help: "Scan for every search." },
  diff: { help: "Show each change on stderr. On by default when that is a terminal." },
  "state-dir": { value: "DIR", help: "For caches, spilled output and recovery copies. Default: your cache folder." },
  enable: { value: "GROUPS", help: "Turn on shell, web or workflow tools. Roots and --deny do not confine the shell." },
  "allow-host": {
    value: "HOST",
    help: "web: a host that may be fetched though its address is not public. Repeatable.",
  },
  "search-url": { value: "URL", help: "web: the SearXNG instance for web_search." },
  skills: { value: "DIR", help: "workflow: a folder of NAME/SKILL.md. Repeatable." },
  agent: { value: "TYPE=COMMAND", help: "workflow: the shell command for a type of agent. Repeatable." },
  mount: { value: "NAME=DIR", help: "workflow: serve DIR, read-only, as NAME://. Repeatable." },
} as const satisfies Record<string, Option>;

export type OptionName = keyof typeof OPTIONS;

/** Whether a flag takes a value, or may take `true` or `false`. Undefined for one that is not known. */
export type Arity = "value" | "switch" | "boolean" | undefined;

export interface CommandLine {
  positionals: string[];
  /** Every value of each flag, in order, by its name without dashes. A switch has "true". */
  flags: Map<string, string[]>;
}

export function optionArity(name: string): Arity {
  if (!Object.hasOwn(OPTIONS, name)) return undefined;
  return "value" in OPTIONS[name as OptionName] ? "value" : "switch";
}

/**
 * Not `util.parseArgs`: which flags there are depends on the tool named among them, and a value such as `-5` or
 * `--force` is data.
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
