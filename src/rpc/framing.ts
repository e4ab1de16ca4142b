// Splits the bytes of stdin into messages. vscode-jsonrpc's own stream reader is not used because it supports only
// `Content-Length` framing, has no size limit, and hangs when the input ends inside a body.
import { LIMITS } from "../limits.ts";

/** A message's bytes, or what was wrong with it. */
export type Frame = Buffer | { error: "too_large"; headAndTail: Buffer } | { error: "malformed"; message: string };

const LF = 0x0a;
const HEAD_BYTES = 1024;
const HEADER_NAME = /^\s*content-(length|type)\s*:/i;

/** Collects one line or body. Past the size limit it keeps only the head and the tail, where the id usually is. */
class FrameBuffer {
  #chunks: Buffer[] = [];
  #size = 0;

  get size(): number {
    return this.#size;
  }

  add(chunk: Buffer): void {
    this.#size += chunk.length;
    this.#chunks.push(chunk);
    if (this.#size <= LIMITS.request_bytes) return;
    const tail = Buffer.concat(this.#chunks.slice(-2)).subarray(-HEAD_BYTES);
    this.#chunks = [Buffer.concat(this.#chunks, HEAD_BYTES), tail];
  }

  take(): Frame {
    const bytes = this.#chunks.length === 1 ? (this.#chunks[0] as Buffer) : Buffer.concat(this.#chunks);
    const tooLarge = this.#size > LIMITS.request_bytes;
    this.#chunks = [];
    this.#size = 0;
    return tooLarge ? { error: "too_large", headAndTail: bytes } : bytes;
  }
}

/**
 * Splits input into messages. If the first line that is not blank is a `Content-Length` or `Content-Type` header, every
 * message is expected to have headers. Otherwise every line is one message. Replies are framed the same way.
 */
export class Framing {
  readonly #pending = new FrameBuffer();
  #usesHeaders: boolean | undefined;
  #declaredLength: number | undefined;
  #inHeaders = false;
  /** The length of the body being read. */
  #bodyLength: number | undefined;

  constructor(private readonly receive: (frame: Frame) => void) {}

  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      if (this.#bodyLength !== undefined) {
        const end = Math.min(chunk.length, at + this.#bodyLength - this.#pending.size);
        this.#pending.add(chunk.subarray(at, end));
        at = end;
      } else {
        const newline = chunk.indexOf(LF, at);
        this.#pending.add(chunk.subarray(at, newline < 0 ? chunk.length : newline));
        if (newline < 0) return;
        at = newline + 1;
        this.#takeLine();
      }
      if (this.#pending.size === this.#bodyLength) {
        this.#bodyLength = undefined;
        this.receive(this.#pending.take());
      }
    }
  }

  end(): void {
    if (this.#bodyLength === undefined) this.#takeLine();
    if (this.#bodyLength !== undefined || this.#inHeaders) {
      this.receive({
        error: "malformed",
        message: "The input ended inside a message. Check its Content-Length, in bytes.",
      });
    }
  }

  frame(json: string): string {
    return this.#usesHeaders ? `Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}` : `${json}\n`;
  }

  #takeLine(): void {
    const line = this.#pending.take();
    if (!Buffer.isBuffer(line)) return this.receive(line);
    const start = line.toString("latin1", 0, HEAD_BYTES);
    const blank = line.length <= HEAD_BYTES && start.trim() === "";
    if (!blank) this.#usesHeaders ??= HEADER_NAME.test(start);
    if (this.#usesHeaders) this.#takeHeader(start, blank);
    else if (!blank) this.receive(line);
  }

  #takeHeader(line: string, blank: boolean): void {
    if (!blank) {
      this.#inHeaders = true;
      // If the previous body was longer than it declared, its remainder comes before this header on the same line. So
      // the pattern is not anchored at the start.
      const length = /content-length\s*:\s*(\d+)\s*$/i.exec(line)?.[1];
      if (length) this.#declaredLength = Number(length);
    } else if (this.#inHeaders) {
      this.#inHeaders = false;
      this.#bodyLength = this.#declaredLength;
      this.#declaredLength = undefined;
      if (this.#bodyLength === undefined) {
        this.receive({
          error: "malformed",
          message: "A message has no valid Content-Length header. Give its length in bytes.",
        });
      }
    }
  }
}
