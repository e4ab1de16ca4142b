// Counts the query's terms in every selected file. The index has the counts of the files that it has read. For the
// others, ripgrep prints the lines that may hold a term, and those are counted here. Both ways give the same numbers.

import { tryStat } from "../../files/lookup.ts";
import { pathFrom } from "../../files/paths.ts";
import { candidatesIn, filesIn, openIndex } from "../choose.ts";
import { type ContentIndex, type IndexedFile, isPlainText } from "../index/content-index.ts";
import { trace } from "../index/indexer.ts";
import { MAX_COUNT } from "../index/segment.ts";
import { eachPathTerm, TermStream } from "../index/terms.ts";
import { batchArguments, batchesOf, matchingAmong } from "../match.ts";
import type { Misreading } from "../misreading.ts";
import { NUL, type Pattern, patternFlags } from "../pattern.ts";
import type { Scope, Search } from "../search.ts";
import { type QueryTerm, regexFor } from "./query.ts";

const LF = 0x0a;

export interface CountedFile {
  path: string;
  size: number;
}

/**
 * The files that hold one term. A common one has tens of thousands, so each is packed in one number: 256 × the file's
 * place in `TermCounts.files`, plus how often it holds the term.
 */
export type Postings = number[];

export interface TermCounts {
  terms: QueryTerm[];
  /** In the order of the terms. */
  postings: Postings[];
  /** How many files were selected, with a term or without. */
  total: number;
  /** The files that have at least one term. */
  files: CountedFile[];
  /** The files that may be other than plain UTF-8. */
  suspects: string[];
}

/** If the file is the last one added, the counts add up. */
function addPosting(postings: Postings, file: number, count: number): void {
  const repeats = postings.length > 0 && (postings[postings.length - 1] as number) >>> 8 === file;
  const before = repeats ? (postings.pop() as number) & MAX_COUNT : 0;
  postings.push((file << 8) | Math.min(MAX_COUNT, before + count));
}

function addIndexed(
  counts: TermCounts,
  { terms, unusual }: ContentIndex,
  selects: (file: IndexedFile) => boolean,
): void {
  // For each file number: 0 until it is met, then -1 if it is not wanted, or else its place plus one.
  const places = new Int32Array(terms.owners.length);
  const hasNul = new Uint8Array(places.length);
  for (const file of unusual) if (file.number !== undefined && !isPlainText(file)) hasNul[file.number] = 1;
  for (const [termAt, { term, field }] of counts.terms.entries()) {
    const postings = counts.postings[termAt] as Postings;
    const isText = field === "text";
    terms.postingsOf(term, (number, count) => {
      if (isText && hasNul[number] === 1) return;
      if (places[number] === 0) {
        const file = terms.owners[number];
        places[number] = file && selects(file) ? counts.files.push(file) : -1;
      }
      if (places[number] !== -1) addPosting(postings, (places[number] as number) - 1, count);
    });
  }
}

/** Parses `rg --heading --null`: a path and a NUL, then its lines, then an empty line. */
function splitByFile(open: (path: string) => (text: Buffer) => void): (chunk: Buffer) => undefined {
  let path: Buffer[] = [];
  let write: ((text: Buffer) => void) | undefined;
  let afterLine = false;
  return (chunk) => {
    for (let at = 0; at < chunk.length; ) {
      if (!write) {
        const end = chunk.indexOf(0, at);
        path.push(Buffer.from(chunk.subarray(at, end < 0 ? undefined : end)));
        if (end < 0) return;
        [write, path, at, afterLine] = [open(String(Buffer.concat(path))), [], end + 1, false];
      } else if (afterLine && chunk[at] === LF) [write, at] = [undefined, at + 1];
      else {
        const end = chunk.indexOf("\n\n", at) + 1 || chunk.length;
        write(chunk.subarray(at, end));
        [afterLine, at] = [chunk[end - 1] === LF, end];
      }
    }
  };
}

/** Counts the terms in files that the index does not have. `matching` are those of them that match `pattern`. */
async function addScanned(
  search: Search,
  scope: Scope,
  counts: TermCounts,
  files: { path: string }[],
  matching: string[],
  pattern: Pattern,
): Promise<void> {
  const termAt = new Map(counts.terms.map(({ term }, at) => [term, at]));
  const tallies = new Map<string, number[]>();
  const tallyFor =
    (path: string) =>
    (term: number): void => {
      const at = termAt.get(term);
      if (at === undefined) return;
      const tally = tallies.get(path) ?? [];
      tallies.set(path, tally);
      tally[at] = (tally[at] ?? 0) + 1;
    };
  // The text of a file with a NUL does not count unless the file is named, so the lines with a NUL are asked for too.
  const flags = [
    "--text",
    "--heading",
    "--with-filename",
    ...patternFlags({ ...pattern, source: `${pattern.source}|${NUL}` }),
  ];
  const binary = new Set<string>();
  for (const batch of batchesOf(matching)) {
    const receive = splitByFile((file) => {
      const path = search.documents.pathOf(file);
      const stream = new TermStream(tallyFor(path));
      return (text) => (text.includes(0) && !scope.isFile ? void binary.add(path) : stream.write(text));
    });
    await search.ripgrep([...flags, ...batchArguments(search, batch)], receive);
  }
  for (const { path } of files) {
    if (binary.has(path)) tallies.delete(path);
    eachPathTerm(pathFrom(scope.root, path), tallyFor(path));
    const tally = tallies.get(path);
    if (tally) {
      const place = counts.files.push({ path, size: tryStat(path)?.size ?? 0 }) - 1;
      tally.forEach((count, at) => void addPosting(counts.postings[at] as Postings, place, count));
    }
    await search.pace();
  }
  counts.suspects = counts.suspects.concat([...binary]);
}

export async function countTerms(search: Search, terms: QueryTerm[], misreading: Misreading): Promise<TermCounts> {
  const counts: TermCounts = { terms, postings: terms.map(() => []), total: 0, files: [], suspects: [] };
  const pattern = { source: regexFor(terms), ignoreCase: true };
  for (const scope of terms.length > 0 ? search.scopes : []) {
    // The index knows nothing of converted text.
    const index =
      scope.isFile || search.encoding || search.documents.size > 0 ? undefined : await openIndex(search, scope);
    const indexed = await index?.terms(search, scope.path);
    if (index && indexed) {
      trace("counted the terms");
      counts.suspects = counts.suspects.concat(index.suspects(misreading.needs, misreading.isPossible));
      const isWholeRoot = scope.path === scope.root && !search.selection.glob;
      const selects = ({ path }: IndexedFile): boolean =>
        isWholeRoot ? search.mayOpen(scope, path) : search.selects(scope, path);
      const { tree, contents } = indexed;
      addIndexed(counts, contents, selects);
      const missing = contents.withoutTerms;
      const rest = missing.filter(selects);
      // A secret has no terms, so a whole root need not be gone through.
      counts.total += isWholeRoot
        ? tree.files.size - (missing.length - rest.length)
        : tree.files.under(scope.path).reduce((sum, file) => sum + Number(selects(file)), 0);
      const text = rest.filter(({ content }) => content !== "binary" && content !== "skipped").map(({ path }) => path);
      await addScanned(search, scope, counts, rest, await matchingAmong(search, pattern, text), pattern);
    } else {
      const [all, { files, suspects }] = await Promise.all([
        filesIn(search, scope, () => true),
        candidatesIn(search, scope, pattern, misreading),
      ]);
      counts.total += all.length;
      counts.suspects = counts.suspects.concat(suspects);
      await addScanned(search, scope, counts, all, files, pattern);
    }
  }
  return counts;
}
