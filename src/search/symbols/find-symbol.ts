// A search for a symbol. ripgrep finds the files that have the name, and tree-sitter parses as few of them as it can:
// those that may define it, and then the others in order until the page of uses is full.

import { extname } from "node:path";
import { isCode, isData, languageOf } from "../../code/languages.ts";
import { ToolError } from "../../errors.ts";
import type { Cost } from "../../text/page.ts";
import { skippedBy } from "../../text/ranges.ts";
import type { Style } from "../../text/styles.ts";
import { counted, listed, quoted } from "../../text/wording.ts";
import type { Call } from "../../workspace/call.ts";
import { candidatesFor } from "../choose.ts";
import { explainEmpty, nearWords } from "../explain.ts";
import { ShownFiles } from "../found-files.ts";
import { type Doubts, explainGaps } from "../gaps.ts";
import { matchingAmong } from "../match.ts";
import { Misreading } from "../misreading.ts";
import { finishPage, type Paged, type PageRequest, pageOptions, pastTheEnd } from "../page.ts";
import type { Pattern } from "../pattern.ts";
import type { Row } from "../ripgrep-output.ts";
import { type FileSelection, runSearch, type Search } from "../search.ts";
import { isProse, sortedByRank, sourceRank } from "../source-order.ts";
import {
  type Definition,
  definitionsIn,
  MAX_PARSED_FILES,
  otherDefinitions,
  parseDefiningFiles,
  parseWantedSymbol,
  showDefinitions,
  type WantedSymbol,
} from "./definitions.ts";
import { type ParsedFile, ParsedFiles } from "./parsed-files.ts";
import { judgePlaces, type PlacedUse, type Places, pageOfUses, type Use, usesByName } from "./uses.ts";

interface SymbolRequest extends FileSelection, PageRequest {
  symbol: string;
  uses: boolean;
  /** Whether the places that have the name but cannot be the symbol are listed too. */
  same_name?: boolean;
  /** If false, definitions come without their text. */
  body?: boolean;
  /** For a later page of uses, whose caller has the definitions already. */
  onlyUses?: boolean;
  /** Whether the uses get the short names of their callers too. */
  headings?: boolean;
  /** Pages the definitions in place of the uses, as a read's `offset` would. */
  firstDefinition?: number;
  style?: Style;
}

/** What a use, and a line of a definition, take of the budget, if that is not their size as JSON. */
interface SymbolCosts {
  use?: Cost<Row>;
  line?: (text: string) => number;
}

export interface SymbolResult extends Paged {
  definitions: Definition[];
  uses: Use[];
  /** How many places have the name but cannot be the symbol, in the files that were parsed. */
  other_uses: number;
  /** Whether a language server confirmed every use. */
  exact: boolean;
  notes: string[];
}

/** With `uses: false`, `head_limit` limits the definitions instead. */
const MAX_DEFINITIONS = 12;
/** The part of the budget that definitions may take when there are uses to show. */
const DEFINITIONS_SHARE = 0.6;
/** No page of uses holds more than one for each this many bytes of its budget. */
const MIN_USE_BYTES = 8;

function wholeWord(source: string): Pattern {
  return { source, literal: true, word: true };
}

/**
 * The files that have the name, in the order of the result. `defining` are those that also have the part before it, as
 * `Cart` in `Cart.add`. Their uses are the likeliest to be the ones meant, so they come first.
 */
async function filesWith(
  { own, owner }: WantedSymbol,
  search: Search,
): Promise<{ code: string[]; defining: string[]; prose: string[]; doubts: Doubts }> {
  const pattern = wholeWord(own);
  const misreading = new Misreading(pattern, search);
  const { files, confirmed, suspects } = await candidatesFor(search, pattern, misreading);
  const [matching, owning] = await Promise.all([
    confirmed ? files : matchingAmong(search, pattern, files),
    owner ? matchingAmong(search, wholeWord(owner), files) : files,
  ]);
  const { code = [], prose = [] } = Object.groupBy(matching, (path) => (isProse(path) ? "prose" : "code"));
  const withOwner = new Set(owning);
  // A script with no extension may still have a grammar.
  const hasNoGrammar = (path: string): boolean => extname(path) !== "" && !isCode(languageOf(path));
  const sorted = sortedByRank(
    code,
    (path) => 6 * Number(hasNoGrammar(path)) + 2 * sourceRank(path, search) + Number(!withOwner.has(path)),
  );
  const defining = sorted.filter((path) => withOwner.has(path) && !hasNoGrammar(path));
  return { code: sorted, defining, prose, doubts: { misreading, suspects, searched: files } };
}

