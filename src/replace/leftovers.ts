// Says what a rename leaves behind, such as the name in a comment or inside a longer one. Without this, a caller searches
// for those after every rename.

import { tallyOf } from "../search/choose.ts";
import { runSearch } from "../search/search.ts";
import { clip } from "../text/characters.ts";
import { listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { ReplaceQuery } from "./matchers.ts";
import type { Plan } from "./plan.ts";

const MAX_WORDS = 5;
const MAX_WORD_LENGTH = 60;

/** `replaced` is how many places the plan changes. Returns undefined unless the query renames a word. */
export async function describeLeftovers(
  query: ReplaceQuery,
  { oldName }: Plan,
  replaced: number,
  call: Call,
): Promise<string | undefined> {
  const { match, ignore_case } = query;
  const pattern = oldName ?? (match === "word" ? query.pattern : "");
  if (ignore_case || !/^\w+$/.test(pattern)) return undefined;
  const tally = await runSearch(query, call, async (search) => {
    const words = await tallyOf(search, { source: `\\w*${pattern}\\w*`, ignoreCase: true });
    // As with the plan's own search, no index is started for this one.
    search.walkedRoots.clear();
    return words;
  });
  const left = tally
    .map(({ text, count }) => ({ text, count: text === pattern ? count - replaced : count }))
    .filter(({ count }) => count > 0)
    .map(({ text, count }) => `${clip(text, MAX_WORD_LENGTH)} (${count})`);
  return left.length > 0
    ? `Left as they are: ${listed(left, MAX_WORDS)}.`
    : "No form of the old name would be left in the files searched.";
}
