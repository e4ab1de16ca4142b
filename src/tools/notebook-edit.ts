import * as v from "valibot";
import { beginChange } from "../commit/commit.ts";
import { editText } from "../commit/edit-text.ts";
import type { CellChange, CellEdit } from "../edit/notebook-cells.ts";
import { MIB } from "../limits.ts";
import { displayMarkNotes } from "../text/styles.ts";
import type { Call } from "../workspace/call.ts";
import { changeArguments, commitFile, pathToChange, reportFile } from "./core/change-tools.ts";
import { integer, literalText, oneOf, string, unsetOrOneOf } from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";

/** A longer notebook would hold up other calls while it is parsed, so it goes to a child process. */
const MAX_INLINE_LENGTH = MIB / 2;

async function planCellEdit(json: string, edit: CellEdit, call: Call): Promise<CellChange> {
  if (json.length <= MAX_INLINE_LENGTH) return (await import("../edit/notebook-cells.ts")).editCell({ json, edit });
  const { runTask } = await import("../workspace/run-task.ts");
  return runTask(call, "edit/editCell", { json, edit }, { doing: "Parsing the notebook" });
}

export const notebookEdit = defineTool({
  name: "notebook_edit",
  description:
    "Replace, insert or delete a cell of a Jupyter notebook that you have read. insert needs cell_type and goes after the named cell, or first. Replacing code clears its outputs.",
  schema: v.strictObject({
    file_path: string(),
    new_source: v.optional(literalText()),
    cell_id: v.optional(string()),
    cell_number: v.optional(integer("From 0")),
    cell_type: v.optional(unsetOrOneOf("keep", ["code", "markdown", "raw"])),
    edit_mode: v.optional(oneOf(["replace", "insert", "delete"]), "replace"),
    ...changeArguments,
  }),
  readOnly: false,
  order: () => "change",
  paths: ({ file_path }) => [file_path],
  async run(args, call) {
    if (args.edit_mode === "delete") call.ignore(["new_source", "cell_type"], "not used by delete");
    const path = pathToChange(args.file_path, call);
    using stage = await beginChange([path], args, call);
    let cell: CellChange | undefined;
    await editText(stage, path, args, async (document, checkLineNumber) => {
      cell = await planCellEdit(document.text, args, call);
      // The caller has counted in the cells that it added itself, but not another program's.
      const line = document.lineAt(cell.replacement.start);
      const isBelowUnseen = stage.checked(path, args)?.seen.foreign.some(({ start }) => start <= line);
      const moved =
        args.cell_id === undefined && args.cell_number !== undefined && isBelowUnseen && checkLineNumber(line);
      if (moved) throw moved.within("The cells may have other numbers now");
      return [{ ...cell.replacement, verbatim: true }];
    });
    if (args.edit_mode !== "delete") stage.note(path, ...displayMarkNotes(args.new_source ?? ""));
    const { cell_number, cell_id } = cell as CellChange;
    return { ...(await commitFile(stage, call)), cell: { edit_mode: args.edit_mode, cell_number, cell_id } };
  },
  // The changed lines are JSON, which a read of a notebook never shows.
  present(result, { roots }) {
    const { path, revision, step, dry_run, diff } = reportFile(result);
    const { edit_mode, cell_number, cell_id } = result.cell;
    const cell = `${edit_mode} cell:${cell_number}${cell_id ? ` id:${cell_id}` : ""}`;
    const summary = [roots.show(path), revision, cell, dry_run ? "dry run" : step ? `step ${step}` : "no change"].join(
      " | ",
    );
    return dry_run ? `${summary}\n${diff}` : summary;
  },
  report: (result) => ({ ...reportFile(result), ...result.cell }),
});
