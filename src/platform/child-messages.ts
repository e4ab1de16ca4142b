// The messages between the server and the child processes of child-pool.ts.
import type { Readable, Writable } from "node:stream";
import { deserialize, serialize } from "node:v8";
import type { ErrorCode } from "../errors.ts";
import type { TaskName } from "../tasks.ts";

export interface TaskRequest {
  task: TaskName;
  input: unknown;
}

export type TaskReply =
  | { progress: [done: number, total: number] }
  | { output: unknown; memory: number }
  | { error: { code: ErrorCode; message: string; details: Record<string, unknown> }; crashed: boolean };

const HEADER_BYTES = 4;

/** Writes a 4-byte length and then a structured clone of the message, so that binary data needs no base64. */
export function sendMessage(stream: Writable, message: TaskRequest | TaskReply): void {
  const body = serialize(message);
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(body.length);
  stream.write(header);
  stream.write(body);
}

export function onMessage<Message>(stream: Readable, receive: (message: Message) => void): void {
  let chunks: Buffer[] = [];
  let buffered = 0;
  let needed = HEADER_BYTES;
  let inBody = false;
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    buffered += chunk.length;
    while (buffered >= needed) {
      const bytes = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      const part = bytes.subarray(0, needed);
      chunks = [bytes.subarray(needed)];
      buffered -= needed;
      inBody = !inBody;
      needed = inBody ? part.readUInt32LE() : HEADER_BYTES;
      if (!inBody) receive(deserialize(part));
    }
  });
}
