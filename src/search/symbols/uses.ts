// Collects the uses of a symbol, and pages them. They are found by name and narrowed by scope, and a language server
// may then confirm them.

import { isAtModuleLevel, isLocal, type Mention } from "../../code/scopes/meaning.ts";
import type { Enclosing } from "../../code/symbols/choose-symbol.ts";
import { Page, type PageOptions } from "../../text/page.ts";
import type { FoundFile, ShownFiles } from "../found-files.ts";
import { excerptOfBytes, type Row } from "../ripgrep-output.ts";
import type { Search } from "../search.ts";
import { confirmerOf, confirmPlaces } from "./confirm.ts";
import { definitionsIn, type WantedSymbol } from "./definitions.ts";
import type { ParsedFile, ParsedFiles } from "./parsed-files.ts";
import { type Referent, referentsOf } from "./referent.ts";

export interface Use extends Row {
  /** Present only if a language server was asked. */
  confirmed?: boolean;
}

export interface PlacedUse {
  file: FoundFile;
  index: number;
  around: Enclosing | null;
  /** Whether it cannot be the symbol, though it has the name. */
  isOther: boolean;
  confirmed?: boolean;
}

export interface Places {
  places: PlacedUse[];
  /** Whether a definition turned up among the uses, too late for its own uses to be kept. */
  hasLateDefinitions?: boolean;
  /** Whether a language server has judged them. */
  isConfirmed?: boolean;
  /** Whether it confirmed every use. */
  exact?: boolean;
}

export interface UsesWanted {
  /** How many uses fill the page. */
  enough: number;
  /** Whether the caller has set no limit. */
  wantsAll: boolean;
  /** Whether the places that cannot be the symbol count towards `enough`. */
  sameName?: boolean;
  /** Whether the files that have been parsed hold all the definitions. */
  hasAllDefinitions: boolean;
}

/** A caller who wants all uses waits for up to this many files to be searched for definitions first. */
const MAX_CONSULTED_FILES = 500;
/** A language server is asked about no more uses than this, unless the page lies further on. */
const MAX_CONFIRMED = 5000;
/** Each definition is a question of its own to the server. */
const MAX_CONFIRMED_DEFINITIONS = 3;

/** The places of the name in a file. With no referent, all are uses. */
function placesIn(parsed: ParsedFile, referents: Referent[], staysAnyway?: (mention: Mention) => boolean): PlacedUse[] {
  const isUse = (mention: Mention): boolean =>
    referents.length === 0 ||
    referents.some((each) => each.isMeantBy(mention, parsed) || each.isKeyOf(mention, parsed)) ||
    !!staysAnyway?.(mention);
  const defined = new Set(parsed.definitions.map(({ nameIndex }) => nameIndex));
  const overrides = new Set(
    parsed.declared.filter((each) => !defined.has(each.index) && referents.some((it) => it.isUsedBy(each, parsed))),
  );
  return [...overrides, ...parsed.uses]
    .sort((a, b) => a.index - b.index)
    .flatMap((mention) => {
      const isOther = !overrides.has(mention) && !isUse(mention);
      return isOther && mention.isAlias
        ? []
        : { file: parsed.file, index: mention.index, around: mention.around, isOther };
    });
}

/** Every place of the name in `paths`, up to the file that has the `enough`th. */
export async function usesByName(paths: string[], enough: number, parsed: ParsedFiles): Promise<PlacedUse[]> {
  let places: PlacedUse[] = [];
  for await (const each of parsed.each(paths)) {
    places = places.concat(placesIn(each, []));
    if (places.length >= enough) break;
  }
  return places;
}

/**
 * What the symbol names in the files that have been parsed, and in the `late` ones. Only the former are relied on to rule
 * places out, so that asking for more uses never gives fewer.
 */
