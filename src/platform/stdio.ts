// On Bun, `process.stdin` and `process.stdout` load Node's streams, which took half of the time to the first reply.
import { fstatSync, write } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { systemCode } from "../errors.ts";
import { exit, onExit } from "./exit.ts";
import { isDeno } from "./runtime.ts";

declare const Deno: Record<"stdout" | "stderr", { write(bytes: Uint8Array): Promise<number> }>;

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

const RETRY_MS = 2;
/** Hosts need not read stderr, so only this much waits for it, and an exit waits only this long. */
const MOST_WAITING_ERROR_BYTES = 4 * 1024 * 1024;
const ERROR_OUTPUT_GRACE_MS = 1000;

/**
 * Writes from another thread. The runtimes' own streams will not do: Deno's stop the process on a full pipe, and Bun's
 * leave a pipe non-blocking, so that the next command of a script loses its output.
 */
function writeSome(descriptor: 1 | 2, bytes: Buffer): Promise<number> {
  // Deno's `fs.write` is synchronous underneath.
  if (isDeno) return (descriptor === 1 ? Deno.stdout : Deno.stderr).write(bytes);
  return new Promise((resolve, reject) => {
    write(descriptor, bytes, (error, count) => (error ? reject(error) : resolve(count)));
  });
}

async function writeAll(descriptor: 1 | 2, bytes: Buffer): Promise<void> {
  for (let at = 0; at < bytes.length; ) {
    try {
      at += await writeSome(descriptor, bytes.subarray(at));
    } catch (error) {
      // Deno does not say how much it wrote before a non-blocking pipe filled, so trying again would repeat some.
      if (isDeno || systemCode(error) !== "EAGAIN") throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** A reader that has gone is no fault, but output lost to a full disk is. */
function outputFailed(error: unknown): void {
  send = async () => {};
  const readerHasGone = ["EPIPE", "ECONNRESET"].includes(systemCode(error) ?? "");
  if (!readerHasGone) writeErrorOutput(`filewright: could not write to stdout: ${(error as Error).message}\n`);
  void exit(readerHasGone ? 0 : 1);
}

let send = (text: string): Promise<unknown> => writeAll(1, Buffer.from(text));
let output: Promise<unknown> = Promise.resolve();
let errorOutput: Promise<unknown> = output;
let waitingErrorBytes = 0;

onExit(async () => {
  if (waitingErrorBytes > 0) await Promise.race([errorOutput, sleep(ERROR_OUTPUT_GRACE_MS)]);
});

/** A host built on Node gives a server two sockets of its own. There Bun's stream is safe, and a little quicker. */
export function ownOutputIfHosted(): void {
  if (isDeno || !fstatSync(0).isSocket() || !fstatSync(1).isSocket()) return;
  const sink = Bun.stdout.writer();
  send = (text) => Promise.all([sink.write(text), sink.flush()]);
}

/** When nobody reads standard output any more, the process exits. */
export function writeOutput(text: string): void {
  output = output.then(() => send(text)).catch(outputFailed);
}

export async function flushOutput(): Promise<void> {
  await output;
}

/** It follows what has been written to standard output, since the two often share a pipe or a terminal. */
export function writeErrorOutput(text: string): void {
  if (waitingErrorBytes > MOST_WAITING_ERROR_BYTES) return;
  const bytes = Buffer.from(text);
  waitingErrorBytes += bytes.length;
  errorOutput = Promise.all([errorOutput, output])
    .then(() => writeAll(2, bytes))
    // A host that has closed stderr has not asked us to stop.
    .catch(() => {})
    .then(() => {
      waitingErrorBytes -= bytes.length;
    });
}

/** For a command that is run once, whose stderr somebody is waiting for. */
export async function flushBothOutputs(): Promise<void> {
  await output;
  await errorOutput;
}

export function isTerminal(descriptor: 1 | 2): boolean {
  // Asked first because `node:tty` loads the streams too, and hosts give a server pipes.
  return fstatSync(descriptor).isCharacterDevice() && process.getBuiltinModule("node:tty").isatty(descriptor);
}
