// Collects the uses of a symbol, and pages them. They are found by name and narrowed by scope, and a language server
// may then confirm them.

import { findEnclosingSymbols } from "../../code/queries.ts";
import type { Mention } from "../../code/scopes/meaning.ts";
import type { Enclosing } from "../../code/symbols/choose-symbol.ts";
import { Page, type PageOptions } from "../../text/page.ts";
import type { Call } from "../../workspace/call.ts";
import { perWorkspace } from "../../workspace/workspace.ts";
import { type FoundFile, openFound, type ShownFiles } from "../found-files.ts";
import { excerptOfBytes, type Row } from "../ripgrep-output.ts";
import type { Search } from "../search.ts";
import type { ParsedFile, ParsedFiles } from "./parsed-files.ts";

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

export interface UseTest {
  isUse(mention: Mention, parsed: ParsedFile): boolean;
  /** Whether another declaration of the name is a use. */
  isOverride?(mention: Mention, parsed: ParsedFile): boolean;
}

/** The places of the name in `paths`, up to the file in which `enough` are uses. */
export async function collectUses(
  paths: string[],
  enough: number,
  parsed: ParsedFiles,
  { isUse, isOverride }: UseTest,
  countsOthers = false,
): Promise<PlacedUse[]> {
  const found: PlacedUse[] = [];
  let count = 0;
  for await (const each of parsed.each(paths)) {
    const overrides = new Set(each.declared.filter((mention) => isOverride?.(mention, each)));
    for (const use of [...overrides, ...each.uses].sort((a, b) => a.index - b.index)) {
      const isOther = !overrides.has(use) && !isUse(use, each);
      if (isOther && use.isAlias) continue;
      found.push({ file: each.file, index: use.index, around: use.around, isOther });
      count += Number(countsOthers || !isOther);
    }
    if (count >= enough) break;
  }
  return found;
}

const keyOf = ({ path, index }: NamePlace): string => `${index} ${path}`;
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

/** Asks a language server about the places. Undefined if none can say. */
export async function confirmedUses(
  places: PlacedUse[],
  definition: NamePlace,
  name: string,
  search: Search,
): Promise<PlacedUse[] | undefined> {
  const candidates = places.filter(({ isOther }) => !isOther).map(placeOf);
  const verdicts = await confirmerOf(search.workspace).confirm?.(definition, candidates, search.call);
  if (!verdicts) return undefined;
  const unmatched = new Map(verdicts.confirmed.map((place) => [keyOf(place), place]));
  const refuted = new Set(verdicts.refuted.map(keyOf));
  const judged = places.map((use) => {
    const key = keyOf(placeOf(use));
    const confirmed = unmatched.delete(key);
    return { ...use, confirmed, isOther: !confirmed && (use.isOther || refuted.has(key)) };
  });
  return [...judged, ...(await usesByOtherNames([...unmatched.values()], name, search))];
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
