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
import { type ProcessGroup, startServer } from "../platform/process-group.ts";
import { quoted, sizeInWords } from "../text/wording.ts";
import { VERSION } from "../version.ts";
import { abortable } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** What a missing resource gets: the first before MCP 2026-07-28, and the second since. */
const NOT_FOUND_CODES = [-32002, -32602];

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

  constructor(command: string, workspace: Workspace) {
    const options = { cwd: workspace.roots.first, env: process.env };
    this.#group = startServer(command, options, workspace, (how, stderr) => {
      const lastWords = stderr && ` Its stderr ends: ${JSON.stringify(stderr)}.`;
      this.#fail("io_error", `It ${how}.${lastWords} Check its --mcp command.`);
    });
  }

  async start(): Promise<void> {
    this.#group.leader.stdout?.on("data", (chunk: Buffer) => this.#receive(chunk));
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
