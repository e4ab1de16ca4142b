// Finds the definitions of a symbol, chooses which to show, and gives each its text within a share of the budget.

import { languageOf } from "../../code/languages.ts";
import { normalizeName, withoutDecoration } from "../../code/names.ts";
import { findDeclarations } from "../../code/queries.ts";
import type { DeclarationKind } from "../../code/structure/structure.ts";
import type { FoundDefinition } from "../../code/symbols/occurrences.ts";
import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { Page } from "../../text/page.ts";
import { singleLines } from "../../text/ranges.ts";
import { numberedRow, type RenderedLine, type Style } from "../../text/styles.ts";
import { listed } from "../../text/wording.ts";
import { type FoundFile, openFound, type ShownFiles } from "../found-files.ts";
import { matchingAmong } from "../match.ts";
import { checkPattern, escapeRegex, type Pattern } from "../pattern.ts";
import { declarationRegex } from "../ranking/declarations.ts";
import type { Search } from "../search.ts";
import { sourceRank } from "../source-order.ts";
import type { ParsedFile, ParsedFiles } from "./parsed-files.ts";

export interface WantedSymbol {
  /** The dotted name. */
  name: string;
  /** The last of its parts that a file spells out. The number of a list's item, as in `steps.0`, is not. */
  own: string;
  /** The part before that, such as `Cart` in `Cart.add`. */
  owner?: string;
  /** Whether it ends in the number of an item, and so has no uses. */
  isItem: boolean;
  /** The number after a `#`, which picks one of a file's declarations. */
  ordinal?: number;
}

export interface Definition {
  path: string;
  symbol: string;
  start_line: number;
  end_line: number;
  revision: string;
  content: string;
}

export type PlacedDefinition = FoundDefinition & { file: FoundFile };

const MAX_SYMBOL_LENGTH = 300;
/** Up to this many files are all parsed. Of more, only those with a line that looks like a declaration are. */
export const MAX_PARSED_FILES = 40;
/** A definition that cannot have this much of the budget is left out, unless it is the first. */
const MIN_SHARE_BYTES = 400;
const MINOR_KINDS: DeclarationKind[] = ["member", "prototype"];
/** This leaves out fields, local variables and names that are only exported again. */
const MIN_STRENGTH = 0.6;
/** The words before a name, such as its type. */
const WORDS = String.raw`(?:[\w<>\[\],.?*&:@]+[ \t]+)*[*&]*`;
/** A lock file has a key for every package, and is slow to parse. */
const LOCK_FILE = /[-.]lock\.(json|yaml)$/;
const MAX_IN_FILE = 100;

