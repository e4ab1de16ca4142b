// The direct interface, for hosts, editors and scripts. It has no handshake, each tool is a method, and results are data.
import { ResponseError } from "vscode-jsonrpc";
import { type ErrorCode, ToolError, toToolError } from "../errors.ts";
import type { Image } from "../formats/format.ts";
import { LIMITS } from "../limits.ts";
import { isRecord } from "../tools/core/arguments.ts";
import { reportOf, type Tool } from "../tools/core/tool.ts";
import { VERSION } from "../version.ts";
import { namedSession, unnamedSession } from "../workspace/session/session.ts";
import { directApprover } from "./approval.ts";
import { DEFINITION_FORMATS, toolDefinitions } from "./definitions.ts";
import type { Editor } from "./editor.ts";
import { answerToError, callForModel, type ModelAnswer } from "./model-call.ts";
import { toOwnCall } from "./provider-editors.ts";
import type { MethodHandler, Server } from "./server.ts";

/** The result of `run_tool`. */
export interface ToolRun {
  /** What the model is shown, with `images`. */
  text: string;
  images: Image[];
  is_error: boolean;
  /** What the tool's own method gives, less the images. For an error, its `code`, `message` and details. */
  result: Record<string, unknown>;
}

const TOOL_FAILED = -32010;
/** The errors that have a standard JSON-RPC code. Every other error is sent as `TOOL_FAILED`. */
const STANDARD_CODES: Partial<Record<ErrorCode, number>> = {
  invalid_arguments: -32602,
  cancelled: -32800,
  internal_error: -32603,
};

function fail({ code, message, details }: ToolError): never {
  throw new ResponseError(STANDARD_CODES[code] ?? TOOL_FAILED, message, { ...details, code });
}

function toolMethod(tool: Tool, server: Server, session: string): MethodHandler {
  return (params, signal) =>
    server.runner
      .run(tool, params, { session, signal, reader: "program", approver: directApprover(server, signal) })
      .then((result) => reportOf(tool, result), fail);
}

function definitionsMethod({ toolbox, runner: { workspace }, notes }: Server): MethodHandler {
  return (params) => {
    const format = DEFINITION_FORMATS.find((each) => isRecord(params) && params.format === each);
    if (format) return toolDefinitions(format, { toolbox, workspace, notes });
    const details = { argument: "format", valid: DEFINITION_FORMATS };
    return fail(new ToolError("invalid_arguments", `format must be one of ${DEFINITION_FORMATS.join(", ")}.`, details));
  };
}

/** OpenAI's models send their arguments as the text of a JSON object. */
function parsedArguments(given: unknown): unknown {
  try {
    return typeof given === "string" ? JSON.parse(given || "{}") : given;
  } catch (error) {
    throw new ToolError(
      "invalid_arguments",
      `The arguments are not JSON (${(error as Error).message}). Send them again.`,
    );
  }
}

/** A mistake of the model's is a result, to show to it. Only a mistake of the host's, or its cancel, is an error. */
function runToolMethod(server: Server, ownSession: string): MethodHandler {
  const { toolbox, runner } = server;
  return async (params, signal): Promise<ToolRun> => {
    const {
      name,
      arguments: given,
      session = null,
      ...others
    }: Record<string, unknown> = isRecord(params) ? params : {};
    if (typeof name !== "string" || (session !== null && typeof session !== "string") || Object.keys(others).length > 0)
      fail(new ToolError("invalid_arguments", "run_tool takes only a name, its arguments, and a session as a string."));
    const sessionName = session ? namedSession(session) : ownSession;
    let tool: Tool | undefined;
    let answer: ModelAnswer;
    try {
      const call = toOwnCall(name, parsedArguments(given));
      tool = toolbox.find(call.name);
      if (!tool) throw new ToolError("unsupported", toolbox.explainMissing(call.name));
      answer = await callForModel(runner, tool, call.arguments, {
        session: sessionName,
        insistsOnSession: !!session,
        signal,
        approver: directApprover(server, signal),
        isReported: true,
      });
    } catch (error) {
      runner.logRefused(name, sessionName, toToolError(error));
      answer = answerToError(error, runner.workspace.settings.maxModelBytes);
    }
    const { text, images, error } = answer;
    if (error?.code === "cancelled") fail(error);
    if (error)
      return { text, images, is_error: true, result: { ...error.details, code: error.code, message: error.message } };
    return { text, images, is_error: false, result: { ...reportOf(tool as Tool, answer.result), images: undefined } };
  };
}

/** The methods of the direct interface, by name. */
export function directMethods(server: Server, editor: Editor): Record<string, MethodHandler> {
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
    tool_definitions: definitionsMethod(server),
    run_tool: runToolMethod(server, session),
    editor_state: (params) => editor.setState(params),
    ...Object.fromEntries(toolbox.offered.map((tool) => [tool.name, toolMethod(tool, server, session)])),
  };
}
