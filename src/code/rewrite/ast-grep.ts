// Loads ast-grep, and turns a pattern into a rule for one language.
import type * as AstGrep from "@ast-grep/wasm";
// @ts-expect-error The package's entry point imports wasm as a module, which only bundlers can do, and its glue has no types.
import * as glue from "@ast-grep/wasm/wasm_bg.js";
import type { Language as Grammar, Node, Parser } from "web-tree-sitter";
import { once, readAsset } from "../../platform/assets.ts";
import type { CodeLanguage } from "../languages.ts";
import { limitGarbage } from "../parse/memory.ts";
import { extentOfNode } from "../parse/nodes.ts";
import { errorsIn, type OwnedTree, parse, parserFor } from "../parse/parser.ts";
import { type Goal, goalOf } from "./align.ts";
import { METAVARIABLE } from "./pattern.ts";

export const astGrep: typeof AstGrep = glue;

interface MatchRule {
  pattern: string | { context: string; selector: string };
  follows?: MatchRule;
}

export interface CompiledPattern {
  rule: MatchRule;
  /** The nodes that the pattern is. There is only one, except in Dart. */
  goals: Goal[];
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

/** The glue's name for a function that the wasm imports. It ends in a hash. */
function importNamed(name: string): string {
  return Object.keys(glue).find((each) => each.startsWith(`__wbg_${name}_`)) as string;
}

const start = once(async () => {
  const children = importNamed("children");
  const listChildren = Reflect.get(glue, children);
  const replaced = {
    // ast-grep would load each grammar again, from a path. It is handed the one that is already loaded.
    [importNamed("load")]: async () => grammarToLoad,
    // A node keeps the children that it has listed, so the root would keep an object for every node of the file.
    [children](result: number, node: { _children?: Node[] }) {
      limitGarbage();
      listChildren(result, node);
      node._children = undefined;
    },
  };
  const imports = { "./wasm_bg.js": { ...glue, ...replaced } };
  const wasm = readAsset("node_modules/@ast-grep/wasm/wasm_bg.wasm");
  const { instance } = await WebAssembly.instantiate(wasm, imports);
  glue.__wbg_set_wasm(instance.exports);
  (instance.exports.__wbindgen_start as () => void)();
  await astGrep.initializeTreeSitter();
});

function shapeOf(parser: Parser, text: string): string {
  using tree = parse(parser, text);
  return tree.rootNode.toString();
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

/** The text with each metavariable turned into a name of the same length. */
function asCode(text: string, expando: string): string {
  return text.replace(METAVARIABLE, (name) => name.replaceAll("$", expando));
}

/** The name by which ast-grep knows the `$$$` list at an index of the pattern. Each has its own, so that each is found. */
export function listName(index: number): string {
  return `LIST_AT_${index}`;
}

function forAstGrep({ text, start }: Goal): string {
  return text.replace(METAVARIABLE, (name, index) => (name.startsWith("$$$") ? `$$$${listName(start + index)}` : name));
}

function goalIn([before, after]: Context, pattern: string, node: Node): Goal {
  const text = before + pattern + after;
  return goalOf({ ...extentOfNode(node, text), node }, text, before.length);
}

/** Compiles the pattern as the one node that its `code` is in this context, or else says what is wrong with it. */
function compileIn(parser: Parser, code: string, pattern: string, context: Context): CompiledPattern | string {
  const [before] = context;
  const text = context.join(code);
  using tree = parse(parser, text);
  const [error] = errorsIn(tree, text);
  if (error) return error.message;
  const node = tree.rootNode.namedDescendantForIndex(before.length, before.length + code.length);
  // ast-grep takes the first node of the type, which must not be a part of the context.
  const isWhole =
    node?.parent && node.text.trim() === code && tree.rootNode.descendantsOfType(node.type)[0]?.equals(node);
  if (!isWhole) return "it must be one expression, statement or declaration";
  const goal = goalIn(context, pattern, node);
  return { rule: { pattern: { context: context.join(forAstGrep(goal)), selector: node.type } }, goals: [goal] };
}

/** Dart's grammar has no node for `a.b(c)`, only the siblings `a`, `.b` and `(c)`. Each gets a rule that follows the last. */
function compileDartChain(parser: Parser, code: string, pattern: string): CompiledPattern | undefined {
  const context: Context = ["void f() { ", "; }"];
  using tree = parse(parser, context.join(code));
  const parts = tree.rootNode.descendantsOfType("expression_statement")[0]?.namedChildren ?? [];
  const goals = parts.map((node) => goalIn(context, pattern, node));
  const [head, ...links] = goals;
  if (tree.rootNode.hasError || !head || links.length === 0 || links.some(({ type }) => type !== "selector")) return;
  let rule: MatchRule = { pattern: forAstGrep(head) };
  for (const link of links)
    rule = { pattern: { context: context.join(`x${forAstGrep(link)}`), selector: "selector" }, follows: rule };
  return { rule, goals };
}

function contextsFor(language: CodeLanguage): Context[] {
  return [...(BODIES[language] ?? []), ...CONTEXTS];
}

/** Returns the rule for a pattern, or the reason why the pattern is not valid in the language. */
export async function compilePattern(language: CodeLanguage, pattern: string): Promise<CompiledPattern | string> {
  const parser = await parserFor(language);
  const code = asCode(pattern, await register(language, parser));
  const chain = language === "Dart" && compileDartChain(parser, code, pattern);
  if (chain) return chain;
  let reason = "";
  for (const context of contextsFor(language)) {
    const compiled = compileIn(parser, code, pattern, context);
    if (typeof compiled !== "string") return compiled;
    if (context.join("") === "") reason = compiled.replaceAll("µ", "$");
  }
  return reason;
}

/** Parses code with metavariables, at `offset` in the first context where it is valid, or else in the likeliest. */
export async function parseSnippet(language: CodeLanguage, text: string): Promise<{ tree: OwnedTree; offset: number }> {
  const parser = await parserFor(language);
  const code = asCode(text, await register(language, parser));
  const isValidIn = (context: Context): boolean => {
    using tree = parse(parser, context.join(code));
    return !tree.rootNode.hasError;
  };
  const contexts = contextsFor(language);
  const context = contexts.find(isValidIn) ?? (contexts[0] as Context);
  return { tree: parse(parser, context.join(code)), offset: context[0].length };
}
