// TEMPORARY: use symbols/occurrences.ts
export type { FoundDefinition, Occurrences } from "./symbols/occurrences.ts";
