// `move_file` as it is offered when the lsp group is on.

import * as v from "valibot";
import { beginChange, commit } from "../../commit/commit.ts";
import type { ChangedFile, ChangeResult, FileReport } from "../core/change-tools.ts";
import { changeResultOf, reportFile, reportFiles, reportOfFile } from "../core/change-tools.ts";
import { presentChange } from "../core/present-change.ts";
import { boolean } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";
import { moveFile, pathsOfMove, stageMove } from "../move-file.ts";

/** `moved` is present with `update_imports`, when the step may have other files too. */
type MoveResult = ChangeResult & { moved?: ChangedFile };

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
    const result = await changeResultOf(await commit(stage), call);
    return {
      ...result,
      moved: result.files.find(({ change }) => change.path === to),
      notes: [...notes, ...result.notes],
    };
  },
  present: presentChange,
  report: (result: MoveResult): FileReport & { files?: FileReport[] } =>
    result.moved ? { ...reportOfFile(result.moved, result.isDryRun), ...reportFiles(result) } : reportFile(result),
});
