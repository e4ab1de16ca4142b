// TEMPORARY: use queries.ts
export { addedSyntaxError } from "./queries.ts";
