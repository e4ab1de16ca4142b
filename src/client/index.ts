// `filewright/client`: starts a server, and gives one typed method for each of its tools.
import { ErrorCodes, ResponseError } from "vscode-jsonrpc/node";
import { findBinary } from "./binary.ts";
import { Connection } from "./connection.ts";
import { FilewrightError } from "./error.ts";
import type { Tools } from "./tools.ts";

export { FilewrightError };

export type ToolName = keyof Tools;
export type Arguments<Name extends ToolName> = Tools[Name]["arguments"];
export type Result<Name extends ToolName> = Tools[Name]["result"];

export interface ConnectOptions {
  /** The folders that the tools may read and change. The default is the working directory. */
  roots?: readonly string[];
  /** More options for the server, such as `["--enable", "shell"]`. */
  args?: readonly string[];
  /** What to run instead of this package's binary, such as `["ssh", "host", "filewright"]`. */
  command?: readonly string[];
  cwd?: string;
  /** The server's whole environment. The default is this process's. */
  env?: Record<string, string | undefined>;
}

export interface CallOptions {
  /** Aborting it fails the call with `cancelled`. A change that has begun to write finishes, and returns as usual. */
  signal?: AbortSignal;
}

export interface ServerInfo {
  version: string;
  roots: string[];
  /** The tools that this server offers. */
  tools: ToolName[];
  limits: Record<string, number>;
  notes: string[];
}

/** The arguments may be left out if none is required. */
type Method<Args, Returned> = object extends Args
  ? (args?: Args, options?: CallOptions) => Promise<Returned>
  : (args: Args, options?: CallOptions) => Promise<Returned>;

export type Client = { [Name in ToolName]: Method<Arguments<Name>, Result<Name>> } & {
  server_info(): Promise<ServerInfo>;
  /** Waits for the calls under way, and then for the server to exit. */
  close(): Promise<void>;
};

/** Matches a tool's name, and not what `await`, `JSON.stringify` and the like look for on any object. */
const TOOL_NAME = /^(?!then$)[a-z][a-z\d_]*$/;

function toFilewrightError({ code, message, data }: ResponseError<Record<string, unknown>>): FilewrightError {
  const fallback = code === ErrorCodes.MethodNotFound ? "unsupported" : "invalid_arguments";
  const { code: name = fallback, ...details } = data ?? {};
  return new FilewrightError(name as FilewrightError["code"], message, details);
}

/** Starts a server, and resolves once it has answered. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const { roots = [], args = [], command = [findBinary()], cwd, env = process.env } = options;
  const commandLine = [...command, "serve", ...roots.map((root) => `--root=${root}`), ...args];
  const connection = new Connection(commandLine, { cwd, env });
  const method =
    (name: string) =>
    (params?: object, { signal }: CallOptions = {}): Promise<unknown> =>
      connection.send(name, params, signal).catch((error) => {
        throw error instanceof ResponseError ? toFilewrightError(error) : error;
      });

  const { tools } = (await method("server_info")()) as ServerInfo;
  const methods = Object.fromEntries([...tools, "server_info"].map((name) => [name, method(name)]));
  // A tool that is not offered is still asked for, because the server's error says why it is missing.
  return new Proxy({ ...methods, close: () => connection.close() } as Client, {
    get: (client, name) =>
      Reflect.get(client, name) ?? (typeof name === "string" && TOOL_NAME.test(name) ? method(name) : undefined),
  });
}
