// The documents that are open in a server, and the two ways to get their diagnostics.
import { setTimeout as sleep } from "node:timers/promises";
import type * as lsp from "vscode-languageserver-protocol";
import type { ServerConnection } from "./connection.ts";
import { type Document, uriOf } from "./document.ts";
import { extensionOf, languageFor } from "./languages.ts";

/** A server that gives no version may publish in parts, so its last word is the one that this much silence follows. */
const QUIET_MS = 500;
const CLOSE_WAIT_MS = 200;

interface OpenDocument {
  document: Document;
  version: number;
  published?: lsp.PublishDiagnosticsParams;
}

export class OpenDocuments {
  readonly #open = new Map<string, OpenDocument>();
  #version = 0;
  #publishesVersions = false;
  #publishedAt = 0;

  constructor(readonly connection: ServerConnection) {
    connection.onPublish = (path, params) => {
      const open = this.#open.get(path);
      if (!open) return;
      this.#publishesVersions ||= typeof params.version === "number";
      if (this.#publishesVersions && params.version !== open.version) return;
      open.published = params;
      this.#publishedAt = performance.now();
    };
  }

  get(path: string): Document | undefined {
    return this.#open.get(path)?.document;
  }

  /** Makes these the only open documents. The server takes their text in place of what is on the disk. */
  show(documents: Document[]): void {
    const wanted = new Map(documents.map((document) => [document.path, document]));
    for (const document of wanted.values()) this.#send(document);
    // Closing comes last, since a server may unload a project that has no open file.
    for (const path of this.#open.keys()) if (!wanted.has(path)) this.#close(path);
  }

  /**
   * The diagnostics of some of the documents that are shown, in their order. A server may refuse one, as gopls does a
   * file that build tags leave out.
   */
  async diagnose(documents: Document[], signal: AbortSignal): Promise<(lsp.Diagnostic[] | undefined)[]> {
    const { connection } = this;
    await connection.until(() => connection.status.quiescent, signal);
    if (!connection.pullsDiagnostics) await this.#awaitPublishing(documents, signal);
    // A server may offer pulling only once it has started.
    if (!connection.pullsDiagnostics) return documents.map(({ path }) => this.#published(path)?.diagnostics);
    const pull = ({ path }: Document): Promise<lsp.Diagnostic[] | undefined> =>
      connection
        .request<lsp.FullDocumentDiagnosticReport | null>(
          "textDocument/diagnostic",
          { textDocument: { uri: uriOf(path) } },
          signal,
        )
        .then(
          (report) => report?.items,
          () => void signal.throwIfAborted(),
        );
    return Promise.all(documents.map(pull));
  }

  /** Servers need not publish again when nothing is new, or when an import has changed. They all do for a new document. */
  async #awaitPublishing(documents: Document[], signal: AbortSignal): Promise<void> {
    const { connection } = this;
    for (const { path } of documents) this.#close(path);
    // A close publishes an empty list. That has arrived when the answer to any request has, even a refusal.
    const closed = connection.request("$/filewright/ping", {}, signal).catch(() => {});
    if (!this.#publishesVersions) await Promise.race([closed, sleep(CLOSE_WAIT_MS)]);
    signal.throwIfAborted();
    for (const document of documents) this.#send(document);

    const hasAll = (): boolean => documents.every(({ path }) => this.#published(path));
    await connection.until(() => connection.pullsDiagnostics || hasAll(), signal);
    if (connection.pullsDiagnostics || this.#publishesVersions) return;
    for (let last = 0; last !== this.#publishedAt; ) {
      await connection.until(() => connection.working.size === 0, signal);
      last = this.#publishedAt;
      await sleep(QUIET_MS);
    }
    signal.throwIfAborted();
  }

  #published(path: string): lsp.PublishDiagnosticsParams | undefined {
    return this.#open.get(path)?.published;
  }

  #send(document: Document): void {
    const { path, text } = document;
    const open = this.#open.get(path);
    if (open?.document.text === text) {
      open.document = document;
      return;
    }
    const textDocument = { uri: uriOf(path), version: ++this.#version };
    this.#open.set(path, { document, version: textDocument.version });
    if (open) return this.connection.notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    const extension = extensionOf(path);
    const languageId = languageFor(extension)?.ids[extension] ?? extension;
    this.connection.notify("textDocument/didOpen", { textDocument: { ...textDocument, languageId, text } });
  }

  #close(path: string): void {
    this.#open.delete(path);
    this.connection.notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
  }
}
