// TEMPORARY: use tallyOf in choose.ts
export { tallyOf } from "./choose.ts";
