// TEMPORARY: use holdsExactly in open-file.ts
export { holdsExactly } from "./open-file.ts";
