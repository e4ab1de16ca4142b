// Usage: bun scripts/check-symbols.ts [--names N] DIR...
// Checks find_symbol on real code, through the built binary: its definitions against Universal Ctags, and its uses in
// Python against Python's ast module. It only reads.
import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import type { SymbolResult } from "../src/search/symbols/find-symbol.ts";
import { Client, commandFor } from "../test/support/client.ts";

const EVERYTHING = { head_limit: 0, max_output_bytes: 8_000_000 };
const LANGUAGES = "C,C++,Go,Java,JavaScript,Python,Ruby,Rust,TypeScript";
const KINDS = ["function", "func", "method", "class", "struct", "interface", "enum", "typedef", "macro"];
/**
 * Prints `name path:line certain` for each place where one of the names stands, other than after `def` or `class`. An
 * assignment is not certain to be a use, since it may be the definition.
 */
const PYTHON_USES = `import ast, sys
wanted = set(sys.argv[1:])
for path in sys.stdin.read().splitlines():
    for node in ast.walk(ast.parse(open(path, "rb").read())):
        line = getattr(node, "end_lineno" if isinstance(node, ast.Attribute) else "lineno", 0)
        names = [getattr(node, field, None) for field in ("id", "attr", "arg", "asname", "module")]
        if isinstance(node, (ast.alias, ast.ExceptHandler)): names.append(node.name)
        if isinstance(node, (ast.Global, ast.Nonlocal)): names += node.names
        certain = not (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        for part in (part for name in names if name for part in name.split(".")):
            if part in wanted: print(part, f"{path}:{line}", certain, sep="\\t")`;

interface Tag {
  name: string;
  path: string;
  line: number;
  kind: string;
}

const { values, positionals } = parseArgs({
  options: { names: { type: "string", default: "100" } },
  allowPositionals: true,
});

function linesFrom(command: string, args: string[], input: string[]): string[] {
  const output = execFileSync(command, args, { input: input.join("\n"), encoding: "utf8", maxBuffer: 1 << 30 });
  return output.split("\n").slice(0, -1);
}

function sample<T>(items: T[]): T[] {
  const step = Math.ceil(items.length / Number(values.names));
  return items.filter((_, index) => index % step === 0);
}

function tagsIn(files: string[]): Tag[] {
  const args = ["--output-format=json", "--fields=+nK", "--extras=-{anonymous}", `--languages=${LANGUAGES}`, "-L", "-"];
  const tags = linesFrom("ctags", args, files).map((line) => JSON.parse(line) as Tag);
  return tags.filter(({ kind, name }) => KINDS.includes(kind) && /^\w+$/.test(name));
}

/** Counts the tags that a search of the whole folder finds, those that it finds once narrowed as a note asks, and the rest. */
async function compareDefinitions(server: Client, tags: Tag[]): Promise<number[]> {
  const counts = { found: 0, narrowed: 0, missed: 0 };
  for (const { name, path, line } of tags) {
    const find = async (more: object): Promise<{ hasTag: boolean; saysMore: boolean }> => {
      const { result } = await server.request("find_symbol", { symbol: name, uses: false, ...EVERYTHING, ...more });
      const { definitions = [], notes = [] }: Partial<SymbolResult> = result ?? {};
      const hasTag = definitions.some((each) => each.path === path && each.start_line <= line && line <= each.end_line);
      return { hasTag, saysMore: /Also defined|more definitions/.test(notes.join()) };
    };
    const { hasTag, saysMore } = await find({});
    const outcome = hasTag ? "found" : saysMore && (await find({ path })).hasTag ? "narrowed" : "missed";
    counts[outcome]++;
    if (outcome === "missed") console.error(`${path}:${line}: only ctags has ${name}`);
  }
  return Object.values(counts);
}

/** Counts the lines with a use on which both agree, and those on which they differ. */
async function compareUses(server: Client, files: string[], tags: Tag[]): Promise<number[]> {
  const names = sample([...new Set(tags.filter(({ path }) => path.endsWith(".py")).map(({ name }) => name))]);
  const python = names.length > 0 ? files.filter((path) => path.endsWith(".py")) : [];
  const places = linesFrom("python3", ["-c", PYTHON_USES, ...names], python).map((line) => line.split("\t"));
  const counts = { same: 0, different: 0 };
  for (const symbol of names) {
    const { uses }: SymbolResult = await server.call("find_symbol", { symbol, glob: "*.py", ...EVERYTHING });
    const ours = new Set(uses.map(({ path, line }) => `${path}:${line}`));
    const expected = places.filter(
      ([name, place = "", certain]) => name === symbol && (certain === "True" || ours.has(place)),
    );
    const theirs = new Set(expected.map(([, place]) => place));
    const differences = ours.symmetricDifference(theirs);
    for (const place of differences) console.error(`${place}: find_symbol and ast differ on ${symbol}`);
    counts.same += ours.intersection(theirs).size;
    counts.different += differences.size;
  }
  return Object.values(counts);
}

console.log("| Folder | Tags found | Found when narrowed | Missed | Python uses that agree | That differ |");
console.log("|---|---|---|---|---|---|");
for (const folder of positionals.map((each) => realpathSync(each))) {
  const server = new Client([...commandFor("bun"), folder, "--read-only"]);
  try {
    const { files } = await server.call("glob", { pattern: "**/*", ...EVERYTHING });
    const tags = tagsIn(files.sort());
    const counts = [...(await compareDefinitions(server, sample(tags))), ...(await compareUses(server, files, tags))];
    console.log(`| ${basename(folder)} | ${counts.join(" | ")} |`);
  } finally {
    await server.stop();
  }
}