async function noSuchSymbol(
  { name, own }: WantedSymbol,
  files: ParsedFile[],
  request: SymbolRequest,
  search: Search,
  doubts: Doubts,
): Promise<ToolError> {
  const namesakes = [...new Set(files.flatMap((file) => file.namesakes))].slice(0, 5);
  const suggestions = namesakes.length > 0 ? namesakes : await nearWords(own, search);
  await (files.length === 0 ? explainEmpty : explainGaps)(search, doubts);
  const sentences = [
    `No code ${request.uses ? "defines or uses" : "defines"} ${quoted(name)}.`,
    suggestions.length > 0 && `Did you mean ${suggestions.map(quoted).join(" or ")}?`,
    files.length > 0 && `The word ${quoted(own)} is in ${counted(files.length, "file")}, which grep shows.`,
    ...search.notes,
  ];
  return new ToolError("no_match", sentences.filter(Boolean).join(" "), { suggestions });
}

/** Says which of the files that the result draws on could not be parsed. */
function noteUnparsed(files: ParsedFile[], unopened: string[], { notes, roots }: Search): void {
  const show = (path: string): string => roots.show(path);
  const plain = files.filter((each) => each.hasNoGrammar).map(({ file }) => show(file.path));
  const broken = files.filter((each) => each.errorLine).map(({ file, errorLine }) => `${show(file.path)}:${errorLine}`);
  if (plain.length > 0) notes.push(`Not parsed as code, so any whole word there is a use: ${listed(plain, 3)}.`);
  if (broken.length > 0) notes.push(`Does not parse, so it may be misread: ${listed(broken, 3)}.`);
  if (unopened.length > 0) notes.push(`Not parsed, as too large or not plain text: ${listed(unopened.map(show), 3)}.`);
}

/** Wrongly decoded bytes can hide a quote, so that code is taken for a string. Such a file may give no result at all. */
function noteInvalidBytes(files: ParsedFile[], { notes, roots }: Search): void {
  const invalid = files.filter(({ file, hasNoGrammar }) => !hasNoGrammar && !file.codec.isValid(file.bytes));
  const shown = invalid.map(({ file }) => roots.show(file.path));
  if (shown.length > 0) notes.push(`Not valid UTF-8, so uses may be missed: ${listed(shown, 3)}. grep takes encoding.`);
}

