// On Bun, `process.stdin` and `process.stdout` load Node's streams, which took half of the time to the first reply.
import { fstatSync } from "node:fs";
import { systemCode } from "../errors.ts";
import { exit } from "./exit.ts";
import { isDeno } from "./runtime.ts";

declare const Deno: { stdout: { writable: WritableStream<Uint8Array> } };

/** Passes on standard input as it comes, never before the caller's next `await`. Settles at its end. */
export async function readInput(receive: (chunk: Buffer) => void): Promise<void> {
  const chunks: AsyncIterator<Uint8Array> = (isDeno ? process.stdin : Bun.stdin.stream())[Symbol.asyncIterator]();
  while (true) {
    // Input that cannot be read any more has ended.
    const next = await chunks.next().catch(() => undefined);
    if (!next || next.done) return;
    const { value } = next;
    receive(Buffer.from(value.buffer, value.byteOffset, value.length));
  }
}

/** Settles once the text has been handed to the system. */
type Write = (text: string) => unknown;

/** A reader that has gone is no fault, but output lost to a full disk is. */
function outputFailed(error: unknown): Promise<never> {
  if (["EPIPE", "ECONNRESET"].includes(systemCode(error) ?? "")) return exit(0);
  writeErrorOutput(`filewright: could not write to stdout: ${(error as Error).message}\n`);
  return exit(1);
}

function openOutput(): Write {
  if (isDeno) {
    // Deno's `process.stdout` blocks on a full pipe, and would then read no more from a host that writes first.
    const writer = Deno.stdout.writable.getWriter();
    return (text) => writer.write(Buffer.from(text)).catch(outputFailed);
  }
  const sink = Bun.stdout.writer();
  return async (text) => {
    try {
      await Promise.all([sink.write(text), sink.flush()]);
    } catch (error) {
      await outputFailed(error);
    }
  };
}

let write: Write | undefined;
let lastWrite: unknown;

/** When nobody reads standard output any more, the process exits. */
export function writeOutput(text: string): void {
  write ??= openOutput();
  lastWrite = write(text);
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
  // Asked first because `node:tty` loads the streams too, and hosts give a server pipes.
  return fstatSync(descriptor).isCharacterDevice() && process.getBuiltinModule("node:tty").isatty(descriptor);
}
