// Converts the documents that a search selects, as many as its time allows, and tells it where their text is.
import { availableParallelism } from "node:os";
import { basename } from "node:path";
import pLimit from "p-limit";
import { toToolError } from "../../errors.ts";
import { tryStat } from "../../files/lookup.ts";
import { openFile } from "../../files/open-file.ts";
import { statSignature } from "../../files/revision.ts";
import type { Resource } from "../../formats/format.ts";
import { readAll, requireDocumentSize } from "../../formats/job.ts";
import { detectFormat, detectOptionalFormat, PDF } from "../../formats/registry.ts";
import { runUncached, shownName } from "../../formats/run-job.ts";
import { LIMITS } from "../../limits.ts";
import { BOM, binaryFileError, codecFor, HEAD_BYTES } from "../../text/encoding.ts";
import { counted, listed, sizeInWords } from "../../text/wording.ts";
import { backgroundCall, type Call } from "../../workspace/call.ts";
import { filesIn } from "../choose.ts";
import { hasConvertedText, isArchiveFile, isBinaryDocument, isDocument, isEmailName } from "../file-kinds.ts";
import type { Search } from "../search.ts";
import { type CachedText, TextCache } from "./text-cache.ts";

/** What a conversion adds to the cache. */
type Converted = Omit<CachedText, "source" | "size"> & { text?: Uint8Array };

/** No conversion starts after this much of the search's time, and a PDF stops at the end of a page. */
const CONVERTING_MS = 20_000;
/** Those under way get this much longer. ripgrep has the rest. */
const GRACE_MS = 6000;
/** One child process is left for other calls. */
const AT_ONCE = Math.min(3, availableParallelism());
/** One search takes half of the cache, so that it cannot push out its own text. */
const MAX_TEXT_BYTES = LIMITS.document_cache_bytes / 2;
const MAX_NAMED = 10;
const CAUSES: Record<string, string> = {
  damaged: "damaged",
  password: "password-protected",
  "no text": "without text (scanned?)",
  too_large: "too large",
  denied: "not allowed to be read",
};

export async function convertDocuments(search: Search, convertingMs = CONVERTING_MS): Promise<void> {
  const { namedFile, call, selection } = search;
  const paths = await selectedDocuments(search);
  // A file that is named is searched byte by byte, and an archive may hold its members as they are.
  if (paths.length === 0 && namedFile && isArchiveFile(namedFile))
    await (await import("../../formats/archive/protected-members.ts")).checkRawSearch(namedFile, call);
  if (paths.length === 0 && !selection.documents) return;
  const cache = new TextCache(search.workspace);
  const queue = new DocumentQueue(paths, search, cache, search.startedAt + convertingMs);
  await queue.takeCached();
  await queue.convertRest();
  cache.trim();
  await cache.dropOutdated(call.pace);
  search.signal.throwIfAborted();
  search.notes.push(...queue.notes());
}

async function selectedDocuments(search: Search): Promise<string[]> {
  const { namedFile, selection, scopes } = search;
  if (namedFile && isBinaryDocument(namedFile)) return [namedFile];
  const paths = new Set<string>();
  for (const scope of selection.documents ? scopes : []) {
    for (const { path } of await filesIn(search, scope, isDocument)) paths.add(path);
  }
  return [...paths].filter(hasConvertedText);
}

/** The documents of one search, each of which ends up with text, failed, or left for a later call. */
class DocumentQueue {
  readonly #left: Set<string>;
  readonly #failed: { path: string; cause: string }[] = [];
  /** The conversions' own call, which ends before the search does. */
  readonly #call: Call;
  #textBytes = 0;

  constructor(
    paths: string[],
    private readonly search: Search,
    private readonly cache: TextCache,
    private readonly until: number,
  ) {
    this.#left = new Set(paths);
    const signal = AbortSignal.any([search.signal, AbortSignal.timeout(Math.max(0, until + GRACE_MS - Date.now()))]);
    this.#call = { ...backgroundCall(search.call.tool, search.workspace), signal };
    // Until it has text, a document is left out. An email can still be searched as it is.
    for (const path of paths) if (!isEmailName(path)) search.documents.set(path, undefined);
  }

