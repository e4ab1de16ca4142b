// Loads tree-sitter's grammars, parses text, and lists the syntax errors in a tree.
import { Edit, Language as Grammar, type Node, Parser, type Range, type Tree } from "web-tree-sitter";
import type { Replacement } from "../../edit/replacement.ts";
import { once, readAsset } from "../../platform/assets.ts";
import { clip } from "../../text/characters.ts";
import ASSETS from "../assets.json" with { type: "json" };
import type { CodeLanguage } from "../languages.ts";
import { type Opinion, secondOpinion } from "../syntax/second-opinion.ts";
import { rewriteForParser } from "./grammar-gaps.ts";
import { withMacrosOpened } from "./rust-macros.ts";
import { type ParseError, ParseTimeout, SourceLines } from "./source-lines.ts";

/** A language's grammar is `tree-sitter-NAME.wasm` in `assets.json`. These are the names that are not its own. */
const GRAMMAR_NAMES: Partial<Record<CodeLanguage, string>> = {
  "C++": "cpp",
  "C#": "c_sharp",
  "Objective-C": "objc",
  Vue: "typescript",
  Svelte: "typescript",
};

/**
 * Chunks are small because each is copied into wasm, and an incremental parse asks for a new one whenever it skips
 * ahead.
 */
const CHUNK_LENGTH = 256;

const parsers = new Map<CodeLanguage, Promise<Parser>>();
const startTreeSitter = once(() =>
  Parser.init({ wasmBinary: readAsset("node_modules/web-tree-sitter/web-tree-sitter.wasm") }),
);

/**
 * Swift's scanner makes its state with `calloc(0, 4)`, so after one parse the state is garbage and a `#` no longer
 * parses. This turns that call into `calloc(1, 4)`.
 */
function withScannerState(wasm: Buffer): Buffer {
  const [I32_CONST, CALL] = [0x41, 0x10];
  const at = wasm.indexOf(Buffer.of(I32_CONST, 0, I32_CONST, 4, CALL));
  wasm[at + 1] = 1;
  return wasm;
}

async function createParser(language: CodeLanguage): Promise<Parser> {
  await startTreeSitter();
  const file = `/tree-sitter-${GRAMMAR_NAMES[language] ?? language.toLowerCase()}.wasm`;
  const wasm = readAsset(ASSETS.find((path) => path.endsWith(file)) as string);
  return new Parser().setLanguage(await Grammar.load(language === "Swift" ? withScannerState(wasm) : wasm));
}

export function parserFor(language: CodeLanguage): Promise<Parser> {
  return parsers.getOrInsertComputed(language, createParser);
}

function chunkAt(text: string, index: number): string {
  // Some grammars report an error if the last line has no ending.
  if (index === text.length) return "\n";
  const end = index + CHUNK_LENGTH;
  const splitsPair = (text.codePointAt(end - 1) ?? 0) > 0xffff;
  return text.slice(index, splitsPair ? end + 1 : end);
}

interface ParseOptions {
  /** When to give up and throw `ParseTimeout`, as a `performance.now()` time. */
  deadline?: number;
  /** An earlier tree, edited to fit the text. */
  edited?: Tree;
  /** The only part of the text to parse. */
  only?: Range;
}

/** A tree's wasm memory must be freed, with `using` or `delete()`. */
export type OwnedTree = Tree & Disposable;

function owned(tree: Tree): OwnedTree {
  return Object.assign(tree, { [Symbol.dispose]: tree.delete });
}

export function parse(parser: Parser, text: string, options: ParseOptions = {}): OwnedTree {
  const { deadline = Number.POSITIVE_INFINITY, edited, only } = options;
  const progressCallback = (): boolean => performance.now() > deadline;
  const tree = parser.parse((index) => chunkAt(text, index), edited, {
    progressCallback,
    includedRanges: only && [only],
  });
  if (tree) return owned(tree);
  // Otherwise the next parse would resume this one.
  parser.reset();
  throw new ParseTimeout();
}

/** A copy of the tree of `lines`, from which the text with these sorted replacements can be parsed incrementally. */
export function editedTree(tree: Tree, lines: SourceLines, replacements: Replacement[]): OwnedTree {
  const edited = owned(tree.copy());
  for (const { start, end, text } of replacements.toReversed()) {
    const [startPosition, oldEndPosition] = [lines.pointAt(start), lines.pointAt(end)];
    const { row, column } = new SourceLines(text).pointAt(text.length);
    const newEndPosition = { row: startPosition.row + row, column: column + (row > 0 ? 0 : startPosition.column) };
    const indices = { startIndex: start, oldEndIndex: end, newEndIndex: start + text.length };
    edited.edit(new Edit({ ...indices, startPosition, oldEndPosition, newEndPosition }));
  }
  return edited;
}

