// npm run bench -- [SECTION...] [--tree DIR]... [--baseline BINARY] [--labels FILE --checkouts DIR]
// Runs each file of sections/ and prints the tables that docs/benchmarks.md holds.
import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import type { Section } from "./measure.ts";

const { values, positionals } = parseArgs({
  options: {
    tree: { type: "string", multiple: true, default: [] },
    baseline: { type: "string" },
    labels: { type: "string" },
    checkouts: { type: "string" },
  },
  allowPositionals: true,
});
const available = readdirSync(join(import.meta.dirname, "sections")).map((file) => basename(file, ".ts"));
const unknown = positionals.find((name) => !available.includes(name));
if (unknown) throw new Error(`There is no section ${unknown}. Choose from ${available.join(", ")}.`);

console.log(`${cpus().length} cores of ${cpus()[0]?.model}, ${process.platform} ${process.arch}, Bun ${Bun.version}`);
for (const name of positionals.length > 0 ? positionals : available.sort()) {
  const { section } = (await import(`./sections/${name}.ts`)) as { section: Section };
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "filewright-bench-")));
  // What the sections change must not go into the user's own history.
  const history = mkdtempSync(join(tmpdir(), "filewright-history-"));
  process.env.XDG_STATE_HOME = history;
  try {
    console.log(`\n### ${name}\n\n| Work | filewright | Compared with | Result | Target |\n|---|---|---|---|---|`);
    for await (const row of section({ ...values, scratch, trees: values.tree.map((tree) => realpathSync(tree)) })) {
      const target = row.target ? `${row.target}: ${row.met ? "met" : "**missed**"}` : "";
      console.log(`| ${row.work} | ${row.ours} | ${row.baseline ?? ""} | ${row.result ?? ""} | ${target} |`);
    }
  } finally {
    for (const folder of [scratch, history]) rmSync(folder, { recursive: true, force: true });
  }
}
