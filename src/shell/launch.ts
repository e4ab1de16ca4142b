import type { Readable } from "node:stream";
import { systemCode, ToolError } from "../errors.ts";
import { bashProgram, WORKING_DIRECTORY_WORD } from "../platform/programs.ts";
import type { Output } from "./output.ts";
import { Reports } from "./reports.ts";

export interface Command {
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

function spawnError(error: unknown): unknown {
  if (systemCode(error) !== "ENOENT") return error;
  return new ToolError(
    "unsupported",
    "bash is not on the PATH that filewright was started with. Install it or add it.",
  );
}

/** Starts a command in a process group of its own. */
export async function launch({ script, input, cwd, env, stdout, stderr }: Command): Promise<RunningCommand> {
  const { ProcessGroup } = await import("../platform/process-group.ts");
  const reports = new Reports();
  const shell = input === undefined ? evalScript(reports, !stderr) : script;
  // Without --norc, bash takes a socket on stdin for a remote login and runs ~/.bashrc.
  const group = new ProcessGroup(bashProgram(), ["--norc", "-c", wrapperScript(reports), "bash", shell], {
    cwd,
    env: { ...process.env, ...NON_INTERACTIVE_ENV, PWD: cwd, ...env },
  });
  const { leader } = group;
  if (leader.pid === undefined) throw spawnError(await new Promise((resolve) => leader.on("error", resolve)));
  // A command need not read its input.
  leader.stdin.on("error", () => {}).end(input ?? script);
  const streams = [collect(leader.stdout, reports, stdout), collect(leader.stderr, reports, stderr)] as const;
  return {
    ended: Promise.all(streams).then(([reported]) => ({
      exitCode: Number(reported.get("exit") ?? SIGKILL_EXIT_CODE),
      cwd: reported.get("cwd"),
    })),
    stop: () => group.stop(),
  };
}
