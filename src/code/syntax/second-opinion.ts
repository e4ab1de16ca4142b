// Says whether code that a grammar rejects is really wrong. A language's exact parser has the last word, and is loaded
// on first use. Where there is none, only unpaired brackets and quotes are certain.
import type { CodeLanguage } from "../languages.ts";
import type { ParseError } from "../parse/source-lines.ts";

export interface Opinion {
  /** The first error that is certain. */
  error?: ParseError;
  /** Whether an exact parser accepts the code. */
  isValid?: boolean;
  /** If the brackets were counted and all pair up, the index of each opening one's partner. */
  closers?: Map<number, number>;
  /** If the code is valid, gives a text with the same declarations at the same indices that the grammar can parse. */
  simplify?: () => string;
}

const BABEL_LANGUAGES = ["TypeScript", "TSX", "JavaScript", "Vue", "Svelte"] as const;
const WASM_LANGUAGES = ["Python", "Go", "Bash", "Ruby", "PHP", "Dart", "Lua"] as const;

export type BabelLanguage = (typeof BABEL_LANGUAGES)[number];
export type WasmLanguage = (typeof WASM_LANGUAGES)[number];
/** The languages whose brackets can be counted. */
export type CountedLanguage = Exclude<CodeLanguage, BabelLanguage | WasmLanguage> | "Go";

function isBabelLanguage(language: CodeLanguage): language is BabelLanguage {
  return BABEL_LANGUAGES.includes(language as BabelLanguage);
}

/** Nothing can interrupt these parsers, so they run only in child processes. */
export function hasWasmParser(language: CodeLanguage): language is WasmLanguage {
  return WASM_LANGUAGES.includes(language as WasmLanguage);
}

async function askExactParser(language: BabelLanguage | WasmLanguage, text: string): Promise<Opinion> {
  if (isBabelLanguage(language)) return (await import("./babel.ts")).askBabel(language, text);
  const error = await (await import("./wasm-parsers.ts")).firstError(language, text);
  return { error, isValid: !error };
}

export async function secondOpinion(language: CodeLanguage, text: string): Promise<Opinion> {
  if (isBabelLanguage(language) || hasWasmParser(language)) {
    try {
      return await askExactParser(language, text);
    } catch {
      // Very deep nesting overflows a parser's stack, and Go's gives up after ten errors without naming any.
      if (language !== "Go") return {};
    }
  }
  return (await import("./brackets.ts")).pairBrackets(language, text);
}
