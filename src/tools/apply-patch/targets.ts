// A hunk that starts with `*** Replace:` is `edit_file`'s `replace_lines` or `replace_symbol`.
import { refuseConverted } from "../../commit/edit-text.ts";
import { replaceLines } from "../../edit/commands.ts";
import type { TextDocument } from "../../edit/document.ts";
import { runAtOnce } from "../../edit/paced.ts";
import type { Hunk, Part } from "../../edit/patch/file-patch.ts";
import type { Replacement } from "../../edit/replacement.ts";
import { ToolError } from "../../errors.ts";
import { type Edit, invalid, type PlanContext, planOf, removedKeys } from "../edit-file/edits.ts";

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
function editsOf(target: Part, { lines }: Hunk): [Edit, Edit?] {
  const new_str = lines.map(({ text }) => text).join("");
  if (typeof target !== "string")
    return [{ command: "replace_lines", start_line: target.start, end_line: target.end, new_str }];
  const edit: Edit = { command: "replace_symbol", symbol: target, with_comment: true, new_str };
  return /^#[^\s#]/.test(target) ? [edit, { ...edit, symbol: target.slice(1) }] : [edit];
}

async function replacementsOf([edit, fallback]: [Edit, Edit?], context: PlanContext): Promise<Replacement[]> {
  try {
    return await runAtOnce(planOf(edit))(context);
  } catch (error) {
    if (fallback && error instanceof ToolError && error.code === "no_match") return replacementsOf([fallback], context);
    throw error;
  }
}

/** Checks the targets among one section's hunks, and returns what works out the replacements for each. */
export async function planTargets(
  hunks: Hunk[],
  file: PlanContext,
): Promise<(target: Part, hunk: Hunk) => Promise<Replacement[]>> {
  const { stage, path, document } = file;
  if (hunks.some(({ target }) => target)) refuseConverted(stage, path);
  const bySymbol = hunks.flatMap((hunk) => (typeof hunk.target === "string" ? editsOf(hunk.target, hunk) : []));
  const context = {
    ...file,
    removed: await removedKeys(
      bySymbol.filter((edit) => edit !== undefined),
      file,
    ),
  };
  return async (target, hunk) => {
    const isSymbol = typeof target === "string";
    if (!isSymbol && stage.isEdited(path))
      throw invalid("An earlier section has changed this file, so its lines may have moved. Make the two one section.");
    const replacements = await replacementsOf(editsOf(target, hunk), context);
    if (!isSymbol || hunk.lines.length > 0) return replacements;
    return replacements.map((each) => (each.wholeLines ? withoutDoubleGap(each, document) : each));
  };
}
