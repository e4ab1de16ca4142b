// TEMPORARY: use trace in indexer.ts
export { trace } from "./indexer.ts";
