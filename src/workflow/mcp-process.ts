// Carries the MCP client's messages to and from a command. The library's own stdio transport is not used because it
// leaves the command's children running, and does not say how the command ended.
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { ProcessGroup } from "../platform/process-group.ts";
import { bashProgram } from "../platform/programs.ts";
import { sizeInWords } from "../text/wording.ts";

const STDERR_CHARACTERS = 500;
/** After the command exits, its last output is waited for this long, since a child of it may keep the pipes open. */
const LAST_OUTPUT_MS = 100;

export class McpProcess implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  /** Why the connection ended, unless it was closed from this side. */
  failure: ToolError | undefined;
  closed = false;
  readonly #buffer = new ReadBuffer({ maxBufferSize: LIMITS.download_bytes });
  readonly #group: ProcessGroup;
  #stderr = "";

  constructor(command: string, cwd: string) {
    // Without --norc, bash takes a socket on stdin for a remote login and runs ~/.bashrc.
    this.#group = new ProcessGroup(bashProgram(), ["--norc", "-c", command], { cwd, env: process.env });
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
      this.#fail(
        "too_large",
        `It sent a message of over ${sizeInWords(LIMITS.download_bytes)}. Read a smaller resource.`,
      );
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
