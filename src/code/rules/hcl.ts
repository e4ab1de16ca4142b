import type { Node } from "web-tree-sitter";
import { childOfType, isOneOf } from "../parse/nodes.ts";
import { type LanguageRules, type NodeInfo, unquoted } from "./language-rules.ts";

/** A block is named by its type and labels, as in `resource.aws_instance.web`. */
function hclBlock(node: Node): NodeInfo {
  const words = node.children.filter((child) => isOneOf(child, "identifier", "string_lit"));
  const formatName = (): string[] => words.flatMap(({ text }) => unquoted(text));
  return { kind: "type", names: [words.at(-1)], formatName, body: childOfType(node, "block_start") };
}

export const HCL: LanguageRules = {
  declarations: {
    block: hclBlock,
    attribute: ({ parent, firstChild }) => {
      const owner = parent?.parent;
      const isListed = isOneOf(owner, "config_file") || owner?.firstChild?.text === "locals";
      return { kind: isListed ? "value" : "member", names: [firstChild] };
    },
  },
};
