// Reads stdin and writes stdout and stderr. On Bun this avoids `process.stdin` and `process.stdout`, because they load
// Node's streams, which doubles the time to the first reply.
import { fstatSync, write } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { systemCode } from "../errors.ts";
import { exit, onExit } from "./exit.ts";
import { isDeno } from "./runtime.ts";

declare const Deno: Record<"stdout" | "stderr", { write(bytes: Uint8Array): Promise<number> }>;

/**
 * Calls `receive` with each chunk of stdin, but never before the caller's next `await`, and waits for it before reading
 * on. Resolves when stdin ends.
 */
export async function readInput(receive: (chunk: Buffer) => unknown): Promise<void> {
  const chunks: AsyncIterator<Uint8Array> = (isDeno ? process.stdin : Bun.stdin.stream())[Symbol.asyncIterator]();
  while (true) {
    // A read error counts as the end of input.
    const next = await chunks.next().catch(() => undefined);
    if (!next || next.done) return;
    const { value } = next;
    await receive(Buffer.from(value.buffer, value.byteOffset, value.length));
  }
}

const RETRY_MS = 2;
/** Past this much unwritten output, the reader has fallen behind. */
const MAX_WAITING_CHARACTERS = 8 * 1024 * 1024;
/** A host may never read stderr. So at most this much is queued for it, and an exit waits only briefly for it. */
const MAX_WAITING_ERROR_BYTES = 4 * 1024 * 1024;
const ERROR_OUTPUT_GRACE_MS = 1000;

/**
 * Writes on another thread. The runtimes' own streams are not used: Deno's block the process when a pipe is full, and
 * Bun's leave the pipe non-blocking, which makes the next command of a script lose its output.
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

/**
 * Exits after a failed write to stdout: with 0 if the reader has closed it, and with 1 otherwise, as for a full disk.
 */
function outputFailed(error: unknown): void {
  send = async () => {};
  const readerHasGone = ["EPIPE", "ECONNRESET"].includes(systemCode(error) ?? "");
  if (!readerHasGone) writeErrorOutput(`filewright: could not write to stdout: ${(error as Error).message}\n`);
  void exit(readerHasGone ? 0 : 1);
}

let send = (text: string): Promise<unknown> => writeAll(1, Buffer.from(text));
let output: Promise<unknown> = Promise.resolve();
let errorOutput: Promise<unknown> = output;
let waitingCharacters = 0;
let waitingErrorBytes = 0;

onExit(async () => {
  if (waitingErrorBytes > 0) await Promise.race([errorOutput, sleep(ERROR_OUTPUT_GRACE_MS)]);
});

/**
 * Switches to Bun's own stdout writer when stdin and stdout are sockets, as they are under a host built on Node. No
 * other program shares those sockets, so it is safe for Bun to make them non-blocking. This saves a trip to another
 * thread for each reply: without it, the benchmark's ratio for a 200-line read falls by about 6%.
 */
export function useFastOutputOnSockets(): void {
  if (isDeno || !fstatSync(0).isSocket() || !fstatSync(1).isSocket()) return;
  const sink = Bun.stdout.writer();
  send = (text) => Promise.all([sink.write(text), sink.flush()]);
}

/** Queues text for stdout. If the write fails, the process exits. */
export function writeOutput(text: string): void {
  const { length } = text;
  waitingCharacters += length;
  output = output
    .then(() => send(text))
    .catch(outputFailed)
    .then(() => {
      waitingCharacters -= length;
    });
}

/** Resolves at once, unless the reader of stdout has fallen behind. Then it waits for the reader. */
export async function roomForOutput(): Promise<void> {
  while (waitingCharacters > MAX_WAITING_CHARACTERS) await output;
}

export async function flushOutput(): Promise<void> {
  await output;
}

/** Queues text for stderr. It is written after earlier stdout text, since the two often share a pipe or a terminal. */
export function writeErrorOutput(text: string): void {
  if (waitingErrorBytes > MAX_WAITING_ERROR_BYTES) return;
  const bytes = Buffer.from(text);
  waitingErrorBytes += bytes.length;
  errorOutput = Promise.all([errorOutput, output])
    .then(() => writeAll(2, bytes))
    // A closed stderr is not a reason to exit.
    .catch(() => {})
    .then(() => {
      waitingErrorBytes -= bytes.length;
    });
}

/** Waits for stdout and stderr with no time limit. One-off commands use this, since their stderr is being read. */
export async function flushBothOutputs(): Promise<void> {
  await output;
  await errorOutput;
}

export function isTerminal(descriptor: 0 | 1 | 2): boolean {
  // The cheap check comes first, because `node:tty` also loads Node's streams and a server's stdio is rarely a
  // terminal.
  return fstatSync(descriptor).isCharacterDevice() && process.getBuiltinModule("node:tty").isatty(descriptor);
}
