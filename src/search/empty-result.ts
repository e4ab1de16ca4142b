// TEMPORARY: use explainEmpty in explain.ts for an empty result, and explainGaps in gaps.ts for any other
import { explainEmpty as explain } from "./explain.ts";
import type { Gaps } from "./gaps.ts";
import type { Search } from "./search.ts";

export async function explainEmpty(search: Search, gaps: Gaps): Promise<void> {
  if (gaps.doubts) await explain(search, gaps.doubts);
  gaps.doubts = undefined;
}
