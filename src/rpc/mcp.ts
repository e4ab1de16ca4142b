import { ErrorCodes, ResponseError } from "vscode-jsonrpc";
import { toToolError } from "../errors.ts";
import { MIB } from "../limits.ts";
import { isRecord } from "../tools/arguments.ts";
import { type Caller, cutIfFarOver, errorForModel, lessSummary, textForModel } from "../tools/runner.ts";
import { describe, toJsonSchema } from "../tools/schema.ts";
import type { Tool } from "../tools/tool.ts";
import { VERSION } from "../version.ts";
import { Elicitor, RoundTrip } from "./elicitation.ts";
import type { Method, Server } from "./face.ts";

const HANDSHAKE_REVISIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"] as const;
const STATELESS_REVISION = "2026-07-28";
const REVISIONS: string[] = [STATELESS_REVISION, ...HANDSHAKE_REVISIONS];
const UNSUPPORTED_REVISION = -32022;
const META = "io.modelcontextprotocol/";

const SERVER_INFO = { name: "filewright", version: VERSION };
const CAPABILITIES = { tools: {} };
/** The tools are fixed for the life of a process, but differ between processes. */
const CACHING = { ttlMs: 3_600_000, cacheScope: "private" };
/** Official clients drop the connection at 10 MiB a message, and JSON may spend six bytes on one. */
const LARGEST_BUDGET = Math.floor(1.4 * MIB);

type Params = Record<string, unknown> & { _meta: Record<string, unknown> };

/** Serves a method in both eras. A stateless request names its revision, and its result needs a type. */
function inAnyRevision(
  handle: (params: Params, signal: AbortSignal) => object | Promise<object>,
  statelessExtras: object = {},
): Method {
  return async (given, signal) => {
    const params = isRecord(given) ? given : {};
    const _meta = isRecord(params._meta) ? params._meta : {};
    const requested = _meta[`${META}protocolVersion`];
    if (requested !== undefined && !REVISIONS.includes(requested as string)) {
      const message = `Unsupported protocol version. Use one of ${REVISIONS.join(", ")}.`;
      throw new ResponseError(UNSUPPORTED_REVISION, message, { supported: REVISIONS, requested });
    }
    const result = await handle({ ...params, _meta }, signal);
    return requested === STATELESS_REVISION ? { ...stateless(statelessExtras), ...result } : result;
  };
}

function stateless(extras: object): object {
  return { resultType: "complete", _meta: { [`${META}serverInfo`]: SERVER_INFO }, ...extras };
}

function listing({ name, description, schema, readOnly }: Tool): object {
  const annotations = readOnly ? { readOnlyHint: true } : undefined;
  return { name, description, inputSchema: toJsonSchema(describe(schema)), annotations };
}

function progressFor({ _meta: { progressToken } }: Params, { connection }: Server): Caller["progress"] {
  if (progressToken === undefined) return undefined;
  return (progress, end) => {
    const total = Number.isFinite(end) ? end : undefined;
    connection.sendNotification("notifications/progress", { progressToken, progress, total });
  };
}

async function callTool(params: Params, signal: AbortSignal, server: Server, elicitor: Elicitor): Promise<object> {
  const { toolbox, runner } = server;
  const name = typeof params.name === "string" ? params.name : "";
  const tool = toolbox.find(name);
  if (!tool) throw new ResponseError(ErrorCodes.InvalidParams, toolbox.explainMissing(name));
  let budget = runner.workspace.settings.maxOutputBytes;
  const usableBudget = (asked: number): number => {
    budget = Math.min(asked, LARGEST_BUDGET);
    return lessSummary(budget);
  };
  const textBlock = (text: string): object => ({ type: "text", text: cutIfFarOver(text, budget) });
  const roundTrip =
    params._meta[`${META}protocolVersion`] === STATELESS_REVISION
      ? new RoundTrip(params._meta[`${META}clientCapabilities`], params.inputResponses)
      : undefined;
  try {
    const result = await runner.run(tool, params.arguments, {
      signal,
      ask: roundTrip ? roundTrip.ask : elicitor.askFor(signal),
      progress: progressFor(params, server),
      usableBudget,
    });
    const images = result.images?.map(({ mime_type, data }) => ({ type: "image", mimeType: mime_type, data })) ?? [];
    // No structuredContent: some hosts then hide the text and the images.
    return { content: [textBlock(textForModel(tool, result, runner.workspace)), ...images] };
  } catch (error) {
    if (roundTrip?.inputRequired) return roundTrip.inputRequired;
    return { content: [textBlock(errorForModel(toToolError(error)))], isError: true };
  }
}

/** For agent hosts. */
export function mcpMethods(server: Server): Record<string, Method> {
  const { roots } = server.runner.workspace;
  const instructions = [`Relative paths start at ${roots.first}.`, ...server.notes].join("\n");
  const elicitor = new Elicitor(server);
  return {
    initialize(params) {
      const { protocolVersion: asked, capabilities }: Record<string, unknown> = isRecord(params) ? params : {};
      const protocolVersion = HANDSHAKE_REVISIONS.find((revision) => revision === asked) ?? HANDSHAKE_REVISIONS[0];
      elicitor.greeted(capabilities, protocolVersion);
      return { protocolVersion, capabilities: CAPABILITIES, serverInfo: SERVER_INFO, instructions };
    },
    "server/discover": inAnyRevision(() =>
      stateless({ supportedVersions: REVISIONS, capabilities: CAPABILITIES, instructions, ...CACHING }),
    ),
    "tools/list": inAnyRevision(() => ({ tools: server.toolbox.offered.map(listing) }), CACHING),
    "tools/call": inAnyRevision((params, signal) => callTool(params, signal, server, elicitor)),
  };
}