export function parseWantedSymbol(symbol: string): WantedSymbol {
  checkPattern(symbol, "symbol");
  const [, name = "", ordinal] = /^(.*?)(?:#(\d+))?$/.exec(withoutDecoration(normalizeName(symbol.trim()))) ?? [];
  const spelled = name.replace(/\.\d+(?=\.|$)/g, "").split(".");
  const own = spelled.pop() ?? "";
  if (own.trim() !== "" && name.length <= MAX_SYMBOL_LENGTH)
    return {
      name,
      own,
      owner: spelled.pop(),
      isItem: /\.\d+$/.test(name),
      ordinal: ordinal ? Number(ordinal) : undefined,
    };
  const message = "symbol must be one name, such as parse or Cart.add. For words or a question, use search_local.";
  throw new ToolError("invalid_arguments", message);
}

/**
 * Patterns for the lines that may declare a name: the likely ones, and then the unlikely ones, which are worth parsing only
 * if the first have no definition. They only choose the files to parse; the parser decides what is a definition.
 */
function declaringLines(own: string): Pattern[] {
  const name = escapeRegex(own) + (/\w$/.test(own) ? String.raw`\b` : "");
  // A miss costs more here than in ranking, so these add `extern "C" fn name`, and `name(void) {}` on one line.
  const rarer = String.raw`\b(?:fn|mod|namespace|type) ${name}|^${WORDS}${name}\(.*\) *\{`;
  const unlikely = String.raw`(?-u)^[ \t]*${WORDS}${name}(?:[ \t]*(?:[=:,;(\[]|$)|[ \t]+[\w*\[])`;
  return [{ source: `${declarationRegex(escapeRegex(own), MIN_STRENGTH)}|${rarer}` }, { source: unlikely }];
}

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

/** Lines on which the name may end a title, be a key or be in a heading. */
function namingLines(own: string): string {
  const name = escapeRegex(own);
  return String.raw`${name}(?:["'\x60\]]|\s*[:=]|\.\d)|^\s*(?:#.*)?${name}[ #]*$`;
}

/** For a name that no code defines, what else `read_file` takes as a symbol: a titled call, a key or a Markdown heading. */
export async function otherDefinitions(
  wanted: WantedSymbol,
  paths: string[],
  search: Search,
): Promise<PlacedDefinition[]> {
  const { name, own, owner, ordinal } = wanted;
  let likely = paths.filter((path) => languageOf(path) && !LOCK_FILE.test(path));
  if (owner) likely = await matchingAmong(search, { source: owner, literal: true }, likely);
  // A number may pick any kind of declaration, such as an `impl` block.
  if (ordinal === undefined)
    likely = await matchingAmong(search, { source: namingLines(own) }, likely, MAX_PARSED_FILES + 1);
  const files = likely
    .slice(0, MAX_PARSED_FILES)
    .flatMap((path) => openFound(path, search) ?? [])
    .filter(({ bytes }) => bytes.length <= LIMITS.syntax_check_bytes);
  const query = { symbol: name, ordinal, limit: MAX_IN_FILE };
  const found = await findDeclarations(
    files.map(({ source }) => source),
    query,
    search,
  );
  const placed = files.flatMap((file, index) => found[index]?.map((each) => ({ ...each, file })) ?? []);
  if (placed.length > 0 && likely.length > files.length)
    search.notes.push("Some files were not parsed, so there may be more definitions. Narrow it with path.");
  return bestFirst(placed, name, search);
}

/** Source comes first, then what has a body, and then the declaration whose full name is the symbol. */
function bestFirst(definitions: PlacedDefinition[], symbol: string, search: Search): PlacedDefinition[] {
  const rank = (each: PlacedDefinition): number =>
    4 * sourceRank(each.file.path, search) +
    2 * Number(MINOR_KINDS.includes(each.kind)) +
    Number(each.symbol.split("#")[0] !== symbol);
  return definitions.toSorted((a, b) => rank(a) - rank(b));
}

/** The files' definitions in their order, or with an `ordinal` only that one of each file. */
export function placedDefinitions(files: ParsedFile[], ordinal: number | undefined): PlacedDefinition[] {
  return files.flatMap(({ file, definitions }) =>
    (ordinal === undefined ? definitions : definitions.slice(ordinal - 1, ordinal)).map((each) => ({ ...each, file })),
  );
}

export function definitionsIn(
  files: ParsedFile[],
  { name, ordinal }: WantedSymbol,
  search: Search,
): PlacedDefinition[] {
  return bestFirst(placedDefinitions(files, ordinal), name, search);
}

interface DefinitionLine {
  line: number;
  text: string;
  /** Whether `text` leaves out some of the line. */
  partial: boolean;
}

function* numberedLinesOf(
  { file, lines: { start, end } }: PlacedDefinition,
  style: Style | undefined,
  { workspace }: Search,
): Generator<DefinitionLine> {
  for (let line = start; line <= end; line++) {
    const ending = file.lines.endingAt(file.lines.startOfLine(line)) ?? "\n";
    const whole = { text: file.textOfLine(line), ending, skipped: 0, omitted: 0 };
    // The lines are joined by LF.
    const raw: RenderedLine = { text: whole.text + ending.slice(0, -1) };
    const { text, cutAt } = style === "raw" ? raw : numberedRow(whole, line, style ?? workspace.settings.style);
    yield { line, text, partial: cutAt !== undefined };
  }
}

interface DefinitionOptions {
  limit: number;
  budget: number;
  body?: boolean;
  style?: Style;
  /** What a line of a definition takes of the budget. */
  cost?: (line: string) => number;
}

const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Shows the first definitions in `budget` bytes. Returns them, the bytes left, and whether any was too long. */
export function showDefinitions(
  all: PlacedDefinition[],
  { limit, budget, body = true, style, cost = jsonBytes }: DefinitionOptions,
  shown: ShownFiles,
  search: Search,
): [Definition[], left: number, isOutlined: boolean] {
  const { roots } = search;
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
    const fieldBytes = jsonBytes({ ...fields, content: "" });
    const room = Math.floor(left / (chosen.length - done)) - fieldBytes;
    const fitting = (lines: Iterable<DefinitionLine>): Page<DefinitionLine> =>
      new Page<DefinitionLine>({ budget: room, cost: ({ text }) => cost(text), mayBeEmpty: true }).fill(lines);
    let page = fitting(body ? numberedLinesOf(each, style, search) : []);
    if (page.truncated) {
      page = fitting(outline.map(({ line, text, partial }) => ({ line, text: `${line}\t${text}`, partial })));
      outlined.push(symbol);
    }
    const { items, spent } = page;
    left -= fieldBytes + spent;
    definitions[chosen.indexOf(each)] = { ...fields, content: items.map(({ text }) => text).join("\n") };
    if (body) shown.add(file, singleLines(items.filter(({ partial }) => !partial)), singleLines(items));
  }
  if (outlined.length > 0)
    search.notes.push(`Too long, so only outlined: ${listed(outlined)}. read_file's symbol reads one.`);
  const others = all.slice(chosen.length).map(({ file, symbol }) => `${symbol} in ${roots.show(file.path)}`);
  if (others.length > 0) search.notes.push(`Also defined: ${listed(others, 5)}.`);
  return [definitions, left, outlined.length > 0];
}
