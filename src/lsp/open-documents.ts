// The documents that are open in a server, and the two ways to get their diagnostics.
import { setTimeout as sleep } from "node:timers/promises";
import type * as lsp from "vscode-languageserver-protocol";
import type { ServerConnection } from "./connection.ts";
import { type Document, uriOf } from "./document.ts";
import { languageIdOf } from "./languages.ts";
import { tsserverDiagnostics } from "./tsserver.ts";

/** A server that gives no version may publish in parts, so its last word is the one that this much silence follows. */
const QUIET_MS = 500;
/** One that has just started may send an empty list long before its first errors. */
const FIRST_QUIET_MS = 2000;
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
  /** Undefined until the server has answered once. It grows if the server's parts come further apart. */
  #quietMs: number | undefined;

  constructor(readonly connection: ServerConnection) {
    connection.onPublish = (path, params) => {
      const open = this.#open.get(path);
      if (!open) return;
      this.#publishesVersions ||= typeof params.version === "number";
      if (this.#publishesVersions && params.version !== open.version) return;
      const gapMs = open.published?.diagnostics.length === 0 ? performance.now() - this.#publishedAt : 0;
      if (params.diagnostics.length > 0 && gapMs < FIRST_QUIET_MS)
        this.#quietMs = Math.max(this.#quietMs ?? QUIET_MS, 1.5 * gapMs);
      open.published = params;
      this.#publishedAt = performance.now();
    };
  }

  /** Whether only its silence shows that the server has finished. */
  get endsBySilence(): boolean {
    return !this.connection.pullsDiagnostics && !this.#publishesVersions;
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
    return Promise.all(
      documents.map(({ path }) => this.#pull(uriOf(path), signal).catch(() => void signal.throwIfAborted())),
    );
  }

  async #pull(uri: string, signal: AbortSignal): Promise<lsp.Diagnostic[] | undefined> {
    const { connection } = this;
    if (connection.wrapsTsserver) return tsserverDiagnostics(uri, connection, signal);
    const params = { textDocument: { uri } };
    return (
      await connection.request<lsp.FullDocumentDiagnosticReport | null>("textDocument/diagnostic", params, signal)
    )?.items;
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
    if (!this.endsBySilence) return;
    for (let last = 0; last !== this.#publishedAt; ) {
      await connection.until(() => connection.working.size === 0, signal);
      last = this.#publishedAt;
      await sleep(this.#quietMs ?? FIRST_QUIET_MS);
    }
    this.#quietMs ??= QUIET_MS;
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
    const languageId = languageIdOf(path);
    this.connection.notify("textDocument/didOpen", { textDocument: { ...textDocument, languageId, text } });
  }

  #close(path: string): void {
    this.#open.delete(path);
    this.connection.notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
  }
}