async function definitionsAndUses(
  wanted: WantedSymbol,
  request: SymbolRequest,
  search: Search,
  costs: SymbolCosts,
): Promise<SymbolResult> {
  const { call, notes } = search;
  const { offset, onlyUses, firstDefinition: first, body, style } = request;
  const maxDefinitions = request.uses ? MAX_DEFINITIONS : request.head_limit || Number.POSITIVE_INFINITY;
  const { code, defining, prose, doubts } = await filesWith(wanted, search);
  const parsed = new ParsedFiles(wanted.name, search);
  const toParse = (first ?? 1) === 1 ? maxDefinitions : Number.POSITIVE_INFINITY;
  const wantsUses = request.uses && !wanted.isItem;
  // The more files are known before any use is judged, the more namesakes can be ruled out.
  if (wantsUses && code.length <= MAX_PARSED_FILES) await parsed.parse(code);
  const hasAllDefinitions = await parseDefiningFiles(defining, wanted.own, toParse, parsed, search);

  const limit = Math.min(request.head_limit || Number.POSITIVE_INFINITY, Math.ceil(call.budget / MIN_USE_BYTES));
  const wantsAll = request.head_limit === 0;
  const enough = offset + limit + 1;
  const byName = (paths: string[]): Promise<PlacedUse[]> => usesByName(wantsUses ? paths : [], enough, parsed);
  const judged: Places = wantsUses
    ? await judgePlaces(
        wanted,
        code,
        { enough, wantsAll, hasAllDefinitions, sameName: request.same_name },
        parsed,
        search,
      )
    : { places: [] };
  let uses = judged.places.filter(({ isOther }) => request.same_name || !isOther);
  // The files that were parsed for their uses may have definitions too.
  let all = definitionsIn(parsed.among(code), wanted, search);
  if (all.length === 0) {
    all = await otherDefinitions(wanted, [...code, ...prose], search);
    // Every whole word in a data file counts as a use, and that would include the key itself.
    const data = new Set(all.filter(({ kind }) => kind === "key").map(({ file }) => file.path));
    if (data.size > 0) uses = await byName(code.filter((path) => !data.has(path)));
  }
  if (all.length === 0 && wanted.ordinal !== undefined) {
    all = definitionsIn(parsed.among(code), { ...wanted, ordinal: undefined }, search);
    if (all.length > 0)
      notes.push(`No one file has a #${wanted.ordinal} of this name, so all its definitions are given.`);
  }
  if (all.length === 0 && uses.length === 0) uses = await byName(prose);
  const files = parsed.among([...code, ...prose]);
  noteInvalidBytes(files, search);
  if (all.length === 0 && uses.length === 0) throw await noSuchSymbol(wanted, files, request, search, doubts);

  const shown = new ShownFiles(search);
  const share = uses.length > 0 ? Math.floor(call.budget * DEFINITIONS_SHARE) : call.budget;
  const options = { limit: maxDefinitions, budget: share, body, style, cost: costs.line };
  const skipped = await skippedBy(first, () => all.length);
  const [definitions, left, isOutlined] = showDefinitions(onlyUses ? [] : all.slice(skipped), options, shown, search);
  const page = pageOfUses(
    uses,
    pageOptions({ offset, head_limit: limit }, call.budget - share + left, costs.use),
    shown,
    request.headings,
  );

  const namesakes = [...new Set(files.flatMap((file) => file.namesakes))];
  if (!onlyUses && !judged.isConfirmed && namesakes.length > 0 && uses.length > 0)
    notes.push(`Uses go by name, so some may be of ${listed(namesakes, 3)}.`);
  if (!onlyUses && !hasAllDefinitions)
    notes.push("The name is common, so there may be more definitions. Narrow it with path, or as Type.name.");
  else if (!onlyUses && judged.hasLateDefinitions)
    notes.push("The name is common, so the uses of fields that have it may be missing. Ask for each as Type.name.");
  const unconfirmed = page.items.filter(({ confirmed }) => confirmed === false);
  const lines = new Set(unconfirmed.map(({ path, line }) => `${search.roots.show(path)}:${line}`));
  if (lines.size > 0) notes.push(`The language server did not confirm: ${listed([...lines], 10)}.`);
  const end = skipped + definitions.length;
  if (skipped > 0 && definitions.length === 0) notes.push(pastTheEnd(all.length));
  const ofDefinitions = { truncated: isOutlined, next_offset: end < all.length ? end : undefined };
  const paging = first === undefined ? finishPage(page, notes) : ofDefinitions;
  const inCode = definitions.filter(({ path }) => !isData(languageOf(path)));
  const paths = new Set([...inCode, ...page.items].map(({ path }) => path));
  noteUnparsed(parsed.among([...paths]), parsed.unopened, search);
  await explainGaps(search, doubts);
  const other_uses = judged.places.filter(({ isOther }) => isOther).length;
  return { definitions, uses: page.items, other_uses, exact: !!judged.exact, ...paging, notes };
}

export function searchSymbol(request: SymbolRequest, call: Call, costs: SymbolCosts = {}): Promise<SymbolResult> {
  const wanted = parseWantedSymbol(request.symbol);
  if (!request.uses && request.firstDefinition === undefined) call.ignore(["offset"], "it pages the uses");
  return runSearch(request, call, (search) => definitionsAndUses(wanted, request, search, costs));
}
