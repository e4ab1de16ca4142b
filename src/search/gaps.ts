// Says what a search could not search, whether or not it found something. Choosing the candidates turns up a few suspects,
// and each is looked at here. So the note is the same with the index and without, and names only files that could matter.

import { isUtf8 } from "node:buffer";
import { tryStat } from "../files/lookup.ts";
import { isWithin } from "../files/paths.ts";
import { chunksOf, headOf } from "../files/peek.ts";
import { type CompactSignature, compactSignature, isUnchanged } from "../files/revision.ts";
import { MIB } from "../limits.ts";
import { hasPermission } from "../platform/file-system.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import { matchingAsText } from "./batches.ts";
import { isNamedAsBinary, kindOf } from "./file-kinds.ts";
import { Misreading } from "./misreading.ts";
import type { Pattern } from "./pattern.ts";
import type { Search } from "./search.ts";

type Gap = "wide" | "misread" | "nul" | "unreadable";

const MAX_NAMED = 8;
const CHUNK_BYTES = 4 * MIB;

/** Files of several chunks that proved to be plain UTF-8, so that searching a large log again does not read it twice. */
const knownPlain = new Map<string, CompactSignature>();

export class Gaps {
  readonly misreading: Misreading;
  /** Whether lines that are not UTF-8 matter. They do not if the caller has said what the encoding is. */
  readonly checksEncoding: boolean;
  /** The paths that the note names. */
  readonly named = new Map<string, Gap>();
  readonly #suspects = new Set<string>();
  #searched = new Set<string>();
  #isNoted = false;

  constructor(
    private readonly search: Search,
    readonly pattern: Pattern,
  ) {
    this.misreading = new Misreading(pattern);
    this.checksEncoding = this.misreading.isPossible && !search.selection.encoding;
  }

  /** Adds files that may be other than plain UTF-8. `searched` are the candidates, which a NUL did not keep out. */
  suspect(paths: Iterable<string>, searched: string[]): void {
    const added = new Set(paths);
    for (const path of added) this.#suspects.add(path);
    for (const path of added.size > 0 ? searched : []) if (added.has(path)) this.#searched.add(path);
  }

  /** For a result that only lists the files that match: further matches in those would change nothing. */
  clearListed(paths: string[]): void {
    if (!this.misreading.mayMatchFalsely) for (const path of paths) this.#suspects.delete(path);
  }

  /** For a search that skips more files with a NUL than its candidates did. */
  setSearched(paths: string[]): void {
    this.#searched = new Set(paths);
  }

  /** Adds the note, once. `last` is the last file of a result that is cut short: later files' lines are for later pages. */
  async note(last?: string): Promise<void> {
    if (this.#isNoted) return;
    this.#isNoted = true;
    const { search, named } = this;
    const mayMatch: string[] = [];
    for (const path of [...new Set([...this.#suspects, ...search.unreadable])].sort()) {
      if (named.size > MAX_NAMED) break;
      const gap = await this.#gapIn(path, last);
      if (!gap || search.call.workspace.roots.policy.skips(path, !!tryStat(path)?.isDirectory())) continue;
      if (gap === "nul") mayMatch.push(path);
      else named.set(path, gap);
    }
    for (const path of await matchingAsText(search, this.pattern, mayMatch)) named.set(path, "nul");
    const names = (...gaps: Gap[]): string => {
      const paths = [...named.keys().filter((path) => gaps.includes(named.get(path) as Gap))];
      const shown = paths.map((path) => search.show(path));
      return shown.slice(0, MAX_NAMED).join(", ") + (shown.length > MAX_NAMED ? " and more" : "");
    };
    const [withNul, notUtf8, unreadable] = [names("nul"), names("misread", "wide"), names("unreadable")];
    const tool = search.call.tool === "find_symbol" ? "use grep with" : "pass";
    const sentences = [
      withNul && `It is in ${withNul}, passed over as binary for a NUL. Name the file as path.`,
      notUtf8 &&
        `Not UTF-8, so matches may be missed or wrong in ${notUtf8}: ${tool} encoding${names("wide") && ", such as utf-16le"}.`,
      unreadable && `Could not read ${unreadable}.`,
    ];
    if (named.size > 0) search.notes.push(sentences.filter(Boolean).join(" "));
  }

  async #gapIn(path: string, last: string | undefined): Promise<Gap | undefined> {
    const { search } = this;
    const { scopes, documents, encoding } = search;
    const checksLines = this.checksEncoding && (last === undefined || path <= last);
    if (this.#searched.has(path) && !checksLines && !scopes[0]?.isFile) return undefined;
    if (documents.has(path) || isNamedAsBinary(path)) return undefined;
    const isSelected = scopes.some((scope) => isWithin(scope.path, path) && search.selects(scope, path));
    const head = isSelected ? headOf(path) : undefined;
    if (!head) {
      const stats = tryStat(path);
      if (!stats?.isDirectory()) return stats && isSelected ? "unreadable" : undefined;
      const isWanted = scopes.some((scope) => isWithin(scope.path, path) && search.mayHoldSelected(scope, path));
      return isWanted && !hasPermission("read", path) ? "unreadable" : undefined;
    }
    const kind = encoding?.startsWith("utf-16") ? undefined : kindOf(head, path);
    const chunks = head.length < HEAD_BYTES ? [head] : chunksOf(path);
    if (kind === "wide") return this.#gapInWide(chunks);
    // The search itself stopped early in the last file, so only its start is read.
    if (kind === "text")
      return this.#gapInText(path, path === last ? Iterator.from(chunks).take(1) : chunks, checksLines);
  }

  async #gapInWide(chunks: Iterable<Buffer>): Promise<Gap | undefined> {
    for (const chunk of chunks) {
      if (this.misreading.mayMatch(chunk.toString("latin1").replaceAll("\0", ""))) return "wide";
      await this.#pace();
    }
  }

  async #gapInText(path: string, chunks: Iterable<Buffer>, checksLines: boolean): Promise<Gap | undefined> {
    const { misreading } = this;
    const isSearched = this.#searched.has(path);
    const stats = tryStat(path);
    const known = knownPlain.get(path);
    if (!stats || (isSearched && !checksLines) || (known && isUnchanged(known, stats))) return undefined;
    const signature = compactSignature(stats);
    const isLarge = stats.size >= CHUNK_BYTES;
    let plainBytes = 0;
    let gap: Gap | undefined;
    for (const chunk of chunks) {
      const hasNul = chunk.includes(0);
      if (hasNul && !isSearched) {
        // A replacement looks into such files itself.
        return !this.pattern.withBinary && (isLarge || misreading.mayMatch(chunk.toString("latin1")))
          ? "nul"
          : undefined;
      }
      if (isUtf8(chunk)) plainBytes += hasNul ? 0 : chunk.length;
      else if (checksLines && !gap && misreading.affects(chunk)) gap = "misread";
      await this.#pace();
    }
    if (isLarge && plainBytes === stats.size) knownPlain.set(path, signature);
    return gap;
  }

  async #pace(): Promise<void> {
    await this.search.call.pace(0, 1);
    this.search.signal.throwIfAborted();
  }
}
