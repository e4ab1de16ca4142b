// Loads ast-grep, and turns a pattern into a rule for one language.
import type * as AstGrep from "@ast-grep/wasm";
// @ts-expect-error The package's entry point imports wasm as a module, which only bundlers can do, and its glue has no types.
import * as glue from "@ast-grep/wasm/wasm_bg.js";
import type { Language as Grammar, Node, Parser } from "web-tree-sitter";
import { once, readAsset } from "../platform/assets.ts";
import type { CodeLanguage } from "./languages.ts";
import { METAVARIABLE } from "./matches.ts";
import { errorsIn, parse, parserFor } from "./parser.ts";

export const astGrep: typeof AstGrep = glue;

interface Rule {
  pattern: string | { context: string; selector: string };
  follows?: Rule;
}

export interface PatternRule {
  rule: Rule;
}

type Context = [before: string, after: string];

/** At the top of a file, these grammars reject a call or read it as a declaration. So a function's body is tried first. */
const BODIES: Partial<Record<CodeLanguage, Context[]>> = {
  Go: [["func f() {\n", "\n}"]],
  C: [["void f() {\n", ";}"]],
  "C++": [["void f() {\n", ";}"]],
  "Objective-C": [["void f() {\n", ";}"]],
  Dart: [["void f() {\n", "\n}"]],
  HCL: [["x = ", "\n"]],
  CSS: [
    ["a {\n", "\n}"],
    ["a { b: ", "; }"],
  ],
  PHP: [["<?php\n", ";"]],
};
/** The places where a piece of code may be valid, in any language. */
const CONTEXTS: Context[] = [
  ["", ""],
  ["", ";"],
  ["x = ", ";"],
  ["class C {\n", "\n}"],
  ["void f() {\n", ";}"],
  ["fn f() void {\n", ";}"],
];

let grammarToLoad: Grammar | null = null;
/** For each registered language, the character that stands for a metavariable's `$` while a pattern is parsed. */
const expandos = new Map<CodeLanguage, string>();

const start = once(async () => {
  // ast-grep would load each grammar again, from a path. It is handed the one that is already loaded.
  const load = Object.keys(glue).find((name) => name.startsWith("__wbg_load_")) as string;
  const imports = { "./wasm_bg.js": { ...glue, [load]: async () => grammarToLoad } };
  const wasm = readAsset("node_modules/@ast-grep/wasm/wasm_bg.wasm");
  const { instance } = await WebAssembly.instantiate(wasm, imports);
  glue.__wbg_set_wasm(instance.exports);
  (instance.exports.__wbindgen_start as () => void)();
  await astGrep.initializeTreeSitter();
});

function shapeOf(parser: Parser, text: string): string {
  const tree = parse(parser, text);
  const shape = tree.rootNode.toString();
  tree.delete();
  return shape;
}

/** Returns the language's expando, which must be a character that its names may hold. */
async function register(language: CodeLanguage, parser: Parser): Promise<string> {
  const known = expandos.get(language);
  if (known) return known;
  await start();
  const expandoChar = shapeOf(parser, "µa = µa") === shapeOf(parser, "aa = aa") ? "µ" : "_";
  grammarToLoad = parser.language;
  await astGrep.registerDynamicLanguage({ [language]: { libraryPath: language, expandoChar } });
  expandos.set(language, expandoChar);
  return expandoChar;
}

/** The type of the one node that `code` is in this context, or else what is wrong with it. */
function nodeTypeIn(parser: Parser, code: string, [before, after]: Context): { type: string } | { error: string } {
  const text = before + code + after;
  const tree = parse(parser, text);
  try {
    const [error] = errorsIn(tree, text);
    if (error) return { error: error.message };
    const node = tree.rootNode.namedDescendantForIndex(before.length, before.length + code.length);
    // ast-grep takes the first node of the type, which must not be a part of the context.
    const isWhole =
      node?.parent && node.text.trim() === code && tree.rootNode.descendantsOfType(node.type)[0]?.equals(node);
    return isWhole ? { type: node.type } : { error: "it must be one expression, statement or declaration" };
  } finally {
    tree.delete();
  }
}

/** Dart's grammar has no node for `a.b(c)`, only the siblings `a`, `.b` and `(c)`. Each gets a rule that follows the last. */
function dartChainRule(parser: Parser, code: string, pattern: string): PatternRule | undefined {
  const [before, after] = ["void f() { ", "; }"];
  const tree = parse(parser, before + code + after);
  try {
    const parts = tree.rootNode.descendantsOfType("expression_statement")[0]?.namedChildren ?? [];
    const [head, ...links] = parts;
    if (tree.rootNode.hasError || !head || links.length === 0 || links.some(({ type }) => type !== "selector")) return;
    const textOf = ({ startIndex, endIndex }: Node): string =>
      pattern.slice(startIndex - before.length, endIndex - before.length);
    let rule: Rule = { pattern: textOf(head) };
    for (const link of links)
      rule = { pattern: { context: `${before}x${textOf(link)}${after}`, selector: "selector" }, follows: rule };
    return { rule };
  } finally {
    tree.delete();
  }
}

/** Returns the rule for a pattern, or the reason why the pattern is not valid in the language. */
export async function compilePattern(language: CodeLanguage, pattern: string): Promise<PatternRule | string> {
  const parser = await parserFor(language);
  const expando = await register(language, parser);
  const code = pattern.replace(METAVARIABLE, (name) => name.replaceAll("$", expando));
  const chain = language === "Dart" && dartChainRule(parser, code, pattern);
  if (chain) return chain;
  let reason = "";
  for (const context of [...(BODIES[language] ?? []), ...CONTEXTS]) {
    const found = nodeTypeIn(parser, code, context);
    if ("type" in found) return { rule: { pattern: { context: context.join(pattern), selector: found.type } } };
    if (context.join("") === "") reason = found.error.replaceAll("µ", "$");
  }
  return reason;
}
