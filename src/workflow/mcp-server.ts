// The connection to one `--mcp` server. The server starts on first use, and again after it has failed.

import { Client, ProtocolError, type RequestOptions } from "@modelcontextprotocol/client";
import { cancelled, ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { quoted } from "../text/wording.ts";
import { VERSION } from "../version.ts";
import { abortable } from "../workspace/call.ts";
import { McpProcess } from "./mcp-process.ts";

/** What a missing resource gets: the first before MCP 2026-07-28, and the second since. */
const NOT_FOUND_CODES = [-32002, -32602];

export class McpServer {
  #process: McpProcess | undefined;
  #client: Promise<Client> | undefined;

  constructor(
    private readonly name: string,
    private readonly command: string,
    private readonly cwd: string,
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
    this.#process = new McpProcess(this.command, this.cwd);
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