/** An error node can include valid code before the mistake, even a whole file. This skips the lines that did parse. */
function startOfError(node: Node, text: string): number {
  const { children } = node;
  const isValid = (child: Node, next?: Node): boolean =>
    child.isNamed && !child.hasError && /\n/.test(text.slice(child.endIndex - 1, next?.startIndex ?? 0));
  return (children.find((child, index) => !isValid(child, children[index + 1])) ?? node).startIndex;
}

function errorOfNode(node: Node, text: string): ParseError {
  const end = node.endIndex;
  if (node.isMissing)
    return { start: end, end, message: `missing ${node.isNamed ? node.type : JSON.stringify(node.type)}` };
  const start = startOfError(node, text);
  const [line = ""] = text.slice(start, end).split("\n", 1);
  return { start, end, message: `cannot parse ${JSON.stringify(clip(line.trim(), 40))}` };
}

/** Yields the syntax errors in a tree, in order of position. Their messages quote `text`. */
export function* errorsIn(tree: Tree, text: string): Generator<ParseError> {
  const pending = tree.rootNode.hasError ? [tree.rootNode] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const inner = node.children.filter((child) => child.hasError);
    if (node.isError || node.isMissing) yield errorOfNode(node, text);
    // A missing token that the grammar hides, such as a line end, has no node.
    else if (inner.length === 0) yield { start: node.endIndex, end: node.endIndex, message: "incomplete statement" };
    for (const child of inner.reverse()) pending.push(child);
  }
}

/** An unclosed string that starts with one of these leaves the parser unsure what is code in the rest of the file. */
const OPENS_LONG_STRING = /^(`|[a-z]{0,2}("""|'''))$/i;

/**
 * Returns a function that finds the first line of a range that did not parse. An error node can hold much valid code,
 * even a whole file, so only the tokens that the parser could not place count.
 */
export function brokenLinesOf(tree: Tree): (first: number, last: number) => number | undefined {
  const broken = new Set<number>();
  let unclosedLine = Number.POSITIVE_INFINITY;
  const mark = ({ startPosition, endPosition }: Node): void => {
    for (let { row } = startPosition; row <= endPosition.row; row++) broken.add(row + 1);
  };
  const pending = tree.rootNode.hasError ? [tree.rootNode] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.childCount === 0) mark(node);
    else if (node.isError) broken.add(node.endPosition.row + 1);
    for (const child of node.children) {
      if (child.hasError) pending.push(child);
      else if (node.isError && child.childCount === 0 && !child.isExtra) {
        mark(child);
        if (OPENS_LONG_STRING.test(child.text)) unclosedLine = Math.min(unclosedLine, child.startPosition.row + 1);
      }
    }
  }
  return (first, last) => {
    for (let line = first; line <= last; line++) if (broken.has(line)) return line;
    return unclosedLine <= last ? unclosedLine : undefined;
  };
}

export interface ParsedCode extends Omit<Opinion, "simplify"> {
  language: CodeLanguage;
  parser: Parser;
  tree: OwnedTree;
  /** Has the text that was parsed, and the file's own. */
  lines: SourceLines;
}

/** Parses a whole file as well as can be done, and says whether what the grammar rejects in it is really an error. */
export async function parseCode(language: CodeLanguage, text: string): Promise<ParsedCode> {
  const parser = await parserFor(language);
  const parseAs = (rewritten: string): ParsedCode => {
    return { language, parser, tree: parse(parser, rewritten), lines: new SourceLines(rewritten, text) };
  };
  let parsed = parseAs(rewriteForParser(language, text));
  const { tree, lines } = parsed;
  const opened = language === "Rust" ? withMacrosOpened(tree, lines.text, (part) => parse(parser, part)) : lines.text;
  if (opened !== lines.text) {
    tree.delete();
    parsed = parseAs(opened);
  }
  if (!parsed.tree.rootNode.hasError) return parsed;
  const { simplify, ...opinion } = await secondOpinion(language, text);
  if (simplify) parsed.tree.delete();
  return { ...(simplify ? parseAs(simplify()) : parsed), ...opinion };
}
