// TEMPORARY: use Position, referencesOf in uses.ts
export { type Position, referencesOf } from "./uses.ts";
