// One run of a language server: its process, the handshake, and what it tells us unasked.
import { EventEmitter, once } from "node:events";
import { basename, delimiter } from "node:path";
import { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  CancellationTokenSource,
  createMessageConnection,
  ErrorCodes,
  type MessageConnection,
  ResponseError,
} from "vscode-jsonrpc/node";
import type * as lsp from "vscode-languageserver-protocol";
import { ToolError } from "../errors.ts";
import { type ProcessGroup, startServer } from "../platform/process-group.ts";
import { quoted } from "../text/wording.ts";
import { abortable } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type ServerCommand, searchPath } from "./commands.ts";
import { pathOf, uriOf } from "./document.ts";
import type { Place } from "./projects.ts";
import { TSSERVER_REQUEST } from "./tsserver.ts";

const CAPABILITIES: lsp.ClientCapabilities = {
  general: { positionEncodings: ["utf-16"] },
  window: { workDoneProgress: true },
  workspace: {
    configuration: true,
    workspaceFolders: true,
    workspaceEdit: { documentChanges: true },
    didChangeWatchedFiles: { dynamicRegistration: true },
    fileOperations: { willRename: true },
  },
  textDocument: {
    // Without `relatedInformation`, clangd adds to each message the places that it relates to, denied files included.
    publishDiagnostics: { versionSupport: true, relatedInformation: true },
    diagnostic: { dynamicRegistration: true },
    rename: {},
    references: {},
    definition: {},
  },
  experimental: { serverStatusNotification: true },
};

/** RequestCancelled, ContentModified and ServerCancelled, with which a busy server says to ask again. */
const ASK_AGAIN = [-32800, -32801, -32802];
const ASK_AGAIN_MS = 20;
const STDERR_CHARACTERS = 200;
/** Hosts wait about two seconds for us to exit, and a server that ignores this gets another second after SIGTERM. */
const SHUTDOWN_WAIT_MS = 400;

interface Status {
  quiescent: boolean;
  health?: "ok" | "warning" | "error";
  message?: string;
}

export class ServerConnection {
  capabilities: lsp.ServerCapabilities = {};
  /** Whether it gives diagnostics when asked. Otherwise it publishes them when it likes. */
  pullsDiagnostics = false;
  /** Whether its diagnostics are pulled from the tsserver behind it. */
  wrapsTsserver = false;
  status: Status;
  /** When it last answered a request. */
  answeredAt = 0;
  /** The tokens of the work that it reports to be under way. */
  readonly working = new Set<lsp.ProgressToken>();
  onPublish: ((path: string, params: lsp.PublishDiagnosticsParams) => void) | undefined;
  readonly #group: ProcessGroup;
  readonly #rpc: MessageConnection;
  readonly #ended = new AbortController();
  readonly #events = new EventEmitter();
  readonly #options: object | undefined;
  #isInitialized = false;
  #shuttingDown: Promise<void> | undefined;

  constructor(
    private readonly choice: ServerCommand,
    private readonly place: Place,
    workspace: Workspace,
  ) {
    this.status = { quiescent: !choice.reportsStatus };
    this.#options = choice.options?.(place);
    // A backtrace, which some set-ups turn on, would push the reason for an exit out of the end of stderr.
    const env = { ...process.env, ...choice.env, RUST_BACKTRACE: "0", PATH: searchPath(place).join(delimiter) };
    const owner = { onClose: () => workspace.onClose(() => this.shutDown()) };
    this.#group = startServer(choice.command, { cwd: place.project, env }, owner, (how, stderr) =>
      this.kill(stderr ? `${how}, saying ${quoted(stderr.slice(-STDERR_CHARACTERS))}` : how),
    );
    const { leader } = this.#group;

