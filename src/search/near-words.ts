// Finds the words in the selected files of which a name may be a misspelling.
import { nearNames } from "../text/wording.ts";
import { escapeRegex } from "./pattern.ts";
import type { Search } from "./search.ts";
import { tallyOf } from "./tally.ts";

/** The words that start or end as the name does. One slip in it leaves one of its halves whole. */
export async function nearWords(own: string, search: Search): Promise<string[]> {
  if (own.length < 4 || /\s/.test(own)) return [];
  const letters = [...own];
  const middle = letters.length >> 1;
  const [head, tail] = [letters.slice(0, middle), letters.slice(middle + 1)].map((half) => escapeRegex(half.join("")));
  const rest = `[0-9A-Za-z_]{0,${middle + 4}}`;
  const words = await tallyOf(search, { source: `${head}${rest}|${rest}${tail}`, word: true, ignoreCase: true });
  return nearNames(
    own,
    words.map(({ text }) => text).filter((word) => word !== own),
    5,
  );
}
