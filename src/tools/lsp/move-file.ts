// `move_file` as it is offered when the lsp group is on.
import * as v from "valibot";
import { beginChange, commitFiles } from "../../commit/commit.ts";
import type { FileResult } from "../../commit/result.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { briefChange, briefChanges } from "../core/brief-change.ts";
import { presentChange } from "../core/present-change.ts";
import { boolean } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";
import { moveFile, pathsOfMove, stageMove } from "../move-file.ts";

/** `files` is present with `update_imports`: every file of the step, the moved one included. */
type MoveResult = FileResult & { files?: FileResult[] };

function presenter(presentMove: (result: FileResult, workspace: Workspace) => string) {
  return (result: MoveResult, workspace: Workspace): string =>
    result.files ? briefChanges({ ...result, files: result.files }, workspace) : presentMove(result, workspace);
}

export const moveFileWithImports = defineTool({
  name: moveFile.name,
  description: moveFile.description,
  schema: v.strictObject({ ...moveFile.schema.entries, update_imports: v.optional(boolean(), false) }),
  readOnly: false,
  order: () => "change",
  async run(args, call): Promise<MoveResult> {
    if (!args.update_imports) return moveFile.run(args, call);
    const [from, to] = pathsOfMove(args, call);
    // A move that cannot be made is refused before any server is asked.
    stageMove(await beginChange([], { dry_run: true }, call), from, to, args);
    const { edits, notes } = await (await import("../../lsp/update-imports.ts")).importEdits(from, to, call);
    using stage = await beginChange([from, to, ...edits.map(({ path }) => path)], args, call);
    await (await import("../../lsp/workspace-edit.ts")).stageEdits(stage, edits);
    stageMove(stage, from, to, args);
    const change = await commitFiles(stage);
    const moved = change.files.find(({ path }) => path === to) as FileResult;
    return { ...moved, ...change, notes: [...notes, ...change.notes] };
  },
  present: presenter(presentChange),
  presentToModel: presenter(briefChange),
});
