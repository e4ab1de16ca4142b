import { ResponseError } from "vscode-jsonrpc";
import type { ErrorCode, ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import type { Tool } from "../tools/tool.ts";
import { VERSION } from "../version.ts";
import type { Method, Server } from "./face.ts";

const TOOL_FAILED = -32010;
const STANDARD_CODES: Partial<Record<ErrorCode, number>> = {
  invalid_arguments: -32602,
  cancelled: -32800,
  internal_error: -32603,
};

function toolMethod(tool: Tool, { runner }: Server): Method {
  return (params, signal) =>
    runner.run(tool, params, { signal }).catch(({ code, message, details }: ToolError) => {
      throw new ResponseError(STANDARD_CODES[code] ?? TOOL_FAILED, message, { ...details, code });
    });
}

/** For editors and scripts: no handshake, a method for each tool, and data for results. */
export function directMethods(server: Server): Record<string, Method> {
  const { toolbox, runner, notes } = server;
  const { roots, maxOutputBytes } = runner.workspace.settings;
  return {
    ping: () => ({}),
    server_info: () => ({
      version: VERSION,
      roots,
      tools: toolbox.offered.map((tool) => tool.name),
      limits: { max_output_bytes: maxOutputBytes, ...LIMITS },
      notes,
    }),
    ...Object.fromEntries(toolbox.offered.map((tool) => [tool.name, toolMethod(tool, server)])),
  };
}
