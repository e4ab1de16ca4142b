// Chooses which definitions of a symbol to show, and gives each its text within a share of the budget.
import type { FoundDefinition } from "../../code/occurrences.ts";
import type { DeclarationKind } from "../../code/structure.ts";
import { singleLines } from "../../text/ranges.ts";
import { numberedRow } from "../../text/styles.ts";
import { listed } from "../../text/wording.ts";
import { matchingAmong } from "../batches.ts";
import type { FoundFile, ShownFiles } from "../found-files.ts";
import type { Search } from "../search.ts";
import { sourceRank } from "../source-order.ts";
import { declaringLines } from "./declaring-lines.ts";
import type { ParsedFiles } from "./parsed-files.ts";

export interface Definition {
  path: string;
  symbol: string;
  start_line: number;
  end_line: number;
  revision: string;
  content: string;
}

export type PlacedDefinition = FoundDefinition & { file: FoundFile };

/** Up to this many files are all parsed. Of more, only those with a line that looks like a declaration are. */
export const MAX_PARSED_FILES = 40;
/** A definition that cannot have this much of the budget is left out, unless it is the first. */
const MIN_SHARE_BYTES = 400;
const MINOR_KINDS: DeclarationKind[] = ["member", "prototype"];

/** Parses the files that may define the name. Returns false if some that may were left out. */
export async function parseDefiningFiles(
  paths: string[],
  own: string,
  limit: number,
  parsed: ParsedFiles,
  search: Search,
): Promise<boolean> {
  if (paths.length <= MAX_PARSED_FILES) {
    await parsed.parse(paths);
    return true;
  }
  for (const pattern of declaringLines(own)) {
    const likely = await matchingAmong(search, pattern, paths, MAX_PARSED_FILES + 1);
    let [files, found] = [0, 0];
    for await (const { definitions } of parsed.each(likely.slice(0, MAX_PARSED_FILES))) {
      files++;
      found += definitions.length;
      if (found > limit) break;
    }
    if (found > 0) return files === likely.length;
  }
  return false;
}

/** Source comes first, then what has a body, and then the declaration whose full name is the symbol. */
export function bestFirst(definitions: PlacedDefinition[], symbol: string, search: Search): PlacedDefinition[] {
  const rank = (each: PlacedDefinition): number =>
    4 * sourceRank(each.file.path, search) +
    2 * Number(MINOR_KINDS.includes(each.kind)) +
    Number(each.symbol.split("#")[0] !== symbol);
  return definitions.toSorted((a, b) => rank(a) - rank(b));
}

interface NumberedLine {
  line: number;
  text: string;
  /** Whether `text` leaves out some of the line. */
  partial: boolean;
}

/** The first of `lines` that fit in `room` bytes, and the room that is left. */
function fitting(
  lines: Iterable<NumberedLine>,
  room: number,
  { call }: Search,
): { lines: NumberedLine[]; left: number; isAll: boolean } {
  const kept: NumberedLine[] = [];
  let left = room;
  for (const each of lines) {
    const size = Buffer.byteLength(call.forModel ? `${each.text}\n` : JSON.stringify(each.text));
    if (size > left) return { lines: kept, left, isAll: false };
    left -= size;
    kept.push(each);
  }
  return { lines: kept, left, isAll: true };
}

function* textOf({ file, lines: { start, end } }: PlacedDefinition, { call }: Search): Generator<NumberedLine> {
  for (let line = start; line <= end; line++) {
    const ending = file.lines.endingAt(file.lines.startOfLine(line)) ?? "\n";
    const whole = { text: file.textOfLine(line), ending, skipped: 0, omitted: 0 };
    const { text, cutAt } = numberedRow(whole, line, call.workspace.settings.style);
    yield { line, text, partial: cutAt !== undefined };
  }
}

/** Shows the first definitions in `budget` bytes. Returns them, and how many bytes they left. */
export function showDefinitions(
  all: PlacedDefinition[],
  { limit, budget, body = true }: { limit: number; budget: number; body?: boolean },
  shown: ShownFiles,
  search: Search,
): [Definition[], left: number] {
  const { roots } = search.call.workspace;
  const chosen = all.slice(0, Math.max(1, Math.min(limit, Math.floor(budget / MIN_SHARE_BYTES))));
  const lengthOf = ({ file, lines }: PlacedDefinition): number =>
    file.lines.startOfLine(lines.end + 1) - file.lines.startOfLine(lines.start);
  const definitions: Definition[] = [];
  const outlined: string[] = [];
  let left = budget;
  // The short ones go first, so that what they do not need of their share goes to the others.
  for (const [done, each] of chosen.toSorted((a, b) => lengthOf(a) - lengthOf(b)).entries()) {
    const { file, symbol, lines, outline } = each;
    const fields = { path: file.path, symbol, start_line: lines.start, end_line: lines.end, revision: file.revision };
    const share = Math.floor(left / (chosen.length - done));
    const room = share - Buffer.byteLength(JSON.stringify({ ...fields, content: "" }));
    let fit = fitting(body ? textOf(each, search) : [], room, search);
    if (!fit.isAll) {
      fit = fitting(
        outline.map(({ line, text, partial }) => ({ line, text: `${line}\t${text}`, partial })),
        room,
        search,
      );
      outlined.push(symbol);
    }
    left -= share - fit.left;
    definitions[chosen.indexOf(each)] = { ...fields, content: fit.lines.map(({ text }) => text).join("\n") };
    if (body) shown.add(file, singleLines(fit.lines.filter(({ partial }) => !partial)), singleLines(fit.lines));
  }
  if (outlined.length > 0)
    search.notes.push(`Too long, so only outlined: ${listed(outlined)}. read_file's symbol reads one.`);
  const others = all.slice(chosen.length).map(({ file, symbol }) => `${symbol} in ${roots.show(file.path)}`);
  if (others.length > 0) search.notes.push(`Also defined: ${listed(others, 5)}.`);
  return [definitions, left];
}
