// A grep, from top to bottom: choose the files, match them a batch at a time, fill a page, and explain what is missing.

import { type Cost, Page } from "../text/page.ts";
import type { Call } from "../workspace/call.ts";
import { type Candidates, candidatesFor } from "./choose.ts";
import { prepareDocuments } from "./documents/documents.ts";
import { explainEmpty, noteOtherReadings } from "./explain.ts";
import { isBinaryDocument } from "./file-kinds.ts";
import { ShownFiles } from "./found-files.ts";
import { explainGaps } from "./gaps.ts";
import {
  batchesOf,
  countMatchesIn,
  type FileCount,
  matchingAmong,
  streamRowsIn,
  type TallyEntry,
  tallyIn,
} from "./match.ts";
import { Misreading } from "./misreading.ts";
import { ContextPage, finishPage, type Paged, type PageRequest, pageOptions } from "./page.ts";
import { checkPattern, type Pattern } from "./pattern.ts";
import type { Row } from "./ripgrep-output.ts";
import { type FileSelection, runSearch, type Search } from "./search.ts";

export interface GrepRequest extends FileSelection, PageRequest {
  pattern: string;
  output_mode: "files_with_matches" | "content" | "count" | "tally";
  before?: number;
  after?: number;
  context?: number;
  ignore_case?: boolean;
  line_numbers: boolean;
  literal?: boolean;
  multiline?: boolean;
  word?: boolean;
  enclosing?: boolean;
  /** With `enclosing`, whether the rows get headings too. */
  headings?: boolean;
  /** Whether to leave out context that is very long, and most of a first page that cannot hold all the matches. */
  brief?: boolean;
}

/** What each output mode lists, by the field of the result that holds the list. */
interface GrepItems {
  files: string;
  matches: Row;
  counts: FileCount;
  tally: TallyEntry;
}

type GrepLists = { [Field in keyof GrepItems]?: GrepItems[Field][] };

/** What an item takes of the budget, if that is not its size as JSON. */
export type GrepCosts = { [Field in keyof GrepItems]?: Cost<GrepItems[Field]> };

export interface GrepResult extends GrepLists, Paged {
  /** Present when the lines are to be shown without their numbers. */
  line_numbers?: false;
  notes: string[];
}

/** ripgrep sets aside memory for as many lines of context as it is asked for. */
const MAX_CONTEXT = 100_000;
const MIN_BATCH_FILES = 256;
/** About a dozen lines around each of a dozen matches. Past that, choosing among the matches costs less than reading on. */
const LONG_CONTEXT_BYTES = 5000;
/** Long context around so few is a way to read those places. */
const FEW_MATCHES = 5;
/** Enough matches to show what a pattern that is too loose has caught. */
const SAMPLE_BYTES = 4000;

export function grepFiles(request: GrepRequest, call: Call, costs: GrepCosts = {}): Promise<GrepResult> {
  const { literal, ignore_case: ignoreCase, multiline, word } = request;
  const pattern: Pattern = { source: request.pattern, literal, ignoreCase, multiline, word };
  checkPattern(pattern.source, "pattern");
  return runSearch(request, call, async (search) => {
    await prepareDocuments(search);
    await keepUnmatchedEmailsRaw(search, pattern);
    const misreading = new Misreading(pattern, search);
    const candidates = await candidatesFor(search, pattern, misreading);

    const { list, paging, isEmpty, lastFile } = await matchPage(search, pattern, candidates, request, costs);

    // In a file that is listed as matching, further matches would change nothing.
    const settled = new Set(misreading.mayMatchFalsely ? [] : list.files);
    const doubts = {
      misreading,
      searched: candidates.files,
      suspects: candidates.suspects.filter((path) => !settled.has(path)),
    };
    if (isEmpty) {
      await noteOtherReadings(search, pattern);
      await explainEmpty(search, doubts);
    } else await explainGaps(search, doubts, paging.truncated ? lastFile : undefined);
    return { ...list, ...paging, notes: search.notes };
  });
}

/** An email's source has more headers than its converted text, so it is searched if that text has no match. */
async function keepUnmatchedEmailsRaw(search: Search, pattern: Pattern): Promise<void> {
  const { documents } = search;
  const emails = documents.searchable.filter((path) => documents.get(path)?.mode && !isBinaryDocument(path));
  const matching = new Set(await matchingAmong(search, pattern, emails));
  for (const path of emails) if (!matching.has(path)) documents.delete(path);
}

interface MatchedPage {
  list: Omit<GrepResult, keyof Paged | "notes">;
  paging: Paged;
  /** Whether nothing matched, on this page or before it. */
  isEmpty: boolean;
  /** The file of the last item, if the items are in the order of their files. */
  lastFile?: string;
}

