// Converts the documents that a search selects, as many as its time allows, and tells it where their text is.
import { availableParallelism } from "node:os";
import { toToolError } from "../../errors.ts";
import { tryStat } from "../../files/lookup.ts";
import { LIMITS } from "../../limits.ts";
import { hasConvertedText, isArchiveFile, isBinaryDocument, isDocument, isEmailName } from "../../search/file-kinds.ts";
import { filesIn } from "../../search/scope-files.ts";
import type { Search } from "../../search/search.ts";
import { counted, listed, sizeInWords } from "../../text/wording.ts";
import { backgroundCall } from "../../workspace/call.ts";
import { type ConversionContext, cacheKeyOf, convertDocument, dropOutdatedText, isComplete } from "./document-text.ts";
import { type CachedText, TextCache } from "./text-cache.ts";

/** No conversion starts after this much of the search's time. */
const CONVERTING_MS = 20_000;
/** Those under way get this much longer. ripgrep has the rest. */
const GRACE_MS = 6000;
/** One child process is left for other calls. */
const MAX_AT_ONCE = 3;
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

async function selectedDocuments(search: Search): Promise<string[]> {
  const paths: string[] = [];
  for (const scope of search.scopes) {
    if (scope.isFile && isBinaryDocument(scope.path)) return [scope.path];
    if (search.selection.documents) for (const { path } of await filesIn(search, scope, isDocument)) paths.push(path);
  }
  return [...new Set(paths)].filter(hasConvertedText);
}

/** A file that is named is searched byte by byte, and an archive may hold its members as they are. */
async function refuseProtectedArchive({ scopes: [scope], call }: Search): Promise<void> {
  if (!scope?.isFile || !isArchiveFile(scope.path)) return;
  await (await import("../../formats/archive/protected-members.ts")).checkRawSearch(scope.path, call);
}

/** The documents of one search, each of which ends up with text, failed, or left for a later call. */
class DocumentQueue {
  readonly #left: Set<string>;
  readonly #failed: { path: string; cause: string }[] = [];
  #textBytes = 0;

  constructor(
    paths: string[],
    private readonly search: Search,
    private readonly context: ConversionContext,
  ) {
    this.#left = new Set(paths);
    // Until it has text, a document is left out. An email can still be searched as it is.
    for (const path of paths) if (!isEmailName(path)) search.documents.set(path, undefined);
  }

  async takeCached(): Promise<void> {
    const { cache, call } = this.context;
    for (const path of this.#left) {
      if (call.signal.aborted) return;
      try {
        const key = cacheKeyOf(path, this.context);
        const entry = cache.get(key);
        if (entry) this.#take(path, key, entry);
      } catch (error) {
        this.#fail(path, toToolError(error).code);
      }
      await this.search.call.pace(0, 1);
    }
  }

  /** The smallest come first, so that a slow one holds up no others. Each worker starts one even if time is up. */
  async convertRest(): Promise<void> {
    const { call, until } = this.context;
    const queue = [...this.#left]
      .map((path) => ({ path, size: tryStat(path)?.size ?? 0 }))
      .sort((a, b) => b.size - a.size);
    const work = async (): Promise<void> => {
      for (let next = queue.pop(); next && this.#hasRoom; next = Date.now() < until ? queue.pop() : undefined) {
        const { path } = next;
        await convertDocument(path, this.context).then(
          ([key, entry]) => this.#take(path, key, entry),
          (error) => call.signal.aborted || this.#fail(path, toToolError(error).code),
        );
      }
    };
    await Promise.all(Array.from({ length: Math.min(MAX_AT_ONCE, availableParallelism()) }, work));
  }

  notes(): string[] {
    const { roots } = this.search.call.workspace;
    const names = (paths: string[]): string =>
      listed(
        paths.sort().map((path) => roots.show(path)),
        MAX_NAMED,
      );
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

  #take(path: string, key: string, entry: CachedText): void {
    const { failure, size, pageStarts, mode } = entry;
    if (failure) return this.#fail(path, failure);
    if (isComplete(entry)) this.#left.delete(path);
    this.#textBytes += size;
    this.search.documents.set(path, { path: this.context.cache.textPath(key, entry), pageStarts, mode });
  }

  #fail(path: string, cause: string): void {
    this.#left.delete(path);
    this.#failed.push({ path, cause: CAUSES[cause] ?? "unreadable" });
  }
}

export async function prepareSearch(search: Search, convertingMs = CONVERTING_MS): Promise<void> {
  const { workspace, tool } = search.call;
  const paths = await selectedDocuments(search);
  if (paths.length === 0) await refuseProtectedArchive(search);
  if (paths.length === 0 && !search.selection.documents) return;
  const until = search.startedAt + convertingMs;
  const signal = AbortSignal.any([search.signal, AbortSignal.timeout(Math.max(0, until + GRACE_MS - Date.now()))]);
  const cache = new TextCache(workspace);
  const call = { ...backgroundCall(tool, workspace), signal };
  const queue = new DocumentQueue(paths, search, { cache, call, encoding: search.encoding, until });
  await queue.takeCached();
  await queue.convertRest();
  cache.trim();
  await dropOutdatedText(cache, search.call);
  search.signal.throwIfAborted();
  search.notes.push(...queue.notes());
}
