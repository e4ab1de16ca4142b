// Orderly exit: first wait for writes that are under way, then run the cleanups, then end the process.
import { isWindows } from "./runtime.ts";

const cleanups: (() => Promise<void>)[] = [];
const unfinished = new Set<Promise<unknown>>();
let exiting: Promise<never> | undefined;

/** What a process or a temporary file belongs to, and so what stops or removes it: a workspace. */
export interface Owner {
  /** Returns a function that takes this back. */
  onClose(stop: () => void | Promise<void>): () => void;
}

/** For what is the process's own. Anything else belongs to a workspace, which closes before the exit. */
export function onExit(cleanup: () => Promise<void>): void {
  cleanups.push(cleanup);
}

/** Runs `work`, and makes any exit wait for it. If an exit has already begun, `work` never starts. */
export async function delayExitDuring<T>(work: () => Promise<T>): Promise<T> {
  if (exiting) return exiting;
  const running = work();
  unfinished.add(running);
  try {
    return await running;
  } finally {
    unfinished.delete(running);
  }
}

export function exit(status: number): Promise<never> {
  exiting ??= (async (): Promise<never> => {
    await Promise.allSettled([...unfinished]);
    await Promise.allSettled(cleanups.map((cleanup) => cleanup()));
    process.exit(status);
  })();
  return exiting;
}

const SIGNAL_NUMBERS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 };
export const EXIT_SIGNALS = Object.keys(SIGNAL_NUMBERS) as NodeJS.Signals[];
const diverted = new Set<string>();

/** Has `handler` deal with a signal in place of the exit, until the result is disposed of. */
export function divertSignal(signal: NodeJS.Signals, handler: () => void): Disposable {
  diverted.add(signal);
  process.on(signal, handler);
  return {
    [Symbol.dispose]() {
      diverted.delete(signal);
      process.off(signal, handler);
    },
  };
}

export function exitOnSignals(): void {
  for (const [signal, number] of Object.entries(SIGNAL_NUMBERS))
    process.on(signal, () => diverted.has(signal) || exit(128 + number));
  // By default, a write past `ulimit -f` kills the process. With a handler, the write fails with EFBIG instead.
  if (!isWindows) process.on("SIGXFSZ", () => {});
}
