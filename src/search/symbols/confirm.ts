// Has a language server judge the places of a name. It can add a use or rule one out, but its silence drops none.

import { findEnclosingSymbols } from "../../code/queries.ts";
import type { Call } from "../../workspace/call.ts";
import { perWorkspace } from "../../workspace/workspace.ts";
import { openFound } from "../found-files.ts";
import type { Search } from "../search.ts";
import type { PlacedUse } from "./uses.ts";

/** Where a name starts in a file's text, after any BOM. */
export interface NamePlace {
  path: string;
  index: number;
}

/** What a language server says of the places that may be uses. It is in doubt about those in neither list. */
export interface Verdicts {
  /** These need not be among the candidates. */
  confirmed: NamePlace[];
  /** These resolve to another declaration. */
  refuted: NamePlace[];
}

type ConfirmUses = (definition: NamePlace, candidates: NamePlace[], call: Call) => Promise<Verdicts | undefined>;

/** The `lsp` group sets `confirm`. It gives undefined if no server can say. */
export const confirmerOf = perWorkspace((): { confirm?: ConfirmUses } => ({}));

export const keyOf = ({ path, index }: NamePlace): string => `${index} ${path}`;
const placeOf = ({ file, index }: PlacedUse): NamePlace => ({ path: file.path, index });

/** The server's references that go by another name, which an import in another file gave them. */
async function usesByOtherNames(places: NamePlace[], name: string, search: Search): Promise<PlacedUse[]> {
  const notAnAlias = new RegExp(String.raw`^(?:${RegExp.escape(name)}|this|super|[sS]elf|default|constructor)\b`);
  const sources = [...Map.groupBy(places, ({ path }) => path)].flatMap(([path, own]) => {
    const file = search.scopes.some((scope) => search.selects(scope, path)) && openFound(path, search);
    if (!file) return [];
    const indices = own.map(({ index }) => index).filter((at) => !notAnAlias.test(file.lines.text.slice(at, at + 400)));
    return indices.length > 0 ? { file, indices: indices.sort((a, b) => a - b) } : [];
  });
  const queries = sources.map(({ file, indices }) => ({ ...file.source, indices }));
  const symbols = await findEnclosingSymbols(queries, search);
  return sources.flatMap(({ file, indices }, at) =>
    indices.map((index, each) => ({
      file,
      index,
      around: symbols[at]?.[each] ?? null,
      isOther: false,
      confirmed: true,
    })),
  );
}

/** Undefined if no server can say for one of the definitions. */
export async function confirmPlaces(
  places: PlacedUse[],
  definitions: NamePlace[],
  name: string,
  search: Search,
): Promise<PlacedUse[] | undefined> {
  const candidates = places.filter(({ isOther }) => !isOther).map(placeOf);
  const unmatched = new Map<string, NamePlace>();
  let refuted = new Set(candidates.map(keyOf));
  for (const definition of definitions) {
    const open = candidates.filter((place) => !unmatched.has(keyOf(place)));
    const verdicts = await confirmerOf(search.workspace).confirm?.(definition, open, search.call);
    if (!verdicts) return undefined;
    for (const place of verdicts.confirmed) unmatched.set(keyOf(place), place);
    refuted = refuted.intersection(new Set(verdicts.refuted.map(keyOf)));
  }
  const judged = places.map((use) => {
    const key = keyOf(placeOf(use));
    const confirmed = unmatched.delete(key);
    return { ...use, confirmed, isOther: !confirmed && (use.isOther || refuted.has(key)) };
  });
  return [...judged, ...(await usesByOtherNames([...unmatched.values()], name, search))];
}
