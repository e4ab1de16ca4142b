import * as v from "valibot";
import { beginChange } from "../commit/commit.ts";
import { editText, refuseConverted } from "../commit/edit-text.ts";
import type { Reading } from "../read/result.ts";
import type { LineRange } from "../text/ranges.ts";
import { STYLES } from "../text/styles.ts";
import type { Settings } from "../workspace/settings.ts";
import type { ChangeResult } from "./core/change-tools.ts";
import {
  changeArguments,
  changeResultOf,
  commitFile,
  defaultWho,
  pathToChange,
  reportFile,
  validateArgument,
} from "./core/change-tools.ts";
import { numberedEdits, presentChange } from "./core/present-change.ts";
import { orderOfRead, presentRead, rawContent, readsRemoteAddresses, reportRead } from "./core/read-tools.ts";
import {
  boolean,
  encodingArgument,
  hidden,
  integer,
  list,
  nonEmptyText,
  oneOf,
  string,
  textEditorArgument,
} from "./core/schema.ts";
import { defineTool } from "./core/tool.ts";
import {
  COMMANDS,
  commandOf,
  editSchema,
  ignoreOtherCommands,
  isByLineNumber,
  isFiller,
  planOf,
  planOfBatch,
} from "./edit-file/edits.ts";
import { view } from "./edit-file/view.ts";

function description({ style, stateless }: Settings): string {
  const marks = style === "visible" ? " and the ^I ^M $ marks" : "";
  const revision = stateless
    ? "Always pass the revision from your last read or change of the file."
    : "Omit revision: edits chain, and an outside change is refused with its diff.";
  return `Edit a text file that you have ${stateless ? "read" : "read, or seen lines of in grep or find_symbol"}. Matching is exact: strip line numbers${marks}. Line endings and encoding are kept. Do not re-read after it. ${revision}
Commands:
str_replace (default): unique old_str to new_str; or replace_all, or occurrence (from 1).
insert: new_str as lines after insert_line (0 is the top), or before or after a unique anchor text.
replace_lines: start_line to end_line, inclusive, become new_str.
replace_symbol: a declaration (Class.method) or data key (a.b) becomes new_str; create adds a missing key.
resolve_conflict: take a side of the merge conflict at start_line, or of all.
patch: a unified diff.
undo_edit: one step back.
view: view_range [start, end], anchor or symbol.
edits: several edits as one, all or none; each sees the original text and line numbers.`;
}

export const editFile = defineTool({
  name: "edit_file",
  description,
  schema: v.strictObject({
    file_path: string(),
    ...editSchema.entries,
    command: v.optional(oneOf(COMMANDS)),
    edits: v.optional(list(editSchema)),
    view_range: v.optional(list(integer("", -1))),
    anchor: v.optional(nonEmptyText()),
    context_before: v.optional(integer(), 20),
    context_after: v.optional(integer(), 20),
    style: v.optional(hidden(oneOf(STYLES))),
    rebase: v.optional(boolean("Carry the edit over unrelated outside changes"), false),
    encoding: encodingArgument,
    validate_syntax: validateArgument,
    ...changeArguments,
    as_text_editor: textEditorArgument,
  }),
  readOnly: false,
  openWorld: readsRemoteAddresses,
  order: (args, workspace) => (args.command === "view" ? orderOfRead(args, workspace) : "change"),
  paths: ({ file_path }) => [file_path],
  async run(args, call): Promise<Reading | ChangeResult> {
    const { edits = [], file_path } = args;
    const command = edits.every(isFiller) ? commandOf(args) : "batch";
    if (command !== "batch") ignoreOtherCommands(command, call);
    if (command === "view") {
      call.ignore(["revision", "rebase", "validate_syntax", "dry_run"], "view changes nothing");
      return view(args, call);
    }
    call.ignore(["context_before", "context_after", "style"], "only for view");
    const path = pathToChange(file_path, call);
    if (command === "undo_edit") {
      const { undoEdit } = await import("../undo/undo.ts");
      await (await import("../copy/commands.ts")).closeOrphans(call);
      const undone = await call.workspace.history.use((project) =>
        undoEdit(project, path, defaultWho(call), args, call),
      );
      return changeResultOf(undone, call, { isOneFile: true });
    }
    const plan = await (command === "batch" ? planOfBatch(edits, args, call) : planOf({ ...args, command }, call.pace));

    using stage = await beginChange([path], args, call);
    refuseConverted(stage, path);
    const isByNumber = (command === "batch" ? edits : [{ ...args, command }]).some(isByLineNumber);
    let numbered: LineRange[] | undefined;
    await editText(stage, path, args, async (document, checkLineNumber) => {
      const replacements = await plan({ stage, path, document, checkLineNumber });
      if (isByNumber && call.reader === "model") numbered = await numberedEdits(replacements, document, call);
      return replacements;
    });
    const result = await commitFile(stage, call);
    const style = args.as_text_editor ? "plain" : undefined;
    return { ...result, files: result.files.map((file) => ({ ...file, numbered, style })) };
  },
  present: (result, workspace, reader) =>
    "kind" in result ? presentRead(result, workspace, reader) : presentChange(result, workspace, reader),
  report: (result) => ("kind" in result ? reportRead(result) : reportFile(result)),
  bare: (result, args, workspace) => ("kind" in result ? rawContent(result, args, workspace) : undefined),
});
