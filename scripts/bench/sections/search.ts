// Times searches of each --tree against the same ripgrep run as a shell would run it: spawned, and read to its end.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { Client } from "../../../test/support/client.ts";
import {
  costRow,
  FILEWRIGHT,
  formatNumber,
  median,
  memoryOf,
  type Row,
  type Section,
  sideBySide,
  speedRow,
  timed,
} from "../measure.ts";

const RIPGREP = join(
  import.meta.dirname,
  `../../../node_modules/@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`,
);
const ROUNDS = 15;
const COLD_ROUNDS = 7;
const SAMPLED_FILES = 600;
/** A tree with more files than this is held to the targets set for the Linux source tree. */
export const LARGE_TREE = 50_000;
/** Any large tree has something to say on each of these. */
const QUESTIONS = [
  "how are command line options parsed",
  "where is the tcp congestion window reduced",
  "retry a read that a signal interrupted",
  "how does the scheduler pick the next task",
  "compute the checksum of a block",
  "timer fires twice after it is cancelled",
  "grow the hash table when it is full",
  "convert a time zone offset to seconds",
];
export const EVERYTHING = { head_limit: 0, max_output_bytes: 1 << 28 };

export function ripgrep(tree: string, ...args: string[]): string[] {
  const options = { cwd: tree, encoding: "utf8", maxBuffer: 1 << 30 } as const;
  const { stdout } = spawnSync(RIPGREP, ["--no-config", "--hidden", "--glob=!.git", ...args, tree], options);
  return stdout.split("\n").slice(0, -1);
}

export function requireSame(ours: string[], theirs: string[]): void {
  if (ours.toSorted().join() !== theirs.toSorted().join())
    throw new Error(`Answers differ: ${ours.length} and ${theirs.length}`);
}

export function sampleEvenly<T>(items: T[], count: number): T[] {
  return Array.from({ length: count }, (_, index) => items[Math.floor((index * items.length) / count)] as T);
}

