import * as v from "valibot";
import type { CellChange } from "../edit/notebook.ts";
import { summaryOfChange } from "./change-text.ts";
import {
  changeArguments,
  changeOne,
  editableBytes,
  splicesFor,
  stageSplices,
  targetOf,
  textDocument,
} from "./changing.ts";
import { integer, literalText, oneOf, string } from "./schema.ts";
import { defineTool, type Tool } from "./tool.ts";

export const notebookEdit: Tool = defineTool({
  name: "notebook_edit",
  description:
    "Replace, insert or delete a cell of a Jupyter notebook that you have read. insert needs cell_type and goes after the named cell, or first. Replacing code clears its outputs.",
  schema: v.strictObject({
    file_path: string(),
    new_source: v.optional(literalText()),
    cell_id: v.optional(string()),
    cell_number: v.optional(integer("From 0")),
    cell_type: v.optional(oneOf(["code", "markdown", "raw"])),
    edit_mode: v.optional(oneOf(["replace", "insert", "delete"]), "replace"),
    ...changeArguments,
  }),
  readOnly: false,
  order: () => "change",
  async run(args, call) {
    const { editCell } = await import("../edit/notebook.ts");
    const path = targetOf(args.file_path, call);
    const shown = call.workspace.roots.show(path);
    let cell: CellChange | undefined;
    const result = await changeOne([path], args, call, async (stage) => {
      const document = textDocument(editableBytes(stage.file(path), shown), undefined, shown);
      stage.requireBasis(path, { revision: args.revision });
      cell = editCell(document, args);
      stageSplices(stage, path, await splicesFor([{ ...cell.replacement, verbatim: true }], document), document.codec);
    });
    return { ...result, edit_mode: args.edit_mode, cell_number: cell?.cell_number, cell_id: cell?.cell_id };
  },
  // The changed lines are JSON, which the model never sees when it reads a notebook.
  present(result, workspace) {
    const { edit_mode, cell_number, cell_id, dry_run, diff } = result;
    const summary = `${summaryOfChange(result, workspace)} | ${edit_mode} cell:${cell_number}${cell_id ? ` id:${cell_id}` : ""}`;
    return dry_run ? `${summary}\n${diff}` : summary;
  },
});
