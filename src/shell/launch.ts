// Runs a command in bash, and learns its exit code and its last working directory.
import type { Readable } from "node:stream";
import { systemCode, ToolError } from "../errors.ts";
import { randomHex } from "../platform/hash.ts";
import { bashProgram, WORKING_DIRECTORY_WORD } from "../platform/programs.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Output } from "./output.ts";

export interface ShellCommand {
  script: string;
  /** The command's stdin, which is empty by default. */
  input?: string;
  cwd: string;
  env?: NodeJS.ProcessEnv;
  stdout: Output;
  /** If this is omitted, stderr is merged into `stdout` in the order written. */
  stderr?: Output;
}

export interface Exit {
  /** 128 + N if signal N ended the command. */
  exitCode: number;
  /** The shell's last working directory, if it reported one. */
  cwd?: string;
}

export interface RunningCommand {
  /** Settles when the shell has exited and what it wrote has been read, whether or not its children go on. */
  ended: Promise<Exit>;
  stop(): Promise<void>;
}

/** Keeps programs from waiting for a person. */
const NON_INTERACTIVE_ENV = {
  TERM: "dumb",
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_EDITOR: "false",
  GIT_TERMINAL_PROMPT: "0",
};
/** Assumed when the shell dies without reporting an exit code, which only SIGKILL causes. */
const SIGKILL_EXIT_CODE = 137;
/** A high number, to avoid the file descriptors that scripts use. */
const REPORT_DESCRIPTOR = 113;
const MARK_START = 0x01;

/**
 * A report is a name and a value, such as the exit code, that the shell prints into its own output between two random
 * markers. Because it shares the stream, it arrives after all earlier output; a separate pipe would not guarantee that.
 */
export class Reports {
  readonly #nonce = randomHex(16);
  readonly #mark = Buffer.from(String.fromCharCode(MARK_START) + this.#nonce);

  /** The bash command that reports `word`. The mark is spelled as an escape, so `ps` and `set -x` never print it. */
  command(name: string, word: string): string {
    return `builtin printf '\\001${this.#nonce}${name} %s\\001${this.#nonce}' ${word}`;
  }

  /** Returns a function that takes one stream's chunks and splits them into output and reports. */
  reader(output: (bytes: Buffer) => void, report: (name: string, value: string) => void): (chunk: Buffer) => void {
    const mark = this.#mark;
    let pending: Buffer = Buffer.alloc(0);
    let inReport = false;
    return (chunk) => {
      let bytes = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
      for (let at = bytes.indexOf(mark); at >= 0; at = bytes.indexOf(mark)) {
        const space = bytes.indexOf(" ");
        if (inReport) report(bytes.toString("utf8", 0, space), bytes.toString("utf8", space + 1, at));
        else output(bytes.subarray(0, at));
        inReport = !inReport;
        bytes = bytes.subarray(at + mark.length);
      }
      const outputEnd = inReport ? 0 : bytes.length - partialMarkLength(bytes, mark);
      output(bytes.subarray(0, outputEnd));
      pending = bytes.subarray(outputEnd);
    };
  }
}

/** How many of the last bytes could be the start of a mark. */
function partialMarkLength(bytes: Buffer, mark: Buffer): number {
  const end = bytes.subarray(-mark.length);
  const start = end.lastIndexOf(MARK_START);
  return start >= 0 && mark.indexOf(end.subarray(start)) === 0 ? end.length - start : 0;
}

/**
 * The outer script. It runs the script in "$1" and reports the exit code on both stdout and stderr. The streams go
 * through `cat` to make them real pipes: Bun supplies sockets, on which /dev/stdout cannot be opened. The wrapper
 * ignores SIGTERM, so that what the command writes while it is being stopped still arrives.
 */
function wrapperScript(reports: Reports): string {
  const report = reports.command("exit", "$status");
  return `trap '' TERM
run() { cat | { trap - TERM; exec "$BASH" --norc -c "$1" bash; }; status=$?; ${report}; ${report} >&2; }
{ run "$1" 2>&1 >&3 3>&- | cat >&2 3>&-; } 3>&1 | cat`;
}

/**
 * The inner script. It reads the user's script from stdin, where it can be of any size and `pkill -f` cannot match it.
 * It reports the working directory both from an EXIT trap and at the end, because the user's script may call `exit` or
 * replace the trap. It is one line, so that errors give the line numbers of the user's script.
 */
function evalScript(reports: Reports, mergeErrors: boolean): string {
  const report = `${reports.command("cwd", WORKING_DIRECTORY_WORD)} >&${REPORT_DESCRIPTOR}`;
  const quietly = "{ __filewright_cwd && :; } 2>/dev/null";
  return [
    `exec ${REPORT_DESCRIPTOR}>&1${mergeErrors ? " 2>&1" : ""}`,
    `__filewright_cwd() { local status=$?; set +u; ${report}; return $status; }`,
    `trap '${quietly}' EXIT`,
    'eval "$(</dev/stdin)" </dev/null',
    quietly,
  ].join("; ");
}

/** Copies a stream into `output` until the exit report or the end of the stream, and resolves to the reports. */
function copyUntilExit(stream: Readable, reports: Reports, output: Output | undefined): Promise<Map<string, string>> {
  return new Promise((resolve) => {
    const reported = new Map<string, string>();
    const read = reports.reader(
      (bytes) => reported.has("exit") || output?.write(bytes),
      (name, value) => reported.set(name, value),
    );
    const finish = (): void => {
      // The stream keeps flowing, so that a child that was left running is neither blocked nor killed by a write.
      stream.off("data", take).resume();
      output?.end();
      resolve(reported);
    };
    const take = (chunk: Buffer): void => {
      read(chunk);
      if (reported.has("exit")) finish();
    };
    stream.on("data", take).on("close", finish).on("error", finish);
  });
}

/** Starts a command in a process group of its own. */
export async function launch(command: ShellCommand, workspace: Workspace): Promise<RunningCommand> {
  const { script, input, cwd, stdout, stderr } = command;
  const { ProcessGroup } = await import("../platform/process-group.ts");
  const reports = new Reports();
  // Without --norc, bash takes a socket on stdin for a remote login and runs ~/.bashrc.
  const args = [
    "--norc",
    "-c",
    wrapperScript(reports),
    "bash",
    input === undefined ? evalScript(reports, !stderr) : script,
  ];
  const env = { ...process.env, ...NON_INTERACTIVE_ENV, PWD: cwd, ...command.env };
  const group = new ProcessGroup(bashProgram(), args, { cwd, env }, workspace);
  const { leader } = group;
  if (leader.pid === undefined) {
    const error = await new Promise((resolve) => leader.on("error", resolve));
    const message = "bash is not on the PATH that filewright was started with. Install it or add it.";
    throw systemCode(error) === "ENOENT" ? new ToolError("unsupported", message) : error;
  }
  // A command need not read its input.
  leader.stdin.on("error", () => {}).end(input ?? script);
  const streams = [
    copyUntilExit(leader.stdout, reports, stdout),
    copyUntilExit(leader.stderr, reports, stderr),
  ] as const;
  return {
    ended: Promise.all(streams).then(([reported]) => ({
      exitCode: Number(reported.get("exit") ?? SIGKILL_EXIT_CODE),
      cwd: reported.get("cwd"),
    })),
    stop: () => group.stop(),
  };
}
