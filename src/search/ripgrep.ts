import { StringDecoder } from "node:string_decoder";
import { ToolError } from "../errors.ts";
import { canExecute, installExecutable } from "../platform/executable.ts";
import { type ProgramOptions, runProgram } from "../platform/run-program.ts";
import { isWindows } from "../platform/runtime.ts";
import { clip } from "../text/characters.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";

const ASSET = `node_modules/@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg${isWindows ? ".exe" : ""}`;
/** With messages about single files off, anything on stderr is a refusal of the whole run. */
const ALWAYS = ["--no-config", "--no-messages", "--no-ignore-messages", "--no-mmap", "--hidden", "--null"];
const LOG_PREFIX = "rg: DEBUG|";
const LONGEST_COMPLAINT = 2000;

const NEXT_STEPS: [complaint: RegExp, nextStep: string][] = [
  [/--multiline/, "Pass multiline: true to match across lines."],
  [/--pcre2/, "Rewrite the pattern without it."],
  [/--text/, "NUL marks a file as binary, so leave it out of the pattern."],
  [/file type/, "Use a type such as ts, py, go or rust, or pass glob instead."],
  [/unknown encoding/, "Pass another encoding."],
  [/regex/, "Escape special characters with \\, or pass literal: true."],
];

const installed = perWorkspace(() => ({ path: "" }));

function executable(workspace: Workspace): string {
  const program = installed(workspace);
  // People clear their caches under running servers.
  if (!canExecute(program.path)) program.path = installExecutable(ASSET, () => workspace.stateFolder("bin"));
  return program.path;
}

function refusal(complaint: string): ToolError {
  const reason = clip(complaint.replace(/^rg: /, "").replace(/\s+Consider enabling.*/s, ""), LONGEST_COMPLAINT).trim();
  const nextStep = NEXT_STEPS.find(([about]) => about.test(complaint))?.[1];
  if (nextStep) return new ToolError("invalid_arguments", `ripgrep refused the search: ${reason}\n${nextStep}`);
  return new ToolError("io_error", `ripgrep failed: ${reason || "it was killed"}. Try again, with a narrower path.`);
}

/** Turns chunks of UTF-8 into the records that `separator` ends. */
export function splitRecords(separator: string, receive: (record: string) => void): (chunk: Buffer) => undefined {
  const decoder = new StringDecoder();
  let unfinished = "";
  return (chunk) => {
    const records = (unfinished + decoder.write(chunk)).split(separator);
    unfinished = records.pop() ?? "";
    for (const record of records) receive(record);
  };
}

export interface RipgrepOptions extends Omit<ProgramOptions, "onErrorOutput"> {
  /** Gets each entry that `--debug` logs. */
  onLog?(entry: string): void;
}

export async function ripgrep(workspace: Workspace, args: string[], options: RipgrepOptions): Promise<void> {
  let complaint = "";
  let entry = "";
  const onErrorOutput = splitRecords("\n", (line) => {
    if (line.startsWith(LOG_PREFIX)) {
      options.onLog?.(entry);
      entry = line;
    } else if (entry) entry += `\n${line}`;
    else complaint += `${line}\n`;
  });
  const status = await runProgram(executable(workspace), [...ALWAYS, ...args], { ...options, onErrorOutput });
  options.onLog?.(entry);
  // Status 1 is no match, and 2 without a word is a file that could not be read.
  if (status === null || status > 2 || (status === 2 && complaint)) throw refusal(complaint);
}
