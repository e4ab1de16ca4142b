// Detects a file's language. This runs on every read and change, so it must not import a parser.
import { ToolError } from "../errors.ts";

/** For each language, the patterns that match its file names and the interpreter in a `#!` line. */
const LANGUAGES = {
  TypeScript: { file: /\.[cm]?ts$/i, interpreter: /\b(deno|ts-node|tsx)\b/ },
  TSX: { file: /\.tsx$/i },
  JavaScript: { file: /\.([cm]?js|jsx)$/i, interpreter: /\b(node|bun)\b/ },
  Python: { file: /\.py[iw]?$/i, interpreter: /\bpython/ },
  Go: { file: /\.go$/i },
  Rust: { file: /\.rs$/i },
  Java: { file: /\.java$/i },
  C: { file: /\.[ch]$/ },
  "C++": { file: /\.([ch](pp|xx|\+\+)?|cc|hh|[it]pp|tcc|inl|cppm)$/i },
  "C#": { file: /\.csx?$/i },
  Ruby: { file: /\.(rb|rake|gemspec|ru)$|(^|[/\\:])(Rake|Gem)file$/i, interpreter: /\bruby/ },
  PHP: { file: /\.(php|phtml)$/i, interpreter: /\bphp/ },
  Bash: { file: /\.(sh|bash|bashrc|bash_profile)$/i, interpreter: /\b(ba|da)?sh\b/ },
  Kotlin: { file: /\.kts?$/i },
  Swift: { file: /\.swift$/i },
  Scala: { file: /\.(scala|sbt)$/i },
  Dart: { file: /\.dart$/i },
  Lua: { file: /\.(lua|rockspec)$/i, interpreter: /\blua/ },
  Elixir: { file: /\.exs?$/i, interpreter: /\belixir\b/ },
  Zig: { file: /\.zig$/i },
  "Objective-C": { file: /\.mm?$/ },
  HCL: { file: /\.(hcl|tf|tfvars)$/i },
  CSS: { file: /\.css$/i },
  Vue: { file: /\.vue$/i },
  Svelte: { file: /\.svelte$/i },
  Markdown: { file: /\.(md|markdown|mdx)$/i },
  JSON: { file: /\.jsonc?$/i },
  YAML: { file: /\.ya?ml$/i },
  TOML: { file: /\.toml$/i },
} satisfies Record<string, LanguageSigns>;

interface LanguageSigns {
  file: RegExp;
  interpreter?: RegExp;
}

export type Language = keyof typeof LANGUAGES;
export type DataLanguage = "JSON" | "YAML" | "TOML";
export type CodeLanguage = Exclude<Language, DataLanguage | "Markdown">;

export interface NamedSource {
  /** The file's name, which tells its language. */
  name: string;
  /** It must have no BOM. */
  text: string;
}

const NAMES = Object.keys(LANGUAGES) as Language[];
const CPP_ONLY = /^[ \t]*(namespace\b[\w :]*\s*\{|template ?<|class \w[\w ]*\s*[:;{]|(public|private):|using \w.*;)/m;
const OBJECTIVE_C_ONLY = /^[ \t]*(#import\b|@(interface|implementation|protocol|import|class)\b)/m;

/**
 * Goes by the file's name. `text` is used for the `#!` line of a script, and where languages share an extension: `.h`,
 * and `.m`, which is also MATLAB's.
 */
export function languageOf(name: string, text = ""): Language | undefined {
  if (name.endsWith(".h") && OBJECTIVE_C_ONLY.test(text)) return "Objective-C";
  if (name.endsWith(".m") && text && !OBJECTIVE_C_ONLY.test(text)) return undefined;
  if (name.endsWith(".h") && CPP_ONLY.test(text)) return "C++";
  const named = NAMES.find((language) => LANGUAGES[language].file.test(name));
  if (named) return named;
  const shebang = /^#!.{0,200}/.exec(text)?.[0];
  return shebang
    ? NAMES.find((language) => (LANGUAGES[language] as LanguageSigns).interpreter?.test(shebang))
    : undefined;
}

export function requireLanguage(name: string, text: string): Language {
  const language = languageOf(name, text);
  if (language) return language;
  const message = `There is no grammar for ${name}. Outlines and symbols work in ${NAMES.join(", ")}. Use grep and line ranges here.`;
  throw new ToolError("unsupported", message, { languages: NAMES });
}

export function isData(language: Language | undefined): language is DataLanguage {
  return language === "JSON" || language === "YAML" || language === "TOML";
}

export function isCode(language: Language | undefined): language is CodeLanguage {
  return language !== undefined && language !== "Markdown" && !isData(language);
}

export function isStrictJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function hasSyntaxCheck(name: string): boolean {
  const language = languageOf(name);
  return isCode(language) || isData(language);
}
