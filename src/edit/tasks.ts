// Functions that run in a child process; see platform/child-pool.ts.
export { editCell } from "./notebook-cells.ts";
