// Finds what counts of terms cannot show: the files that hold the query as a whole, that declare one of its
// identifiers, or whose path it is.
import { pathFrom } from "../../files/paths.ts";
import { filesIn, matchingFiles } from "../choose.ts";
import { GRAM_BYTES } from "../index/bloom-filters.ts";
import { MAX_COUNT } from "../index/segment.ts";
import { stemOf } from "../index/terms.ts";
import { matchingAmong, rowsByFile } from "../match.ts";
import { escapeRegex } from "../pattern.ts";
import type { Row } from "../ripgrep-output.ts";
import type { Search } from "../search.ts";
import { declarationIn, declarationRegex } from "./declarations.ts";
import { anyStyle, type Query } from "./query.ts";
import type { Signals } from "./signals.ts";
import type { CountedFile, TermCounts } from "./term-counts.ts";

const MANY_FILES = 500;
/** A name in this many files, such as `err`, is a local variable in most of them, and those are not looked for. */
const VERY_MANY_FILES = 2000;
/** Declarations of a very short name are looked for in no more files than this. */
const MAX_FILES_FOR_SHORT_NAME = 4000;
const STRONGER_THAN_LOCAL = 0.5;
const MAX_DECLARATIONS_PER_FILE = 50;

interface ExactMatches {
  signals: Map<string, Signals>;
  /** For each file that declares an identifier of the query, the best line that does, and its score from 0 to 1. */
  declarations: Map<string, NameDeclaration>;
}

export interface NameDeclaration {
  row: Row;
  score: number;
}

function withoutStyle(name: string): string {
  return name.toLowerCase().replaceAll("_", "");
}

/** How surely `declared` is what was meant by `asked`. Someone who types no capitals may not know them. */
function likeness(asked: string, declared: string): number {
  if (asked === declared) return 1;
  if (withoutStyle(asked) !== withoutStyle(declared)) return 0;
  return asked === withoutStyle(asked) ? 0.8 : 0.4;
}

function bestDeclaration(rows: Row[], { names, owner }: Query): NameDeclaration | undefined {
  let best: NameDeclaration | undefined;
  let belowOwner = false;
  for (const row of rows) {
    const found = declarationIn(row.text);
    if (!found) continue;
    const alike = Math.max(...names.flatMap((asked) => found.names.map((declared) => likeness(asked, declared))));
    // A method belongs to the class above it, the receiver on its line, or the package or module of its path.
    const isOwned = !owner || belowOwner || `${row.text} ${row.path}`.split(/[^\w$]+/).includes(owner);
    const score = alike * found.strength * (isOwned ? 1 : 0.4) * (owner && !belowOwner ? 0.9 : 1);
    if (score > (best?.score ?? 0)) best = { row, score };
    belowOwner ||= owner !== undefined && found.names.includes(owner);
  }
  return best;
}

/** The files that have one of the query's identifiers as a whole word, and its owner if any file has both. */
async function filesWithNames(search: Search, { names, owner, isName }: Query): Promise<string[]> {
  if (names.length === 0) return [];
  const source = names.map(isName ? anyStyle : escapeRegex).join("|");
  const pattern = { source, word: true, ignoreCase: isName };
  const withOwner = owner ? await matchingFiles(search, { source: owner, literal: true, word: true }) : [];
  const withBoth = await matchingAmong(search, pattern, withOwner);
  return withBoth.length > 0 ? withBoth : matchingFiles(search, pattern);
}

/**
 * For a name that is too short for the filters and is very common, the files that have its term, those with the
 * most uses for their size first. That saves a scan of every file.
 */
async function filesWithShortName(query: Query, counting: Promise<TermCounts>): Promise<string[] | undefined> {
  if (query.text !== query.names[0] || query.text.length >= GRAM_BYTES) return undefined;
  const { terms, postings, files } = await counting;
  const wanted = stemOf(query.text.toLowerCase());
  const holders = postings[terms.findIndex(({ field, stem }) => field === "text" && stem === wanted)];
  if (!holders || holders.length <= VERY_MANY_FILES) return undefined;
  const dense = holders.map((packed) => {
    const { path, size } = files[packed >>> 8] as CountedFile;
    return { path, density: (packed & MAX_COUNT) / (size + 1) };
  });
  return dense.sort((a, b) => b.density - a.density || (a.path < b.path ? -1 : 1)).map(({ path }) => path);
}

async function declaringFiles(search: Search, query: Query, having: string[]): Promise<Map<string, NameDeclaration>> {
  const { names, owner } = query;
  const found = new Map<string, NameDeclaration>();
  if (having.length === 0) return found;
  const wanted = [...names.map(anyStyle), ...(owner ? [escapeRegex(owner)] : [])].join("|");
  const source = declarationRegex(`(?i:${wanted})`, having.length > VERY_MANY_FILES ? STRONGER_THAN_LOCAL : 0);
  // One thread prints lines, so with many files all the cores first find the few that have any.
  const files = having.length > MANY_FILES ? await matchingAmong(search, { source }, having) : having;
  for (const [path, rows] of await rowsByFile(search, { source }, files, MAX_DECLARATIONS_PER_FILE)) {
    const best = bestDeclaration(rows, query);
    if (best) found.set(path, best);
  }
  return found;
}

/**
 * The files whose path holds a query of one word. The word must be in the name or have a `/`, or `src` would bring up
 * every file under that folder.
 */
async function pathMatches(search: Search, { text, isOneWord }: Query): Promise<Map<string, Signals>> {
  const found = new Map<string, Signals>();
  const wanted = text.toLowerCase().replace(/^\.\//, "/");
  const last = new RegExp(escapeRegex(wanted.split("/").at(-1) ?? ""), "i");
  for (const scope of isOneWord ? search.scopes : []) {
    for (const { path } of await filesIn(search, scope, (each) => last.test(each))) {
      const relative = `/${pathFrom(scope.root, path).toLowerCase()}`;
      if (!(wanted.includes("/") ? relative : relative.slice(relative.lastIndexOf("/"))).includes(wanted)) continue;
      const isWhole = /[./]/.test(wanted) && relative.endsWith(wanted.replace(/^\/?/, "/"));
      found.set(path, isWhole ? { wholePath: 1 } : { path: 1 });
    }
  }
  return found;
}

export async function exactMatches(search: Search, query: Query, counting: Promise<TermCounts>): Promise<ExactMatches> {
  const { phrase, isName } = query;
  const withShortName = await filesWithShortName(query, counting);
  const having = withShortName ?? (await filesWithNames(search, query));
  // Where many files have a name as a whole word, those that have it inside another word cannot rank high.
  const isCommon = query.text === query.names[0] && having.length > MANY_FILES;
  const [holders, declarations, signals] = await Promise.all([
    isCommon ? having : matchingFiles(search, { source: phrase, ignoreCase: true }),
    declaringFiles(search, query, withShortName?.slice(0, MAX_FILES_FOR_SHORT_NAME) ?? having),
    pathMatches(search, query),
  ]);
  for (const path of holders) signals.set(path, { ...signals.get(path), phrase: 1 });
  for (const [path, { score }] of declarations)
    signals.set(path, { ...signals.get(path), [isName ? "name" : "mentionedName"]: score });
  return { signals, declarations };
}