async function referentsFor(
  wanted: WantedSymbol,
  known: ParsedFile[],
  late: ParsedFile[],
  isWhole: boolean,
  search: Search,
): Promise<Referent[]> {
  const ofLateFiles = late.flatMap((each) => {
    const definitions = definitionsIn([each], wanted, search);
    return definitions.length > 0 ? referentsOf(definitions, wanted, [...known, each], search) : [];
  });
  const referents = [...referentsOf(definitionsIn(known, wanted, search), wanted, known, search), ...ofLateFiles];
  // With no type in the symbol, any type's member is meant.
  const members = referents.flatMap(({ member }) => (wanted.owner && member) || []);
  await Promise.all(
    members.filter((each) => !isWhole || each.hasOtherTypeIn(known)).map((each) => each.findSubtypes(search)),
  );
  return referents;
}

/** The places of the name in `paths`, each judged. It parses more files only until it has enough uses. */
export async function judgePlaces(
  wanted: WantedSymbol,
  paths: string[],
  { enough, wantsAll, sameName, hasAllDefinitions }: UsesWanted,
  parsed: ParsedFiles,
  search: Search,
): Promise<Places> {
  const [known, isWhole] = [parsed.among(paths), parsed.hasAll(paths)];
  const consulted = new Set(wantsAll && paths.length <= MAX_CONSULTED_FILES ? await parsed.parse(paths) : known);
  const referents = await referentsFor(wanted, known, [...consulted.difference(new Set(known))], isWhole, search);
  const isNarrow = hasAllDefinitions && referents.length > 0;
  const asksServer =
    isNarrow && referents.length <= MAX_CONFIRMED_DEFINITIONS && !!confirmerOf(search.workspace).confirm;
  const most = parsed.hasAll(paths) ? Number.POSITIVE_INFINITY : Math.max(enough, asksServer ? MAX_CONFIRMED : 0);
  const isWanted = (path: string): boolean =>
    !isNarrow || sameName || parsed.hasAll([path]) || referents.some((each) => each.mayBeIn(path));
  const found: Places = { places: [] };
  let count = 0;
  for await (const each of parsed.each(paths.filter(isWanted))) {
    const isLate = !consulted.has(each) && each.definitions.length > 0;
    // A name that a file binds at its top with no declaration, as a Python loop does, is a symbol of that name too.
    const staysAnyway = (mention: Mention): boolean =>
      ((isLate || !hasAllDefinitions) && !isLocal(mention)) ||
      (!wanted.owner && !wanted.ordinal && isAtModuleLevel(mention));
    const own = placesIn(each, referents, staysAnyway);
    found.places = found.places.concat(own);
    found.hasLateDefinitions ||= isLate && isNarrow;
    count += own.filter(({ isOther }) => sameName || !isOther).length;
    if (count >= most) break;
  }
  const definitions = referents.map(({ parsed, mention }) => ({ path: parsed.file.path, index: mention.index }));
  const places = asksServer && (await confirmPlaces(found.places, definitions, wanted.own, search));
  if (!places) return found;
  const isSure = places.every(({ isOther, confirmed }) => confirmed || (isOther && !sameName));
  const isComplete = count < most && parsed.unopened.length === 0 && !found.hasLateDefinitions;
  return { ...found, places, isConfirmed: true, exact: isSure && isComplete };
}

function rowOfUse({ file, index, around, confirmed }: PlacedUse, hasHeading: boolean): Use {
  const line = file.lines.lineAt(index);
  const text = file.textOfLine(line);
  const matchAt = Buffer.byteLength(text.slice(0, index - file.lines.startOfLine(line)));
  return {
    path: file.path,
    line,
    ...excerptOfBytes(Buffer.from(text), matchAt),
    symbol: around?.symbol ?? null,
    heading: hasHeading ? (around?.label ?? null) : undefined,
    confirmed,
  };
}

export function pageOfUses(
  uses: PlacedUse[],
  options: PageOptions<Use>,
  shown: ShownFiles,
  headings = false,
): Page<Use> {
  const page = new Page(options);
  // A row takes a while to make, so none is made for the uses before the page.
  page.skipped = Math.min(page.offset, uses.length);
  const unskipped = uses.slice(page.offset);
  page.fill(unskipped.values().map((use) => rowOfUse(use, headings)));
  for (const [file, rows] of Map.groupBy(page.items, (_, index) => (unskipped[index] as PlacedUse).file)) {
    shown.addRowsOf(file, rows);
  }
  return page;
}
