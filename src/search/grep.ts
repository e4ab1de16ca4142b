// The `grep` tool. A grep has three steps: `candidatesFor` chooses the files that may match, ripgrep searches them in
// batches, and a `Page` collects results until it is full. Later batches are then never searched.
import type { Call } from "../workspace/call.ts";
import { batchesOf, type Count, countMatchesIn, matchingAmong, matchingFilesIn, streamRowsIn } from "./batches.ts";
import { type Candidates, candidatesFor } from "./candidates.ts";
import { explainEmpty } from "./empty-result.ts";
import { isBinaryDocument } from "./file-kinds.ts";
import { ShownFiles } from "./found-files.ts";
import { Gaps } from "./gaps.ts";
import { hitLines, tallyLine } from "./hit-lines.ts";
import { noteOtherReadings } from "./other-readings.ts";
import { Page, type Paged, type Render, RowPage } from "./paging.ts";
import { checkPattern, type Pattern } from "./pattern.ts";
import type { Row } from "./ripgrep-output.ts";
import { type PrepareSearch, runSearch, type Search, type Selection } from "./search.ts";
import { type TallyEntry, tallyOf } from "./tally.ts";

export interface GrepRequest extends Selection {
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
  head_limit: number;
  offset: number;
}

export interface GrepResult extends Paged {
  files?: string[];
  matches?: Row[];
  counts?: Count[];
  tally?: TallyEntry[];
  /** Present when the text for the model should leave out line numbers. */
  line_numbers?: false;
  notes: string[];
}

/** ripgrep sets aside memory for as many lines of context as it is asked for. */
const MAX_CONTEXT = 100_000;
const MIN_BATCH_FILES = 256;

/** Some candidates will not match, so the first batch has more than the page needs. */
function batchesFor<Item>(page: Page<Item>, { files }: Candidates): Generator<string[]> {
  return batchesOf(files, Math.max(MIN_BATCH_FILES, Math.ceil(page.wanted * 1.5)));
}

async function fillPage<Item>(
  page: Page<Item>,
  candidates: Candidates,
  searchBatch: (batch: string[]) => Item[] | Promise<Item[]>,
): Promise<void> {
  for (const batch of batchesFor(page, candidates)) {
    if ((await searchBatch(batch)).some((item) => page.add(item))) return;
  }
}

/** `pathOf` gives an item's file, if the items are in the order of their files. */
async function summarize<Item>(
  page: Page<Item>,
  search: Search,
  gaps: Gaps,
  pathOf?: (item: Item) => string,
): Promise<Paged & { notes: string[] }> {
  if (page.items.length === 0) {
    if (page.pastTheEnd) search.notes.push(page.pastTheEnd);
    else {
      await noteOtherReadings(search, gaps.pattern);
      await explainEmpty(search, gaps);
    }
  }
  const last = page.truncated ? page.items.at(-1) : undefined;
  await gaps.note(last && pathOf?.(last));
  return { ...page.paging, notes: search.notes };
}

/** A model's page is measured by the text that it gets, and a program's as JSON. */
function renderFor<Item>({ forModel }: Call, render: Render<Item>): Render<Item> | undefined {
  return forModel ? render : undefined;
}

async function grepLines(search: Search, gaps: Gaps, request: GrepRequest): Promise<GrepResult> {
  const { pattern } = gaps;
  const { context = 0, before = context, after = context, offset, head_limit } = request;
  if (request.before !== undefined && request.after !== undefined)
    search.call.ignore(["context"], "before and after decide");
  const { call } = search;
  const render = renderFor<Row>(call, (row, previous) => hitLines(row, previous, call.workspace.roots));
  const newPage = (): RowPage => new RowPage(offset, head_limit, call.budget, { before, after }, render);
  let page = newPage();
  const flags = [`-B${Math.min(before, MAX_CONTEXT)}`, `-A${Math.min(after, MAX_CONTEXT)}`];
  const candidates = await candidatesFor(search, pattern, gaps);
  let filterFirst = false;
  for (const batch of batchesFor(page, candidates)) {
    // One thread prints the lines. If a batch did not fill the page, matches are rare, so from then on all the
    // cores first find the files that have any.
    const files = filterFirst ? await matchingFilesIn(search, pattern, batch) : batch;
    if (files.length > 0) await streamRowsIn(search, pattern, files, flags, (row) => page.add(row));
    if (page.truncated) break;
    filterFirst = !candidates.confirmed;
  }
  if (request.enclosing && page.items.length > 0) {
    await (await import("./enclosing.ts")).addEnclosingSymbols(page.items, search);
    page = newPage().refill(page);
  }
  await new ShownFiles(search).addRows(page.items, request.line_numbers);
  for (const row of page.items) row.line = search.documents.lineInPage(row);
  if (page.lacksContext) search.notes.push("The output budget cut the last match's context short.");
  return {
    matches: page.items,
    line_numbers: request.line_numbers ? undefined : false,
    ...(await summarize(page, search, gaps, ({ path }) => path)),
  };
}

/** An email's source has more headers than its converted text, so it is searched if that text has no match. */
async function keepUnmatchedEmailsRaw(search: Search, pattern: Pattern): Promise<void> {
  const { documents } = search;
  const emails = documents.searchable.filter((path) => documents.get(path)?.mode && !isBinaryDocument(path));
  const matching = new Set(await matchingAmong(search, pattern, emails));
  for (const path of emails) if (!matching.has(path)) documents.delete(path);
}

export function grep(request: GrepRequest, call: Call, prepare: PrepareSearch): Promise<GrepResult> {
  const { literal, ignore_case: ignoreCase, multiline, word, output_mode, offset, head_limit } = request;
  const pattern: Pattern = { source: request.pattern, literal, ignoreCase, multiline, word };
  const { roots } = call.workspace;
  checkPattern(pattern.source, "pattern");
  return runSearch(request, call, async (search) => {
    await prepare(search);
    await keepUnmatchedEmailsRaw(search, pattern);
    const gaps = new Gaps(search, pattern);
    if (output_mode === "content") return grepLines(search, gaps, request);
    call.ignore(["context", "before", "after", "line_numbers", "enclosing"], 'only for output_mode: "content"');
    if (output_mode === "tally") {
      const page = new Page(offset, head_limit, call.budget, renderFor(call, tallyLine));
      (await tallyOf(search, pattern, gaps)).some((entry) => page.add(entry));
      return { tally: page.items, ...(await summarize(page, search, gaps)) };
    }
    const candidates = await candidatesFor(search, pattern, gaps);
    if (output_mode === "count") {
      const page = new Page(
        offset,
        head_limit,
        call.budget,
        renderFor<Count>(call, ({ path, count }) => `${roots.show(path)}:${count}`),
      );
      await fillPage(page, candidates, (batch) => countMatchesIn(search, pattern, batch));
      return { counts: page.items, ...(await summarize(page, search, gaps, ({ path }) => path)) };
    }
    const page = new Page(
      offset,
      head_limit,
      call.budget,
      renderFor<string>(call, (path) => roots.show(path)),
    );
    await fillPage(page, candidates, (batch) =>
      candidates.confirmed ? batch : matchingFilesIn(search, pattern, batch),
    );
    gaps.clearListed(page.items);
    return { files: page.items, ...(await summarize(page, search, gaps, (path) => path)) };
  });
}
