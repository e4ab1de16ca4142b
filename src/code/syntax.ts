// TEMPORARY: use syntax-check.ts
export { addedSyntaxError } from "./syntax-check.ts";
