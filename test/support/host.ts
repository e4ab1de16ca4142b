// A caller that answers the server's own requests: on the wire, or as one of MCP's official clients.
import { Client as StatelessClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as StatelessTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { afterTest } from "./cleanup.ts";
import { scratch, until } from "./scratch.ts";
import { command } from "./server.ts";

/** Waits for the server's next message of this method, and takes it from `unsolicited`. */
export async function received(server, method) {
  const index = () => server.unsolicited.findIndex((message) => message.method === method);
  await until(() => index() >= 0);
  return server.unsolicited.splice(index(), 1)[0];
}

/** `body` has the `result` or the `error`. */
export function reply(server, { id }, body) {
  server.process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...body })}\n`);
}

const INFO = { name: "test", version: "1" };

const CLIENTS = {
  "the handshake client": (capabilities) => [
    new Client(INFO, { capabilities }),
    StdioClientTransport,
    ElicitRequestSchema,
  ],
  "the 2026-07-28 client": (capabilities) => [
    new StatelessClient(INFO, { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    StatelessTransport,
    "elicitation/create",
  ],
};
export const MCP_CLIENTS = Object.keys(CLIENTS);

/** With `respond`, the client can show forms. */
export async function mcpClient(kind, folder, options, respond) {
  const [client, Transport, request] = CLIENTS[kind](respond ? { elicitation: { form: {} } } : {});
  if (respond) client.setRequestHandler(request, ({ params }) => respond(params));
  const args = [...command.slice(1), folder.root, ...options, "--state-dir", scratch().root];
  await client.connect(new Transport({ command: command[0], args, env: process.env }));
  afterTest(() => client.close());
  return client;
}
