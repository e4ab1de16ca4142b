import * as v from "valibot";
import { definitionLines, hitLines } from "../read/hit-lines.ts";
import type { Row } from "../search/ripgrep-output.ts";
import type { SymbolResult } from "../search/symbols/find-symbol.ts";
import { lineCost } from "../text/page.ts";
import { counted } from "../text/wording.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { boolean, integer, string } from "./core/schema.ts";
import { costAs, type ItemText, itemTexts, withSummary } from "./core/search-tools.ts";
import { defineTool } from "./core/tool.ts";

/** A use is shown without its indentation, and another use on the same line is not shown again. */
function useText({ roots }: Workspace): ItemText<Row> {
  return (row, previous) => {
    const isRepeated = row.path === previous?.path && row.line === previous.line && !row.cut;
    return isRepeated ? "" : hitLines({ ...row, text: row.text.trimStart() }, previous, roots);
  };
}

function present(result: SymbolResult, workspace: Workspace): string {
  const { definitions, uses, other_uses, exact } = result;
  const defined = definitions.map((definition) => definitionLines(definition, workspace));
  const lines = itemTexts(uses, useText(workspace)).filter(Boolean);
  const counts = [
    definitions.length > 0 && counted(definitions.length, "definition"),
    uses.length > 0 && counted(uses.length, exact ? "exact use" : "use"),
  ];
  const heading = definitions.length > 0 && uses.length > 0 ? ["Uses:"] : [];
  const others = other_uses > 0 ? ` | same name, but not it: ${other_uses}` : "";
  return withSummary((counts.filter(Boolean).join(", ") || "0 uses") + others, result, [
    ...defined,
    ...heading,
    ...lines,
  ]);
}

export const findSymbol = defineTool({
  name: "find_symbol",
  description: ({ stateless }) =>
    `A symbol's definition with its body, and every use in code, each under its caller. It leaves out comments and strings.${stateless ? "" : " What it shows can be edited with no read."}`,
  schema: v.strictObject({
    symbol: string("name or Class.method"),
    path: v.optional(string()),
    glob: v.optional(string()),
    uses: v.optional(boolean(), true),
    body: v.optional(boolean("false if you need only the callers")),
    same_name: v.optional(boolean("Also locals and others of that name")),
    head_limit: v.optional(integer(), 50),
    offset: v.optional(integer(), 0),
  }),
  readOnly: true,
  order: () => "read",
  async run(args, call) {
    const { searchSymbol } = await import("../search/symbols/find-symbol.ts");
    if (call.reader !== "model") return searchSymbol(args, call);
    // A model that turns the page has the definitions already.
    const onlyUses = args.uses && args.offset > 0;
    return searchSymbol({ ...args, onlyUses, headings: true }, call, {
      use: costAs(useText(call.workspace)),
      line: lineCost,
    });
  },
  present,
});
