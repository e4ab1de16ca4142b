// A small line-framed client, shared by the tests, the soak and the benchmark.
import { type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio, spawn } from "node:child_process";
import { join } from "node:path";

// Deno would otherwise ask its makers' server for news of a release.
process.env.DENO_NO_UPDATE_CHECK = "1";

const project = join(import.meta.dirname, "..");

export function commandFor(runtime: string): string[] {
  if (runtime === "bun") return [join(project, "dist/filewright")];
  return [join(project, "node_modules/deno/deno"), "run", "-A", join(project, "src/main.ts")];
}

// biome-ignore lint/suspicious/noExplicitAny: callers look into replies of every shape
export type Json = any;

export class Client {
  readonly process: ChildProcessWithoutNullStreams;
  /** Settles with the exit status, or null after a signal. */
  readonly exited: Promise<number | null>;
  /** Messages that answer no request of this client's, such as notifications. */
  readonly unsolicited: Json[] = [];
  stderr = "";
  readonly #waiting = new Map<unknown, PromiseWithResolvers<Json>>();
  #lastId = 0;

  constructor([command = "", ...args]: string[], options: SpawnOptionsWithoutStdio = {}) {
    this.process = spawn(command, args, { env: process.env, ...options });
    this.process.stdin.on("error", () => {});
    this.process.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr += text;
    });
    let unfinished = "";
    this.process.stdout.setEncoding("utf8").on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) this.#receive(JSON.parse(line));
    });
    this.exited = new Promise((resolve) => this.process.on("close", resolve));
    this.exited.then(() => {
      for (const { reject } of this.#waiting.values()) reject(new Error(`The server exited. ${this.stderr}`));
    });
  }

  get lastId(): number {
    return this.#lastId;
  }

  notify(method: string, params?: unknown): void {
    this.process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", method, params })}\n`);
  }

  /** The whole reply. */
  request(method: string, params?: unknown): Promise<Json> {
    const id = ++this.#lastId;
    const reply = Promise.withResolvers<Json>();
    this.#waiting.set(id, reply);
    this.process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    return reply.promise;
  }

  /** The result. An error reply throws. */
  async call(method: string, params?: unknown): Promise<Json> {
    const { result, error } = await this.request(method, params);
    if (error) throw new Error(`${method}: ${JSON.stringify(error)}`);
    return result;
  }

  /** The error's `data`, with its `message`. A result throws. */
  async fail(method: string, params?: unknown): Promise<Json> {
    const { result, error } = await this.request(method, params);
    if (!error) throw new Error(`${method} succeeded: ${JSON.stringify(result).slice(0, 500)}`);
    return { ...error.data, message: error.message };
  }

  /** The text that a model would get. */
  async text(name: string, args?: unknown): Promise<string> {
    return (await this.call("tools/call", { name, arguments: args })).content[0].text;
  }

  async stop(): Promise<void> {
    for (const { promise } of this.#waiting.values()) promise.catch(() => {});
    this.#waiting.clear();
    this.process.kill("SIGTERM");
    await this.exited;
  }

  #receive(message: Json): void {
    const reply = "method" in message ? undefined : this.#waiting.get(message.id);
    if (!reply) this.unsolicited.push(message);
    else this.#waiting.delete(message.id);
    reply?.resolve(message);
  }
}