    // A failed write means that the server is gone, which its exit reports better. So the writer never hears of one.
    const writer = new Writable({ write: (chunk, _, done) => void leader.stdin.write(chunk, () => done()) });
    this.#rpc = createMessageConnection(leader.stdout, writer);
    this.#rpc.onError(([{ message }]) => this.kill(`sent something that is not the protocol: ${quoted(message)}`));
    this.#rpc.onRequest((method, params) => this.#answer(method, params));
    this.#rpc.onNotification("textDocument/publishDiagnostics", (params: lsp.PublishDiagnosticsParams) => {
      this.onPublish?.(pathOf(params.uri) ?? "", params);
      this.#events.emit("news");
    });
    this.#rpc.onNotification("experimental/serverStatus", (status: Status) => {
      this.status = status;
      this.#events.emit("news");
    });
    this.#rpc.onUnhandledProgress(({ token, value }) => {
      if (value?.kind === "begin") this.working.add(token);
      if (value?.kind === "end") this.working.delete(token);
      this.#events.emit("news");
    });
    this.#rpc.listen();
  }

  /** Fires when the server has stopped, with an error that says why. */
  get ended(): AbortSignal {
    return this.#ended.signal;
  }

  async initialize(): Promise<void> {
    // Told that we take no published diagnostics, such a server does not check every open file.
    const { publishDiagnostics: _, ...unpublished } = CAPABILITIES.textDocument ?? {};
    const params: lsp.InitializeParams = {
      processId: process.pid,
      clientInfo: { name: "filewright" },
      rootUri: uriOf(this.place.project),
      workspaceFolders: this.#folders,
      capabilities: this.choice.wrapsTsserver ? { ...CAPABILITIES, textDocument: unpublished } : CAPABILITIES,
      initializationOptions: this.#options,
    };
    this.capabilities = (await this.request<lsp.InitializeResult>("initialize", params, this.ended)).capabilities;
    this.wrapsTsserver = !!this.capabilities.executeCommandProvider?.commands.includes(TSSERVER_REQUEST);
    if (this.choice.wrapsTsserver && !this.wrapsTsserver)
      throw new ToolError("unsupported", `${this.choice.name} is too old to say when it has found every error.`);
    this.pullsDiagnostics ||= !!this.capabilities.diagnosticProvider || this.wrapsTsserver;
    this.#isInitialized = true;
    this.notify("initialized", {});
  }

  async request<Result>(method: string, params: object, signal: AbortSignal): Promise<Result> {
    for (; ; await sleep(ASK_AGAIN_MS)) {
      signal.throwIfAborted();
      const cancellation = new CancellationTokenSource();
      try {
        const result = await abortable(this.#rpc.sendRequest<Result>(method, params, cancellation.token), signal);
        this.answeredAt = performance.now();
        return result;
      } catch (error) {
        if (signal.aborted && !this.ended.aborted) cancellation.cancel();
        // The output has closed, and the exit that follows says why.
        if (!(error instanceof ResponseError)) await this.until(() => false, signal);
        else if (!ASK_AGAIN.includes(error.code)) throw this.#refusal(error);
      }
    }
  }

  notify(method: string, params: object): void {
    try {
      this.#rpc.sendNotification(method, params).catch(() => {});
    } catch {
      // The server is gone, and the next wait for it will say so.
    }
  }

  /** Waits for a condition that only the server's messages can bring about. */
  async until(condition: () => boolean, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    while (!condition()) await once(this.#events, "news", { signal }).catch(() => signal.throwIfAborted());
  }

  /** Ends the server as the protocol says, and by force if that takes long. */
  shutDown(): Promise<void> {
    const askToExit = async (): Promise<void> => {
      if (!this.#isInitialized || this.ended.aborted) return;
      this.#end("was stopped");
      const exited = once(this.#group.leader, "exit");
      await this.#rpc.sendRequest("shutdown").catch(() => {});
      await Promise.all([this.#rpc.sendNotification("exit"), exited]);
    };
    this.#shuttingDown ??= Promise.race([askToExit().catch(() => {}), sleep(SHUTDOWN_WAIT_MS)]).then(() => this.kill());
    return this.#shuttingDown;
  }

  kill(why = "was stopped"): Promise<void> {
    this.#end(why);
    return this.#group.stop();
  }

  #end(why: string): void {
    this.#ended.abort(new ToolError("io_error", `${this.choice.name} ${why}.`));
  }

  get #folders(): lsp.WorkspaceFolder[] {
    return [{ uri: uriOf(this.place.project), name: basename(this.place.project) }];
  }

  #refusal({ code, message }: ResponseError<unknown>): ToolError {
    const ours = code === ErrorCodes.MethodNotFound ? "unsupported" : "invalid_arguments";
    return new ToolError(ours, `${this.choice.name} refused: ${quoted(message)}.`);
  }

  #answer(method: string, params: unknown): unknown {
    switch (method) {
      case "workspace/configuration":
        return (params as lsp.ConfigurationParams).items.map(() => this.#options ?? null);
      case "workspace/workspaceFolders":
        return this.#folders;
      case "workspace/applyEdit":
        return { applied: false, failureReason: "Only the edits that were asked for are applied." };
      case "client/registerCapability": {
        const { registrations } = params as lsp.RegistrationParams;
        this.pullsDiagnostics ||= registrations.some((each) => each.method === "textDocument/diagnostic");
        this.#events.emit("news");
        return null;
      }
      default:
        return null;
    }
  }
}
