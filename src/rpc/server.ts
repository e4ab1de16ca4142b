// Connects stdio to the tools: stdin → Transport → vscode-jsonrpc → a method of direct.ts or mcp.ts → Runner.

import { type CancellationToken, ErrorCodes, type MessageConnection, ResponseError } from "vscode-jsonrpc";
import { exit } from "../platform/exit.ts";
import { onHostGone } from "../platform/processes.ts";
import { flushOutput, readInput, roomForOutput, useFastOutputOnSockets, writeOutput } from "../platform/stdio.ts";
import { quoted } from "../text/wording.ts";
import { Runner } from "../tools/core/runner.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { directMethods } from "./direct.ts";
import { Editor } from "./editor.ts";
import { mcpMethods } from "./mcp.ts";
import { keepMemorySmall } from "./memory.ts";
import { Transport } from "./transport.ts";

/** What the methods of both interfaces share. */
export interface Server {
  toolbox: Toolbox;
  runner: Runner;
  connection: MessageConnection;
  /** Fires when stdin has ended. After that, the host cannot reply to a request of ours. */
  inputEnded: AbortSignal;
  /** Warnings from start-up for the user, such as recovery copies that an earlier process left behind. */
  notes: string[];
}

/** Handles one JSON-RPC method. It must call the runner before its first `await`, so that calls keep their order. */
export type MethodHandler = (params: unknown, signal: AbortSignal) => object | Promise<object>;

function toAbortSignal(token: CancellationToken): AbortSignal {
  const controller = new AbortController();
  if (token.isCancellationRequested) controller.abort();
  else token.onCancellationRequested(() => controller.abort());
  return controller.signal;
}

/** Serves the direct and MCP interfaces on stdio, until the input ends. The process exits if the host is gone. */
export async function serve(workspace: Workspace, toolbox: Toolbox, notes: string[]): Promise<void> {
  useFastOutputOnSockets();
  const transport = new Transport(writeOutput);
  const { connection } = transport;
  const input = new AbortController();
  const server: Server = { toolbox, runner: new Runner(workspace), connection, inputEnded: input.signal, notes };
  const editor = new Editor(server);
  const methods = new Map(Object.entries({ ...directMethods(server, editor), ...mcpMethods(server) }));
  const countRequest = keepMemorySmall();
  connection.onRequest((name, params, token) => {
    // A ping leaves no garbage, and may come during long work, when a collection takes longest.
    if (name !== "ping") countRequest();
    const method = methods.get(name);
    if (method) return editor.afterSteps(method(params, toAbortSignal(token)));
    const cause = toolbox.whyWithheld(name) ?? `There is no method ${quoted(name)}`;
    const known = [...methods.keys()].filter((each) => !each.startsWith("notifications/"));
    throw new ResponseError(ErrorCodes.MethodNotFound, `${cause}. The methods are ${known.join(", ")}.`);
  });
  connection.listen();
  onHostGone(() => exit(0));

  await readInput((chunk) => transport.push(chunk).then(roomForOutput));
  input.abort();
  await transport.end();
  await flushOutput();
}
