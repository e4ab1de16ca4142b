// TEMPORARY: use matchingFiles in choose.ts. A replacement uses filesToReplace in text-matches.ts.
import type { Gaps } from "./gaps.ts";
import type { Pattern } from "./pattern.ts";
import type { Search } from "./search.ts";
import { filesToReplace } from "./text-matches.ts";

export { matchingFiles } from "./choose.ts";

export async function candidatesFor(search: Search, pattern: Pattern, gaps: Gaps) {
  const { files, doubts } = await filesToReplace(search, pattern);
  gaps.doubts = doubts;
  return { files, confirmed: true };
}
