// The lsp group: `diagnostics`, `rename_symbol`, a `move_file` that updates imports, and the check after each change.
import * as v from "valibot";
import { beginChange, commit } from "../commit/commit.ts";
import { toToolError } from "../errors.ts";
import { diagnosticLine } from "../lsp/findings.ts";
import { confirmerOf } from "../search/symbols/confirm.ts";
import { counted } from "../text/wording.ts";
import { saveFirst } from "../workspace/editor.ts";
import type { Workspace } from "../workspace/workspace.ts";
import {
  type ChangedFile,
  type ChangeResult,
  changeResultOf,
  dryRunArgument,
  type FileReport,
  pathToChange,
  reportFile,
  reportFiles,
  reportOfFile,
} from "./core/change-tools.ts";
import { presentChange } from "./core/present-change.ts";
import { boolean, string } from "./core/schema.ts";
import { defineTool, type Group } from "./core/tool.ts";
import { moveFile, pathsOfMove, stageMove } from "./move-file.ts";

const diagnostics = defineTool({
  name: "diagnostics",
  description:
    "A language server's errors and warnings in a file, or by default in the files changed so far. Each change already notes the errors that it added.",
  schema: v.strictObject({ file_path: v.optional(string()) }),
  readOnly: true,
  order: () => "read",
  run: async ({ file_path }, call) => (await import("../lsp/diagnostics.ts")).findDiagnostics(file_path, call),
  present({ diagnostics, checked }, { roots }) {
    const summary = `${counted(diagnostics.length, "diagnostic")} in ${counted(checked, "file")}`;
    return [summary, ...diagnostics.map((each) => diagnosticLine(each, roots))].join("\n");
  },
});

const renameSymbol = defineTool({
  name: "rename_symbol",
  description: "Rename a symbol and exactly its uses, in every file, by language server. All or none; needs no read.",
  schema: v.strictObject({
    file_path: string("The file that declares it"),
    symbol: string("name or Class.method"),
    new_name: string(),
    dry_run: dryRunArgument,
  }),
  readOnly: false,
  order: () => "change",
  async run(args, call) {
    await saveFirst(call);
    const { renameByServer } = await import("../lsp/symbols.ts");
    return changeResultOf(await renameByServer(pathToChange(args.file_path, call), args, call), call);
  },
  present: presentChange,
  report: reportFiles,
});

/** `moved` is present with `update_imports`, when the step may have other files too. */
type MoveResult = ChangeResult & { moved?: ChangedFile };

const moveFileWithImports = defineTool({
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
    await saveFirst(call);
    const { edits, notes } = await (await import("../lsp/update-imports.ts")).importEdits(from, to, call);
    using stage = await beginChange([from, to, ...edits.map(({ path }) => path)], args, call);
    await (await import("../lsp/workspace-edit.ts")).stageEdits(stage, edits);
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

export function group(workspace: Workspace) {
  workspace.changeListeners.push(async (change, call) => {
    const writtenAt = performance.now();
    try {
      return await (await import("../lsp/check-change.ts")).checkChange(change, call, writtenAt);
    } catch (error) {
      return [`Not checked for errors. ${toToolError(error).message}`];
    }
  });
  confirmerOf(workspace).confirm = async (definition, candidates, call) =>
    (await import("../lsp/uses.ts")).confirmUses(definition, candidates, call);
  return { tools: [diagnostics, renameSymbol, moveFileWithImports], schemes: [] } satisfies Group;
}
