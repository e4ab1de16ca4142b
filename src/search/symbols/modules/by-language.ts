import type { Language } from "../../../code/languages.ts";
import { GO, JAVA, RUST } from "./compiled.ts";
import { JAVASCRIPT } from "./javascript.ts";
import type { ModuleRules } from "./module-rules.ts";
import { PYTHON } from "./python.ts";

/** The languages that have rules of scope. */
export const MODULE_RULES: Partial<Record<Language, ModuleRules>> = {
  TypeScript: JAVASCRIPT,
  TSX: JAVASCRIPT,
  JavaScript: JAVASCRIPT,
  Vue: JAVASCRIPT,
  Svelte: JAVASCRIPT,
  Python: PYTHON,
  Go: GO,
  Rust: RUST,
  Java: JAVA,
};
