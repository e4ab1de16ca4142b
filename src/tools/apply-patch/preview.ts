// Collects what a patch does to the files that may need a preview, and shows it.
import { basename } from "node:path";
import { documentOf } from "../../commit/edit-text.ts";
import type { Stage } from "../../commit/stage.ts";
import type { TextDocument } from "../../edit/document.ts";
import type { Replacement } from "../../edit/replacement.ts";
import { detectFormat } from "../../formats/registry.ts";
import { codecFor, HEAD_BYTES } from "../../text/encoding.ts";
import type { LineRange } from "../../text/ranges.ts";

/** In each of these, `path` is where the file is on disk. */
interface Edit {
  path: string;
  isDeletion?: boolean;
  document: TextDocument;
  replacements: Replacement[];
}

const losesUnquotedText = ({ quoted, start, end }: Replacement): boolean => !quoted && start < end;

export class PatchPreview {
  readonly #edits: Edit[] = [];
  readonly #deletions: { path: string; bytes: Buffer | undefined }[] = [];
  readonly #copies: { path: string; line: number; text: string }[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly request: { plan?: string; encoding?: string },
  ) {}

  addEdit(staged: string, document: TextDocument, replacements: Replacement[]): void {
    const path = this.stage.originOf(staged);
    // A document is large, so it is kept only if it may be shown.
    if (this.stage.deferred.has(path) || this.request.plan !== undefined)
      this.#edits.push({ path, document, replacements: replacements.toSorted((a, b) => a.start - b.start) });
  }

  /** Call it before the deletion is staged. */
  addDeletion(staged: string): void {
    const entry = this.stage.read(staged);
    if (entry.type === "file") this.#deletions.push({ path: this.stage.originOf(staged), bytes: entry.bytes });
  }

  addCopy(path: string, { start }: LineRange, text: string): void {
    this.#copies.push({ path, line: start, text });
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
    const heading = ({ path, isDeletion }: Edit): string =>
      workspace.roots.show(path) + (isDeletion ? " (deleted)" : "");
    // What must be shown whole has the first claim on the budget.
    const inShort: Edit[] = [];
    for (const [index, edit] of edits.entries()) {
      await pace(index, edits.length);
      const mustBeWhole = edit.replacements.some(losesUnquotedText);
      if (mustBeWhole && preview.addWhole(heading(edit), edit.document, edit.replacements)) continue;
      if (mustBeWhole) cut.add(edit.path);
      inShort.push(edit);
    }
    for (const edit of inShort) preview.add(heading(edit), edit.document, edit.replacements);
    for (const { path, line, text } of this.#copies)
      if (paths.has(path)) preview.addExcerpt(`${workspace.roots.show(path)} (copied from)`, line, text);
    return { preview: preview.toString(), cut: [...cut] };
  }

  /** Undefined for a file that a read would not show as it is. */
  async #asEdit(path: string, bytes: Buffer | undefined): Promise<Edit | undefined> {
    const { encoding } = this.request;
    if (!bytes || codecFor(bytes, encoding).isBinary(bytes)) return undefined;
    if (detectFormat(bytes.subarray(0, HEAD_BYTES), basename(path))) return undefined;
    const document = await documentOf(bytes, path, encoding, this.stage.call);
    const all = { start: document.start, end: document.text.length, text: "" };
    return { path, isDeletion: true, document, replacements: all.start < all.end ? [all] : [] };
  }
}
