// Says whether code that a grammar rejects is really wrong. A language's exact parser has the last word, and is loaded
// on first use. Where there is none, only unpaired brackets and quotes are certain.
import { once, readAsset } from "../../platform/assets.ts";
import { LineMap } from "../../text/line-map.ts";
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

export type BabelLanguage = (typeof BABEL_LANGUAGES)[number];
type WasmLanguage = keyof typeof WASM_PARSERS;
/** The languages whose brackets can be counted. */
export type CountedLanguage = Exclude<CodeLanguage, BabelLanguage | WasmLanguage> | "Go";

type FirstError = (text: string) => ParseError | undefined;

interface Formatter {
  initSync(module: WebAssembly.Module): unknown;
  format(text: string, name: string): string;
}

function errorAtIndex(start: number, message: string): ParseError {
  return { start, end: start, message };
}

/** The index that lies so many UTF-8 bytes after `from`. */
function indexAfterBytes(text: string, from: number, bytes: number): number {
  return from + Buffer.from(text.slice(from, from + bytes)).toString("utf8", 0, bytes).length;
}

/**
 * `report` reads what the formatter throws. Its groups are `message`, and either a byte `offset` or a `line` with a
 * `column` in characters or a `byteColumn`. What it does not match is thrown on.
 */
function parserIn(
  load: () => Promise<Formatter>,
  wasm: string,
  nameFor: (text: string) => string | undefined,
  report: RegExp,
): () => Promise<FirstError> {
  return once(async () => {
    const formatter = await load();
    // Dart's loader would compile with string built-ins, which fail on Bun.
    formatter.initSync(await WebAssembly.compile(readAsset(`node_modules/@wasm-fmt/${wasm}`)));
    return (text) => {
      try {
        formatter.format(text, nameFor(text) as string);
        return undefined;
      } catch (thrown) {
        const groups = report.exec(thrown instanceof Error ? thrown.message : String(thrown))?.groups;
        if (!groups) throw thrown;
        const { message = "", offset, line = 1, column = 1, byteColumn = 1 } = groups;
        const from = new LineMap(text).startOfLine(Number(line)) + Number(column) - 1;
        const words = message.replace(/^[A-Z][a-z]+([A-Z][a-z]+)+$/, (name) =>
          name.replace(/\B[A-Z]/g, " $&").toLowerCase(),
        );
        return errorAtIndex(indexAfterBytes(text, from, Number(offset ?? Number(byteColumn) - 1)), words);
      }
    };
  });
}

/** A panic ruins an instance, and Go's parser panics to give up. The package's own loader would keep that instance. */
async function loadGofmt(): Promise<Formatter> {
  // @ts-expect-error This file of the package has no types.
  const { format } = await import("@wasm-fmt/gofmt/gofmt_binding.js");
  let module: WebAssembly.Module;
  return {
    initSync: (compiled) => (module = compiled),
    format(text) {
      const { exports } = new WebAssembly.Instance(module);
      (exports._initialize as () => void)();
      return format(exports, text);
    },
  };
}

const prism = once(async (): Promise<FirstError> => {
  const { parsePrism } = await import("@ruby/prism/src/parsePrism.js");
  const module = await WebAssembly.compile(readAsset("node_modules/@ruby/prism/src/prism.wasm"));
  // Parsing a string needs none of the system calls that it imports. Each answers with WASI's EBADF.
  const calls = WebAssembly.Module.imports(module).map(({ name }) => [name, () => 8]);
  const { exports } = await WebAssembly.instantiate(module, { wasi_snapshot_preview1: Object.fromEntries(calls) });
  return (text) => {
    const [error] = parsePrism(exports, Buffer.from(text), { partial_script: true }).errors;
    return error && errorAtIndex(indexAfterBytes(text, 0, error.location.startOffset), error.message);
  };
});

/** All but Ruby's are the parsers inside the languages' formatters, whose output is thrown away. */
const WASM_PARSERS = {
  Python: parserIn(
    () => import("@wasm-fmt/ruff_fmt/web"),
    "ruff_fmt/ruff_fmt_bg.wasm",
    () => "a.py",
    /^(?<message>.*) at byte range (?<offset>\d+)/s,
  ),
  Go: parserIn(
    loadGofmt,
    "gofmt/gofmt.wasm",
    () => undefined,
    /^(?<line>\d+):(?<byteColumn>\d+): (?<message>.*?)( \(and \d+ more errors\))?$/s,
  ),
  Bash: parserIn(
    () => import("@wasm-fmt/shfmt/web"),
    "shfmt/shfmt.wasm",
    (text) => (/^#!.*\bzsh/.test(text) ? "a.zsh" : "a.bash"),
    // Bash parses arithmetic only after expanding it, so `((a $op b))` is valid. Such a complaint settles nothing.
    /^a\.\w+:(?<line>\d+):(?<byteColumn>\d+): (?!.*(arithmetic|ternary|follow a name|an expression))(?<message>.*)/,
  ),
  Ruby: prism,
  PHP: parserIn(
    () => import("@wasm-fmt/mago_fmt/web"),
    "mago_fmt/mago_fmt_bg.wasm",
    () => "a.php",
    /^(SyntaxError\()?(?<message>\w+)\(.*?offset: (?<offset>\d+)/s,
  ),
  Dart: parserIn(
    () => import("@wasm-fmt/dart_fmt/web"),
    "dart_fmt/dart_fmt.wasm",
    () => "a.dart",
    /^line (?<line>\d+), column (?<column>\d+) of a\.dart: (?<message>.*?)\.?$/m,
  ),
  Lua: parserIn(
    () => import("@wasm-fmt/lua_fmt/web") as Promise<unknown> as Promise<Formatter>,
    "lua_fmt/lua_fmt_bg.wasm",
    () => undefined,
    /^error parsing:\s+(- )?(?<message>.*?) \((?<line>\d+):(?<column>\d+)/s,
  ),
};

function isBabelLanguage(language: CodeLanguage): language is BabelLanguage {
  return BABEL_LANGUAGES.includes(language as BabelLanguage);
}

/** Nothing can interrupt these parsers, so they run only in child processes. */
export function hasWasmParser(language: CodeLanguage): language is WasmLanguage {
  return language in WASM_PARSERS;
}

export async function secondOpinion(language: CodeLanguage, text: string): Promise<Opinion> {
  if (isBabelLanguage(language) || hasWasmParser(language)) {
    try {
      if (isBabelLanguage(language)) return (await import("./babel.ts")).askBabel(language, text);
      const error = (await WASM_PARSERS[language]())(text);
      return { error, isValid: !error };
    } catch {
      // Very deep nesting overflows a parser's stack, and Go's gives up after ten errors without naming any.
      if (language !== "Go") return {};
    }
  }
  return (await import("./brackets.ts")).pairBrackets(language, text);
}
