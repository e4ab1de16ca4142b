import * as v from "valibot";
import type { ReadResult } from "../read/result.ts";
import { STYLES } from "../text/styles.ts";
import type { ChangeResult } from "../workspace/commit.ts";
import { presentChange } from "./change-text.ts";
import { changeArguments, targetOf, validateArgument } from "./changing.ts";
import { applyEdit } from "./edit-file/apply.ts";
import { COMMAND_ARGUMENTS, COMMANDS, commandOf, editSchema, invalid, planOf, planOfBatch } from "./edit-file/edits.ts";
import { undoEdit } from "./edit-file/undo.ts";
import { view } from "./edit-file/view.ts";
import { orderOfRead, presentRead, rawContent } from "./reading.ts";
import { boolean, encodingArgument, hidden, integer, list, literalText, oneOf, string } from "./schema.ts";
import { defineTool, type Tool } from "./tool.ts";

function description(aboutRevision: string): string {
  return `Edit a text file that you have read. Matching is exact: strip line numbers and the ^I ^M $ marks first. Line endings and encoding are kept. The result shows the changed lines, so do not re-read. ${aboutRevision}, and an outside change is refused with its diff.
Commands:
str_replace (default): unique old_str to new_str; or replace_all, or occurrence (from 1).
insert: new_str as lines after insert_line (0 is the top), or before or after a unique anchor text.
replace_lines: start_line to end_line, inclusive, become new_str.
replace_symbol: a whole declaration (name or Class.method) becomes new_str.
patch: a unified diff.
undo_edit: one step back.
view: view_range [start, end], anchor or symbol.
edits: several edits as one, all or none; each sees the original text and line numbers.`;
}

export const editFile: Tool = defineTool({
  name: "edit_file",
  description: description("Omit revision to chain edits; they apply in order"),
  statelessDescription: description("Always pass the revision from your last read or change of the file"),
  schema: v.strictObject({
    file_path: string(),
    ...editSchema.entries,
    command: v.optional(oneOf(COMMANDS)),
    edits: v.optional(list(editSchema)),
    view_range: v.optional(list(integer("", -1))),
    anchor: v.optional(literalText()),
    context_before: v.optional(integer(), 20),
    context_after: v.optional(integer(), 20),
    style: v.optional(hidden(oneOf(STYLES))),
    rebase: v.optional(boolean("Carry the edit over unrelated outside changes"), false),
    encoding: encodingArgument,
    validate_syntax: validateArgument,
    ...changeArguments,
    revision: v.optional(string("Default: from your last read or change")),
  }),
  readOnly: false,
  order: (args, workspace) => (args.command === "view" ? orderOfRead(args, workspace) : "change"),
  async run(args, call): Promise<ReadResult | ChangeResult> {
    const { edits, file_path } = args;
    if (edits?.length) {
      const stray = COMMAND_ARGUMENTS.find((name) => args[name as keyof typeof args]);
      if (stray || args.command === "view" || args.command === "undo_edit")
        throw invalid(`Put ${stray ?? "command"} inside an item of edits, or omit edits.`);
      return applyEdit(targetOf(file_path, call), planOfBatch(edits), args, call);
    }
    const command = commandOf(args);
    if (command === "view") return view(args, call);
    if (command === "undo_edit") return undoEdit(targetOf(file_path, call), args, call);
    return applyEdit(targetOf(file_path, call), planOf({ ...args, command }), args, call);
  },
  present: (result, workspace) =>
    "kind" in result ? presentRead(result, workspace) : presentChange(result, workspace),
  bare: (result, args, workspace) => ("kind" in result ? rawContent(result, args, workspace) : undefined),
});