/** Identifiers from the tree itself. A rare one is in one sampled file, and a common one in 2% to 5% of them. */
export function identifiersOf(files: string[]): { rare: string[]; common: string[] } {
  const counts = new Map<string, number>();
  for (const file of sampleEvenly(files, SAMPLED_FILES)) {
    const words =
      readFileSync(file, "latin1")
        .slice(0, 20_000)
        .match(/\b[A-Za-z_]\w{7,29}\b/g) ?? [];
    for (const word of new Set(words)) counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  const having = (test: (count: number, word: string) => boolean): string[] =>
    [...counts].filter(([word, count]) => test(count, word)).map(([word]) => word);
  return {
    rare: sampleEvenly(
      having((count, word) => count === 1 && word.length >= 12),
      5 * ROUNDS,
    ),
    common: sampleEvenly(
      having((count) => count >= 0.02 * SAMPLED_FILES && count <= 0.05 * SAMPLED_FILES),
      2 * ROUNDS,
    ),
  };
}

export async function startServer(tree: string, state: string, args: string[], env: object = {}): Promise<Client> {
  const environment = { ...process.env, FILEWRIGHT_INDEX_TRACE: "1", ...env };
  const server = new Client([...FILEWRIGHT, tree, "--state-dir", state, ...args], { env: environment });
  await server.call("ping");
  return server;
}

/** Returns the seconds from the first search until the index is ready. */
export async function warm(server: Client): Promise<number> {
  // Any search starts the index, and this one cannot time out on a huge tree that is not in the page cache.
  await server.call("glob", { pattern: "*" });
  const { ms } = await timed(async () => {
    while (!/index: (ready|off)/.test(server.stderr)) await Bun.sleep(20);
  });
  return ms / 1000;
}

async function coldRow(tree: string, state: string, patterns: string[]): Promise<Row> {
  const times: [number[], number[]] = [[], []];
  for (const pattern of patterns.slice(0, COLD_ROUNDS)) {
    const server = await startServer(tree, state, []);
    const ours = await timed(() => server.call("grep", { pattern, ...EVERYTHING }));
    await server.stop();
    const theirs = await timed(() => ripgrep(tree, "-l", pattern));
    requireSame(ours.value.files, theirs.value);
    times[0].push(ours.ms);
    times[1].push(theirs.ms);
  }
  return costRow("First search, index cold", [median(times[0]), median(times[1])], "rg -l", 1.3);
}

function grepTimes(server: Client, tree: string, patterns: string[]): Promise<[number, number]> {
  return sideBySide(
    ROUNDS,
    async (round) => (await server.call("grep", { pattern: patterns[round], ...EVERYTHING })).files,
    (round) => ripgrep(tree, "-l", "-e", patterns[round] ?? ""),
    requireSame,
  );
}

function searchLocalTimes(server: Client, tree: string, queries: string[]): Promise<[number, number]> {
  return sideBySide(
    ROUNDS,
    (round) => server.call("search_local", { query: queries[round] }),
    (round) => ripgrep(tree, "-i", "-n", "-F", queries[round] ?? ""),
    ({ results }, lines) => {
      if (lines.length > 0 && results.length === 0) throw new Error("search_local missed what ripgrep found");
    },
  );
}

function questionTimes(server: Client, tree: string, patterns: string[]): Promise<[number, number]> {
  return sideBySide(
    ROUNDS,
    (round) => server.call("search_local", { query: QUESTIONS[round % QUESTIONS.length] }),
    (round) => ripgrep(tree, "-l", patterns[round] ?? ""),
    ({ results }) => {
      if (results.length === 0) throw new Error("A question found nothing");
    },
  );
}

function globTimes(server: Client, tree: string, files: string[]): Promise<[number, number]> {
  const patterns = files
    .filter((file) => /^\w{4,}\.\w+$/.test(basename(file)))
    .map((file) => `**/${basename(file).slice(0, 4)}*${extname(file)}`);
  const chosen = sampleEvenly([...new Set(patterns)], ROUNDS);
  const listed = new Set(files);
  return sideBySide(
    ROUNDS,
    async (round) => (await server.call("glob", { pattern: chosen[round], ...EVERYTHING })).files,
    (round) => ripgrep(tree, "--files", "-g", chosen[round] ?? ""),
    // ripgrep's -g also brings back ignored files.
    (ours, theirs) =>
      requireSame(
        ours,
        theirs.filter((file) => listed.has(file)),
      ),
  );
}

async function* rowsFor(tree: string, state: string): AsyncGenerator<Row> {
  const files = ripgrep(tree, "--files").sort();
  const large = files.length > LARGE_TREE;
  const { rare, common } = identifiersOf(files);
  const freshPatterns = (turn: number): string[] => rare.filter((_, index) => index % 5 === turn);
  yield await coldRow(tree, state, freshPatterns(0));

  const scanner = await startServer(tree, state, ["--no-index"]);
  await scanner.call("grep", { pattern: "first search" });
  const unindexed = memoryOf(scanner);
  await scanner.call("grep", { pattern: ".", output_mode: "content", head_limit: 0 });
  yield { work: "Peak memory when every line matches", ours: `${formatNumber(memoryOf(scanner, "VmHWM"))} MB` };
  await scanner.stop();

  const server = await startServer(tree, state, []);
  yield {
    work: `Index of ${formatNumber(files.length)} files, built in the background`,
    ours: `${formatNumber(await warm(server))} s`,
  };
  await Bun.sleep(2000);
  const [memory, maxMemory] = [memoryOf(server) - unindexed, large ? 200 : 60];
  yield {
    work: "Memory of both indexes, as resident size added",
    ours: `${formatNumber(memory)} MB`,
    target: `under ${maxMemory} MB`,
    met: memory < maxMemory,
  };
  const peak = memoryOf(server, "VmHWM");
  yield {
    work: "Peak memory of the server while indexing",
    ours: `${formatNumber(peak)} MB`,
    target: "under 400 MB",
    met: peak < 400,
  };
  const regexes = freshPatterns(2).map((word) => `\\b${word.slice(0, -2)}\\w+\\s*[(=,;]`);
  yield speedRow("Rare literal", await grepTimes(server, tree, freshPatterns(1)), "rg -l", large ? 50 : 10);
  yield speedRow("Regex with a literal", await grepTimes(server, tree, regexes), "rg -l", 5);
  yield speedRow(
    "Common literal, every file",
    await grepTimes(
      server,
      tree,
      common.filter((_, index) => index % 2),
    ),
    "rg -l",
    5,
  );
  yield speedRow(
    "`search_local` for an identifier",
    await searchLocalTimes(server, tree, freshPatterns(3)),
    "rg -i",
    3,
  );
  yield speedRow(
    "`search_local` for a question",
    await questionTimes(server, tree, freshPatterns(3)),
    "rg -l",
    large ? 10 : 1,
  );
  yield speedRow("`glob`", await globTimes(server, tree, files), "rg --files -g", 5);
  await server.stop();

  const polling = await startServer(tree, state, [], { FILEWRIGHT_INDEX_WATCHES: "0" });
  await warm(polling);
  const { target, met, ...row } = speedRow(
    "Rare literal, without change events",
    await grepTimes(polling, tree, freshPatterns(4)),
    "rg -l",
    1,
  );
  yield row;
  await polling.stop();
}

export const section: Section = async function* ({ scratch, trees }) {
  if (trees.length === 0) yield { work: "Name a source tree with --tree", ours: "not run" };
  for (const tree of trees) {
    for await (const row of rowsFor(tree, scratch)) yield { ...row, work: `${basename(tree)}: ${row.work}` };
  }
};