  async takeCached(): Promise<void> {
    for (const path of this.#left) {
      if (this.#call.signal.aborted) return;
      try {
        const key = this.cache.keyOf(path, this.search.encoding);
        const entry = this.cache.get(key);
        if (entry) this.#take(path, key, entry);
      } catch (error) {
        this.#fail(path, toToolError(error).code);
      }
      await this.search.pace();
    }
  }

  /** The smallest come first, so that a slow one holds up no others. The first few start even if time is up. */
  async convertRest(): Promise<void> {
    const queue = Array.from(this.#left, (path) => ({ path, size: tryStat(path)?.size ?? 0 }));
    queue.sort((a, b) => a.size - b.size);
    await pLimit(AT_ONCE).map(queue, async ({ path }, index) => {
      if (this.#call.signal.aborted || !this.#hasRoom || (index >= AT_ONCE && Date.now() >= this.until)) return;
      await this.#add(path).catch((error) => this.#call.signal.aborted || this.#fail(path, toToolError(error).code));
    });
  }

  notes(): string[] {
    const names = (paths: string[]): string => {
      const shown = paths.sort().map((path) => this.search.roots.show(path));
      return listed(shown, MAX_NAMED);
    };
    const notes = [...Map.groupBy(this.#failed, ({ cause }) => cause)].map(
      ([cause, group]) => `Not searched, ${cause}: ${names(group.map(({ path }) => path))}.`,
    );
    if (this.#left.size === 0) return notes;
    const nextStep = this.#hasRoom
      ? "Time ran out. Repeat the call to go on from there."
      : `One search takes ${sizeInWords(MAX_TEXT_BYTES)} of text. Narrow it with path or glob.`;
    const left = counted(this.#left.size, "document");
    return [...notes, `${left} left to search, in whole or part: ${names([...this.#left])}. ${nextStep}`];
  }

  get #hasRoom(): boolean {
    return this.#textBytes < MAX_TEXT_BYTES;
  }

  /** Damage and a password are cached too. Any other failure may pass, so it is thrown. */
  async #add(path: string): Promise<void> {
    const file = openFile(path);
    const { bytes, revision, stats } = file;
    const key = this.cache.keyOf(path, this.search.encoding, revision);
    const resource = { path, name: basename(path), bytes, revision, file, isUncached: true };
    const { text, ...facts } = await this.#convert(resource, key, isEmailName(path))
      .catch((error): Converted => {
        const { reason } = toToolError(error).details;
        if (reason !== "damaged" && reason !== "password") throw error;
        return { failure: reason };
      })
      .finally(file.close);
    const source = { path, signature: statSignature(stats), revision };
    this.#take(path, key, this.cache.set(key, { ...facts, source }, text));
  }

  /** Gives the text that `read_file` would, so that line numbers agree. A compressed file gives that of its content. */
  async #convert(resource: Resource, key: string, asDocument: boolean): Promise<Converted> {
    const { encoding } = this.search;
    const head = resource.bytes.read(0, HEAD_BYTES);
    const detected = detectFormat(head, resource.name);
    if (detected === PDF) return this.#addPages(resource, key);
    const format = detected ?? (asDocument ? detectOptionalFormat(head, resource.name) : undefined);
    const whole = { suffix: "", pages: undefined, asPictures: false };
    const conversion = await format?.convert({ ...resource, encoding }, whole, this.#call);
    if (!conversion) {
      if (codecFor(head, encoding).isBinary(resource.bytes)) throw binaryFileError(resource.name);
      return { text: readAll(resource.bytes) };
    }
    if ("member" in conversion) return this.#convert(conversion.member, key, asDocument);
    // The BOM keeps ripgrep from applying the search's `encoding` to text that is UTF-8 already.
    return { text: Buffer.concat([Buffer.from(BOM), conversion.text]), mode: detected ? undefined : "document" };
  }

  /** Converts the pages of a PDF that follow those which the cache has. */
  async #addPages(pdf: Resource, key: string): Promise<Converted> {
    requireDocumentSize(shownName(pdf, this.#call), pdf.bytes.size);
    const before = this.cache.get(key);
    const pageStarts = [...(before?.pageStarts ?? [])];
    let text = before ? this.cache.read(key, before) : BOM;
    const added = await runUncached(
      "pdfPageTexts",
      pdf,
      { first: pageStarts.length + 1, until: this.until },
      this.#call,
    );
    let line = text.split("\n").length;
    for (const page of added.pages) {
      pageStarts.push(line);
      line += page.split("\n").length - 1;
      text += page;
    }
    const hasText = added.hasText || before?.hasText;
    if (!hasText && pageStarts.length >= added.count) return { failure: "no text" };
    return { pageStarts, pageCount: added.count, hasText, text: Buffer.from(text) };
  }

  #take(path: string, key: string, entry: CachedText): void {
    const { failure, size, pageStarts, pageCount = 0, mode } = entry;
    if (failure) return this.#fail(path, failure);
    if ((pageStarts?.length ?? 0) >= pageCount) this.#left.delete(path);
    this.#textBytes += size;
    this.search.documents.setText(path, { path: this.cache.textPath(key, entry), pageStarts, mode });
  }

  #fail(path: string, cause: string): void {
    this.#left.delete(path);
    this.#failed.push({ path, cause: CAUSES[cause] ?? "unreadable" });
  }
}