/** Searches the candidates until the page is full. Later batches are never searched. */
async function matchPage(
  search: Search,
  pattern: Pattern,
  candidates: Candidates,
  request: GrepRequest,
  costs: GrepCosts,
): Promise<MatchedPage> {
  const { call, notes } = search;
  const { output_mode, line_numbers } = request;
  const pageOf = <Item>(cost?: Cost<Item>): Page<Item> => new Page(pageOptions(request, call.budget, cost));
  const finished = <Item>(page: Page<Item>, list: MatchedPage["list"], lastFile?: string): MatchedPage => {
    return { list, paging: finishPage(page, notes), isEmpty: page.counted + page.skipped === 0, lastFile };
  };
  if (output_mode === "content") {
    const page = await matchLines(search, pattern, candidates, request, costs.matches);
    const list = { matches: page.items, line_numbers: line_numbers ? undefined : line_numbers };
    return finished(page, list, page.items.at(-1)?.path);
  }
  call.ignore(["context", "before", "after", "line_numbers", "enclosing"], 'only for output_mode: "content"');
  if (output_mode === "tally") {
    const page = pageOf(costs.tally).fill(await tallyIn(search, pattern, candidates.files));
    return finished(page, { tally: page.items });
  }
  if (output_mode === "count") {
    const page = pageOf(costs.counts);
    for (const batch of batchesUntilFull(page, candidates)) page.fill(await countMatchesIn(search, pattern, batch));
    return finished(page, { counts: page.items }, page.items.at(-1)?.path);
  }
  const page = pageOf(costs.files);
  for (const batch of batchesUntilFull(page, candidates))
    page.fill(candidates.confirmed ? batch : await matchingAmong(search, pattern, batch));
  return finished(page, { files: page.items }, page.items.at(-1));
}

function* batchesUntilFull<Item>(page: Page<Item>, { files }: Candidates): Generator<string[]> {
  // Some candidates will not match, so the first batch has more than the page needs.
  for (const batch of batchesOf(files, Math.max(MIN_BATCH_FILES, Math.ceil(page.wanted * 1.5)))) {
    yield batch;
    if (page.truncated) return;
  }
}

function hasLongContext({ items, counted, cost }: Page<Row>): boolean {
  const bytes = items.reduce((sum, row) => sum + (row.context ? cost(row, row) : 0), 0);
  return counted > FEW_MATCHES && bytes > LONG_CONTEXT_BYTES;
}

/** Fills a page with the matching lines and their context, and remembers them as shown. */
async function matchLines(
  search: Search,
  pattern: Pattern,
  candidates: Candidates,
  request: GrepRequest,
  cost?: Cost<Row>,
): Promise<Page<Row>> {
  const { call } = search;
  const { context = 0, before = context, after = context } = request;
  if (request.before !== undefined && request.after !== undefined) call.ignore(["context"], "before and after decide");
  const flags = [`-B${Math.min(before, MAX_CONTEXT)}`, `-A${Math.min(after, MAX_CONTEXT)}`];
  let page = new ContextPage(pageOptions(request, call.budget, cost), { before, after });
  let filterFirst = false;
  for (const batch of batchesUntilFull(page, candidates)) {
    // One thread prints the lines. If a batch did not fill the page, matches are rare, so from then on all the
    // cores first find the files that have any.
    const files = filterFirst ? await matchingAmong(search, pattern, batch) : batch;
    if (files.length > 0) await streamRowsIn(search, pattern, files, flags, (row) => page.add(row));
    filterFirst = !candidates.confirmed;
  }
  if (request.brief && hasLongContext(page)) {
    search.notes.push(
      "The context is too long to show. Read what you need as path:10-20 or path#name, or all of it with grep.",
    );
    return matchLines(search, pattern, candidates, { ...request, before: 0, after: 0 }, cost);
  }
  if (request.brief && page.truncated && request.offset === 0 && page.counted > FEW_MATCHES) {
    const options = pageOptions(request, Math.min(call.budget, SAMPLE_BYTES), cost);
    page = new ContextPage(options, { before, after }).fill(page.items);
    page.truncated = true;
  }
  if (request.enclosing && page.items.length > 0) {
    await (await import("./enclosing-symbols.ts")).addEnclosingSymbols(page.items, search, request.headings);
    page = page.refilled();
  }
  await new ShownFiles(search).addRows(page.items, request.line_numbers);
  for (const row of page.items) row.line = search.documents.lineInPage(row);
  if (page.lacksContext) search.notes.push("The output budget cut the last match's context short.");
  return page;
}
