// A server in a child process, and a vscode-jsonrpc connection to it with one message a line.
import { type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio, spawn } from "node:child_process";
import {
  type CancellationToken,
  CancellationTokenSource,
  createMessageConnection,
  Disposable,
  Event,
  Message,
  type MessageConnection,
} from "vscode-jsonrpc/node";
import { FilewrightError } from "./error.ts";

/** How much of the end of stderr is kept, to say why a server exited. */
const STDERR_CHARACTERS = 2000;

export class Connection {
  readonly process: ChildProcessWithoutNullStreams;
  /** Resolves with the exit status, or null after a signal. */
  readonly exited: Promise<number | null>;
  readonly #rpc: MessageConnection;
  readonly #notified = new Map<string, (params: unknown) => void>();
  #deliver: (message: Message) => void = () => {};
  #disconnected: FilewrightError | undefined;

  constructor([command = "", ...args]: string[], options: SpawnOptionsWithoutStdio = {}) {
    this.process = spawn(command, args, { env: process.env, windowsHide: true, ...options });
    // A write fails only when the server has gone, which its exit reports.
    this.process.stdin.on("error", () => {});
    this.#rpc = this.#listen();
    this.exited = this.#watchExit();
  }

  /** Resolves with the result, or rejects with the server's `ResponseError`. Requests are sent in the order of calls. */
  async send(method: string, params?: unknown, signal?: AbortSignal): Promise<unknown> {
    if (signal?.aborted) throw new FilewrightError("cancelled", "The call was cancelled.");
    const source = new CancellationTokenSource();
    const cancel = (): void => source.cancel();
    signal?.addEventListener("abort", cancel);
    try {
      return await this.#rpc.sendRequest(method, ...(params === undefined ? [] : [params]), source.token);
    } catch (error) {
      throw this.#disconnected ?? error;
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }

  notify(method: string, params?: unknown): void {
    if (!this.#disconnected) this.#rpc.sendNotification(method, ...(params === undefined ? [] : [params]));
  }

  /** Answers the server's requests of this method. The signal fires if the server no longer needs the answer. */
  onRequest<Params>(method: string, answer: (params: Params, signal: AbortSignal) => unknown): void {
    this.#rpc.onRequest(method, (params: Params, token: CancellationToken) => {
      const controller = new AbortController();
      const closed = this.#rpc.onDispose(() => controller.abort());
      token.onCancellationRequested(() => controller.abort());
      return Promise.resolve(answer(params, controller.signal)).finally(() => closed.dispose());
    });
  }

  /** vscode-jsonrpc would queue a notification, and the response after it would overtake it. */
  onNotification<Params>(method: string, handle: (params: Params) => void): void {
    this.#notified.set(method, (params) => queueMicrotask(() => handle(params as Params)));
  }

  /** Ends the server's input. It answers the requests that it has, and exits. */
  async close(): Promise<void> {
    this.process.stdin.end();
    await this.exited;
  }

  protected write(message: Message): void {
    this.process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  protected receive(message: Message): void {
    if (Message.isNotification(message)) this.#notified.get(message.method)?.(message.params);
    this.#deliver(message);
  }

  /** vscode-jsonrpc's own streams have only `Content-Length` framing, and write later, so `close` could overtake them. */
  #listen(): MessageConnection {
    let unfinished = "";
    this.process.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) this.#receiveLine(line);
    });
    const inert = { onError: Event.None, onClose: Event.None, onPartialMessage: Event.None, dispose() {}, end() {} };
    const listen = (deliver: (message: Message) => void): Disposable => {
      this.#deliver = deliver;
      return Disposable.create(() => {});
    };
    const write = async (message: Message): Promise<void> => this.write(message);
    // With any limit set, a response is handled as it arrives. Otherwise it is queued, and the exit could overtake it.
    const options = { maxParallelism: Number.MAX_SAFE_INTEGER };
    const rpc = createMessageConnection({ ...inert, listen }, { ...inert, write }, undefined, options);
    rpc.listen();
    return rpc;
  }

  #receiveLine(line: string): void {
    let message: Message;
    try {
      message = JSON.parse(line);
    } catch {
      this.#disconnect(`The command printed ${JSON.stringify(line.slice(0, 200))}, which is not JSON-RPC.`);
      this.process.kill();
      return;
    }
    this.receive(message);
  }

  #watchExit(): Promise<number | null> {
    let stderr = "";
    this.process.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-STDERR_CHARACTERS);
    });
    return new Promise((resolve) => {
      this.process.on("error", ({ message }) => {
        this.#disconnect(`The server did not start: ${message}. Check the command and the working directory.`);
        resolve(null);
      });
      this.process.on("close", (status, signal) => {
        this.#disconnect(`The server exited with ${signal ?? `status ${status}`}. ${stderr}`.trim());
        resolve(status);
      });
    });
  }

  /** Fails the requests that are waiting, and all later ones. */
  #disconnect(message: string): void {
    this.#disconnected ??= new FilewrightError("disconnected", message);
    this.#rpc.dispose();
  }
}
