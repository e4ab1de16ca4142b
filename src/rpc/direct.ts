// The direct interface, for editors and scripts. It has no handshake, each tool is a method, and results are data.
import { ResponseError } from "vscode-jsonrpc";
import type { ErrorCode, ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { reportOf, type Tool } from "../tools/core/tool.ts";
import { VERSION } from "../version.ts";
import { unnamedSession } from "../workspace/session/session.ts";
import type { MethodHandler, Server } from "./server.ts";

const TOOL_FAILED = -32010;
/** The errors that have a standard JSON-RPC code. Every other error is sent as `TOOL_FAILED`. */
const STANDARD_CODES: Partial<Record<ErrorCode, number>> = {
  invalid_arguments: -32602,
  cancelled: -32800,
  internal_error: -32603,
};

function toolMethod(tool: Tool, { runner }: Server, session: string): MethodHandler {
  return (params, signal) =>
    runner.run(tool, params, { session, signal, reader: "program" }).then(
      (result) => reportOf(tool, result),
      ({ code, message, details }: ToolError) => {
        throw new ResponseError(STANDARD_CODES[code] ?? TOOL_FAILED, message, { ...details, code });
      },
    );
}

/** The methods of the direct interface, by name. */
export function directMethods(server: Server): Record<string, MethodHandler> {
  const { toolbox, runner, notes } = server;
  const { settings } = runner.workspace;
  const session = unnamedSession("direct");
  return {
    ping: () => ({}),
    server_info: () => ({
      version: VERSION,
      roots: settings.roots,
      tools: toolbox.offered.map((tool) => tool.name),
      limits: { max_output_bytes: settings.maxOutputBytes, ...LIMITS },
      notes,
    }),
    ...Object.fromEntries(toolbox.offered.map((tool) => [tool.name, toolMethod(tool, server, session)])),
  };
}
