import type { Readable } from "node:stream";
import { systemCode, ToolError } from "../errors.ts";
import { bashProgram, WORKING_DIRECTORY_WORD } from "../platform/bash.ts";
import type { Output } from "./output.ts";
import { Reports } from "./reports.ts";

export interface Command {
  script: string;
  /** With none, the command's stdin is empty. */
  input?: string;
  cwd: string;
  env?: NodeJS.ProcessEnv;
  stdout: Output;
  /** With none, stderr is written to `stdout`, in order. */
  stderr?: Output;
}

export interface Ending {
  /** 128 and the number, for a signal. */
  exitCode: number;
  /** Where the shell ended up, if it could say. */
  cwd?: string;
}

export interface Running {
  /** Settles when the shell has exited and what it wrote has been read, whether or not its children go on. */
  ended: Promise<Ending>;
  stop(): Promise<void>;
}

/** Keeps programs from waiting for a person. */
const UNATTENDED = { TERM: "dumb", PAGER: "cat", GIT_PAGER: "cat", GIT_EDITOR: "false", GIT_TERMINAL_PROMPT: "0" };
/** The status of a shell that died before it could report one, as only SIGKILL makes it do. */
const KILLED = 137;
/** Clear of the descriptors that scripts choose for themselves. */
const REPORT_DESCRIPTOR = 113;

/**
 * Runs the shell in "$1" and reports its exit on both streams. `cat` gives it true pipes, where Bun gives sockets, on
 * which /dev/stdout cannot be opened. All of this outlasts a SIGTERM, to carry the command's last words.
 */
function supervisor(reports: Reports): string {
  const report = reports.command("exit", "$status");
  return `trap '' TERM
run() { cat | { trap - TERM; exec "$BASH" --norc -c "$1" bash; }; status=$?; ${report}; ${report} >&2; }
{ run "$1" 2>&1 >&3 3>&- | cat >&2 3>&-; } 3>&1 | cat`;
}

/**
 * Takes the script from stdin, where it may be of any size and `pkill -f` does not match it. The directory is reported
 * twice, because the script may call `exit` or set its own trap. One line, so that errors give the script's numbers.
 */
function evaluator(reports: Reports, mergeErrors: boolean): string {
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

/** Settles with what the stream has reported, at the exit report or at its end. */
function collect(stream: Readable, reports: Reports, output: Output | undefined): Promise<Map<string, string>> {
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

function startFailure(error: unknown): unknown {
  if (systemCode(error) !== "ENOENT") return error;
  return new ToolError(
    "unsupported",
    "bash is not on the PATH that filewright was started with. Install it or add it.",
  );
}

/** Starts a command in a process group of its own. */
export async function launch({ script, input, cwd, env, stdout, stderr }: Command): Promise<Running> {
  const { ProcessGroup } = await import("../platform/process-group.ts");
  const reports = new Reports();
  const shell = input === undefined ? evaluator(reports, !stderr) : script;
  // Without --norc, bash takes a socket on stdin for a remote login and runs ~/.bashrc.
  const group = new ProcessGroup(bashProgram(), ["--norc", "-c", supervisor(reports), "bash", shell], {
    cwd,
    env: { ...process.env, ...UNATTENDED, PWD: cwd, ...env },
  });
  const { leader } = group;
  if (leader.pid === undefined) throw startFailure(await new Promise((resolve) => leader.on("error", resolve)));
  // A command need not read its input.
  leader.stdin.on("error", () => {}).end(input ?? script);
  const streams = [collect(leader.stdout, reports, stdout), collect(leader.stderr, reports, stderr)] as const;
  return {
    ended: Promise.all(streams).then(([said]) => ({
      exitCode: Number(said.get("exit") ?? KILLED),
      cwd: said.get("cwd"),
    })),
    stop: () => group.stop(),
  };
}
