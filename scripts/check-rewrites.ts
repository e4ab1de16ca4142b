// Usage: bun scripts/check-rewrites.ts [--files N] [--binary PATH] DIR...
// Replaces syntax patterns by themselves in copies of real code, and counts the files in which a token or a comment changes.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Client, commandFor, type Json } from "../test/support/client.ts";
import { tokensOf } from "../test/support/tokens.ts";

const COMMON = ["$F($A)", "$F($A, $B)", "$F($$$A)", "$O.$M($A, $$$B)", "$A + $B", "$A == $B", "$A = $B", "$A < $B"];
/** By extension, with ` | ` between them. */
const PATTERNS = {
  ts: "if ($C) { $$$B } | if ($C) $A | function $F($$$A) { $$$B } | ($$$A) => $B | const $A = $B | import { $A } from '$M' | try { $$$A } catch ($E) { $$$B } | [$A, $B] | $A ? $B : $C | class $C { $$$B }",
  py: "if $C:\n    $$$B | if $C: $A | def $F($$$A):\n    $$$B | from $M import $A | import $A | with $A:\n    $$$B | for $A in $B:\n    $$$C | assert $A | raise $A | [$A, $B]",
  go: "if $C { $$$B } | if $A; $C {\n\t$$$B\n} | func $F($$$A) { $$$B } | for $A := range $B { $$$C } | $A := $B | $T{$A, $B} | $T{$$$A} | defer $A | switch $A { case $B: $$$C } | return $A",
  rs: "if $C { $$$B } | fn $F($$$A) { $$$B } | let $A = $B; | match $A { $P => $B } | for $A in $B { $$$C } | &$A | $M!($$$A) | $A? | return $A | use $A;",
  java: "if ($C) $A; | if ($C) { $A; } | new $T($$$A) | $T $A = $B; | throw $A; | $A ? $B : $C | return $A; | try { $A; } catch ($T $E) { $B; } | ($T) $A | $A -> $B",
  rb: "if $C\n  $$$B\nend | def $F($$$A)\n  $$$B\nend | $A if $C | $O.$M $A | $O.each do\n  $$$B\nend | begin\n  $$$B\nend | [$A, $B] | { $K => $V } | $A ? $B : $C | return $A",
};

const { values, positionals } = parseArgs({
  options: { files: { type: "string", default: "100" }, binary: { type: "string" } },
  allowPositionals: true,
});
const paths = positionals.flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
);

function leftAlone({ notes }: Json): number {
  return notes.reduce((sum: number, note: string) => sum + Number(/^Left (\d+)/.exec(note)?.[1] ?? 0), 0);
}

async function check(extension: string, patterns: string[]): Promise<Record<string, number>> {
  const all = paths.filter((path) => path.endsWith(`.${extension}`)).sort();
  const sample = all.filter((_, index) => index % Math.ceil(all.length / Number(values.files)) === 0);
  const folder = mkdtempSync(join(tmpdir(), "filewright-rewrites-"));
  const copies = sample.map((path, index) => {
    return { path, copy: join(folder, `${index}.${extension}`), text: readFileSync(path, "utf8") };
  });
  const command = values.binary ? [values.binary] : commandFor("bun");
  const server = new Client([...command, "--stateless", "--no-history", "--allow-unread"], { cwd: folder });
  const replace = async (args: object): Promise<Json> => {
    const { result, error } = await server.request("replace_in_files", { match: "syntax", ...args });
    if (error && error.data.code !== "no_match") throw new Error(`${JSON.stringify(args)}: ${error.message}`);
    return result ?? { count: 0, notes: error.data.notes };
  };
  const counts = { files: copies.length, patterns: patterns.length, matches: 0, leftAlone: 0, violations: 0 };
  for (const pattern of patterns) {
    for (const { copy, text } of copies) writeFileSync(copy, text);
    // A result does not count the matches in a file that stays the same.
    const counted = await replace({ pattern, replacement: "match", dry_run: true });
    counts.matches += counted.count + leftAlone(counted);
    counts.leftAlone += leftAlone(await replace({ pattern, replacement: pattern }));
    for (const { path, copy, text } of copies) {
      if (Bun.deepEquals(tokensOf(readFileSync(copy, "utf8")), tokensOf(text))) continue;
      counts.violations++;
      console.error(`${JSON.stringify(pattern)} changes ${path}`);
    }
  }
  await server.stop();
  rmSync(folder, { recursive: true });
  return counts;
}

const table: Record<string, Record<string, number>> = {};
for (const [extension, patterns] of Object.entries(PATTERNS))
  table[extension] = await check(extension, [...COMMON, ...patterns.split(" | ")]);
console.table(table);
process.exitCode = Object.values(table).some(({ violations }) => violations) ? 1 : 0;
