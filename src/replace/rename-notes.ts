// What every rename says, however its places were found: where code still has the old name, and where the new one was
// taken. Either can break a program with no other sign.

import { dirname } from "node:path";
import { isCode, languageOf } from "../code/languages.ts";
import { wholeWords } from "../code/names.ts";
import { withReplacements } from "../code/parse/source-lines.ts";
import { findOccurrences } from "../code/queries.ts";
import { FILE_SCOPE, isLocal, type Mention, meaningVia } from "../code/scopes/meaning.ts";
import type { Occurrences } from "../code/symbols/occurrences.ts";
import type { Replacement } from "../edit/replacement.ts";
import { matchingFiles } from "../search/choose.ts";
import { openFound } from "../search/found-files.ts";
import { batchesOf, matchingAmong } from "../search/match.ts";
import { escapeRegex, wholeName } from "../search/pattern.ts";
import { runSearch, type Search } from "../search/search.ts";
import { sortedByRank, sourceRank } from "../search/source-order.ts";
import { MODULE_RULES } from "../search/symbols/modules/by-language.ts";
import { LineMap, partitionPoint } from "../text/line-map.ts";
import type { Call } from "../workspace/call.ts";

interface RenamedFile {
  path: string;
  replacements: Replacement[];
  /** The index at which the text starts, if the replacements count a BOM. */
  textStart?: number;
}

export interface Renamed {
  oldName: string;
  newName: string;
  /** They must not have been written yet. */
  files: RenamedFile[];
  /** The types that the name is a member of, if those are known. */
  owners?: string[];
  encoding?: string;
}

type Changes = Map<string, Replacement[]>;

interface Place {
  /** As `path:line`. */
  shown: string;
  mention: Mention;
}

const MAX_PLACES = 10;
/** Locals are listed last, and no more than this many places are looked at for the sake of others. */
const ENOUGH_PLACES = 50;
const FIRST_GROUP = 8;
const MAX_GROUP = 64;

/** The places of a name in the code of some files, as `changes` leave it. Stops soon after it has enough. */
async function placesIn(
  paths: string[],
  name: string,
  changes: Changes,
  pick: (found: Occurrences, path: string) => Mention[],
  search: Search,
): Promise<Place[]> {
  const places: Place[] = [];
  for (const group of batchesOf(paths, FIRST_GROUP, MAX_GROUP)) {
    const sources = group.flatMap((path) => {
      const text = withReplacements(openFound(path, search)?.lines.text ?? "", changes.get(path) ?? []);
      return isCode(languageOf(path, text)) && wholeWords(text, name).length > 0 ? { name: path, text } : [];
    });
    for (const [at, found] of (await findOccurrences(sources, name, search)).entries()) {
      const { name: path = "", text = "" } = sources[at] ?? {};
      const lines = new LineMap(text);
      for (const mention of pick(found, path).sort((a, b) => a.index - b.index))
        places.push({ shown: `${search.roots.show(path)}:${lines.lineAt(mention.index)}`, mention });
    }
    if (places.length > ENOUGH_PLACES) break;
    await search.pace();
  }
  return places;
}

function noteOn(places: Place[], what: string): string[] {
  const shown = [...new Set(places.map(({ shown }) => shown))];
  const more = shown.length > MAX_PLACES || places.length > ENOUGH_PLACES ? " and more" : "";
  return shown.length > 0 ? [`${what} at ${shown.slice(0, MAX_PLACES).join(", ")}${more}.`] : [];
}

async function placesOfOldName(name: string, changes: Changes, search: Search): Promise<Place[]> {
  const languages = [...changes.keys()].flatMap((path) => languageOf(path) ?? []);
  const related = new Set([...new Set(languages)].flatMap((each) => MODULE_RULES[each]?.family ?? each));
  const rank = (path: string): number =>
    changes.has(path) ? 0 : 1 + sourceRank(path, search) + 3 * Number(!related.has(languageOf(path) as never));
  const paths = sortedByRank(await matchingFiles(search, wholeName(name)), rank);
  const all = ({ declared, uses }: Occurrences): Mention[] => [...declared, ...uses.filter(({ isAlias }) => !isAlias)];
  const places = await placesIn(paths, name, changes, all, search);
  return places.sort((a, b) => Number(isLocal(a.mention)) - Number(isLocal(b.mention)));
}

/** Where the new name is declared in a scope that a renamed place is in, or means something from outside the file. */
async function placesOfNewName(name: string, owners: string[], changes: Changes, search: Search): Promise<Place[]> {
  // In some languages a folder is one scope.
  const isInPackage = (path: string): boolean => /\.(go|java)$/.test(path);
  const folders = new Set([...changes.keys()].filter(isInPackage).map(dirname));
  const isNear = (path: string): boolean => changes.has(path) || (isInPackage(path) && folders.has(dirname(path)));
  const clashing = ({ declared, uses }: Occurrences, path: string): Mention[] => {
    const renamed = changes.get(path) ?? [];
    const clashes = ({ binds, meanings }: Mention): boolean => {
      const member = meaningVia("member", meanings);
      if (member?.declares && member.type) return owners.length > 0 ? owners.includes(member.type) : renamed.length > 0;
      if (!binds) return false;
      const next = renamed[partitionPoint(renamed, ({ start }) => start < binds.start)];
      return next ? next.start < binds.end : isNear(path) && meaningVia("scope", meanings)?.scope === FILE_SCOPE;
    };
    const outside = [...declared, ...uses].filter(({ meanings }) =>
      meanings.some(({ via }) => via === "free" || via === "unknown"),
    );
    return [...[...declared, ...uses].filter(clashes), ...outside.slice(0, isNear(path) ? 1 : 0)];
  };
  const all = await matchingFiles(search, wholeName(name));
  const ofOwners =
    owners.length > 0
      ? await matchingAmong(search, { source: owners.map(escapeRegex).join("|"), word: true }, all)
      : [];
  return placesIn([...new Set([...all.filter(isNear), ...ofOwners])].sort(), name, new Map(), clashing, search);
}

export function notesOnRename(
  { oldName, newName, files, owners = [], encoding }: Renamed,
  call: Call,
): Promise<string[]> {
  const changes: Changes = new Map(
    files.map(({ path, replacements, textStart = 0 }) => [
      path,
      replacements.map(({ start, end, text }) => ({ start: start - textStart, end: end - textStart, text })),
    ]),
  );
  // A use outside the files that the caller chose breaks all the same, so all roots are searched.
  return runSearch({ encoding }, call, async (search) => {
    const isName = /^[\p{ID_Continue}$#]+$/u.test(newName);
    const [left, taken] = await Promise.all([
      placesOfOldName(oldName, changes, search),
      isName ? placesOfNewName(newName, owners, changes, search) : [],
    ]);
    // As with a replacement's own search, no index is started for this one.
    search.walkedRoots.clear();
    return [...noteOn(left, `Code still has ${oldName}`), ...noteOn(taken, `${newName} was already bound`)];
  });
}
