// The language servers of a workspace. Each serves one root: it starts when it is needed, takes one question at a time,
// and stops when idle.
import { basename } from "node:path";
import { cancelled, ToolError } from "../errors.ts";
import { isWithin } from "../files/paths.ts";
import { createPace } from "../pace.ts";
import { numberFromEnv } from "../platform/runtime.ts";
import { limitedTo } from "../turns.ts";
import { abortable, type Call } from "../workspace/call.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { ServerConnection } from "./connection.ts";
import { DiskChanges } from "./disk-changes.ts";
import { uriOf } from "./document.ts";
import { extensionOf, findServer, languageFor, type ServerChoice } from "./languages.ts";
import { OpenDocuments } from "./open-documents.ts";
import { Turn } from "./turn.ts";

/** How long a tool waits that has nothing to give without the server's answer. */
export const ANSWER_WAIT_MS: number = numberFromEnv("FILEWRIGHT_LSP_ANSWER_MS", 30_000);
/** A server that has had no question for this long is stopped. */
const IDLE_MS: number = numberFromEnv("FILEWRIGHT_LSP_IDLE_MS", 10 * 60_000);

export class LanguageServer {
  readonly disk: DiskChanges;
  readonly #turns = limitedTo(1);
  readonly #closed = new AbortController();
  /** Those of the running server, with its connection. */
  #documents: OpenDocuments | undefined;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly workspace: Workspace,
    readonly root: string,
    readonly choice: ServerChoice,
  ) {
    const { projectFiles = [], lockFiles = [] } = choice.language ?? {};
    const sources = choice.extensions.map((extension) => `*.${extension}`);
    this.disk = new DiskChanges(root, [...sources, ...projectFiles, ...lockFiles], createPace(this.#closed.signal));
  }

  get name(): string {
    return this.choice.name;
  }

  handles(path: string): boolean {
    const isOurs = isWithin(this.root, path) && this.choice.extensions.includes(extensionOf(path));
    return isOurs && !this.workspace.roots.policy.ruleAgainst("read", path);
  }

  /** Runs `work` once the server knows of every change on the disk. Fails with `timeout` after `waitMs` in all. */
  async use<T>(call: Call, waitMs: number, work: (turn: Turn) => Promise<T>): Promise<T> {
    const over = new AbortController();
    const signal = AbortSignal.any([call.signal, over.signal]);
    const timer = setTimeout(() => over.abort(this.#timedOut(waitMs)), waitMs);
    clearTimeout(this.#idleTimer);
    const takeTurn = async (): Promise<T> => {
      const [documents, changed] = await this.#prepare();
      signal.throwIfAborted();
      const turn = new Turn(this, documents, changed, call, AbortSignal.any([signal, documents.connection.ended]));
      return abortable(work(turn), turn.signal);
    };
    try {
      // Starting and catching up go on when a caller stops waiting, so that the next one finds them done.
      return await abortable(this.#turns(signal, takeTurn), signal);
    } catch (error) {
      if (call.signal.aborted) throw cancelled();
      throw over.signal.aborted ? over.signal.reason : error;
    } finally {
      clearTimeout(timer);
      over.abort(cancelled());
      clearTimeout(this.#idleTimer);
      if (!this.#closed.signal.aborted) this.#idleTimer = setTimeout(() => this.#stop(), IDLE_MS).unref();
    }
  }

  close(): void {
    this.#closed.abort(cancelled());
    clearTimeout(this.#idleTimer);
    this.#stop();
  }

  #stop(): void {
    this.#documents?.connection.stop();
    this.#documents = undefined;
  }

  #timedOut(waitMs: number): ToolError {
    const connection = this.#documents?.connection;
    const isLoading = !!connection && (!connection.status.quiescent || connection.working.size > 0);
    // One that has said nothing for this long is taken to hang, so the next question goes to a new one.
    if (waitMs >= ANSWER_WAIT_MS && !isLoading) this.#stop();
    const state = isLoading ? "was still loading the project" : "had not answered";
    return new ToolError("timeout", `${this.name} ${state} after ${Math.ceil(waitMs / 1000)} s.`);
  }

  /** Starts the server, or else tells it what has changed on the disk. */
  async #prepare(): Promise<[OpenDocuments, changed: string[]]> {
    const events = await this.disk.take();
    this.#closed.signal.throwIfAborted();
    const changed = [...events.keys()];
    if (changed.some((path) => this.choice.language?.lockFiles?.includes(basename(path)))) this.#stop();
    if (this.#documents && !this.#documents.connection.ended.aborted) {
      const changes = [...events].map(([path, type]) => ({ uri: uriOf(path), type }));
      if (changes.length > 0) this.#documents.connection.notify("workspace/didChangeWatchedFiles", { changes });
      return [this.#documents, changed];
    }
    const documents = new OpenDocuments(new ServerConnection(this.choice, this.root, this.workspace));
    this.#documents = documents;
    try {
      await documents.connection.initialize();
    } catch (error) {
      documents.connection.stop();
      throw error;
    }
    return [documents, []];
  }
}

/** By root and extension. The extensions of one server share it. */
const serversOf = perWorkspace((workspace) => {
  const servers = new Map<string, LanguageServer>();
  const closeOutside = (roots: string[]): void => {
    for (const [key, server] of servers) {
      if (roots.includes(server.root)) continue;
      server.close();
      servers.delete(key);
    }
  };
  workspace.rootsListeners.push(() => closeOutside(workspace.settings.roots));
  workspace.onClose(() => closeOutside([]));
  return servers;
});

export function serverFor(path: string, workspace: Workspace): LanguageServer | undefined {
  const { settings } = workspace;
  // The outermost root has all the files that may use this one.
  const [root] = settings.roots.filter((each) => isWithin(each, path)).sort();
  if (!root) return undefined;
  const servers = serversOf(workspace);
  const keyOf = (extension: string): string => `${extension} ${root}`;
  const extension = extensionOf(path);
  const choice = servers.has(keyOf(extension)) ? undefined : findServer(extension, root, settings);
  if (choice) {
    const server = new LanguageServer(workspace, root, choice);
    for (const each of choice.extensions) servers.set(keyOf(each), server);
  }
  return servers.get(keyOf(extension));
}

/** Says that a file has no server, and how to get one. */
export function noServerFor(path: string): string {
  const extension = extensionOf(path);
  if (!extension) return "Language servers are chosen by file extension, and this file has none.";
  const install = languageFor(extension)?.install;
  const nextStep = install ? `Install ${install}.` : `Install one, and name it with --lsp ${extension}=COMMAND.`;
  return `There is no language server for .${extension} files. ${nextStep}`;
}

export function requireServer(path: string, workspace: Workspace): LanguageServer {
  const server = serverFor(path, workspace);
  if (server) return server;
  const isInRoot = workspace.settings.roots.some((root) => isWithin(root, path));
  throw new ToolError("unsupported", isInRoot ? noServerFor(path) : "Language servers run only in the roots.", {
    path,
  });
}
