// TEMPORARY: use isPlaceholder in arguments.ts
export { isPlaceholder } from "./arguments.ts";
