import type { Call } from "../workspace/call.ts";
import { type Candidates, candidatesFor } from "./candidates.ts";
import { type Count, countsAmong, matchingAmong, rowsAmong } from "./judge.ts";
import { Page, type Paged, RowPage } from "./page.ts";
import { checkPattern, type Pattern } from "./pattern.ts";
import type { Row } from "./rows.ts";
import { runSearch, type Search, type Selection } from "./search.ts";
import { batchesOf } from "./targets.ts";

export interface GrepRequest extends Selection {
  pattern: string;
  output_mode: "files_with_matches" | "content" | "count";
  before?: number;
  after?: number;
  context?: number;
  ignore_case?: boolean;
  line_numbers: boolean;
  literal?: boolean;
  multiline?: boolean;
  head_limit: number;
  offset: number;
}

export interface GrepResult extends Paged {
  files?: string[];
  matches?: Row[];
  counts?: Count[];
  /** Present when the model's text is to go without them. */
  line_numbers?: false;
  notes: string[];
}

/** ripgrep sets aside memory for as many lines of context as it is asked for. */
const MOST_CONTEXT = 100_000;
const SMALLEST_BATCH = 256;

/** Some candidates will not match, so the first batch has more than the page needs. */
function batchesFor(page: Page<unknown>, { files }: Candidates): Generator<string[]> {
  return batchesOf(files, Math.max(SMALLEST_BATCH, Math.ceil(page.wanted * 1.5)));
}

async function fill<Item>(
  page: Page<Item>,
  candidates: Candidates,
  judge: (batch: string[]) => Item[] | Promise<Item[]>,
): Promise<void> {
  for (const batch of batchesFor(page, candidates)) {
    if ((await judge(batch)).some((item) => page.add(item))) return;
  }
}

function summarize(page: Page<unknown>, search: Search, pattern: Pattern): Paged & { notes: string[] } {
  if (page.items.length === 0) {
    if (page.pastTheEnd) search.notes.push(page.pastTheEnd);
    else search.noteWhatWasMissed(pattern.source);
  }
  return { ...page.paging, notes: search.notes };
}

async function grepLines(search: Search, pattern: Pattern, request: GrepRequest): Promise<GrepResult> {
  const { context = 0, before = context, after = context, offset, head_limit } = request;
  const page = new RowPage(offset, head_limit, search.call.budget, { before, after });
  const flags = [`-B${Math.min(before, MOST_CONTEXT)}`, `-A${Math.min(after, MOST_CONTEXT)}`];
  const candidates = await candidatesFor(search, pattern);
  let sift = false;
  for (const batch of batchesFor(page, candidates)) {
    // Lines come from one thread. Once they prove scarce, all the cores first find the files that have any.
    const files = sift ? await matchingAmong(search, pattern, batch) : batch;
    if (files.length > 0) await rowsAmong(search, pattern, files, flags, (row) => page.add(row));
    if (page.truncated) break;
    sift = !candidates.confirmed;
  }
  if (page.lacksContext) search.notes.push("The output budget cut the last match's context short.");
  return {
    matches: page.items,
    line_numbers: request.line_numbers ? undefined : false,
    ...summarize(page, search, pattern),
  };
}

export function grep(request: GrepRequest, call: Call): Promise<GrepResult> {
  const { literal, ignore_case: ignoreCase, multiline, output_mode, offset, head_limit } = request;
  const pattern: Pattern = { source: request.pattern, literal, ignoreCase, multiline };
  checkPattern(pattern.source, "pattern");
  return runSearch(request, call, async (search) => {
    if (output_mode === "content") return grepLines(search, pattern, request);
    if (request.context || request.before || request.after)
      search.notes.push('Context lines come only with output_mode: "content".');
    const candidates = await candidatesFor(search, pattern);
    if (output_mode === "count") {
      const page = new Page<Count>(offset, head_limit, call.budget);
      await fill(page, candidates, (batch) => countsAmong(search, pattern, batch));
      return { counts: page.items, ...summarize(page, search, pattern) };
    }
    const page = new Page<string>(offset, head_limit, call.budget);
    await fill(page, candidates, (batch) => (candidates.confirmed ? batch : matchingAmong(search, pattern, batch)));
    return { files: page.items, ...summarize(page, search, pattern) };
  });
}
