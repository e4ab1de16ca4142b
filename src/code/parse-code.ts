// Parses a whole file as well as can be done, and says whether what the grammar rejects in it is really an error.
import type { Parser, Tree } from "web-tree-sitter";
import { rewriteForParser } from "./grammar-gaps.ts";
import type { CodeLanguage } from "./languages.ts";
import { parse, parserFor } from "./parser.ts";
import { SourceLines } from "./source-lines.ts";
import { type Opinion, secondOpinion } from "./syntax/second-opinion.ts";

export interface ParsedCode extends Omit<Opinion, "simplify"> {
  language: CodeLanguage;
  parser: Parser;
  /** The caller must `delete()` it. */
  tree: Tree;
  /** Has the text that was parsed, and the file's own. */
  lines: SourceLines;
}

export async function parseCode(language: CodeLanguage, text: string): Promise<ParsedCode> {
  const parser = await parserFor(language);
  const parseAs = (rewritten: string): ParsedCode => {
    return { language, parser, tree: parse(parser, rewritten), lines: new SourceLines(rewritten, text) };
  };
  const parsed = parseAs(rewriteForParser(language, text));
  if (!parsed.tree.rootNode.hasError) return parsed;
  const { simplify, ...opinion } = await secondOpinion(language, text);
  if (simplify) parsed.tree.delete();
  return { ...(simplify ? parseAs(simplify()) : parsed), ...opinion };
}
