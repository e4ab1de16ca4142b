// Names the matches of a syntax pattern that could not be rewritten safely.
import type { LeftAlone, Obstacle } from "../../code/matches.ts";
import { counted, listed } from "../../text/wording.ts";

const REASONS: Record<Obstacle, string> = {
  code: "code that the pattern does not mention, such as an else or a modifier, would be lost or changed",
  comment: "a comment would be lost",
  context: "the new code would not parse as meant there",
  grammar: "the grammar misreads the operators there, so it is uncertain what matches",
};
/** Each is work that the caller must finish, so the list is longer than most. */
const MAX_PLACES = 50;

export function notesOnLeftAlone(matches: (LeftAlone & { shown: string })[]): string[] {
  return Array.from(
    Map.groupBy(matches, ({ obstacle }) => obstacle),
    ([obstacle, group]) => {
      const places = [...new Set(group.map(({ shown, line }) => `${shown}:${line}`))];
      return `Left ${counted(group.length, "match", "matches")} alone, as ${REASONS[obstacle]}: ${listed(places, MAX_PLACES)}.`;
    },
  );
}
