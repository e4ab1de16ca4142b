// Usage: bun scripts/check-renames.ts --language L [--binary BINARY] [--match symbol|identifier] [--symbols N] [--seed N]
//          [--batch N] [--references FILE] DIR
// Renames top-level symbols, drawn at random from a git repository, with replace_in_files, and has the compiler look for
// new errors. FILE is that of check-uses.ts. It works on a temporary copy of DIR.
import { copyFileSync, cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { Client, commandFor } from "../test/support/client.ts";
import { type CompileError, compile, languageNamed } from "./check-uses/languages.ts";
import { type Declaration, draw, isMember, survey } from "./check-uses/survey.ts";

/** The new name is the old one with this after it, so it starts in the same case. */
const SUFFIX = "Zq7";

interface Rename {
  symbol: Declaration;
  notes: string[];
}

const { values, positionals } = parseArgs({
  options: {
    language: { type: "string" },
    binary: { type: "string", default: commandFor("bun")[0] },
    match: { type: "string", default: "symbol" },
    symbols: { type: "string", default: "200" },
    seed: { type: "string", default: "1" },
    batch: { type: "string", default: "20" },
    references: { type: "string" },
  },
  allowPositionals: true,
});
const language = languageNamed(values.language);
const folder = realpathSync(positionals[0] ?? ".");
const { declarations } = await survey(language, folder, values.references);
const topLevel = declarations.filter((each) => !isMember(each));
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "filewright-renames-")));
const copy = join(scratch, "copy");
const changed = new Set<string>();
const known = new Set<string>();
const counts: Record<string, number> = { clean: 0, "broken, with the place named": 0, "broken silently": 0 };

const keyOf = ({ place, message }: CompileError): string => `${place} ${message.replaceAll(SUFFIX, "")}`;
const newErrors = (): CompileError[] => compile(language, copy).filter((error) => !known.has(keyOf(error)));
const wordOf = ({ name }: Declaration): RegExp => new RegExp(`(?<![\\w$])${RegExp.escape(name)}(?![\\w$])`, "g");

function record(outcome: string, { path, name }: Declaration, details: string[] = []): void {
  counts[outcome] = (counts[outcome] ?? 0) + 1;
  if (outcome !== "clean") console.error([`${outcome}: ${path}#${name}`, ...details].join("\n    "));
}

/** Makes the renames in files that are as they were at first. Records those that are refused, and returns the others. */
async function rename(symbols: Declaration[]): Promise<Rename[]> {
  for (const path of changed) copyFileSync(join(folder, relative(copy, path)), path);
  changed.clear();
  const server = new Client([values.binary as string, copy, "--state-dir", join(scratch, "state")]);
  const renames: Rename[] = [];
  try {
    for (const symbol of symbols) {
      const { match } = values;
      const pattern = match === "symbol" ? `${symbol.path}#${symbol.name}` : symbol.name;
      const request = { match, pattern, replacement: symbol.name + SUFFIX };
      const dryRun = await server.request("replace_in_files", { ...request, dry_run: true });
      const { result, error } = dryRun.error
        ? dryRun
        : await server.request("replace_in_files", { ...request, plan: dryRun.result.plan });
      if (error) record(`refused: ${error.data?.code}`, symbol, [error.message]);
      else if (result.count === 0) record("nothing renamed", symbol, result.notes);
      else {
        for (const { path } of result.files) changed.add(path);
        renames.push({ symbol, notes: result.notes });
      }
    }
  } finally {
    await server.stop();
  }
  return renames;
}

/** Whether the notes have the line of an error, or the cause: lines where finishing the rename ends the errors. */
function namesThePlace({ symbol, notes }: Rename, errors: CompileError[]): boolean {
  const places = [...notes.join(" ").matchAll(/([\w@./-]+\.\w+):(\d+)/g)];
  if (places.some(([place]) => errors.some((error) => error.place === place))) return true;
  for (const [, shown = "", line] of places) {
    const path = resolve(copy, shown);
    const lines = readFileSync(path, "utf8").split("\n");
    const finish = (text: string, index: number): string =>
      index + 1 === Number(line) ? text.replace(wordOf(symbol), `$&${SUFFIX}`) : text;
    writeFileSync(path, lines.map(finish).join("\n"));
    changed.add(path);
  }
  return places.length > 0 && newErrors().length === 0;
}

/** Compiles once for all the symbols, and splits them only if that gives new errors. */
async function check(symbols: Declaration[]): Promise<void> {
  const renames = await rename(symbols);
  const [first, second] = renames;
  if (!first) return;
  const errors = newErrors();
  const renamed = renames.map(({ symbol }) => symbol);
  if (errors.length === 0) {
    for (const symbol of renamed) record("clean", symbol);
  } else if (!second) {
    const outcome = namesThePlace(first, errors) ? "broken, with the place named" : "broken silently";
    const shown = errors.slice(0, 3).map(({ place, message }) => `${place}: ${message.slice(0, 200)}`);
    record(outcome, first.symbol, [...shown, ...first.notes.map((note) => `Note: ${note}`)]);
  } else {
    // An error often has the name that caused it, which takes fewer compiles than halving does.
    const suspect = renamed.find((symbol) => errors.some((error) => wordOf(symbol).test(keyOf(error))));
    const part = suspect ? [suspect] : renamed.slice(0, renamed.length >> 1);
    await check(part);
    await check(renamed.filter((symbol) => !part.includes(symbol)));
  }
}

/** No batch has a name twice, since the first rename could change the second's symbol. */
function batchesOf(symbols: Declaration[]): Declaration[][] {
  const batches: Declaration[][] = [];
  for (const symbol of symbols) {
    const batch = batches.find(
      (each) => each.length < Number(values.batch) && each.every(({ name }) => name !== symbol.name),
    );
    if (batch) batch.push(symbol);
    else batches.push([symbol]);
  }
  return batches;
}

try {
  cpSync(folder, copy, { recursive: true, verbatimSymlinks: true });
  for (const error of compile(language, copy)) known.add(keyOf(error));
  console.error(`Errors before any rename: ${known.size}`);
  for (const batch of batchesOf(draw(topLevel, Number(values.symbols), Number(values.seed)))) await check(batch);
} finally {
  rmSync(scratch, { recursive: true });
}
console.log("| Outcome | Renames |\n|---|---|");
for (const [outcome, count] of Object.entries(counts)) console.log(`| ${outcome} | ${count} |`);
