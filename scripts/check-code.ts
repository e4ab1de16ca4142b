// bun scripts/check-code.ts [--files N] DIR...
// Tries outlines and symbols on real code, through the built binary, on copies. Python's check needs python3.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { structureOfCode } from "../src/code/code-structure.ts";
import { type CodeLanguage, isCode, languageOf } from "../src/code/languages.ts";
import { Client, commandFor } from "./client.ts";

/** Each symbol costs a pass over its file, so the time goes with the square of a file's size. */
const LARGEST_FILE_BYTES = 300_000;
const WHOLE = { max_output_bytes: 8_000_000 };
const PYTHON_DECLARATIONS = `import ast, sys
kinds = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
for node in ast.walk(ast.parse(open(sys.argv[1], "rb").read())):
    if isinstance(node, kinds): print(node.lineno, node.name)`;

const { values, positionals } = parseArgs({
  options: { files: { type: "string", default: "100" } },
  allowPositionals: true,
});
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "filewright-check-")));
const server = new Client([...commandFor("bun"), scratch, "--state-dir", join(scratch, "state")]);

function fail(path: string, what: string): void {
  console.error(`${path}: ${what}`);
  process.exitCode = 1;
}

/** Evenly spaced files of each language. */
function sample(folder: string): [CodeLanguage, string[]][] {
  const paths = [...new Bun.Glob("**/*").scanSync({ cwd: folder, absolute: true })].sort();
  const groups = Map.groupBy(paths, (path) => languageOf(path));
  return [...groups].flatMap(([language, all]) => {
    if (!isCode(language)) return [];
    const small = all.filter((path) => statSync(path).size <= LARGEST_FILE_BYTES);
    const step = Math.ceil(small.length / Number(values.files));
    return [[language, small.filter((_, index) => index % step === 0)]];
  });
}

/** Views each symbol and replaces it with that view. Returns how many there were. */
async function roundTrips(path: string, file_path: string, original: Buffer): Promise<number> {
  const text = new TextDecoder().decode(original);
  const { declarations, lines } = await structureOfCode(languageOf(path, text) as CodeLanguage, text);
  let count = 0;
  for (const [name, namesakes] of Map.groupBy(declarations, (each) => each.name)) {
    for (const [index, from] of name ? [...new Set(namesakes.map((each) => each.from))].entries() : []) {
      const symbol = namesakes.length > 1 ? `${name}#${index + 1}` : name;
      const view = await server.request("read_file", { file_path, symbol, style: "raw", ...WHOLE });
      const new_str = view.result?.content;
      const edit = await server.request("edit_file", { file_path, command: "replace_symbol", symbol, new_str });
      const error = view.error ?? edit.error;
      if (error) fail(path, `${symbol}: ${error.message}`);
      else if (view.result.start_line !== lines.numberAt(from)) fail(path, `${symbol} reads another declaration`);
      else if (!readFileSync(file_path).equals(original)) {
        fail(path, `${symbol} changed the file`);
        writeFileSync(file_path, original);
      }
      count++;
    }
  }
  return count;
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
  const apart = found.symmetricDifference(new Set(expected.filter(Boolean)));
  if (apart.size > 0) fail(path, `the outline and ast differ in ${[...apart].join(", ")}`);
  return found.size;
}

async function rowFor(paths: string[], language: CodeLanguage): Promise<string> {
  const total = { symbols: 0, ast: 0, longFiles: 0, fileBytes: 0, outlineBytes: 0 };
  for (const path of paths) {
    const file_path = join(scratch, basename(path));
    copyFileSync(path, file_path);
    const original = readFileSync(file_path);
    const outline = await server.call("read_file", { file_path, mode: "outline", ...WHOLE });
    total.symbols += await roundTrips(path, file_path, original);
    if (language === "Python") total.ast += compareWithAst(path, outline.content);
    rmSync(file_path);
    if (outline.total_lines <= 500 || outline.content === "") continue;
    total.longFiles++;
    total.fileBytes += original.length;
    total.outlineBytes += Buffer.byteLength(outline.content);
  }
  const { symbols, ast, longFiles, fileBytes, outlineBytes } = total;
  const smaller = longFiles > 0 ? `${fileBytes} / ${outlineBytes} = ${(fileBytes / outlineBytes).toFixed(1)}×` : "";
  return [language, paths.length, symbols, ast || "", longFiles, smaller].join(" | ");
}

try {
  console.log(
    "| Folder | Language | Files | Symbols replaced | Compared with ast | Files over 500 lines | Their bytes / outlines' |",
  );
  console.log("|---|---|---|---|---|---|---|");
  for (const folder of positionals) {
    for (const [language, paths] of sample(folder))
      console.log(`| ${basename(folder)} | ${await rowFor(paths, language)} |`);
  }
} finally {
  await server.stop();
  rmSync(scratch, { recursive: true, force: true });
}
