// Usage: bun scripts/check-code.ts [--files N] [--symbols N] [--language NAME]... [--edits] [--binary PATH] [--verbose] DIR...
// Checks syntax checks, outlines and symbols on copies of real code, through the built binary. Checking Python needs python3.
// With --edits it checks edits by symbol instead.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { type Language, languageOf } from "../src/code/languages.ts";
import { Client, commandFor } from "../test/support/client.ts";
import { tryEdits } from "../test/support/edit-properties.ts";
import { damagedCopies } from "./damage-code.ts";

/** Larger files are skipped: each symbol costs a pass over its file, so the time grows with the square of the size. */
const MAX_FILE_BYTES = 300_000;
const DAMAGED_COPIES = 2;
const LARGE_BUDGET = { max_output_bytes: 8_000_000 };
const PYTHON_DECLARATIONS = `import ast, sys
kinds = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
for node in ast.walk(ast.parse(open(sys.argv[1], "rb").read())):
    if isinstance(node, kinds): print(node.lineno, node.name)`;

const { values, positionals } = parseArgs({
  options: {
    files: { type: "string", default: "300" },
    symbols: { type: "string", default: "Infinity" },
    language: { type: "string", multiple: true },
    edits: { type: "boolean" },
    binary: { type: "string" },
    verbose: { type: "boolean" },
  },
  allowPositionals: true,
});
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "filewright-check-")));
const command = values.binary ? [values.binary] : commandFor("bun");
const server = new Client([
  ...command,
  scratch,
  "--allow-unread",
  "--stateless",
  "--state-dir",
  join(scratch, "state"),
]);

function fail(path: string, what: string): void {
  console.error(`${path}: ${what}`);
  process.exitCode = 1;
}

/** For what the figures count, but which is no failure. */
function mention(path: string, what: string): void {
  if (values.verbose) console.error(`${path}: ${what}`);
}

/** Up to `count` items, evenly spaced. */
function spaced<Item>(items: Item[], count: number): Item[] {
  const length = Math.min(count, items.length);
  return Array.from({ length }, (_, index) => items[Math.floor((index * items.length) / length)] as Item);
}

/** Picks up to `--files` files of each language from all the folders. */
function sample(): [Language, string[]][] {
  const paths = positionals.flatMap((cwd) => [...new Bun.Glob("**/*").scanSync({ cwd, absolute: true })].sort());
  const small = paths.filter((path) => languageOf(path) && statSync(path).size <= MAX_FILE_BYTES);
  const groups = Map.groupBy(small, (path) => languageOf(path, /\.[hm]$/.test(path) ? readFileSync(path, "utf8") : ""));
  return [...groups].flatMap(([language, all]) => {
    const isWanted =
      language && (values.edits || language !== "Markdown") && (values.language?.includes(language) ?? true);
    return isWanted ? [[language, spaced(all, Number(values.files))]] : [];
  });
}

/** What a write of `content` under `validate_syntax` says of its syntax. */
async function verdictOn(file_path: string, content: string): Promise<{ isRefused: boolean; says?: string }> {
  const { result, error } = await server.request("write_file", {
    file_path,
    content,
    validate_syntax: true,
    dry_run: true,
  });
  if (error && error.data.code !== "syntax_error") throw new Error(`${file_path}: ${error.message}`);
  return {
    isRefused: Boolean(error),
    says: error?.message ?? result.notes.find((note: string) => note.includes("syntax error")),
  };
}

function compareWithAst(path: string, outline: string): number {
  const { status, stdout, error } = spawnSync("python3", ["-c", PYTHON_DECLARATIONS, path], { encoding: "utf8" });
  if (error) throw error;
  if (status !== 0) {
    console.error(`${path}: not compared, because python3 does not parse it`);
    return 0;
  }
  const expected = stdout.split("\n");
  const rows = outline.matchAll(/^(\d+)\t\s*(?:async def|def|class) +([\p{L}\d_]+)/gmu);
  const found = new Set(rows.map(([, line, name]) => `${line} ${name}`));
  const differences = found.symmetricDifference(new Set(expected.filter(Boolean)));
  if (differences.size > 0) fail(path, `the outline and ast differ in ${[...differences].join(", ")}`);
  return found.size;
}

