// Usage: bun scripts/check-uses.ts --language L [--binary BINARY] [--baseline BINARY] [--symbols N] [--seed N]
//          [--references FILE] [--verbose] DIR
// Compares the uses that find_symbol gives with a language server's references, for symbols drawn at random from a git
// repository. FILE keeps the server's answers, and holds for as long as DIR does not change. It only reads DIR.
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { Language as Grammar, type Node, Parser } from "web-tree-sitter";
import type { SymbolResult } from "../src/search/symbols/find-symbol.ts";
import { Client, commandFor } from "../test/support/client.ts";
import { formatNumber, median, timed } from "./bench/measure.ts";
import { languageNamed } from "./check-uses/languages.ts";
import type { Place } from "./check-uses/server.ts";
import { type Declaration, draw, isMember, keyOf, survey } from "./check-uses/survey.ts";

const EVERYTHING = { body: false, head_limit: 0, max_output_bytes: 8_000_000 };
const LOSSES = ["code", "comment", "string", "other spelling", "declaration"] as const;
const DECLARATION = /(declaration|definition|signature|_item|_elem|_spec)$/;

interface Comparison {
  symbol: Declaration;
  given: number;
  lost: { place: Place; kind: (typeof LOSSES)[number] }[];
  extra: Place[];
}

const { values, positionals } = parseArgs({
  options: {
    language: { type: "string" },
    binary: { type: "string", default: commandFor("bun")[0] },
    baseline: { type: "string" },
    symbols: { type: "string", default: "200" },
    seed: { type: "string", default: "1" },
    references: { type: "string" },
    verbose: { type: "boolean" },
  },
  allowPositionals: true,
});
const language = languageNamed(values.language);
const folder = realpathSync(positionals[0] ?? ".");
const choose = (all: Declaration[]): Declaration[] => draw(all, Number(values.symbols), Number(values.seed));
const { declarations, references } = await survey(language, folder, values.references, choose);
const symbols = choose(declarations);

function memoized<T>(make: (key: string) => T): (key: string) => T {
  const made = new Map<string, T>();
  return (key) => made.get(key) ?? (made.set(key, make(key)).get(key) as T);
}

const linesOf = memoized((path) => readFileSync(resolve(folder, path), "utf8").split("\n"));
const grammarAt = memoized((module) => Grammar.load(Bun.resolveSync(module, import.meta.dirname)));
const treeOf = memoized(async (path) =>
  new Parser().setLanguage(await grammarAt(language.grammar(path))).parse(linesOf(path).join("\n")),
);
const show = ({ path, line, character }: Place): string =>
  `${path}:${line + 1}:${character + 1}: ${linesOf(path)[line]?.trim().slice(0, 140)}`;
const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

async function kindOfLoss(
  { path, line: row, character: column }: Place,
  name: string,
): Promise<(typeof LOSSES)[number]> {
  const tree = await treeOf(path);
  const node = tree?.rootNode.namedDescendantForPosition({ row, column }, { row, column: column + 1 }) as Node;
  if (node.type.includes("comment")) return "comment";
  if (node.type.includes("string")) return "string";
  if (node.text !== name.split(".").at(-1)) return "other spelling";
  const { parent } = node;
  // Python declares by assigning.
  const field = parent?.type === "assignment" ? "left" : DECLARATION.test(parent?.type ?? "") && "name";
  return field && parent?.childForFieldName(field)?.equals(node) ? "declaration" : "code";
}

async function usesOf(server: Client, symbol: string, offset = 0): Promise<Place[]> {
  const { result, error } = await server.request("find_symbol", { symbol, offset, ...EVERYTHING });
  if (error && error.data?.code !== "no_match") throw new Error(`${symbol}: ${error.message}`);
  const { uses = [], next_offset }: Partial<SymbolResult> = result ?? {};
  // A column counts code points, and the protocol UTF-16 units.
  const places = uses.map(({ path, line, column }) => {
    const before = [...(linesOf(path)[line - 1] ?? "")].slice(0, column - 1);
    return { path: relative(folder, path), line: line - 1, character: before.join("").length };
  });
  return next_offset ? [...places, ...(await usesOf(server, symbol, next_offset))] : places;
}

