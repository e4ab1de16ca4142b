// Works out what a replacement would change, without locking or writing anything.

import { isAscii as hasOnlyAscii, isUtf8 } from "node:buffer";
import { basename } from "node:path";
import type { LeftAlone } from "../code/rewrite/pattern.ts";
import { TextDocument } from "../edit/document.ts";
import type { Replacement } from "../edit/replacement.ts";
import { checkPlaces, replacementTooLarge as tooLarge } from "../edit/replacement-limits.ts";
import { ToolError } from "../errors.ts";
import { isInPackage } from "../files/entry.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { openFile } from "../files/open-file.ts";
import type { Revised } from "../files/revision.ts";
import { detectFormat } from "../formats/registry.ts";
import { isArchive } from "../formats/signatures.ts";
import { LIMITS, MIB } from "../limits.ts";
import { isPaceDue, type Pace } from "../pace.ts";
import { explainEmpty } from "../search/explain.ts";
import { explainGaps } from "../search/gaps.ts";
import { runSearch, type Search } from "../search/search.ts";
import { filesToReplace, type SearchedFile } from "../search/text-matches.ts";
import { isAscii } from "../text/characters.ts";
import { codecFor, HEAD_BYTES } from "../text/encoding.ts";
import { counted, listed, sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { planId } from "../workspace/session/plans.ts";
import { type Matcher, matcherFor, notesOnLeftAlone, type ReplaceQuery } from "./matchers.ts";

export interface PlannedFile extends Revised {
  path: string;
  replacements: Replacement[];
  /** Where its text starts, after any BOM. The replacements count the BOM. */
  textStart: number;
}

export interface Plan extends Pick<Matcher, "oldName" | "doubt" | "owners"> {
  /** A hash of the query and of the revision of each file that would change. */
  id: string;
  files: PlannedFile[];
  /** Whether there were matches, even if all of them equal their replacements. */
  hasMatches: boolean;
  /** Whether any match could not be rewritten safely. */
  hasLeftAlone: boolean;
  notes: string[];
}

/** How much text is held at once while it is searched. */
const BATCH_BYTES = 8 * MIB;

type LoadedFile = SearchedFile & Revised;

async function changesText(replacements: Replacement[], document: TextDocument, pace: Pace): Promise<boolean> {
  for (const [index, { start, end, text }] of replacements.entries()) {
    if (document.text.slice(start, end).replaceAll("\r\n", "\n") !== text.replaceAll("\r\n", "\n")) return true;
    if (isPaceDue(index)) await pace(index, replacements.length);
  }
  return false;
}

class Planner {
  readonly files: PlannedFile[] = [];
  hasMatches = false;
  readonly leftAlone: (LeftAlone & { shown: string })[] = [];
  /** How many of the candidates were archives, which the result treats as if they had not matched. */
  archives = 0;
  readonly #passedOver: string[] = [];
  readonly #linked = new Set<string>();
  #bytes = 0;
  #places = 0;
  #nested = 0;

  constructor(
    private readonly search: Search,
    private readonly matcher: Matcher,
  ) {}

  get notes(): string[] {
    const nested = `${counted(this.#nested, "match", "matches")} inside other matches stayed. Run it again for those.`;
    const though = this.search.scopes[0]?.isFile ? "" : ", though they hold the text";
    return [
      ...(this.#passedOver.length > 0 ? [`Passed over${though}: ${listed(this.#passedOver, 8)}.`] : []),
      ...notesOnLeftAlone(this.leftAlone),
      ...(this.#nested > 0 ? [nested] : []),
    ];
  }

  async addAll(paths: string[]): Promise<void> {
    let batch: LoadedFile[] = [];
    let batchBytes = 0;
    for (const [index, path] of paths.entries()) {
      const file = await this.#load(path);
      if (file) batch.push(file);
      batchBytes += file?.document.bytes.length ?? 0;
      if (batchBytes >= BATCH_BYTES || batch.length >= LIMITS.replaced_files || index === paths.length - 1) {
        await this.#addBatch(batch);
        [batch, batchBytes] = [[], 0];
      }
      this.search.signal.throwIfAborted();
      await this.search.call.pace(index, paths.length);
    }
  }

  /** Undefined for a file that is to be left alone. */
  async #load(path: string): Promise<LoadedFile | undefined> {
    const shown = this.search.call.workspace.roots.show(path);
    if (path.includes("\ufffd") && !lstatIfPresent(path)) return this.#passOver(path, "its name is not UTF-8");
    const { bytes, stats, revision, fullRevision, close } = openFile(path);
    const head = bytes.read(0, HEAD_BYTES);
    close();
    // Naming an archive that matches would reveal what its members hold, and they may be protected.
    if (isArchive(head) && !this.#isNamed(path)) {
      this.archives++;
      return undefined;
    }
    const codec = codecFor(head, this.search.selection.encoding);
    const format = detectFormat(head, basename(path));
    // grep skips a file that has a NUL, unless it is named.
    const hasNul = codec.newline.length === 1 && !this.#isNamed(path) && (bytes.whole ?? head).includes(0);
    if (hasNul || codec.isBinary(head) || (format && !format.isText)) return this.#passOver(path, "binary");
    if (!bytes.whole) {
      const message = `${shown} is over ${sizeInWords(LIMITS.edit_bytes)}, the most that can be edited. Leave it out with glob.`;
      throw new ToolError("too_large", message, { path });
    }
    // Hard links are one file, which changes once. In a package each name is unlinked, and so changes by itself.
    const inode = `${stats.dev} ${stats.ino}`;
    if (stats.nlink > 1 && this.#linked.has(inode)) return undefined;
    if (stats.nlink > 1 && !isInPackage(path)) this.#linked.add(inode);
    return { path, document: await TextDocument.of(bytes.whole, codec, this.search.call.pace), revision, fullRevision };
  }

  #isNamed(path: string): boolean {
    return this.search.scopes.some((scope) => scope.path === path);
  }

  /** `encoding` holds for every file, though it was probably given for the sake of a few. */
  #refuseMixedEncodings(path: string, { bytes, codec }: TextDocument, replacements: Replacement[]): void {
    if (codec.name.startsWith("utf-") || this.#isNamed(path)) return;
    if (!isUtf8(bytes) || hasOnlyAscii(bytes) || replacements.every(({ text }) => isAscii(text))) return;
    const message = `${this.search.call.workspace.roots.show(path)} reads as UTF-8, so new text in ${codec.name} would mix two encodings. Leave it out with glob, or name it as path if it is ${codec.name}.`;
    throw new ToolError("encoding", message, { path });
  }

  #passOver(path: string, why: string): undefined {
    this.#passedOver.push(`${this.search.call.workspace.roots.show(path)} (${why})`);
  }

  async #addBatch(batch: LoadedFile[]): Promise<void> {
    const { pace } = this.search.call;
    const results = await this.matcher.find(batch, this.search);
    for (const [index, { path, document, revision, fullRevision }] of batch.entries()) {
      const { replacements = [], passedOver, nested = 0, leftAlone = [] } = results[index] ?? {};
      if (passedOver) this.#passOver(path, passedOver);
      this.#nested += nested;
      for (const each of leftAlone)
        this.leftAlone.push({ ...each, shown: this.search.call.workspace.roots.show(path) });
      this.hasMatches ||= replacements.length > 0;
      await pace(index, batch.length);
      if (!(await changesText(replacements, document, pace))) continue;
      if (this.search.call.workspace.roots.policy.holdsPermissions(path) && !this.#isNamed(path)) {
        this.#passOver(path, "an agent's own permissions");
        continue;
      }
      this.#refuseMixedEncodings(path, document, replacements);
      this.files.push({ path, revision, fullRevision, replacements, textStart: document.start });
      const growth = replacements.reduce((sum, { start, end, text }) => sum + text.length - (end - start), 0);
      if (document.bytes.length + growth > LIMITS.request_bytes) throw tooLarge(sizeInWords(LIMITS.request_bytes));
      this.#bytes += document.bytes.length + Math.max(0, growth - document.bytes.length);
      this.#places += replacements.length;
      if (this.files.length > LIMITS.replaced_files) throw tooLarge(`${LIMITS.replaced_files} files`);
      if (this.#bytes > LIMITS.replaced_bytes) throw tooLarge(`${sizeInWords(LIMITS.replaced_bytes)} of files`);
      checkPlaces(this.#places);
    }
  }
}

export async function planReplacement(query: ReplaceQuery, call: Call): Promise<Plan> {
  const matcher = await matcherFor(query, call);
  return runSearch(query, call, async (search) => {
    const planner = new Planner(search, matcher);
    const { files: candidates, protectedCount, doubts } = await filesToReplace(search, matcher.filter);
    await planner.addAll((await matcher.prepare?.(candidates, search)) ?? candidates);
    const { files, hasMatches, notes } = planner;
    await (candidates.length === planner.archives ? explainEmpty : explainGaps)(search, doubts);
    if (protectedCount > 0) notes.push(`Did not search ${counted(protectedCount, "protected file")}.`);

    const { pattern, replacement, match, glob, type, ignore_case = false, multiline = false } = query;
    const scopes = search.scopes.map(({ path }) => path);
    const revisions = files.map(({ path, fullRevision }) => [path, fullRevision]);
    const asked = [pattern, replacement, match, scopes, glob, type, ignore_case, multiline, search.encoding];
    const id = planId(asked, revisions);
    const { oldName, doubt, owners } = matcher;
    const hasLeftAlone = planner.leftAlone.length > 0;
    return { id, files, hasMatches, hasLeftAlone, oldName, doubt, owners, notes: [...search.notes, ...notes] };
  });
}
