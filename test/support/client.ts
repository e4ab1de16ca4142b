// The client's connection, with what the tests and scripts need to see of the wire: ids, whole responses and stderr.
import type { SpawnOptionsWithoutStdio } from "node:child_process";
import { join } from "node:path";
import { Message, ResponseError } from "vscode-jsonrpc/node";
import { Connection } from "../../src/client/connection.ts";

// Stops Deno from checking online for a newer release.
process.env.DENO_NO_UPDATE_CHECK = "1";

const project = join(import.meta.dirname, "../..");

export function commandFor(runtime: string): string[] {
  if (runtime === "bun") return [join(project, "dist/filewright")];
  return [join(project, "node_modules/deno/deno"), "run", "-A", join(project, "src/main.ts")];
}

// biome-ignore lint/suspicious/noExplicitAny: callers look into replies of every shape
export type Json = any;

export class Client extends Connection {
  /** Messages that answer no request of this client's, such as notifications. Requests among them get no reply. */
  readonly unsolicited: Json[] = [];
  stderr = "";
  /** The id of the latest request. */
  lastId = -1;
  readonly #waiting = new Set<unknown>();
  #stopped = false;

  constructor(commandLine: string[], options?: SpawnOptionsWithoutStdio) {
    // Without `env`, Bun would pass on the variables as they were at its start.
    super(commandLine, { env: process.env, ...options });
    this.process.stderr.on("data", (text: string) => {
      this.stderr += text;
    });
  }

  /** Sends a request and returns the response's `result` or `error`. */
  async request(method: string, params?: unknown): Promise<Json> {
    try {
      return { result: await this.send(method, params) };
    } catch (error) {
      if (error instanceof ResponseError) return { error: error.toJson() };
      // A request that was left waiting on purpose must not fail the next test.
      if (this.#stopped) return new Promise(() => {});
      throw error;
    }
  }

  /** Sends a request and returns its result. Throws if the response is an error. */
  async call(method: string, params?: unknown): Promise<Json> {
    const { result, error } = await this.request(method, params);
    if (error) throw new Error(`${method}: ${JSON.stringify(error)}`);
    return result;
  }

  /** Sends a request that should fail, and returns the error's `data` and `message`. Throws if it succeeds. */
  async fail(method: string, params?: unknown): Promise<Json> {
    const { result, error } = await this.request(method, params);
    if (!error) throw new Error(`${method} succeeded: ${JSON.stringify(result).slice(0, 500)}`);
    return { ...error.data, message: error.message };
  }

  /** Calls a tool over MCP, and returns the text that a model would get. */
  async text(name: string, args?: unknown): Promise<string> {
    return (await this.call("tools/call", { name, arguments: args })).content[0].text;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.process.kill("SIGTERM");
    await this.exited;
  }

  protected override write(message: Message): void {
    if (Message.isRequest(message)) {
      this.lastId = message.id as number;
      this.#waiting.add(message.id);
    }
    super.write(message);
  }

  protected override receive(message: Message): void {
    if (Message.isResponse(message) && this.#waiting.delete(message.id)) super.receive(message);
    else this.unsolicited.push(message);
  }
}