async function compare(server: Client, symbol: Declaration): Promise<Comparison> {
  const [uses, expected = []] = [await usesOf(server, symbol.name), references[symbol.name]];
  const [ours, theirs] = [new Set(uses.map(keyOf)), new Set(expected.map(keyOf))];
  const lost: Comparison["lost"] = [];
  for (const place of expected)
    if (!ours.has(keyOf(place))) lost.push({ place, kind: await kindOfLoss(place, symbol.name) });
  return { symbol, given: expected.length - lost.length, lost, extra: uses.filter((use) => !theirs.has(keyOf(use))) };
}

function printDetails(comparisons: Comparison[]): void {
  for (const kind of LOSSES)
    for (const { symbol, lost } of comparisons)
      for (const each of lost) if (each.kind === kind) console.log(`lost (${kind}) ${symbol.name} ${show(each.place)}`);
  const worst = comparisons.filter(({ extra }) => extra.length > 0).sort((a, b) => b.extra.length - a.extra.length);
  for (const { symbol, given, extra } of worst.slice(0, 30)) {
    console.log(`${extra.length} extra, ${given} given: ${symbol.name} of ${symbol.path}:${symbol.line + 1}`);
    const step = Math.ceil(extra.length / 5);
    for (const place of extra.filter((_, index) => index % step === 0)) console.log(`    ${show(place)}`);
  }
}

function figuresOf(comparisons: Comparison[], times: number[]): Record<string, number | string> {
  const lost = comparisons.flatMap((each) => each.lost);
  const extras = (among: Comparison[]): number => sum(among.map(({ extra }) => extra.length));
  return {
    "References given": sum(comparisons.map(({ given }) => given)),
    ...Object.fromEntries(LOSSES.map((kind) => [`Lost: ${kind}`, lost.filter((each) => each.kind === kind).length])),
    "Extra uses": extras(comparisons),
    "Extra: of top-level symbols": extras(comparisons.filter(({ symbol }) => !isMember(symbol))),
    "Extra: of members": extras(comparisons.filter(({ symbol }) => isMember(symbol))),
    "Median time, ms": formatNumber(median(times)),
    "Total time, ms": formatNumber(sum(times)),
  };
}

await Parser.init();
const state = mkdtempSync(join(tmpdir(), "filewright-uses-"));
const runs = [values.binary, values.baseline]
  .filter((binary) => binary !== undefined)
  .map((binary, index) => ({
    server: new Client([binary, folder, "--read-only", "--state-dir", join(state, `${index}`)]),
    comparisons: [] as Comparison[],
    times: [] as number[],
  }));
try {
  // This also warms the servers for the timing.
  for (const symbol of symbols) for (const run of runs) run.comparisons.push(await compare(run.server, symbol));
  for (const [index, { name }] of symbols.entries())
    for (const { server, times } of index % 2 ? runs.toReversed() : runs)
      times.push((await timed(() => server.request("find_symbol", { symbol: name }))).ms);
} finally {
  for (const { server } of runs) await server.stop();
  rmSync(state, { recursive: true });
}

if (values.verbose) printDetails(runs[0]?.comparisons ?? []);
const columns = runs.map(({ comparisons, times }) => figuresOf(comparisons, times));
const title = `${symbols.length} symbols, ${symbols.filter(isMember).length} of them members`;
console.log(`| ${title} | Ours |${values.baseline ? " Baseline |" : ""}\n|---|${"---|".repeat(runs.length)}`);
for (const row of Object.keys(columns[0] ?? {}))
  console.log(`| ${row} | ${columns.map((figures) => figures[row]).join(" | ")} |`);
