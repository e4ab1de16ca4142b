import { readFile } from "node:fs/promises";
import { Language as Grammar, Parser, type Range, type Tree } from "web-tree-sitter";
import { assetPath } from "../platform/runtime.ts";
import { OutOfTime } from "./fault.ts";
import type { CodeLanguage } from "./languages.ts";

const GRAMMAR_FILES: Record<CodeLanguage, string> = {
  TypeScript: "tree-sitter-typescript/tree-sitter-typescript.wasm",
  TSX: "tree-sitter-typescript/tree-sitter-tsx.wasm",
  JavaScript: "tree-sitter-javascript/tree-sitter-javascript.wasm",
  Python: "tree-sitter-python/tree-sitter-python.wasm",
  Go: "tree-sitter-go/tree-sitter-go.wasm",
  Rust: "tree-sitter-rust/tree-sitter-rust.wasm",
  Java: "tree-sitter-java/tree-sitter-java.wasm",
  C: "tree-sitter-c/tree-sitter-c.wasm",
  "C++": "tree-sitter-cpp/tree-sitter-cpp.wasm",
  "C#": "tree-sitter-c-sharp/tree-sitter-c_sharp.wasm",
  Ruby: "tree-sitter-ruby/tree-sitter-ruby.wasm",
  PHP: "tree-sitter-php/tree-sitter-php.wasm",
  Bash: "tree-sitter-bash/tree-sitter-bash.wasm",
};

/** Each piece is copied into wasm, and an incremental parse asks for one at every jump: so they are small. */
const PIECE_LENGTH = 256;

const parsers = new Map<CodeLanguage, Promise<Parser>>();
let started: Promise<void> | undefined;

function readWasm(file: string): Promise<Buffer<ArrayBuffer>> {
  return readFile(assetPath(`node_modules/${file}`));
}

async function createParser(language: CodeLanguage): Promise<Parser> {
  started ??= readWasm("web-tree-sitter/web-tree-sitter.wasm").then((wasmBinary) => Parser.init({ wasmBinary }));
  await started;
  return new Parser().setLanguage(await Grammar.load(await readWasm(GRAMMAR_FILES[language])));
}

export function parserFor(language: CodeLanguage): Promise<Parser> {
  const parser = parsers.get(language) ?? createParser(language);
  parsers.set(language, parser);
  return parser;
}

function pieceAt(text: string, index: number): string {
  // Some grammars take a last line with no ending for an error.
  if (index === text.length) return "\n";
  const end = index + PIECE_LENGTH;
  const splitsPair = (text.codePointAt(end - 1) ?? 0) > 0xffff;
  return text.slice(index, splitsPair ? end + 1 : end);
}

interface ParseOptions {
  /** On the clock of `performance.now()`. */
  deadline?: number;
  /** An earlier tree, edited to fit the text. */
  edited?: Tree;
  /** The only part of the text to parse. */
  only?: Range;
}

/** The caller deletes the tree. */
export function parse(parser: Parser, text: string, options: ParseOptions = {}): Tree {
  const { deadline = Number.POSITIVE_INFINITY, edited, only } = options;
  const progressCallback = (): boolean => performance.now() > deadline;
  const tree = parser.parse((index) => pieceAt(text, index), edited, {
    progressCallback,
    includedRanges: only && [only],
  });
  if (tree) return tree;
  // Otherwise the next parse would resume this one.
  parser.reset();
  throw new OutOfTime();
}
