// Times what the stored index gives to a restarted server, a second server and `filewright call`, on each --tree.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Client } from "../../../test/support/client.ts";
import {
  FILEWRIGHT,
  formatNumber,
  median,
  memoryOf,
  pingRow,
  type Row,
  type Section,
  sideBySide,
  speedRow,
  timed,
  whilePinging,
} from "../measure.ts";
import { EVERYTHING, identifiersOf, LARGE_TREE, requireSame, ripgrep, startServer, warm } from "./search.ts";

const ROUNDS = 7;
/** A tree with more files than this is held to the targets set for six copies of Linux's, and gets only those rows. */
const HUGE_TREE = 400_000;
const RESTART_MS = 2000;

interface Bench {
  tree: string;
  state: string;
  /** Gives a rare identifier that has not been searched for yet. */
  nextPattern(): string;
}

async function grep(server: Client, pattern: string): Promise<string[]> {
  return (await server.call("grep", { pattern, ...EVERYTHING })).files;
}

/** Compares a way to search with ripgrep, on fresh patterns. */
function compare(bench: Bench, search: (pattern: string) => string[] | Promise<string[]>): Promise<[number, number]> {
  const patterns = Array.from({ length: ROUNDS }, bench.nextPattern);
  return sideBySide(
    ROUNDS,
    (round) => search(patterns[round] ?? ""),
    (round) => ripgrep(bench.tree, "-l", patterns[round] ?? ""),
    requireSame,
  );
}

/** ripgrep runs only once, since it takes half a minute where the tree does not stay in the page cache. */
async function hugeTreeTimes({ tree, nextPattern }: Bench, server: Client): Promise<[number, number]> {
  const pattern = nextPattern();
  const scan = await timed(() => ripgrep(tree, "-l", pattern));
  requireSame(await grep(server, pattern), scan.value);
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push((await timed(() => grep(server, nextPattern()))).ms);
  return [median(times), scan.ms];
}

async function* restartRows({ tree, state, nextPattern }: Bench, large: boolean): AsyncGenerator<Row> {
  const [first, later, theirs]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    const pattern = nextPattern();
    const deadline = performance.now() + RESTART_MS;
    const server = await startServer(tree, state, []);
    const ours = await timed(() => grep(server, pattern));
    await Bun.sleep(Math.max(0, deadline - performance.now() - 100));
    later.push((await timed(() => grep(server, nextPattern()))).ms);
    await server.stop();
    const scan = await timed(() => ripgrep(tree, "-l", pattern));
    requireSame(ours.value, scan.value);
    first.push(ours.ms);
    theirs.push(scan.ms);
  }
  const rows = [
    speedRow("First search after a restart", [median(first), median(theirs)], "rg -l", 1.5),
    speedRow("Second search, 2 s after the restart", [median(later), median(theirs)], "rg -l", 50),
  ];
  yield* rows.map((row) => (large ? row : { ...row, target: undefined }));
}

function callGrep({ tree, state }: Bench, pattern: string): string[] {
  const [program = "", ...args] = [...FILEWRIGHT, "call", "grep", pattern, "--head_limit", "0", "--json"];
  return JSON.parse(spawnSync(program, [...args, "--state-dir", state], { cwd: tree, encoding: "utf8" }).stdout).files;
}

function megabytesIn(folder: string): number {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.reduce((sum, { parentPath, name }) => sum + statSync(join(parentPath, name)).size, 0) / 1e6;
}

function memoryRow(work: string, server: Client, max: number): Row {
  const memory = memoryOf(server, "RssAnon");
  return { work, ours: `${formatNumber(memory)} MB`, target: `under ${max} MB`, met: memory < max };
}

async function* rowsFor(tree: string, state: string): AsyncGenerator<Row> {
  const files = ripgrep(tree, "--files").sort();
  const [large, huge] = [files.length > LARGE_TREE, files.length > HUGE_TREE];
  // In a tree of copies, an even sample would meet the same files again and again.
  const { rare } = identifiersOf(huge ? files.slice(0, 1.5 * LARGE_TREE) : files);
  const bench = { tree, state, nextPattern: () => rare.pop() ?? "" };
  const server = await startServer(tree, state, []);
  const { value: seconds, wait } = await whilePinging(server, warm(server));
  yield { work: `Index of ${formatNumber(files.length)} files, built and stored`, ours: `${formatNumber(seconds)} s` };
  yield pingRow("that", wait);
  yield { work: "Size on disk", ours: `${formatNumber(megabytesIn(join(state, "cache")))} MB` };
  await Bun.sleep(2000);
  if (huge) yield speedRow("Rare literal", await hugeTreeTimes(bench, server), "rg -l", 100);
  yield memoryRow("Private memory of the server that built it", server, huge ? 300 : 200);

  const second = await startServer(tree, state, []);
  await warm(second);
  const reads = Number(/(\d+) reads/.exec(second.stderr)?.[1]);
  yield { work: "Files that a second server reads", ours: String(reads), target: "none", met: reads === 0 };
  await Bun.sleep(2000);
  yield memoryRow("Private memory of the second server", second, huge ? 300 : 200);
  await Promise.all([server.stop(), second.stop()]);
  if (huge) return;
  yield* restartRows(bench, large);
  const times = await compare(bench, (pattern) => callGrep(bench, pattern));
  yield speedRow("`filewright call grep`", times, "rg -l", large ? 1.5 : 1);
}

export const section: Section = async function* ({ scratch, trees }) {
  if (trees.length === 0) yield { work: "Name a source tree with --tree", ours: "not run" };
  for (const [at, tree] of trees.entries()) {
    for await (const row of rowsFor(tree, join(scratch, String(at))))
      yield { ...row, work: `${basename(tree)}: ${row.work}` };
  }
};
