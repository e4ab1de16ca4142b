import { exit } from "./exit.ts";

let lastWrite: Promise<void> | undefined;

/** Passes on standard input as it comes, never before the caller's next `await`. Settles at its end. */
export function readInput(receive: (chunk: Buffer) => void): Promise<void> {
  return new Promise((resolve) => {
    process.stdin.on("data", receive).on("end", resolve).on("error", resolve);
  });
}

/** When nobody reads standard output any more, the process exits. */
export function writeOutput(text: string): void {
  if (!lastWrite) process.stdout.on("error", () => exit(0));
  lastWrite = new Promise((resolve) => process.stdout.write(text, () => resolve()));
}

export async function flushOutput(): Promise<void> {
  await lastWrite;
}

let watchingErrorOutput = false;

export function writeErrorOutput(text: string): void {
  // A host that has closed stderr has not asked us to stop.
  if (!watchingErrorOutput) process.stderr.on("error", () => {});
  watchingErrorOutput = true;
  process.stderr.write(text);
}

export function isTerminal(descriptor: 1 | 2): boolean {
  return process.getBuiltinModule("node:tty").isatty(descriptor);
}
