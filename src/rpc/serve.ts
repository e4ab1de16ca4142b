import { type CancellationToken, createMessageConnection, ErrorCodes, RAL, ResponseError } from "vscode-jsonrpc";
import { exit } from "../platform/exit.ts";
import { onHostGone } from "../platform/host.ts";
import { flushOutput, ownOutputIfHosted, readInput, writeOutput } from "../platform/stdio.ts";
import { Runner } from "../tools/runner.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { directMethods } from "./direct.ts";
import type { Server } from "./face.ts";
import { mcpMethods } from "./mcp.ts";
import { Transport } from "./transport.ts";

/** With our own reader and writer, the library needs only timers. Its Node layer would load sockets and crypto too. */
function installTimers(): void {
  const disposable =
    <Handle>(start: (callback: () => void, ms?: number) => Handle, stop: (handle: Handle) => void) =>
    (callback: () => void, ms?: number): { dispose(): void } => {
      const handle = start(callback, ms);
      return { dispose: () => stop(handle) };
    };
  const timer = {
    setImmediate: disposable((callback) => setImmediate(callback), clearImmediate),
    setTimeout: disposable((callback, ms) => setTimeout(callback, ms), clearTimeout),
  };
  RAL.install({ timer, console } as unknown as RAL);
}

function signalOf(token: CancellationToken): AbortSignal {
  const controller = new AbortController();
  if (token.isCancellationRequested) controller.abort();
  else token.onCancellationRequested(() => controller.abort());
  return controller.signal;
}

/** Serves both faces on stdio until the input ends or the host is gone. */
export async function serve(workspace: Workspace, toolbox: Toolbox, notes: string[]): Promise<never> {
  installTimers();
  ownOutputIfHosted();
  const transport = new Transport(writeOutput);
  const connection = createMessageConnection(transport.reader, transport.writer);
  const inputEnded = readInput((chunk) => transport.push(chunk));
  const server: Server = { toolbox, runner: new Runner(workspace), connection, inputEnded, notes };
  const methods = new Map(Object.entries({ ...directMethods(server), ...mcpMethods(server) }));
  connection.onRequest((name, params, token) => {
    const method = methods.get(name);
    if (!method) throw new ResponseError(ErrorCodes.MethodNotFound, toolbox.explainMissing(name));
    return method(params, signalOf(token));
  });
  connection.listen();
  onHostGone(() => exit(0));

  await inputEnded;
  await transport.end();
  await flushOutput();
  return exit(0);
}
