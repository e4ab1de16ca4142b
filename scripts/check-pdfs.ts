// Usage: bun scripts/check-pdfs.ts [--verbose] DIR...
// Checks the built binary's text of real PDFs against Poppler's pdftotext: that table rows stay whole, and that prose is
// neither lost nor reordered. It only reads. With --verbose it prints each miss.
import { spawnSync } from "node:child_process";
import { readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { isNumeric } from "../src/formats/pdf/span.ts";
import { Client, commandFor } from "../test/support/client.ts";

const MIN_CELLS = 3;
const MIN_ROWS = 3;
/** A longer piece of a line is prose, in a column beside the rest. */
const MAX_CELL_WORDS = 6;
const MIN_PROSE_WORDS = 7;

type Measure = "rows" | "rows of figures" | "prose lines" | "line breaks in a sentence";

interface Check {
  measure: Measure;
  expected: string;
  holds: boolean;
}

/** Keeps only letters and digits, since the two programs differ in spacing, punctuation, ligatures and accents. */
function fold(text: string): string {
  return text.normalize("NFKD").replace(/[^\p{L}\p{N}]|\p{Lm}/gu, "");
}

function wordCount(text: string): number {
  return text.match(/\p{L}{2,}/gu)?.length ?? 0;
}

function pagesOf(path: string, ...flags: string[]): string[] {
  const { stdout, error } = spawnSync("pdftotext", [...flags, path, "-"], { encoding: "utf8", maxBuffer: 1 << 30 });
  if (error) throw error;
  return stdout.split("\f").slice(0, -1);
}

/** A row is a line of three or more short cells, in a run of three or more such lines. */
function tableRows(layout: string): string[][] {
  const runs: string[][][] = [[]];
  for (const line of layout.split("\n").filter((each) => each.trim())) {
    const cells = line.trim().split(/ {2,}/);
    const isRow = cells.filter(fold).length >= MIN_CELLS && cells.every((cell) => wordCount(cell) <= MAX_CELL_WORDS);
    if (isRow) runs.at(-1)?.push(cells);
    else runs.push([]);
  }
  return runs.filter((run) => run.length >= MIN_ROWS).flat();
}

function holdsInOrder(text: string, parts: string[]): boolean {
  let from = 0;
  return parts.every((part) => {
    const at = text.indexOf(part, from);
    from = at + part.length;
    return at >= 0;
  });
}

function checkRows(layout: string, ours: string): Check[] {
  const lines = ours.split("\n").map(fold);
  return tableRows(layout).flatMap((cells) => {
    const holds = lines.some((line) => holdsInOrder(line, cells.map(fold)));
    const hasFigures = cells.filter(isNumeric).length >= 2;
    const measures: Measure[] = hasFigures ? ["rows", "rows of figures"] : ["rows"];
    return measures.map((measure) => ({ measure, expected: cells.join(" | "), holds }));
  });
}

/** Each line of prose must be there, and a sentence that runs on to the next line must do so for us too. */
function checkProse(flowed: string, ours: string): Check[] {
  const text = fold(ours);
  const lines = flowed.split("\n");
  return lines.flatMap((line, index): Check[] => {
    if (wordCount(line) < MIN_PROSE_WORDS) return [];
    const found: Check = { measure: "prose lines", expected: line, holds: text.includes(fold(line)) };
    const next = lines[index + 1] ?? "";
    const runsOn = /[\p{Ll},]$/u.test(line) && /^\p{Ll}/u.test(next) && wordCount(next) >= MIN_PROSE_WORDS;
    if (!runsOn || !found.holds || !text.includes(fold(next))) return [found];
    const expected = `${line} / ${next}`;
    return [found, { measure: "line breaks in a sentence", expected, holds: text.includes(fold(expected)) }];
  });
}

const { values, positionals } = parseArgs({ options: { verbose: { type: "boolean" } }, allowPositionals: true });
const roots = positionals.map((folder) => realpathSync(folder));
const paths = roots.flatMap((root) =>
  readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.pdf$/i.test(name))
    .map((name) => join(root, name)),
);
const server = new Client([...commandFor("bun"), ...roots, "--max-output-bytes", "8000000"]);
const checks: Check[] = [];
try {
  for (const path of paths.sort()) {
    const flowed = pagesOf(path);
    for (const [index, layout] of pagesOf(path, "-layout").entries()) {
      const pages = `${index + 1}`;
      const { result } = await server.request("read_file", { file_path: path, pages, style: "raw", limit: 100_000 });
      // A page that we cannot read counts against us.
      const ours: string = result?.content ?? "";
      for (const check of [...checkRows(layout, ours), ...checkProse(flowed[index] ?? "", ours)]) {
        checks.push(check);
        if (values.verbose && !check.holds) console.log([path, pages, check.measure, check.expected].join("\t"));
      }
    }
  }
} finally {
  await server.stop();
}

console.log(`${paths.length} PDFs`);
for (const [measure, all] of Map.groupBy(checks, (check) => check.measure)) {
  const held = all.filter(({ holds }) => holds).length;
  console.log(`${measure}: ${held} of ${all.length} (${((100 * held) / all.length).toFixed(1)}%)`);
}
