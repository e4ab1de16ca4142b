// Which language a file is in. Every read and change asks, so this loads nothing.
import { ToolError } from "../errors.ts";

/** Each language's name, the file names that have it, and the interpreters that a `#!` line names for it. */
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
  Markdown: { file: /\.(md|markdown|mdx)$/i },
} satisfies Record<string, Signs>;

interface Signs {
  file: RegExp;
  interpreter?: RegExp;
}

export type Language = keyof typeof LANGUAGES;
export type CodeLanguage = Exclude<Language, "Markdown">;

const NAMES = Object.keys(LANGUAGES) as Language[];
const CPP_ONLY = /^[ \t]*(namespace\b[\w :]*\s*\{|template ?<|class \w[\w ]*\s*[:;{]|(public|private):|using \w.*;)/m;

/** `text` tells a C++ header from a C one, and gives the `#!` line of a script with no extension. */
export function languageOf(name: string, text = ""): Language | undefined {
  if (name.endsWith(".h") && CPP_ONLY.test(text)) return "C++";
  const named = NAMES.find((language) => LANGUAGES[language].file.test(name));
  if (named) return named;
  const shebang = /^#!.{0,200}/.exec(text)?.[0];
  return shebang ? NAMES.find((language) => (LANGUAGES[language] as Signs).interpreter?.test(shebang)) : undefined;
}

export function requireLanguage(name: string, text: string): Language {
  const language = languageOf(name, text);
  if (language) return language;
  const message = `There is no grammar for ${name}. Outlines and symbols work in ${NAMES.join(", ")}. Use grep and line ranges here.`;
  throw new ToolError("unsupported", message, { languages: NAMES });
}

export function isCode(language: Language | undefined): language is CodeLanguage {
  return language !== undefined && language !== "Markdown";
}

export function isJson(name: string): boolean {
  return /\.jsonc?$/i.test(name);
}

export function hasSyntaxCheck(name: string): boolean {
  return isJson(name) || isCode(languageOf(name));
}