const COUNTS = ["refused", "doubted", "damaged", "noticed", "caught", "ast", "fileBytes", "outlineBytes"] as const;
type Totals = Record<(typeof COUNTS)[number], number>;

async function checkFile(path: string, language: Language, total: Totals): Promise<void> {
  // The folders' names can matter, as `.vscode` does.
  const file_path = join(scratch, path);
  const text = readFileSync(path, "utf8");
  const asNew = await verdictOn(file_path, text);
  if (asNew.says) mention(path, asNew.says);
  if (asNew.says) total[asNew.isRefused ? "refused" : "doubted"]++;

  cpSync(path, file_path);
  for (const copy of await damagedCopies(language, text, DAMAGED_COPIES)) {
    const { isRefused, says } = await verdictOn(file_path, copy.text);
    // Without its first bracket, `"$(a)"` is still Bash.
    if (!says && language === "Bash" && spawnSync("bash", ["-n"], { input: copy.text }).status === 0) {
      mention(path, "a damaged copy is still valid");
      continue;
    }
    total.damaged++;
    total.noticed += Number(says !== undefined);
    total.caught += Number(isRefused);
    if (!says)
      mention(
        path,
        `unnoticed: ${JSON.stringify(`${text.slice(Math.max(0, copy.at - 30), copy.at)}→${text.slice(copy.at, copy.at + 30)}`)}`,
      );
  }

  const outline = await server.call("read_file", { file_path, mode: "outline", ...LARGE_BUDGET });
  if (language === "Python") total.ast += compareWithAst(path, outline.content);
  rmSync(file_path);
  if (outline.total_lines <= 500 || outline.content === "") return;
  total.fileBytes += Buffer.byteLength(text);
  total.outlineBytes += Buffer.byteLength(outline.content);
}

async function rowFor(language: Language, paths: string[]): Promise<Record<string, string | number>> {
  const total = Object.fromEntries(COUNTS.map((name) => [name, 0])) as Totals;
  for (const path of paths) await checkFile(path, language, total);
  const share = (count: number): string => (total.damaged ? `${((100 * count) / total.damaged).toFixed(1)}%` : "");
  return {
    Language: language,
    Files: paths.length,
    Refused: total.refused,
    'Told "may"': total.doubted,
    "Damage noticed": share(total.noticed),
    "Damage refused": share(total.caught),
    "Compared with ast": total.ast || "",
    "Long files / their outlines": total.outlineBytes ? `${(total.fileBytes / total.outlineBytes).toFixed(1)}×` : "",
  };
}

async function editsRowFor(language: Language, paths: string[]): Promise<Record<string, string | number>> {
  const counts = { "own text": 0, deletion: 0, "new value": 0, refused: 0, wrong: 0 };
  for (const path of paths) {
    const file_path = join(scratch, path);
    cpSync(path, file_path);
    for await (const trial of tryEdits(server, file_path, language, (all) => spaced(all, Number(values.symbols)))) {
      const { property, symbol, refusal, fault } = trial;
      counts[property]++;
      counts.refused += Number(refusal !== undefined);
      counts.wrong += Number(fault !== undefined);
      if (refusal) mention(path, `${property}: ${refusal}`);
      if (fault) fail(path, `${property} of ${symbol}: ${fault}`);
    }
    rmSync(file_path);
  }
  return { Language: language, Files: paths.length, ...counts };
}

try {
  for (const [index, [language, paths]] of sample().entries()) {
    const row = await (values.edits ? editsRowFor : rowFor)(language, paths);
    const names = Object.keys(row);
    if (index === 0) console.log(`| ${names.join(" | ")} |\n|${"---|".repeat(names.length)}`);
    console.log(`| ${Object.values(row).join(" | ")} |`);
  }
} finally {
  await server.stop();
  rmSync(scratch, { recursive: true, force: true });
}
