// A language server that has loaded a repository, spoken to directly.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { extname, join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createMessageConnection, type MessageConnection } from "vscode-jsonrpc/node";
import type * as lsp from "vscode-languageserver-protocol";
import type { Language } from "./languages.ts";

/** A position as the protocol counts it, in a file of the repository. */
export interface Place extends lsp.Position {
  path: string;
}

const CAPABILITIES = {
  // A server that is to be asked for diagnostics does not work them out by itself.
  textDocument: {
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    diagnostic: { dynamicRegistration: true },
  },
  experimental: { serverStatusNotification: true },
};

export class Server {
  /** The text of each source file that git tracks. */
  readonly files = new Map<string, string>();
  readonly #process: ChildProcess;
  readonly #rpc: MessageConnection;

  constructor(
    private readonly language: Language,
    private readonly folder: string,
  ) {
    for (const path of execFileSync("git", ["ls-files", "-z"], { cwd: folder, encoding: "utf8" }).split("\0"))
      if (language.ids[extname(path)]) this.files.set(path, readFileSync(join(folder, path), "utf8"));
    const [command = "", ...args] = language.server;
    const child = spawn(command, args, { cwd: folder, stdio: ["pipe", "pipe", "ignore"] });
    this.#process = child;
    this.#rpc = createMessageConnection(child.stdout, child.stdin);
    this.#rpc.onRequest(() => null);
    this.#rpc.onClose(() => this.#rpc.dispose());
    this.#rpc.listen();
  }

  /** Opens every file, so that none is left out of a search for references. */
  async load(): Promise<void> {
    const { ids, serverOptions: initializationOptions, reportsStatus } = this.language;
    const { promise: loaded, resolve } = Promise.withResolvers<void>();
    this.#rpc.onNotification("experimental/serverStatus", ({ quiescent }) => quiescent && resolve());
    const rootUri = this.#uriOf("");
    await this.#rpc.sendRequest("initialize", {
      processId: process.pid,
      rootUri,
      workspaceFolders: [{ uri: rootUri, name: "root" }],
      capabilities: CAPABILITIES,
      initializationOptions,
    });
    await this.#rpc.sendNotification("initialized", {});
    await this.#rpc.sendNotification("workspace/didChangeConfiguration", { settings: {} });
    for (const [path, text] of this.files) {
      const textDocument = { uri: this.#uriOf(path), languageId: ids[extname(path)], version: 1, text };
      await this.#rpc.sendNotification("textDocument/didOpen", { textDocument });
    }
    if (reportsStatus) await loaded;
  }

  async symbolsIn(path: string): Promise<lsp.DocumentSymbol[]> {
    const textDocument = { uri: this.#uriOf(path) };
    return (await this.#rpc.sendRequest<lsp.DocumentSymbol[]>("textDocument/documentSymbol", { textDocument })) ?? [];
  }

  async find(what: "definition" | "references", { path, line, character }: Place): Promise<Place[]> {
    const found = await this.#rpc.sendRequest<lsp.Location | lsp.Location[] | null>(`textDocument/${what}`, {
      textDocument: { uri: this.#uriOf(path) },
      position: { line, character },
      // Without the declarations, tsc leaves out imports too.
      ...(what === "references" && { context: { includeDeclaration: true } }),
    });
    const locations = [found ?? []].flat();
    return locations.map(({ uri, range }) => ({ path: relative(this.folder, fileURLToPath(uri)), ...range.start }));
  }

  stop(): void {
    this.#rpc.dispose();
    this.#process.kill();
  }

  #uriOf(path: string): string {
    return pathToFileURL(join(this.folder, path)).href;
  }
}
