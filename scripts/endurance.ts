// bun scripts/endurance.ts [CALLS]
// Sends mixed calls through one process, and fails if its memory, open files or children grow, or if it ends too large.
// Linux only.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, commandFor } from "../test/support/client.ts";
import { median, memoryOf } from "./bench/measure.ts";

const CALLS = Number(process.argv[2] ?? 100_000);
const SAMPLES = 20;
/** The target for the binary. Deno takes more by itself. */
const MAX_MEGABYTES = 150;

const scratch = mkdtempSync(join(tmpdir(), "filewright-endurance-"));
const root = join(scratch, "root");
cpSync(join(import.meta.dirname, "../src"), root, { recursive: true });
writeFileSync(join(root, "counter.ts"), "export const counter = 0;\n");
writeFileSync(join(root, "large.log"), "a line of a log\n".repeat(2_500_000));
writeFileSync(
  join(root, "n.ipynb"),
  JSON.stringify({
    cells: [{ cell_type: "raw", metadata: {}, source: "" }],
    metadata: {},
    nbformat: 4,
    nbformat_minor: 4,
  }),
);
execFileSync("tar", ["-czf", "a.tgz", "text"], { cwd: root });

const runtime = process.env.FILEWRIGHT_TEST_RUNTIME ?? "bun";
const command = commandFor(runtime);
const server = new Client([
  ...command,
  root,
  "--enable",
  "shell",
  "--allow-unread",
  "--state-dir",
  join(scratch, "state"),
]);

/** One round of calls. It uses new file names, so that a cache cannot hide a leak. */
async function round(number: number): Promise<void> {
  const [file_path, moved] = [`made/${number}.txt`, `made/${number}.moved`];
  const { results } = await server.call("search_local", { query: "reviseBytes" });
  const cancelled = server.request("md5_file", { file_path: "large.log" });
  server.notify("$/cancelRequest", { id: server.lastId });
  await Promise.all([
    cancelled,
    server.text("read_file", { match_id: results[0].match_id, session: "model" }),
    server.call("read_file", { offset: 5, session: "model" }),
    server.call("read_file", { file_path: "large.log", offset: 1 + number * 97, limit: 20 }),
    server.call("tail_file", { file_path: "large.log" }),
    server.call("read_file", { file_path: "text/window.ts:outline" }),
    server.call("read_file", { file_path: "a.tgz:text/styles.ts" }),
    server.fail("read_file", { file_path: `missing-${number}` }),
    server.call("edit_file", { file_path: "counter.ts", old_str: `= ${number};`, new_str: `= ${number + 1};` }),
    server.fail("edit_file", { file_path: "counter.ts", old_str: "absent", new_str: "" }),
    server.call("write_file", { file_path, content: `word${number}\n` }),
    server.call("apply_patch", { patch: `--- ${file_path}\n+++ ${file_path}\n@@\n-word${number}\n+other${number}\n` }),
    server.call("grep", { pattern: `other${number}\\b`, glob: "*.txt" }),
    server.call("edit_file", { file_path, command: "undo_edit" }),
    server.call("move_file", { file_path, destination: moved }),
    server.call("glob", { pattern: "made/*" }),
    server.call("delete_file", { file_path: moved }),
    server.call("list_files", { path: "text" }),
    number % 10 === 0 ? server.call("bash", { command: "echo ok" }) : server.call("ping"),
    server.call("notebook_edit", { file_path: "n.ipynb", cell_number: 0, new_source: `${number}` }),
    server.call("read_file", { file_path: "n.ipynb" }),
  ]);
}

function usage(): { memory: number; files: number; children: number } {
  const proc = `/proc/${server.process.pid}`;
  const children = readdirSync(`${proc}/task`).flatMap(
    (task) => readFileSync(`${proc}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );
  return { memory: Math.round(memoryOf(server)), files: readdirSync(`${proc}/fd`).length, children: children.length };
}

try {
  const samples: ReturnType<typeof usage>[] = [];
  for (let number = 0; samples.length < SAMPLES; number++) {
    await round(number);
    if (server.lastId < ((samples.length + 1) * CALLS) / SAMPLES) continue;
    samples.push(usage());
    console.log(`${server.lastId} calls: ${JSON.stringify(samples.at(-1))}`);
  }
  // The first quarter is the warm-up; the second is compared with the last.
  const quarter = (which: number, key: keyof ReturnType<typeof usage>): number =>
    median(samples.slice((which * SAMPLES) / 4, ((which + 1) * SAMPLES) / 4).map((sample) => sample[key]));
  assert.ok(quarter(3, "memory") <= 1.2 * quarter(1, "memory"), "memory grew");
  assert.ok(runtime !== "bun" || quarter(3, "memory") < MAX_MEGABYTES, `memory ended over ${MAX_MEGABYTES} MB`);
  assert.ok(quarter(3, "files") <= quarter(1, "files") + 8, "open files grew");
  assert.ok(quarter(3, "children") <= quarter(1, "children") + 2, "children grew");
  console.log("Memory, open files and children stayed flat.");
  await Bun.sleep(5000);
  console.log(`After a pause of 5 s: ${JSON.stringify(usage())}`);
} finally {
  await server.stop();
  rmSync(scratch, { recursive: true, force: true });
}
