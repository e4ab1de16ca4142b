// Each language's rules for finding declarations.
import type { CodeLanguage } from "../languages.ts";
import { C, C_SHARP, OBJECTIVE_C } from "./c-family.ts";
import { CSS, HCL } from "./config.ts";
import { ELIXIR } from "./elixir.ts";
import { JAVASCRIPT } from "./javascript.ts";
import { JAVA, KOTLIN, SCALA } from "./jvm.ts";
import type { LanguageRules } from "./language-rules.ts";
import { DART, SWIFT } from "./mobile.ts";
import { BASH, LUA, PHP, PYTHON, RUBY } from "./scripting.ts";
import { GO, RUST, ZIG } from "./systems.ts";

export const RULES: Record<CodeLanguage, LanguageRules> = {
  TypeScript: JAVASCRIPT,
  TSX: JAVASCRIPT,
  JavaScript: JAVASCRIPT,
  Python: PYTHON,
  Go: GO,
  Rust: RUST,
  Java: JAVA,
  C,
  "C++": C,
  "C#": C_SHARP,
  Ruby: RUBY,
  PHP,
  Bash: BASH,
  Kotlin: KOTLIN,
  Swift: SWIFT,
  Scala: SCALA,
  Dart: DART,
  Lua: LUA,
  Elixir: ELIXIR,
  Zig: ZIG,
  "Objective-C": OBJECTIVE_C,
  HCL,
  CSS,
  Vue: JAVASCRIPT,
  Svelte: JAVASCRIPT,
};
