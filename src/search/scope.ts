// TEMPORARY: use Scope in search.ts
export type { Scope } from "./search.ts";
