// Fetches the text that a `*** Copy from:` names. With it, moving a function costs two lines, and cannot mistype it.
import { basename } from "node:path";
import { documentOf } from "../../commit/edit-text.ts";
import { staleLineError } from "../../commit/revision-check.ts";
import type { Stage } from "../../commit/stage.ts";
import { replaceLines } from "../../edit/commands.ts";
import type { TextDocument } from "../../edit/document.ts";
import { withEndings } from "../../edit/line-endings.ts";
import { runPaced } from "../../edit/paced.ts";
import type { FilePatch, Hunk, Part } from "../../edit/patch/file-patch.ts";
import { asWholeLines } from "../../edit/replacement.ts";
import { ToolError, withinFile } from "../../errors.ts";
import { detectFormat } from "../../formats/registry.ts";
import { LIMITS } from "../../limits.ts";
import { HEAD_BYTES } from "../../text/encoding.ts";
import { type LineRange, overlapOf } from "../../text/ranges.ts";
import { sizeInWords } from "../../text/wording.ts";
import { invalid } from "../edit-file/edits.ts";

/** The files that a patch copies from, as it names them. */
export function sourcesOf(sections: FilePatch[]): Set<string> {
  const paths = new Set<string>();
  for (const { hunks } of sections)
    for (const { lines } of hunks) for (const { source } of lines) if (source) paths.add(source.path);
  return paths;
}

interface CopyOptions {
  encoding: string | undefined;
  /** The revisions that the caller gave, by real path. */
  revisions: Map<string, string | undefined>;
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

  async copy(path: string, part: Part): Promise<{ text: string; isRead: boolean }> {
    const { stage, options } = this;
    const { document, isValid } = this.#files.get(path) ?? (await this.#open(path));
    const lines = typeof part === "string" ? await this.#symbol(path, part, document) : this.#lines(path, part);
    const text = lines.excerpt ?? document.slice(replaceLines(document, lines, ""));
    if (!isValid && text.includes("\ufffd"))
      throw invalid(`The text to copy is not valid ${document.codec.name}, so bytes would be lost. Pass its encoding.`);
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
    const document = documentOf(bytes, path, options.encoding, stage.call);
    await runPaced(document.prepare(), stage.call.pace);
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
    const { findSymbol } = await import("../../code/symbols.ts");
    const query = { symbol, withComment: true, toWrite: true };
    const found = await findSymbol(path, document.sourceCode(), query, call);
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
      const path = workspace.roots.forReading(line.source.path, stage.call.session);
      const { text, isRead } = await copier.copy(path, line.source.part).catch((error) => {
        throw withinFile(error, path, workspace.roots.show(path));
      });
      if (!isRead) unread.add(hunk);
      room -= text.length;
      if (room < 0) throw new ToolError("too_large", `A patch can copy ${sizeInWords(LIMITS.edit_bytes)}. Split it.`);
      line.text = await runPaced(withEndings(asWholeLines(text), ending), pace);
      await pace(0, 1);
    }
  }
  return { notes: [...new Set(copier.notes)], unread };
}
