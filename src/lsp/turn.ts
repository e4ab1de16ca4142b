// What one caller can ask of a server while it has the server to itself.
import type * as lsp from "vscode-languageserver-protocol";
import { ToolError } from "../errors.ts";
import { exists } from "../files/lookup.ts";
import { matchingFiles } from "../search/choose.ts";
import { batchesOf } from "../search/match.ts";
import type { Pattern } from "../search/pattern.ts";
import { Search } from "../search/search.ts";
import { quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { ServerConnection } from "./connection.ts";
import { Document, readDocuments, uriOf } from "./document.ts";
import { type Finding, findingOf } from "./findings.ts";
import type { OpenDocuments } from "./open-documents.ts";
import type { LanguageServer } from "./server.ts";

/** A server that publishes diagnostics checks each file as soon as it is opened, so it is given only a few at once. */
const MAX_OPEN = { pulling: 1000, publishing: 40 };
const BATCH_FILES = { pulling: 25, publishing: 8 };
const MAX_CHANGED_OPEN = 40;
/** How rust-analyzer and gopls say that a file is in no build, so that they have not checked it. */
const isOutsideBuild = ({ code, message }: Finding): boolean =>
  code === "unlinked-file" || message.startsWith("No packages found for open file");

export class Turn {
  readonly connection: ServerConnection;
  /** Some servers read changed files in the background, and would answer from the old text unless we send the new. */
  readonly #changed: Document[];

  constructor(
    readonly server: LanguageServer,
    private readonly documents: OpenDocuments,
    changed: string[],
    readonly call: Call,
    /** Fires on a cancel, at the time limit, and when the server stops. */
    readonly signal: AbortSignal,
  ) {
    this.connection = documents.connection;
    const sources = this.connection.pullsDiagnostics ? changed.filter((path) => server.reads(path)) : [];
    this.#changed = readDocuments(sources.slice(0, MAX_CHANGED_OPEN));
  }

  /** Reads files a few at a time to be diagnosed, since a batch that the time limit cuts short counts for nothing. */
  *inBatches(paths: string[]): Generator<Document[]> {
    const size = this.connection.pullsDiagnostics ? BATCH_FILES.pulling : BATCH_FILES.publishing;
    for (const batch of batchesOf(paths, size, size)) yield readDocuments(batch);
  }

  /** Whether only its silence shows that the server has found every error. */
  get endsBySilence(): boolean {
    return this.documents.endsBySilence;
  }

  /** The project's files that have a match and are not ignored. */
  async filesMatching(pattern: Pattern): Promise<string[]> {
    return (await this.sourcesMatching(pattern, this.server.project)).filter((path) => this.server.handles(path));
  }

  /** The same for every project in a folder. */
  async sourcesMatching(pattern: Pattern, folder: string = this.server.root): Promise<string[]> {
    const { extensions } = this.server;
    // Braces around one choice would be taken literally.
    const glob = extensions.length > 1 ? `*.{${extensions.join(",")}}` : `*.${extensions[0]}`;
    // A change may have deleted the project.
    if (!exists(folder)) return [];
    const search = await new Search({ path: folder, glob }, this.call, this.signal).narrow();
    return (await matchingFiles(search, pattern)).filter((path) => this.server.reads(path));
  }

  /**
   * What is wrong in each of `documents`, if those and the `others` have the given text and all else is as on the disk.
   * One that the server refuses is left out.
   */
  async diagnose(documents: Document[], others: Document[] = []): Promise<Map<string, Finding[]>> {
    this.#show([...others, ...documents]);
    const reports = await this.documents.diagnose(documents, this.signal);
    const { health, message = "" } = this.connection.status;
    if (health === "error")
      throw new ToolError("unsupported", `${this.server.name} cannot load the project: ${quoted(message)}.`);
    const findings = new Map<string, Finding[]>();
    for (const [index, document] of documents.entries()) {
      const found = reports[index]?.map((diagnostic) => findingOf(diagnostic, document));
      if (found && !found.some(isOutsideBuild)) findings.set(document.path, found);
    }
    return findings;
  }

  /** Opens these documents, and waits until the server has loaded them and their project. */
  async load(documents: Document[]): Promise<void> {
    const { connection, signal } = this;
    this.#show(documents);
    // One that publishes has parsed a file when it has published for it.
    if (!connection.pullsDiagnostics) await this.documents.diagnose(documents, signal);
    const isLoaded = (): boolean =>
      connection.status.quiescent && (connection.pullsDiagnostics || connection.working.size === 0);
    await connection.until(isLoaded, signal);
  }

  /**
   * Asks a question about the whole project. The `related` files are opened first, since a server may know nothing of
   * the others, and may count a BOM in a file that it reads itself.
   */
  async ask<Result>(method: string, params: object, subjects: Document[], related: string[]): Promise<Result> {
    const room = this.connection.pullsDiagnostics ? MAX_OPEN.pulling : MAX_OPEN.publishing;
    const others = related.filter((path) => !subjects.some((each) => each.path === path));
    await this.load([...subjects, ...readDocuments(others.slice(0, room))]);
    return this.connection.request(method, params, this.signal);
  }

  async askAboutName<Result>(method: string, extra: object, document: Document, index: number): Promise<Result> {
    const name = document.nameAt(index);
    const related = name ? await this.filesMatching({ source: name, literal: true, word: true }) : [];
    const params = { textDocument: { uri: uriOf(document.path) }, position: document.positionAt(index), ...extra };
    return this.ask(method, params, [document], related);
  }

  /** A file as the server had it when it was asked. Undefined if it has changed since, and that text is not held. */
  documentAsAsked(path: string): Document | undefined {
    const open = this.documents.get(path);
    if (open) return open;
    const document = Document.read(path);
    return this.server.disk.isUnchanged(path) ? document : undefined;
  }

  require(capability: keyof lsp.ServerCapabilities, what: string): void {
    if (this.connection.capabilities[capability]) return;
    throw new ToolError("unsupported", `${this.server.name} cannot ${what}.`);
  }

  #show(documents: Document[]): void {
    this.signal.throwIfAborted();
    this.documents.show([...this.#changed, ...documents]);
  }
}
