// Finds and runs external programs.
import { spawn, spawnSync } from "node:child_process";
import { closeSync, existsSync, fstatSync, readSync } from "node:fs";
import { join, parse } from "node:path";
import { cancelled } from "../errors.ts";
import type { Owner } from "./exit.ts";
import { tryOpenMemoryFile } from "./file-system.ts";
import { isDeno, isWindows } from "./runtime.ts";

const LOG_CHUNK_BYTES = 256 * 1024;

export interface ProgramOptions {
  cwd: string;
  /** Kills the program, and fails the run with the signal's reason. */
  signal: AbortSignal;
  /** Receives each chunk of stdout. It returns true to stop the program early. Without it, stdout is dropped. */
  onOutput?(chunk: Buffer): boolean | undefined;
  onErrorOutput(chunk: Buffer): void;
  /** The program writes a long log to stderr, which is not needed until it has ended. */
  logs?: boolean;
}

/** The program is killed if its owner closes. */
type OwnedOptions = ProgramOptions & { owner: Owner };

/** Runs a program with no stdin. Returns its exit status: 0 if `onOutput` stopped it, and null if a signal did. */
export async function runProgram(program: string, args: string[], options: OwnedOptions): Promise<number | null> {
  // Through a pipe, each of the thousands of small writes of a log would wake this process. Deno can read only
  // the descriptors that it opened itself.
  const log = options.logs && !isDeno ? tryOpenMemoryFile("log") : undefined;
  if (log === undefined) return run(program, args, options, "pipe");
  try {
    const status = await run(program, args, options, log);
    const { size } = fstatSync(log);
    const chunk = Buffer.allocUnsafe(Math.min(size, LOG_CHUNK_BYTES));
    for (let position = 0; position < size; position += chunk.length) {
      if (position > 0) await new Promise((resolve) => setImmediate(resolve));
      options.onErrorOutput(chunk.subarray(0, readSync(log, chunk, 0, chunk.length, position)));
    }
    return status;
  } finally {
    closeSync(log);
  }
}

function run(program: string, args: string[], options: OwnedOptions, stderr: "pipe" | number): Promise<number | null> {
  const { owner, cwd, signal, onOutput, onErrorOutput } = options;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const child = spawn(program, args, {
      cwd,
      stdio: ["ignore", onOutput ? "pipe" : "ignore", stderr],
      windowsHide: true,
    });
    let running = true;
    const end = (settle: () => void): void => {
      running = false;
      child.kill("SIGKILL");
      unregister();
      signal.removeEventListener("abort", abort);
      settle();
    };
    const fail = (error: unknown): void => end(() => reject(error));
    const abort = (): void => fail(signal.reason);
    const unregister = owner.onClose(() => fail(cancelled()));
    signal.addEventListener("abort", abort);
    child.on("error", fail).on("close", (status) => end(() => resolve(status)));
    child.stderr?.on("data", onErrorOutput);
    child.stdout?.on("data", (chunk: Buffer) => {
      try {
        if (running && onOutput?.(chunk)) end(() => resolve(0));
      } catch (error) {
        fail(error);
      }
    });
  });
}

/** Runs a program with only these variables, and waits for it. Returns its stdout, or undefined if it fails. */
export function outputOf(program: string, args: string[], env: NodeJS.ProcessEnv, timeout: number): Buffer | undefined {
  // Deno's `spawnSync` adds this process's own variables to `env`.
  const others = Object.entries(isDeno ? process.env : {}).filter(([name]) => !(name in env));
  for (const [name] of others) delete process.env[name];
  try {
    const { status, stdout } = spawnSync(program, args, {
      // Windows looks for a program in the working directory first, which may be a project.
      cwd: parse(process.execPath).root,
      env,
      timeout,
      stdio: ["ignore", "pipe", "ignore"],
      maxBuffer: 2 ** 29,
      windowsHide: true,
    });
    return status === 0 ? stdout : undefined;
  } finally {
    Object.assign(process.env, Object.fromEntries(others));
  }
}

/** The bash to run. On Windows, Git's is preferred: the one on the PATH is usually WSL's, which sees other files. */
export function bashProgram(): string {
  const fromGit = isWindows && join(process.env.ProgramFiles ?? "", "Git/bin/bash.exe");
  return fromGit && existsSync(fromGit) ? fromGit : "bash";
}

/** A bash expression for the working directory, in the system's native path syntax. */
export const WORKING_DIRECTORY_WORD: string = isWindows ? '"$(pwd -W)"' : '"$PWD"';
