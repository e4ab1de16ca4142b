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

export function exitOnSignals(): void {
  const numbers = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 };
  for (const [signal, number] of Object.entries(numbers)) process.on(signal, () => exit(128 + number));
  // By default, a write past `ulimit -f` kills the process. With a handler, the write fails with EFBIG instead.
  if (!isWindows) process.on("SIGXFSZ", () => {});
}
