// Collects what a patch does to the files that may need a preview, and shows it.
import { basename } from "node:path";
import { documentOf } from "../../commit/edit-text.ts";
import type { Stage, StagedFile } from "../../commit/stage.ts";
import type { TextDocument } from "../../edit/document.ts";
import type { Replacement } from "../../edit/replacement.ts";
import type { FileEntry } from "../../files/entry.ts";
import { detectFormat } from "../../formats/registry.ts";
import { codecFor, HEAD_BYTES } from "../../text/encoding.ts";
import { type LineRange, mergeRanges, overlapOf } from "../../text/ranges.ts";
import { ALL_LINES } from "../../workspace/session/seen.ts";

/** In each of these, `path` is where the file is on disk. */
interface Edit {
  path: string;
  document: TextDocument;
  replacements: Replacement[];
}

const losesUnquotedText = ({ quoted, start, end }: Replacement): boolean => !quoted && start < end;

const isExecutable = ({ mode = 0 }: FileEntry): boolean => (mode & 0o100) !== 0;

export class PatchPreview {
  readonly #edits: Edit[] = [];
  readonly #deletions: { path: string; bytes: Buffer | undefined }[] = [];
  /** The lines on disk that each file would lose, and that the patch does not quote. */
  readonly #lost = new Map<string, LineRange[]>();
  readonly #copies: { path: string; line: number; text: string }[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly request: { plan?: string; encoding?: string },
  ) {}

  addEdit(staged: string, document: TextDocument, replacements: Replacement[]): void {
    const path = this.stage.originOf(staged);
    // A document is large, so it is kept only if it may be shown.
    if (!this.stage.deferred.has(path) && this.request.plan === undefined) return;
    this.#edits.push({ path, document, replacements: replacements.toSorted((a, b) => a.start - b.start) });
    const lines = replacements
      .filter(losesUnquotedText)
      .map(({ start, end }) => ({ start: document.lineAt(start), end: document.lineAt(end - 1) }));
    // After an earlier section, these are no longer the numbers on disk.
    if (lines.length > 0) this.#lost.set(path, this.stage.isEdited(staged) ? ALL_LINES : mergeRanges(lines));
  }

  /** Call it before the deletion is staged. */
  addDeletion(staged: string): void {
    const entry = this.stage.read(staged);
    if (entry.type !== "file") return;
    const path = this.stage.originOf(staged);
    this.#deletions.push({ path, bytes: entry.bytes });
    this.#lost.set(path, ALL_LINES);
  }

  addCopy(path: string, { start }: LineRange, text: string): void {
    this.#copies.push({ path, line: start, text });
  }

  /** The lines that the file would lose, which the patch does not quote and the caller has not read. */
  unreadLoss({ oldPath, seenBefore }: StagedFile): LineRange[] {
    return overlapOf(seenBefore?.unread ?? [], this.#lost.get(oldPath) ?? []);
  }

  /** `cut` names the files that would lose text which the patch does not quote, and the preview does not show whole. */
  async show(paths: Set<string>, budget: number): Promise<{ preview: string; cut: string[] }> {
    const { workspace, pace } = this.stage.call;
    const preview = new (await import("../core/preview.ts")).Preview(true, budget, "");
    const cut = new Set<string>();
    const edits = this.#edits.filter(({ path }) => paths.has(path));
    for (const { path, bytes } of this.#deletions.filter(({ path }) => paths.has(path))) {
      const deletion = await this.#asEdit(path, bytes);
      if (deletion) edits.push(deletion);
      else cut.add(path);
    }
    const headings = this.#headings(paths);
    const heading = ({ path }: Edit): string => headings.get(path) ?? workspace.roots.show(path);
    // What must be shown whole has the first claim on the budget.
    const inShort: Edit[] = [];
    for (const [index, edit] of edits.entries()) {
      await pace(index, edits.length);
      const mustBeWhole = edit.replacements.some(losesUnquotedText);
      if (mustBeWhole && preview.addWhole(heading(edit), edit.document, edit.replacements)) continue;
      if (mustBeWhole) cut.add(edit.path);
      inShort.push(edit);
    }
    const withRows = new Set(edits.flatMap(({ path, replacements }) => (replacements.length > 0 ? path : [])));
    for (const [path, text] of headings) if (!withRows.has(path)) preview.addHeading(text);
    for (const edit of inShort) preview.add(heading(edit), edit.document, edit.replacements);
    for (const { path, line, text } of this.#copies)
      if (paths.has(path)) preview.addExcerpt(`${workspace.roots.show(path)} (copied from)`, line, text);
    return { preview: preview.toString(), cut: [...cut] };
  }

  /** The name of each of these files that the patch deletes, moves or gives another mode, with what happens to it. */
  #headings(paths: Set<string>): Map<string, string> {
    const { roots } = this.stage.call.workspace;
    const deleted = new Set(this.#deletions.map(({ path }) => path));
    const headings = new Map<string, string>();
    for (const { oldPath, path, before, after } of this.stage.files) {
      if (!paths.has(oldPath) || before.type !== "file") continue;
      const fate =
        after.type !== "file"
          ? ["deleted"]
          : [
              deleted.has(oldPath) && "deleted and added again",
              path !== oldPath && `moved to ${roots.show(path)}`,
              after.mode !== undefined &&
                isExecutable(after) !== isExecutable(before) &&
                `${isExecutable(after) ? "made" : "no longer"} executable`,
            ].filter(Boolean);
      if (fate.length > 0) headings.set(oldPath, `${roots.show(oldPath)} (${fate.join(", ")})`);
    }
    return headings;
  }

  /** Undefined for a file that a read would not show as it is. */
  async #asEdit(path: string, bytes: Buffer | undefined): Promise<Edit | undefined> {
    const { encoding } = this.request;
    if (!bytes || codecFor(bytes, encoding).isBinary(bytes)) return undefined;
    if (detectFormat(bytes.subarray(0, HEAD_BYTES), basename(path))) return undefined;
    const document = await documentOf(bytes, path, encoding, this.stage.call);
    const all = { start: document.start, end: document.text.length, text: "" };
    return { path, document, replacements: all.start < all.end ? [all] : [] };
  }
}
