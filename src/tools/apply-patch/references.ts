// The parts of files that a patch names instead of quoting. With them, moving a function costs two lines, and cannot
// mistype it. `*** Copy from:` fetches text, and `*** Replace:` is `edit_file`'s `replace_lines` or `replace_symbol`.

import { basename } from "node:path";
import { documentOf, refuseConverted } from "../../commit/edit-text.ts";
import { staleLineError } from "../../commit/revision-check.ts";
import type { Stage } from "../../commit/stage.ts";
import { replaceLines } from "../../edit/commands.ts";
import type { TextDocument } from "../../edit/document.ts";
import { withEndings } from "../../edit/line-endings.ts";
import type { FilePatch, Hunk, Target } from "../../edit/patch/file-patch.ts";
import { parsePatchRange } from "../../edit/patch/patch-reader.ts";
import { asWholeLines, type Replacement } from "../../edit/replacement.ts";
import { ToolError, withinFile } from "../../errors.ts";
import { detectFormat } from "../../formats/registry.ts";
import { LIMITS } from "../../limits.ts";
import { mapPaced } from "../../pace.ts";
import { HEAD_BYTES } from "../../text/encoding.ts";
import { type LineRange, overlapOf } from "../../text/ranges.ts";
import { sizeInWords } from "../../text/wording.ts";
import { parseAddress } from "../../workspace/address.ts";
import type { Call } from "../../workspace/call.ts";
import { notFound } from "../../workspace/paths/not-found.ts";
import { batchOfKeys, type Edit, invalid, type PlanContext, planOf } from "../edit-file/edits.ts";
import type { PatchPreview } from "./preview.ts";

/** Where a `*** Copy from:` points: a real path, and the part of it. */
function parseSource(source: string, { workspace: { roots }, session }: Call): { path: string; part: Target } {
  const { path: name, type, symbol, suffix } = parseAddress(source, roots);
  const path = roots.forReading(name, session);
  if (!type) throw notFound(path, roots);
  if (symbol) return { path, part: symbol };
  if (!suffix) throw invalid(`Name what to copy from ${roots.show(path)}, as in a.ts:50-80 or a.ts#name.`);
  const lines = parsePatchRange(suffix);
  if (lines) return { path, part: lines };
  throw invalid(`To copy from ${roots.show(path)}, name one range of lines, such as :50-80, or a symbol.`);
}

/** The files that a patch copies from. */
export async function copiedFiles(sections: FilePatch[], call: Call): Promise<Set<string>> {
  const sources = new Set<string>();
  for (const { hunks } of sections)
    for (const { lines } of hunks) for (const { source } of lines) if (source) sources.add(source);
  return new Set(await mapPaced([...sources], call.pace, (source) => parseSource(source, call).path));
}

export interface CopyOptions {
  encoding: string | undefined;
  /** The revisions that the caller gave, by real path. */
  revisions: Map<string, string | undefined>;
  preview: PatchPreview;
}

/** `excerpt` is the text, if it is only a part of the lines. */
type CopiedLines = LineRange & { excerpt?: string };

/** Reads parts of files as they are on disk. It decodes each file once, however many parts are asked for. */
class Copier {
  readonly notes: string[] = [];
  readonly #files = new Map<string, { document: TextDocument; isValid: boolean }>();

  constructor(
    private readonly stage: Stage,
    private readonly options: CopyOptions,
  ) {}

  async copy(path: string, part: Target): Promise<{ text: string; isRead: boolean }> {
    const { stage, options } = this;
    const { document, isValid } = this.#files.get(path) ?? (await this.#open(path));
    const lines = typeof part === "string" ? await this.#symbol(path, part, document) : this.#lines(path, part);
    const text = lines.excerpt ?? document.slice(replaceLines(document, lines, ""));
    if (!isValid && text.includes("\ufffd"))
      throw invalid(`The text to copy is not valid ${document.codec.name}, so bytes would be lost. Pass its encoding.`);
    options.preview.addCopy(path, lines, text);
    const source = stage.checked(path, { revision: options.revisions.get(path), encoding: options.encoding });
    return { text, isRead: overlapOf(source?.seen.unread ?? [], [lines]).length === 0 };
  }

