import * as v from "valibot";
import { changeResultOf, dryRunArgument, pathToChange, reportFiles } from "../core/change-tools.ts";
import { presentChange } from "../core/present-change.ts";
import { string } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";

export const renameSymbol = defineTool({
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
    const { renameSymbol } = await import("../../lsp/symbols.ts");
    return changeResultOf(await renameSymbol(pathToChange(args.file_path, call), args, call), call);
  },
  present: presentChange,
  report: reportFiles,
});
