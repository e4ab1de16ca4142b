// Keeps a long task in a child process within its memory. A loop can pile up hundreds of megabytes of garbage.
import { MIB } from "../../limits.ts";
import { collectGarbage } from "../../platform/runtime.ts";

/** What a task may add to its child's memory. Dense code or YAML takes 100 to 400 times its own size to parse. */
export const MAX_PARSE_MEMORY = 500 * MIB;
const MAX_GARBAGE = 64 * MIB;
const TURNS_BETWEEN_CHECKS = 2048;

let turns = 0;
/** The least that the heap has been since the last collection. */
let heapInUse = 0;

/** For each turn of a loop over the nodes or keys of a whole file. */
export function limitGarbage(): void {
  if (++turns % TURNS_BETWEEN_CHECKS !== 0) return;
  const { heapTotal } = process.memoryUsage();
  heapInUse = Math.min(heapInUse, heapTotal);
  if (heapTotal - heapInUse < MAX_GARBAGE) return;
  collectGarbage();
  heapInUse = process.memoryUsage().heapTotal;
}