  async #open(path: string): Promise<{ document: TextDocument; isValid: boolean }> {
    const { stage, options } = this;
    const bytes = stage.bytes(path);
    const format = detectFormat(bytes.subarray(0, HEAD_BYTES), basename(path));
    if (format)
      throw new ToolError(
        "unsupported",
        `It is ${format.name}, which a read shows converted. Give the text as + lines.`,
      );
    const revision = options.revisions.get(path);
    if (revision) stage.checkRevision(path, { revision, encoding: options.encoding });
    const document = await documentOf(bytes, path, options.encoding, stage.call);
    const file = { document, isValid: document.codec.isValid(bytes) };
    this.#files.set(path, file);
    return file;
  }

  #lines(path: string, lines: LineRange): CopiedLines {
    const { stage, options } = this;
    // A caller who names the revision has said which numbering its line numbers follow.
    if (!options.revisions.get(path)) {
      stage.checkRevision(path, { encoding: options.encoding });
      const file = stage.checked(path, { encoding: options.encoding });
      const stale =
        file && (staleLineError(file, lines.start, stage.call) ?? staleLineError(file, lines.end, stage.call));
      if (stale) throw stale;
    }
    return lines;
  }

  async #symbol(path: string, symbol: string, document: TextDocument): Promise<CopiedLines> {
    const { call } = this.stage;
    const { locateSymbol } = await import("../../code/queries.ts");
    const query = { symbol, withComment: true, toWrite: true };
    const found = await locateSymbol({ name: path, text: document.sourceCode() }, query, call);
    for (const note of found.notes) this.notes.push(`Copied ${call.workspace.roots.show(path)}#${symbol}: ${note}`);
    return found;
  }
}

export interface Copies {
  notes: string[];
  /** The hunks that copy lines which the caller has not read. */
  unread: Set<Hunk>;
}

/** Gives each `*** Copy from:` its text. Call it before anything is staged. */
export async function fillInCopies(sections: FilePatch[], options: CopyOptions, stage: Stage): Promise<Copies> {
  const { pace, workspace } = stage.call;
  const copier = new Copier(stage, options);
  let room = LIMITS.edit_bytes;
  const unread = new Set<Hunk>();
  for (const hunk of sections.flatMap(({ hunks }) => hunks)) {
    const { lines } = hunk;
    // A hunk may keep its own endings, so the copy takes those of the lines that were typed.
    const ending = lines.find(({ source }) => !source)?.text.endsWith("\r\n") ? "\r\n" : "\n";
    for (const line of lines) {
      if (!line.source) continue;
      const { path, part } = parseSource(line.source, stage.call);
      const { text, isRead } = await copier.copy(path, part).catch((error) => {
        throw withinFile(error, path, workspace.roots.show(path));
      });
      if (!isRead) unread.add(hunk);
      room -= text.length;
      if (room < 0) throw new ToolError("too_large", `A patch can copy ${sizeInWords(LIMITS.edit_bytes)}. Split it.`);
      line.text = await withEndings(asWholeLines(text), ending, pace);
      await pace(0, 1);
    }
  }
  return { notes: [...new Set(copier.notes)], unread };
}

/** Removes the blank lines above a declaration with it, if there are some below too or the file ends there. */
function withoutDoubleGap(removal: Replacement, document: TextDocument): Replacement {
  const isBlank = (line: number): boolean =>
    line >= 1 && line <= document.lineCount && document.slice(document.spanOfLine(line)).trim() === "";
  const end = document.lineAt(removal.end - 1);
  if (end < document.lineCount && !isBlank(end + 1)) return removal;
  let start = document.lineAt(removal.start);
  while (isBlank(start - 1)) start--;
  return replaceLines(document, { start, end }, "");
}

/** What a hunk may mean, in the order to try. `#name` is a private member if there is one, and otherwise `name`. */
function editsOf(target: Target, { lines }: Hunk): [Edit, Edit?] {
  const new_str = lines.map(({ text }) => text).join("");
  if (typeof target !== "string")
    return [{ command: "replace_lines", start_line: target.start, end_line: target.end, new_str }];
  const edit: Edit = { command: "replace_symbol", symbol: target, with_comment: true, new_str };
  return /^#[^\s#]/.test(target) ? [edit, { ...edit, symbol: target.slice(1) }] : [edit];
}

async function replacementsOf([edit, fallback]: [Edit, Edit?], context: PlanContext): Promise<Replacement[]> {
  try {
    return await (await planOf(edit, context.stage.call.pace))(context);
  } catch (error) {
    if (fallback && error instanceof ToolError && error.code === "no_match") return replacementsOf([fallback], context);
    throw error;
  }
}

/** Checks the targets among one section's hunks, and returns what works out the replacements for each. */
export async function planTargets(
  hunks: Hunk[],
  file: PlanContext,
): Promise<(target: Target, hunk: Hunk) => Promise<Replacement[]>> {
  const { stage, path, document } = file;
  if (hunks.some(({ target }) => target)) refuseConverted(stage, path);
  const bySymbol = hunks.flatMap((hunk) => (typeof hunk.target === "string" ? editsOf(hunk.target, hunk) : []));
  const edits = bySymbol.filter((edit) => edit !== undefined);
  const context = { ...file, removed: (await batchOfKeys(edits, file))?.removed };
  return async (target, hunk) => {
    const isSymbol = typeof target === "string";
    if (!isSymbol && stage.isEdited(path))
      throw invalid("An earlier section has changed this file, so its lines may have moved. Make the two one section.");
    const replacements = await replacementsOf(editsOf(target, hunk), context);
    if (!isSymbol || hunk.lines.length > 0) return replacements;
    return replacements.map((each) => (each.wholeLines ? withoutDoubleGap(each, document) : each));
  };
}
