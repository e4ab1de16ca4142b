// Runs a program on this process's own terminal, and ends this process as that one ended.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { systemCode } from "../errors.ts";
import { divertSignal, EXIT_SIGNALS } from "./exit.ts";
import { isWindows } from "./runtime.ts";
import { isTerminal } from "./stdio.ts";

export interface Ending {
  /** As a shell gives it. */
  status: number;
  signal?: NodeJS.Signals;
  /** Why the program could not be started. */
  failure?: string;
}

/** Until the program ends, a signal is the program's to deal with. */
export async function runInForeground(
  [program = "", ...args]: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<Ending> {
  const { promise, resolve } = Promise.withResolvers<Ending>();
  const failed = (error: unknown): void =>
    systemCode(error) === "ENOENT"
      ? resolve({ status: 127, failure: `${program} was not found.` })
      : resolve({ status: 126, failure: `${program} could not be started: ${(error as Error).message}` });
  using handlers = new DisposableStack();
  try {
    const child = spawn(program, args, { cwd, stdio: "inherit", env: { ...process.env, ...env } });
    child
      .on("error", failed)
      .on("exit", (status, signal) =>
        resolve(signal ? { status: 128 + constants.signals[signal], signal } : { status: status ?? 1 }),
      );
    // A terminal sends the signals of its keys to the program too, and two would count as a second press.
    const hasTerminal = ([0, 1, 2] as const).some(isTerminal);
    for (const signal of [...EXIT_SIGNALS, ...(isWindows ? [] : ["SIGQUIT" as const])]) {
      const isFromKeys = hasTerminal && (signal === "SIGINT" || signal === "SIGQUIT");
      handlers.use(divertSignal(signal, () => isFromKeys || child.kill(signal)));
    }
  } catch (error) {
    failed(error);
  }
  return await promise;
}

/** Returns the status to exit with, unless the same signal ends this process first. A shell stops a loop only for that. */
export async function endAs({ status, signal }: Ending): Promise<number> {
  // The other signals would dump this process's core, or mean something to its runtime.
  if (!signal || ![...EXIT_SIGNALS, "SIGKILL"].includes(signal)) return status;
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
  await sleep(1000);
  return status;
}
