import { spawn } from "node:child_process";
import { onExit } from "./exit.ts";
import { isWindows } from "./runtime.ts";

/** What a command line's arguments may add up to, with room left for the environment. */
export const ARGUMENT_BYTES: number = isWindows ? 24_000 : 240_000;

export interface ProgramOptions {
  cwd: string;
  /** Kills the program, and fails the run with the signal's reason. */
  signal: AbortSignal;
  /** Returns true once it has seen enough, which ends the program. */
  onOutput(chunk: Buffer): boolean | undefined;
  onErrorOutput(chunk: Buffer): void;
}

/** Runs a program with no input. Gives its exit status: 0 if `onOutput` ended it, and null if a signal did. */
export function runProgram(program: string, args: string[], options: ProgramOptions): Promise<number | null> {
  const { cwd, signal, onOutput, onErrorOutput } = options;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const child = spawn(program, args, { cwd, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
    let running = true;
    const end = (settle: () => void): void => {
      running = false;
      child.kill("SIGKILL");
      forget();
      signal.removeEventListener("abort", abort);
      settle();
    };
    const fail = (error: unknown): void => end(() => reject(error));
    const abort = (): void => fail(signal.reason);
    const forget = onExit(() => void child.kill("SIGKILL"));
    signal.addEventListener("abort", abort);
    child.on("error", fail).on("close", (status) => end(() => resolve(status)));
    child.stderr.on("data", onErrorOutput);
    child.stdout.on("data", (chunk: Buffer) => {
      try {
        if (running && onOutput(chunk)) end(() => resolve(0));
      } catch (error) {
        fail(error);
      }
    });
  });
}
