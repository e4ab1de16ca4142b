// The language server of one project. It starts when it is needed, takes one question at a time, and stops when idle.
import { basename, dirname } from "node:path";
import { cancelled, ToolError, toToolError } from "../errors.ts";
import { isWithin } from "../files/paths.ts";
import { createPace } from "../pace.ts";
import { numberFromEnv } from "../platform/runtime.ts";
import { limitedTo } from "../turns.ts";
import { abortable, type Call } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { commandsFor, extensionsWith } from "./commands.ts";
import { ServerConnection } from "./connection.ts";
import { DiskChanges } from "./disk-changes.ts";
import { uriOf } from "./document.ts";
import { extensionOf, languageFor, type ServedLanguage } from "./languages.ts";
import { OpenDocuments } from "./open-documents.ts";
import { foldersUpTo, type Place } from "./projects.ts";
import type { ServerPool } from "./servers.ts";
import { Turn } from "./turn.ts";

/** How long a tool waits that has nothing to give without the server's answer. */
export const ANSWER_WAIT_MS: number = numberFromEnv("FILEWRIGHT_LSP_ANSWER_MS", 30_000);
/** A server that has had no question for this long is stopped. */
const IDLE_MS: number = numberFromEnv("FILEWRIGHT_LSP_IDLE_MS", 10 * 60_000);

export class LanguageServer {
  readonly root: string;
  readonly project: string;
  readonly extensions: string[];
  readonly language: ServedLanguage | undefined;
  /** Of the whole root, since the project may import from any of it. */
  readonly disk: DiskChanges;
  readonly #turns = limitedTo(1);
  readonly #closed = new AbortController();
  /** Those of the running server, with its connection. */
  #documents: OpenDocuments | undefined;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;
  #packagesStamp: string | undefined;
  /** Whether the files of a folder are this project's. It is forgotten at each turn. */
  readonly #ownFolders = new Map<string, boolean>();

  constructor(
    private readonly workspace: Workspace,
    private readonly pool: ServerPool,
    { root, project }: Place,
    private readonly extension: string,
    /** Of the program that runs, or that is tried first. */
    public name: string,
  ) {
    this.root = root;
    this.project = project;
    this.extensions = extensionsWith(extension, workspace.settings);
    this.language = languageFor(extension);
    const { projectFiles = [], lockFiles = [] } = this.language ?? {};
    const sources = this.extensions.map((each) => `*.${each}`);
    this.disk = new DiskChanges(root, [...sources, ...projectFiles, ...lockFiles], createPace(this.#closed.signal));
  }

  get isRunning(): boolean {
    return !!this.#documents && !this.#documents.connection.ended.aborted;
  }

  /** Whether the server may be shown this file, which may be another project's. */
  reads(path: string): boolean {
    const isOurs = isWithin(this.root, path) && this.extensions.includes(extensionOf(path));
    return isOurs && !this.workspace.roots.policy.ruleAgainst("read", path);
  }

  /** Whether this is the server to ask about the file. */
  handles(path: string): boolean {
    if (!isWithin(this.project, path) || !this.reads(path)) return false;
    const isOwn =
      this.#ownFolders.get(dirname(path)) ??
      (languageFor(extensionOf(path))?.project?.(foldersUpTo(this.root, path)) ?? this.root) === this.project;
    this.#ownFolders.set(dirname(path), isOwn);
    return isOwn;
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
      return await abortable(
        this.#turns(signal, () => this.pool.withRoomFor(this, signal, takeTurn)),
        signal,
      );
    } catch (error) {
      if (call.signal.aborted) throw cancelled();
      throw over.signal.aborted ? over.signal.reason : error;
    } finally {
      clearTimeout(timer);
      over.abort(cancelled());
      clearTimeout(this.#idleTimer);
      if (!this.#closed.signal.aborted) this.#idleTimer = setTimeout(() => this.stop(), IDLE_MS).unref();
    }
  }

  close(): void {
    this.#closed.abort(cancelled());
    clearTimeout(this.#idleTimer);
    void this.stop();
  }

  async stop(): Promise<void> {
    const connection = this.#documents?.connection;
    this.#documents = undefined;
    await connection?.shutDown();
  }

  #timedOut(waitMs: number): ToolError {
    const connection = this.#documents?.connection;
    const isLoading = !!connection && (!connection.status.quiescent || connection.working.size > 0);
    const isSilent = performance.now() - (connection?.answeredAt ?? 0) > waitMs / 2;
    // One that has said nothing for this long is taken to hang, so the next question goes to a new one.
    if (waitMs >= ANSWER_WAIT_MS && isSilent && !isLoading) void this.stop();
    const state = isLoading ? "was still loading the project" : isSilent ? "had not answered" : "had not finished";
    return new ToolError("timeout", `${this.name} ${state} after ${Math.ceil(waitMs / 1000)} s.`);
  }

  /** Starts the server, or else tells it what has changed on the disk. */
  async #prepare(): Promise<[OpenDocuments, changed: string[]]> {
    const events = await this.disk.take();
    this.#ownFolders.clear();
    const changed = [...events.keys()];
    const isOurLockFile = (path: string): boolean =>
      !!this.language?.lockFiles?.includes(basename(path)) &&
      (isWithin(dirname(path), this.project) || isWithin(this.project, path));
    const stamp = this.language?.packagesStamp?.(this);
    if (stamp !== this.#packagesStamp || changed.some(isOurLockFile)) await this.stop();
    this.#packagesStamp = stamp;
    if (!this.#documents || !this.isRunning) return [await this.#start(), []];
    const changes = [...events].map(([path, type]) => ({ uri: uriOf(path), type }));
    if (changes.length > 0) this.#documents.connection.notify("workspace/didChangeWatchedFiles", { changes });
    return [this.#documents, changed];
  }

  /** Starts the first command that works. A program may be only a proxy for one that is not installed, as rustup's are. */
  async #start(): Promise<OpenDocuments> {
    const { settings } = this.workspace;
    let failure: ToolError | undefined;
    for (const command of commandsFor(this.extension, this, settings)) {
      this.#closed.signal.throwIfAborted();
      const documents = new OpenDocuments(new ServerConnection(command, this, this.workspace));
      this.#documents = documents;
      this.name = command.name;
      try {
        await documents.connection.initialize();
        return documents;
      } catch (error) {
        void documents.connection.kill();
        if (this.#documents !== documents) throw error;
        failure ??= toToolError(error);
      }
    }
    if (failure && settings.lspCommands.has(this.extension)) throw failure;
    const cause = failure?.message ?? `${this.name} is no longer there.`;
    throw new ToolError("unsupported", `${cause} Install ${this.language?.install}.`);
  }
}
