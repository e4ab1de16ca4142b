// TEMPORARY: use Inventory in explain.ts, and the protectedCount of filesToReplace in text-matches.ts, which then need
// not export splitByProtection
import type { Search } from "./search.ts";
import { splitByProtection } from "./text-matches.ts";

export type { Inventory } from "./explain.ts";

export async function countProtected(search: Search): Promise<number> {
  return (await splitByProtection(search)).protectedCount;
}
