// Passes messages between the framing and vscode-jsonrpc. By itself, that library leaves bad JSON, batches and
// `id: null` unanswered, and treats the ids 1 and "1" as equal. So the transport answers invalid messages itself,
// splits batches, and gives each request a new internal id. It puts the client's id back on the reply.
import {
  CancellationReceiverStrategy,
  type CancellationSenderStrategy,
  createMessageConnection,
  type DataCallback,
  Disposable,
  ErrorCodes,
  Event,
  type Message,
  type MessageConnection,
  RAL,
} from "vscode-jsonrpc";
import { LIMITS } from "../limits.ts";
import { sizeInWords } from "../text/wording.ts";
import { isRecord } from "../tools/core/arguments.ts";
import { type Frame, Framing } from "./framing.ts";

/** Keeps a client's id exact. A number that a double cannot hold stays as the text that was sent. */
interface RawJson {
  readonly rawJSON: string;
}

type Id = string | number | RawJson | null;

// TypeScript's library does not have JSON's access to source text yet.
const json = JSON as unknown as {
  rawJSON(text: string): RawJson;
  isRawJSON(value: unknown): value is RawJson;
  parse(text: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
};

const ID_KEYS = ["id", "requestId", "progressToken"];
const LONG_NUMBER_ID = new RegExp(String.raw`"(?:${ID_KEYS.join("|")})"\s*:\s*-?(?:[\d.]{16}|[\d.]+[eE])`);

function parseRpcMessage(text: string): unknown {
  // A reviver is slow, and few messages need one.
  if (!LONG_NUMBER_ID.test(text)) return JSON.parse(text);
  return json.parse(text, (key, value, { source }) =>
    ID_KEYS.includes(key) && typeof value === "number" && !Number.isSafeInteger(value) ? json.rawJSON(source) : value,
  );
}

function isId(id: unknown): id is Id {
  return id === null || typeof id === "string" || typeof id === "number" || json.isRawJSON(id);
}

function isSameId(a: unknown, b: unknown): boolean {
  return json.isRawJSON(a) && json.isRawJSON(b) ? a.rawJSON === b.rawJSON : a === b;
}

/** Finds the id of an oversized request in its head and tail. Clients put the id either before `params` or last. */
function findId(headAndTail: Buffer): Id {
  const field = String.raw`"id"\s*:\s*(-?\d+|"[\w .:/-]*")`;
  const text = headAndTail.toString();
  const found = new RegExp(`^[^{]*\\{[^{]*?${field}`).exec(text) ?? new RegExp(`${field}[^{}]*\\}\\s*$`).exec(text);
  if (!found?.[1]) return null;
  return found[1].startsWith('"') ? found[1].slice(1, -1) : json.rawJSON(String(BigInt(found[1])));
}

/** Called once for each message, with its reply, or with undefined if it gets no reply. */
type Respond = (reply: object | undefined) => void;

interface PendingRequest {
  /** Undefined for a notification. */
  id: Id | undefined;
  respond: Respond;
  /** Set by an MCP cancellation, because MCP says that a cancelled request gets no reply. */
  suppressReply?: boolean;
  /** Roughly the memory that it holds. */
  bytes: number;
}

/** No more input is read while the unanswered requests hold this much. Each counts as its size and an overhead. */
const MAX_PENDING_BYTES = LIMITS.request_bytes;
const REQUEST_OVERHEAD_BYTES = 16 * 1024;

const utf8 = new TextDecoder("utf-8", { fatal: true });

function errorResponse(id: Id, code: number, message: string, data?: object): object {
  return { jsonrpc: "2.0", id, error: { code, message, data } };
}

function validationError({ jsonrpc, method, id, params }: Record<string, unknown>): string | undefined {
  if (jsonrpc !== "2.0") return 'A request needs "jsonrpc": "2.0".';
  if (typeof method !== "string") return "A request needs a method, as a string.";
  if (id !== undefined && !isId(id)) return "An id is a string or a number.";
  if (params !== undefined && typeof params !== "object") return "params is an object of named arguments.";
  return undefined;
}

function tooLargeResponse(headAndTail: Buffer): object {
  const message = `The request is over ${sizeInWords(LIMITS.request_bytes)}. Send it in smaller parts.`;
  return errorResponse(findId(headAndTail), -32010, message, { code: "too_large" });
}

/**
 * vscode-jsonrpc needs a runtime abstraction layer (RAL). Since we supply the reader and writer, it uses only the
 * timers. Its own layer for Node would also load sockets and crypto, which slows start-up.
 */
function installTimers(): void {
  const timer = {
    setImmediate(callback: () => void): Disposable {
      const handle = setImmediate(callback);
      return Disposable.create(() => clearImmediate(handle));
    },
    setTimeout(callback: () => void, ms: number): Disposable {
      const handle = setTimeout(callback, ms);
      return Disposable.create(() => clearTimeout(handle));
    },
  };
  RAL.install({ timer, console } as unknown as RAL);
}

/** vscode-jsonrpc counts our requests from 0, but MCP's official client ignores the cancellation of that id. */
const FIRST_OWN_ID = 1;

export class Transport {
  readonly connection: MessageConnection;
  #deliver: DataCallback = () => {};
  readonly #framing = new Framing((frame) => this.#receiveFrame(frame));
  readonly #pending = new Map<number, PendingRequest>();
  /** The methods of our own requests that await a reply, by their ids on the wire. */
  readonly #asked = new Map<unknown, unknown>();
  #nextInternalId = 0;
  #pendingBytes = 0;
  #onAnswer: (() => void) | undefined;

  constructor(private readonly output: (text: string) => void) {
    installTimers();
    const inert = { onError: Event.None, onClose: Event.None, onPartialMessage: Event.None, dispose() {}, end() {} };
    const listen = (deliver: DataCallback): Disposable => {
      this.#deliver = deliver;
      return Disposable.create(() => {});
    };
    const write = async (message: Message): Promise<void> => this.#route(message);
    const sender: CancellationSenderStrategy = {
      sendCancellation: (connection, internalId) => {
        const id = Number(internalId) + FIRST_OWN_ID;
        // MCP's methods have a slash in their names, and it has a notification of its own for this.
        const isMcp = String(this.#asked.get(id)).includes("/");
        this.#asked.delete(id);
        return isMcp
          ? connection.sendNotification("notifications/cancelled", { requestId: id })
          : connection.sendNotification("$/cancelRequest", { id });
      },
      cleanup: () => {},
    };
    this.connection = createMessageConnection({ ...inert, listen }, { ...inert, write }, undefined, {
      cancellationStrategy: { receiver: CancellationReceiverStrategy.Message, sender },
    });
  }

  /** Takes a chunk of input. Resolves when there is room for another. */
  async push(chunk: Buffer): Promise<void> {
    this.#framing.push(chunk);
    // One request alone never pauses the input, so that it can be cancelled. Nor do any while they wait for a reply.
    while (this.#pendingBytes > MAX_PENDING_BYTES && this.#pending.size > 1 && this.#asked.size === 0)
      await this.#nextAnswer();
  }

  /** Marks the end of input. Resolves when every request received has been answered. */
  async end(): Promise<void> {
    this.#framing.end();
    while (this.#pending.size > 0) await this.#nextAnswer();
  }

  #nextAnswer(): Promise<void> {
    return new Promise((resolve) => {
      this.#onAnswer = resolve;
    });
  }

  readonly #send: Respond = (message) => {
    if (message) this.output(this.#framing.frame(JSON.stringify(message)));
  };

  #receiveFrame(frame: Frame): void {
    if (!Buffer.isBuffer(frame)) {
      return this.#send(
        frame.error === "malformed"
          ? errorResponse(null, ErrorCodes.ParseError, frame.message)
          : tooLargeResponse(frame.headAndTail),
      );
    }
    let parsed: unknown;
    try {
      parsed = parseRpcMessage(utf8.decode(frame));
    } catch (error) {
      const message = `The message is not JSON in UTF-8 (${(error as Error).message}). Send one whole JSON value a message.`;
      return this.#send(errorResponse(null, ErrorCodes.ParseError, message));
    }
    if (Array.isArray(parsed) && parsed.length > 0) this.#receiveBatch(parsed, frame.length);
    else this.#receive(parsed, frame.length, this.#send);
  }

  #receiveBatch(messages: unknown[], size: number): void {
    const replies: (object | undefined)[] = [];
    let waiting = messages.length;
    for (const [index, message] of messages.entries()) {
      this.#receive(message, Math.ceil(size / messages.length), (reply) => {
        replies[index] = reply;
        if (--waiting === 0 && replies.some(Boolean)) this.#send(replies.filter(Boolean));
      });
    }
  }

  #receive(message: unknown, size: number, respond: Respond): void {
    if (!isRecord(message))
      return respond(errorResponse(null, ErrorCodes.InvalidRequest, "A request is a JSON object."));
    if (!("method" in message) && ("result" in message || "error" in message || this.#asked.has(message.id))) {
      this.#receiveReply(message);
      return respond(undefined);
    }
    const { method, params } = message;
    const id = message.id as Id | undefined;
    const invalid = validationError(message);
    if (invalid) return respond(errorResponse(isId(id) ? id : null, ErrorCodes.InvalidRequest, invalid));
    if (method === "$/cancelRequest" || method === "notifications/cancelled") {
      if (isRecord(params)) this.#cancel(params.id ?? params.requestId, method === "notifications/cancelled");
      return respond(id === undefined ? undefined : { jsonrpc: "2.0", id, result: {} });
    }
    const internalId = this.#nextInternalId++;
    const bytes = size + REQUEST_OVERHEAD_BYTES;
    this.#pending.set(internalId, { id, respond, bytes });
    this.#pendingBytes += bytes;
    this.#deliver({ jsonrpc: "2.0", id: internalId, method, params } as Message);
  }

  /** Only the first reply counts. vscode-jsonrpc would let a second take its place, and wait on after an empty one. */
  #receiveReply({ id, result = null, error }: Record<string, unknown>): void {
    if (this.#asked.delete(id))
      this.#deliver({ jsonrpc: "2.0", id: Number(id) - FIRST_OWN_ID, result, error } as Message);
  }

  /** Cancels every pending request that the client sent with this id. */
  #cancel(id: unknown, suppressReply: boolean): void {
    for (const [internalId, request] of this.#pending) {
      if (id === undefined || !isSameId(request.id, id)) continue;
      request.suppressReply ||= suppressReply;
      this.#deliver({ jsonrpc: "2.0", method: "$/cancelRequest", params: { id: internalId } } as Message);
    }
  }

  /**
   * Handles what vscode-jsonrpc writes. Our own requests and notifications go straight out; replies get their id back.
   */
  #route(message: Message & { id?: number }): void {
    if ("method" in message) {
      if (message.id === undefined) return this.#send(message);
      const id = message.id + FIRST_OWN_ID;
      this.#asked.set(id, message.method);
      this.#onAnswer?.();
      return this.#send({ ...message, id });
    }
    const request = this.#pending.get(message.id ?? -1);
    if (!request) return;
    const { id, respond, suppressReply } = request;
    // Serialising may throw, and the error reply that follows must still find the request pending.
    respond(id === undefined || suppressReply ? undefined : { ...message, id });
    this.#pending.delete(message.id ?? -1);
    this.#pendingBytes -= request.bytes;
    this.#onAnswer?.();
  }
}
