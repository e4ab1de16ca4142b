// The MCP interface, for agent hosts. It supports the protocol versions that start with an `initialize` handshake, and
// the stateless version, in which every request carries its version and the host's capabilities in `_meta`.
import { ErrorCodes, ResponseError } from "vscode-jsonrpc";
import { ToolError } from "../errors.ts";
import { isRecord } from "../tools/core/arguments.ts";
import type { Caller } from "../tools/core/runner.ts";
import { VERSION } from "../version.ts";
import { unnamedSession } from "../workspace/session/session.ts";
import { mcpApprover, statelessApprover } from "./approval.ts";
import { instructionsOf } from "./definitions.ts";
import { Elicitor, StatelessElicitor } from "./elicitation.ts";
import { HostRoots } from "./host-roots.ts";
import { toolDefinition } from "./listing.ts";
import { callForModel } from "./model-call.ts";
import type { MethodHandler, Server } from "./server.ts";

const HANDSHAKE_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"] as const;
const STATELESS_VERSION = "2026-07-28";
const SUPPORTED_VERSIONS: string[] = [STATELESS_VERSION, ...HANDSHAKE_VERSIONS];
const UNSUPPORTED_VERSION = -32022;
const META_PREFIX = "io.modelcontextprotocol/";
const CLIENT_CAPABILITIES = `${META_PREFIX}clientCapabilities`;

const SERVER_INFO = { name: "filewright", version: VERSION };
const CAPABILITIES = { tools: {} };
/** Hosts may cache the tool list, which never changes in one process, but may not share it with other processes. */
const CACHING = { ttlMs: 3_600_000, cacheScope: "private" };

type Params = Record<string, unknown> & { _meta: Record<string, unknown> };

/**
 * Wraps a handler so that it serves every protocol version. A request that names an unknown version is refused, and the
 * result of a stateless request gets the extra fields that its version requires.
 */
function forAnyVersion(
  handle: (params: Params, signal: AbortSignal) => object | Promise<object>,
  statelessExtras: object = {},
): MethodHandler {
  return async (given, signal) => {
    const params = isRecord(given) ? given : {};
    const _meta = isRecord(params._meta) ? params._meta : {};
    const requested = _meta[`${META_PREFIX}protocolVersion`];
    if (requested !== undefined && !SUPPORTED_VERSIONS.includes(requested as string)) {
      const message = `Unsupported protocol version. Use one of ${SUPPORTED_VERSIONS.join(", ")}.`;
      throw new ResponseError(UNSUPPORTED_VERSION, message, { supported: SUPPORTED_VERSIONS, requested });
    }
    if (requested === STATELESS_VERSION && !isRecord(_meta[CLIENT_CAPABILITIES])) {
      const message = `A request in ${STATELESS_VERSION} needs an object, even an empty one, in _meta["${CLIENT_CAPABILITIES}"].`;
      throw new ResponseError(ErrorCodes.InvalidParams, message);
    }
    const result = await handle({ ...params, _meta }, signal);
    return requested === STATELESS_VERSION ? { ...statelessFields(statelessExtras), ...result } : result;
  };
}

function isStateless({ _meta }: Params): boolean {
  return _meta[`${META_PREFIX}protocolVersion`] === STATELESS_VERSION;
}

function statelessFields(extras: object): object {
  return { resultType: "complete", _meta: { [`${META_PREFIX}serverInfo`]: SERVER_INFO }, ...extras };
}

function progressFor({ _meta: { progressToken } }: Params, { connection }: Server): Caller["progress"] {
  if (progressToken === undefined) return undefined;
  return (progress, end) => {
    const total = Number.isFinite(end) ? end : undefined;
    connection.sendNotification("notifications/progress", { progressToken, progress, total });
  };
}

/** The host at the other end. */
interface McpHost {
  elicitor: Elicitor;
  session: string;
}

async function callTool(
  params: Params,
  signal: AbortSignal,
  server: Server,
  { elicitor, session }: McpHost,
): Promise<object> {
  const { toolbox, runner } = server;
  const name = typeof params.name === "string" ? params.name : "";
  const tool = toolbox.find(name);
  if (!tool) {
    const error = new ToolError("unsupported", toolbox.explainMissing(name));
    runner.logRefused(name, session, error);
    throw new ResponseError(ErrorCodes.InvalidParams, error.message);
  }
  const stateless = isStateless(params)
    ? new StatelessElicitor(params._meta[CLIENT_CAPABILITIES], params.inputResponses, params.requestState)
    : undefined;
  const ask = stateless ? stateless.ask : elicitor.askFor(signal);
  const { text, images, error } = await callForModel(runner, tool, params.arguments, {
    session,
    signal,
    ask,
    approver: stateless ? statelessApprover(stateless, server, signal) : mcpApprover(ask, server, signal),
    progress: progressFor(params, server),
  });
  if (stateless?.missingCapability) throw stateless.missingCapability;
  if (stateless?.inputRequired) return stateless.inputRequired;
  const pictures = images.map(({ mime_type, data }) => ({ type: "image", mimeType: mime_type, data }));
  // `structuredContent` is left out because some hosts hide the text and the images when it is present.
  return { content: [{ type: "text", text }, ...pictures], isError: error && true };
}

/** The methods of the MCP interface, by name. */
export function mcpMethods(server: Server): Record<string, MethodHandler> {
  const { workspace } = server.runner;
  const instructions = instructionsOf({ ...server, workspace });
  const elicitor = new Elicitor(server);
  const session = unnamedSession("mcp");
  const hostRoots = new HostRoots(server);
  let handshakeCapabilities: unknown;
  const refreshRoots: MethodHandler = () => {
    if (hostRoots.areOffered(handshakeCapabilities)) hostRoots.refresh();
    return {};
  };
  return {
    initialize(params) {
      const { protocolVersion: asked, capabilities }: Record<string, unknown> = isRecord(params) ? params : {};
      const protocolVersion = HANDSHAKE_VERSIONS.find((version) => version === asked) ?? HANDSHAKE_VERSIONS[0];
      elicitor.setHost(capabilities, protocolVersion);
      handshakeCapabilities = capabilities;
      return { protocolVersion, capabilities: CAPABILITIES, serverInfo: SERVER_INFO, instructions };
    },
    "notifications/initialized": refreshRoots,
    "notifications/roots/list_changed": refreshRoots,
    "server/discover": forAnyVersion(() =>
      statelessFields({ supportedVersions: SUPPORTED_VERSIONS, capabilities: CAPABILITIES, instructions, ...CACHING }),
    ),
    "tools/list": forAnyVersion(
      () => ({ tools: server.toolbox.offered.map((tool) => toolDefinition(tool, workspace)) }),
      CACHING,
    ),
    "tools/call": forAnyVersion((params, signal) => {
      const needsRoots = isStateless(params) && hostRoots.areOffered(params._meta[CLIENT_CAPABILITIES]);
      const askForRoots = needsRoots ? hostRoots.inputRequired(params.inputResponses) : undefined;
      return askForRoots ?? callTool(params, signal, server, { elicitor, session });
    }),
  };
}
