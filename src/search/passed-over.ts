// TEMPORARY: use the protectedCount of filesToReplace in text-matches.ts, which then need not export countProtected
import type { Search } from "./search.ts";
import { countProtected as count } from "./text-matches.ts";

export const countProtected = async (search: Search): Promise<number> => (search.namedFile ? 0 : count(search));
