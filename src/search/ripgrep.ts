// Unpacks and runs the embedded ripgrep, and turns its error messages into tool errors.
import { resolve } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { ToolError } from "../errors.ts";
import { canExecute, installExecutable } from "../platform/executable.ts";
import { type ProgramOptions, runProgram } from "../platform/programs.ts";
import { system } from "../platform/system.ts";
import { clip } from "../text/characters.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";

const ASSET = `node_modules/@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg${system.programSuffix}`;
const COMMON_FLAGS = ["--no-config", "--no-ignore-messages", "--no-mmap", "--hidden", "--null"];
const LOG_PREFIX = "rg: DEBUG|";
/** A message about one file or folder. Any other message means that the whole run failed. */
const UNREADABLE = /^rg: (.*?): (?:IO error for operation on \1: )?[^:]*\(os error \d+\)\s*$/s;
const MAX_REASON_CHARACTERS = 2000;

const NEXT_STEPS: [stderr: RegExp, nextStep: string][] = [
  [/--multiline/, "Pass multiline: true to match across lines."],
  [/--pcre2/, "Rewrite the pattern without it."],
  [/--text/, "NUL marks a file as binary, so leave it out of the pattern."],
  [/unknown encoding/, "Pass another encoding."],
  [/regex/, "Escape special characters with \\, or search for it as literal text."],
];

const installed = perWorkspace(() => ({ path: "" }));

function executable(workspace: Workspace): string {
  const program = installed(workspace);
  // The state folder may have been cleared while the server was running.
  if (!canExecute(program.path)) program.path = installExecutable(ASSET, () => workspace.stateFolder("bin"), workspace);
  return program.path;
}

function errorFrom(stderr: string): ToolError {
  const reason = clip(stderr.replace(/^rg: /, "").replace(/\s+Consider enabling.*/s, ""), MAX_REASON_CHARACTERS).trim();
  if (/^memory allocation of/m.test(stderr))
    return new ToolError("too_large", "ripgrep ran out of memory. Match less, or narrow the path.");
  const nextStep = NEXT_STEPS.find(([about]) => about.test(stderr))?.[1];
  if (nextStep) return new ToolError("invalid_arguments", `ripgrep refused the search: ${reason}\n${nextStep}`);
  return new ToolError("io_error", `ripgrep failed: ${reason || "it was killed"}. Try again, with a narrower path.`);
}

/** Decodes chunks of UTF-8, and calls `receive` with each record that ends in `separator`. */
export function splitRecords(separator: string, receive: (record: string) => void): (chunk: Buffer) => undefined {
  const decoder = new StringDecoder();
  let unfinished = "";
  return (chunk) => {
    const records = (unfinished + decoder.write(chunk)).split(separator);
    unfinished = records.pop() ?? "";
    for (const record of records) receive(record);
  };
}

interface RipgrepOptions extends Omit<ProgramOptions, "owner" | "onErrorOutput" | "logs"> {
  /** Gets each entry that `--debug` logs. */
  onLog?(entry: string): void;
  /** Gets each file or folder that could not be read, which may also be one that has just gone. */
  onUnreadable?(path: string): void;
}

export async function ripgrep(workspace: Workspace, args: string[], options: RipgrepOptions): Promise<void> {
  let stderr = "";
  let entry = "";
  const endEntry = (): void => {
    const unreadable = entry.startsWith(LOG_PREFIX) ? undefined : UNREADABLE.exec(entry)?.[1];
    if (unreadable) options.onUnreadable?.(resolve(options.cwd, unreadable));
    else if (entry.startsWith(LOG_PREFIX)) options.onLog?.(entry);
    else if (entry) stderr += `${entry}\n`;
    entry = "";
  };
  const onErrorOutput = splitRecords("\n", (line) => {
    if (/^(rg: |memory allocation of)/.test(line)) endEntry();
    entry += entry ? `\n${line}` : line;
  });
  const logs = options.onLog !== undefined;
  const status = await runProgram(executable(workspace), [...COMMON_FLAGS, ...args], {
    ...options,
    owner: workspace,
    onErrorOutput,
    logs,
  });
  endEntry();
  // Status 1 means no match. Status 2 with no message means that some file could not be read, which is no error.
  if (status === null || status > 2 || (status === 2 && stderr)) throw errorFrom(stderr);
}
