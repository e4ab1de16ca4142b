// `filewright/client`: starts a server, and gives one typed method for each of its tools.
import { ErrorCodes, ResponseError } from "vscode-jsonrpc/node";
import { findBinary } from "./binary.ts";
import { Connection } from "./connection.ts";
import { FilewrightError } from "./error.ts";
import type { Messages, Tools } from "./tools.ts";

export { FilewrightError };

export type ToolName = keyof Tools;
export type Arguments<Name extends ToolName> = Tools[Name]["arguments"];
export type Result<Name extends ToolName> = Tools[Name]["result"];

export type Format = keyof Messages["definitions"];
export type Definitions<F extends Format> = Messages["definitions"][F];
export type ToolRun = Messages["run"];
export type ProposedChange = Messages["change"];
export type FilesChanged = Messages["changed"];

export interface Verdict {
  approved: boolean;
  /** Why not. The model is shown it. */
  reason?: string;
}

/** It gets the params of the server's request, and gives the result. `signal` fires once no answer is needed. */
type Handler<Params, Answer> = (params: Params, options: { signal: AbortSignal }) => Answer | Promise<Answer>;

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
  /** Is asked before each change. Giving it starts the server with `--approve`. */
  approve?: Handler<ProposedChange, Verdict | boolean>;
  /** Saves the editor's buffers of these files, and says which of them it has saved. */
  save?: Handler<{ paths: string[] }, { saved: string[] }>;
  /** Is told of each step in the project, whoever made it. */
  onChange?: (change: FilesChanged) => void;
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
  tool_definitions<F extends Format>(params: { format: F }): Promise<Definitions<F>>;
  /** Makes a model's call. It resolves even if the tool fails, so that the model can be shown why. */
  run_tool(params: { name: string; arguments?: unknown; session?: string }, options?: CallOptions): Promise<ToolRun>;
  /** Says which files have unsaved changes. Call it whenever that list changes. */
  editor_state(params: { unsaved: readonly string[] }): void;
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

function listen(connection: Connection, { approve, save, onChange }: ConnectOptions): void {
  if (approve) {
    connection.onRequest("approve_change", async (change: ProposedChange, signal) => {
      const verdict = await approve(change, { signal });
      return typeof verdict === "boolean" ? { approved: verdict } : verdict;
    });
  }
  if (save) connection.onRequest("save_files", (params: { paths: string[] }, signal) => save(params, { signal }));
  if (onChange) {
    connection.onNotification("files_changed", onChange);
    // The server tells only an editor of steps.
    connection.notify("editor_state", { unsaved: [] });
  }
}

/** Starts a server, and resolves once it has answered. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const { roots = [], args = [], command = [findBinary()], cwd, env = process.env, approve } = options;
  const flags = [...roots.map((root) => `--root=${root}`), ...(approve ? ["--approve"] : []), ...args];
  const connection = new Connection([...command, "serve", ...flags], { cwd, env });
  listen(connection, options);
  const underWay = new Set<Promise<unknown>>();
  const method =
    (name: string) =>
    (params?: object, { signal }: CallOptions = {}): Promise<unknown> => {
      const sent = connection.send(name, params, signal);
      underWay.add(sent);
      return sent
        .finally(() => underWay.delete(sent))
        .catch((error) => {
          throw error instanceof ResponseError ? toFilewrightError(error) : error;
        });
    };

  const { tools } = (await method("server_info")()) as ServerInfo;
  const names = [...tools, "server_info", "tool_definitions", "run_tool"];
  const methods = {
    ...Object.fromEntries(names.map((name) => [name, method(name)])),
    editor_state: ({ unsaved }: { unsaved: string[] }) => connection.notify("editor_state", { unsaved: [...unsaved] }),
    async close() {
      // Once its input has ended, the server could get no answer from `approve` or `save`.
      await Promise.allSettled(underWay);
      await connection.close();
    },
  };
  // A tool that is not offered is still asked for, because the server's error says why it is missing.
  return new Proxy(methods as unknown as Client, {
    get: (client, name) =>
      Reflect.get(client, name) ?? (typeof name === "string" && TOOL_NAME.test(name) ? method(name) : undefined),
  });
}
