import { toToolError } from "../../errors.ts";
import { referencesOf } from "../../search/symbols/uses.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Group } from "../core/tool.ts";
import { diagnostics } from "./diagnostics.ts";
import { moveFileWithImports } from "./move-file.ts";
import { renameSymbol } from "./rename-symbol.ts";

export function group(workspace: Workspace) {
  workspace.changeListeners.push(async (change, call) => {
    const writtenAt = performance.now();
    try {
      return await (await import("../../lsp/check-change.ts")).checkChange(change, call, writtenAt);
    } catch (error) {
      return [`Not checked for errors. ${toToolError(error).message}`];
    }
  });
  referencesOf(workspace).find = async (definition, call) =>
    (await import("../../lsp/symbols.ts")).findReferences(definition, call);
  return { tools: [diagnostics, renameSymbol, moveFileWithImports], schemes: [] } satisfies Group;
}
