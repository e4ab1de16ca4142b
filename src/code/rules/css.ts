import type { Node } from "web-tree-sitter";
import { childOfType } from "../parse/nodes.ts";
import type { LanguageRules, NodeInfo } from "./language-rules.ts";

/** A rule is named by all that comes before its block, as in `.a > b` or `@media print`. */
function cssRule(node: Node): NodeInfo | undefined {
  const body = childOfType(node, "block", "keyframe_block_list");
  if (!body) return undefined;
  const formatName = (): string[] => [node.text.slice(0, body.startIndex - node.startIndex).trim()];
  return { kind: "type", names: [node.firstChild], formatName, body };
}

export const CSS: LanguageRules = {
  declarations: {
    rule_set: cssRule,
    media_statement: cssRule,
    supports_statement: cssRule,
    scope_statement: cssRule,
    keyframes_statement: cssRule,
    at_rule: cssRule,
    declaration: ({ firstChild }) =>
      firstChild?.text.startsWith("--") ? { kind: "member", names: [firstChild] } : undefined,
  },
};
