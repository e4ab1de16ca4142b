import * as v from "valibot";
import { diagnosticLine } from "../../lsp/findings.ts";
import { counted } from "../../text/wording.ts";
import { string } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";

export const diagnostics = defineTool({
  name: "diagnostics",
  description:
    "A language server's errors and warnings in a file, or by default in the files changed so far. Each change already notes the errors that it added.",
  schema: v.strictObject({ file_path: v.optional(string()) }),
  readOnly: true,
  order: () => "read",
  run: async ({ file_path }, call) => (await import("../../lsp/diagnostics.ts")).findDiagnostics(file_path, call),
  present({ diagnostics, checked }, { roots }) {
    const summary = `${counted(diagnostics.length, "diagnostic")} in ${counted(checked, "file")}`;
    return [summary, ...diagnostics.map((each) => diagnosticLine(each, roots))].join("\n");
  },
});
