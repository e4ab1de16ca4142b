// The connection to one `--mcp` server. The server starts on first use, and again after it has failed.

import {
  Client,
  type JSONRPCMessage,
  ProtocolError,
  ReadBuffer,
  type RequestOptions,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { cancelled, ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { ProcessGroup } from "../platform/process-group.ts";
import { bashProgram } from "../platform/programs.ts";
import { quoted, sizeInWords } from "../text/wording.ts";
import { VERSION } from "../version.ts";
import { abortable } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** What a missing resource gets: the first before MCP 2026-07-28, and the second since. */
const NOT_FOUND_CODES = [-32002, -32602];
const STDERR_CHARACTERS = 500;
/** After the command exits, its last output is waited for this long, since a child of it may keep the pipes open. */
const LAST_OUTPUT_MS = 100;

/**
 * Carries the client's messages to and from a command. The library's own stdio transport leaves the command's children
 * running, and does not say how the command ended.
 */
class McpProcess implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  /** Why the connection ended, unless it was closed from this side. */
  failure: ToolError | undefined;
  closed = false;
  readonly #buffer = new ReadBuffer({ maxBufferSize: LIMITS.download_bytes });
  readonly #group: ProcessGroup;
  #stderr = "";

  constructor(command: string, workspace: Workspace) {
    const options = { cwd: workspace.roots.first, env: process.env };
    // Without --norc, bash takes a socket on stdin for a remote login and runs ~/.bashrc.
    this.#group = new ProcessGroup(bashProgram(), ["--norc", "-c", command], options, workspace);
  }

  async start(): Promise<void> {
    const { leader } = this.#group;
    leader.on("error", ({ message }) => this.#fail("io_error", `It could not be started: ${message}.`));
    if (leader.pid === undefined) return;
    const exited = (status: number | null, signal: string | null): void => {
      const lastWords = this.#stderr.trim() && ` Its stderr ends: ${JSON.stringify(this.#stderr.trim())}.`;
      this.#fail("io_error", `It exited with ${signal ?? `status ${status}`}.${lastWords} Check its --mcp command.`);
    };
    leader.on("close", exited).on("exit", (status, signal) => setTimeout(exited, LAST_OUTPUT_MS, status, signal));
    leader.stdin.on("error", () => {});
    leader.stdout.on("data", (chunk: Buffer) => this.#receive(chunk));
    leader.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_CHARACTERS);
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#group.leader.stdin?.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    this.onclose?.();
    await this.#group.stop();
  }

  #fail(code: "io_error" | "too_large", message: string): void {
    if (!this.closed) this.failure = new ToolError(code, message);
    void this.close();
  }

  #receive(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch {
      const limit = sizeInWords(LIMITS.download_bytes);
      this.#fail("too_large", `It sent a message of over ${limit}. Read a smaller resource.`);
    }
    while (!this.closed) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Some servers log to stdout. A line that is no message is skipped.
      }
    }
  }
}

export class McpServer {
  #process: McpProcess | undefined;
  #client: Promise<Client> | undefined;

  constructor(
    private readonly name: string,
    private readonly command: string,
    private readonly workspace: Workspace,
  ) {}

  /** Runs `work`, which with the server's start must end within the time limit. Failures are `ToolError`s. */
  async use<T>(work: (client: Client, options: RequestOptions) => Promise<T>, cancel: AbortSignal): Promise<T> {
    const timeout = AbortSignal.timeout(LIMITS.work_ms);
    const signal = AbortSignal.any([cancel, timeout]);
    if (!this.#client || this.#process?.closed) this.#client = this.#connect();
    try {
      const client = await abortable(this.#client, signal);
      if (client.getServerCapabilities()?.resources) return await work(client, { signal });
      throw new ToolError("unsupported", "It offers no resources, and mcp:// reads nothing else.");
    } catch (error) {
      if (cancel.aborted) throw cancelled();
      if (timeout.aborted) void this.#process?.close();
      throw this.#explain(error, timeout.aborted).within(`The MCP server ${this.name}`);
    }
  }

  /** The handshake is tried first, because some older servers exit if any other request comes before it. */
  #connect(): Promise<Client> {
    return this.#start("legacy").catch((error) => {
      if (error instanceof ProtocolError) return this.#start("auto");
      throw error;
    });
  }

  async #start(mode: "legacy" | "auto"): Promise<Client> {
    // The time limit ends a list whose pages never do, so the pages are not counted.
    const client = new Client(
      { name: "filewright", version: VERSION },
      { versionNegotiation: { mode }, listMaxPages: 0 },
    );
    this.#process = new McpProcess(this.command, this.workspace);
    await client.connect(this.#process);
    return client;
  }

  #explain(error: unknown, timedOut: boolean): ToolError {
    if (timedOut) {
      const message = `It did not answer within ${LIMITS.work_ms / 1000} s, and was stopped. The next read starts it again.`;
      return new ToolError("timeout", message);
    }
    if (error instanceof ToolError) return error;
    if (this.#process?.failure) return this.#process.failure;
    const message = quoted((error as Error).message);
    if (error instanceof ProtocolError && NOT_FOUND_CODES.includes(error.code)) {
      return new ToolError("not_found", `It answered ${message}. Read mcp://${this.name}/ to list its resources.`);
    }
    return new ToolError("io_error", `The request failed with ${message}. Check the address, and its --mcp command.`);
  }
}
