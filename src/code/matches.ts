// TEMPORARY: use these from the files named here
export type { NamedSource } from "./languages.ts";
export { type LeftAlone, type Obstacle, type SyntaxMatch, wordsOfPattern } from "./rewrite/pattern.ts";
export type { FileMatches } from "./symbols/occurrences.ts";
