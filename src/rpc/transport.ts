// Stands between the framing and vscode-jsonrpc, which by itself leaves bad JSON, batches and `id: null` unanswered,
// and takes the ids 1 and "1" for the same. So it sees each request alone, under a fresh number.
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  type DataCallback,
  type Disposable,
  ErrorCodes,
  type Message,
  type MessageReader,
  type MessageWriter,
} from "vscode-jsonrpc";
import { LIMITS } from "../limits.ts";
import { sizeInWords } from "../text/wording.ts";
import { isRecord } from "../tools/arguments.ts";
import { type Frame, Framing } from "./framing.ts";

type Id = string | number | null;
/** Gets the reply to a message, or undefined if there is to be none. */
type Answer = (reply: object | undefined) => void;

interface OpenRequest {
  /** Undefined for a notification. */
  id: Id | undefined;
  answer: Answer;
  /** MCP wants no reply to a request that it has cancelled. */
  silenced?: boolean;
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

function failure(id: Id, code: number, message: string, data?: object): object {
  return { jsonrpc: "2.0", id, error: { code, message, data } };
}

function isId(id: unknown): id is Id {
  return id === null || typeof id === "string" || typeof id === "number";
}

function requestProblem({ jsonrpc, method, id, params }: Record<string, unknown>): string | undefined {
  if (jsonrpc !== "2.0") return 'A request needs "jsonrpc": "2.0".';
  if (typeof method !== "string") return "A request needs a method, as a string.";
  if (id !== undefined && !isId(id)) return "An id is a string or a number.";
  if (params !== undefined && typeof params !== "object") return "params is an object of named arguments.";
  return undefined;
}

/** The id of a request that was not kept whole: it stands before `params`, or last of all. */
function idIn(ends: Buffer): Id {
  const field = String.raw`"id"\s*:\s*(-?\d+|"[\w .:/-]*")`;
  const text = ends.toString();
  const found = new RegExp(`^[^{]*\\{[^{]*?${field}`).exec(text) ?? new RegExp(`${field}[^{}]*\\}\\s*$`).exec(text);
  if (!found?.[1]) return null;
  return found[1].startsWith('"') ? found[1].slice(1, -1) : Number(found[1]);
}

function tooLarge(ends: Buffer): object {
  const message = `The request is over ${sizeInWords(LIMITS.request_bytes)}. Send it in smaller parts.`;
  return failure(idIn(ends), -32010, message, { code: "too_large" });
}

class Reader extends AbstractMessageReader {
  deliver: DataCallback = () => {};

  listen(callback: DataCallback): Disposable {
    this.deliver = callback;
    return { dispose: () => {} };
  }
}

class Writer extends AbstractMessageWriter {
  constructor(readonly write: (message: Message) => Promise<void>) {
    super();
  }

  end(): void {}
}

export class Transport {
  readonly #reader = new Reader();
  readonly reader: MessageReader = this.#reader;
  readonly writer: MessageWriter = new Writer(async (message) => this.#route(message));
  readonly #framing = new Framing((frame) => this.#receiveFrame(frame));
  readonly #open = new Map<number, OpenRequest>();
  #nextNumber = 0;
  #whenIdle: (() => void) | undefined;

  constructor(private readonly output: (text: string) => void) {}

  push(chunk: Buffer): void {
    this.#framing.push(chunk);
  }

  /** Ends the input. Settles when everything received has been answered. */
  end(): Promise<void> {
    this.#framing.end();
    return new Promise((resolve) => {
      this.#whenIdle = resolve;
      if (this.#open.size === 0) resolve();
    });
  }

  readonly #send: Answer = (message) => {
    if (message) this.output(this.#framing.frame(JSON.stringify(message)));
  };

  #receiveFrame(frame: Frame): void {
    if (!Buffer.isBuffer(frame)) {
      return this.#send(
        frame.fault === "broken" ? failure(null, ErrorCodes.ParseError, frame.why) : tooLarge(frame.ends),
      );
    }
    let parsed: unknown;
    try {
      parsed = JSON.parse(utf8.decode(frame));
    } catch (error) {
      const message = `The message is not JSON in UTF-8 (${(error as Error).message}). Send one whole JSON value a message.`;
      return this.#send(failure(null, ErrorCodes.ParseError, message));
    }
    if (Array.isArray(parsed) && parsed.length > 0) this.#receiveBatch(parsed);
    else this.#receive(parsed, this.#send);
  }

  #receiveBatch(messages: unknown[]): void {
    const replies: (object | undefined)[] = [];
    let waiting = messages.length;
    for (const [index, message] of messages.entries()) {
      this.#receive(message, (reply) => {
        replies[index] = reply;
        if (--waiting === 0 && replies.some(Boolean)) this.#send(replies.filter(Boolean));
      });
    }
  }

  #receive(message: unknown, answer: Answer): void {
    if (!isRecord(message)) return answer(failure(null, ErrorCodes.InvalidRequest, "A request is a JSON object."));
    if (!("method" in message) && ("result" in message || "error" in message)) {
      this.#reader.deliver(message as unknown as Message);
      return answer(undefined);
    }
    const { method, params } = message;
    const id = message.id as Id | undefined;
    const problem = requestProblem(message);
    if (problem) return answer(failure(isId(id) ? id : null, ErrorCodes.InvalidRequest, problem));
    if (method === "$/cancelRequest" || method === "notifications/cancelled") {
      if (isRecord(params)) this.#cancel(params.id ?? params.requestId, method === "notifications/cancelled");
      return answer(id === undefined ? undefined : { jsonrpc: "2.0", id, result: {} });
    }
    const number = this.#nextNumber++;
    this.#open.set(number, { id, answer });
    this.#reader.deliver({ jsonrpc: "2.0", id: number, method, params } as Message);
  }

  #cancel(id: unknown, silently: boolean): void {
    for (const [number, request] of this.#open) {
      if (id === undefined || request.id !== id) continue;
      request.silenced ||= silently;
      this.#reader.deliver({ jsonrpc: "2.0", method: "$/cancelRequest", params: { id: number } } as Message);
    }
  }

  #route(message: Message & { id?: number }): void {
    if ("method" in message) return this.#send(message);
    const request = this.#open.get(message.id ?? -1);
    if (!request) return;
    const { id, answer, silenced } = request;
    // Serialising may throw, and the error reply that follows must still find the request open.
    answer(id === undefined || silenced ? undefined : { ...message, id });
    this.#open.delete(message.id ?? -1);
    if (this.#open.size === 0) this.#whenIdle?.();
  }
}
