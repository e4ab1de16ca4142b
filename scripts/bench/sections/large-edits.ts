import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client, Json } from "../../../test/support/client.ts";
import {
  costRow,
  FILEWRIGHT,
  formatNumber,
  memoryOf,
  pingRow,
  type Row,
  type Section,
  sideBySide,
  startMcp,
  whilePinging,
} from "../measure.ts";

const MS_PER_CLOCK_TICK = 10;

const repeated = (count: number, make: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => make(index)).join("");

/** User and system time of all threads. Linux only. */
function cpuMs(server: Client): number {
  const [user, system] = readFileSync(`/proc/${server.process.pid}/stat`, "utf8").split(" ").slice(13, 15);
  return (Number(user) + Number(system)) * MS_PER_CLOCK_TICK;
}

/** Makes one edit while pinging the server, and gives the reply, its CPU time and the longest wait for a ping. */
async function watched(
  server: Client,
  edit: object,
  tool = "edit_file",
): Promise<{ reply: Json; cpu: number; wait: number }> {
  const before = cpuMs(server);
  const { value: reply, wait } = await whilePinging(server, server.request(tool, edit));
  return { reply, cpu: cpuMs(server) - before, wait };
}

async function* manyPlaces(server: Client, scratch: string): AsyncIterable<Row> {
  const body = "  work(a);\n".repeat(20);
  const kinds: Record<string, (count: number) => object> = {
    "hunks whose `@@` text is part of a line": (count) => ({
      command: "patch",
      patch: repeated(count, (index) => `@@ name${index}(\n-  return 1;\n+  return 2;\n`),
    }),
    "`edits`": (count) => ({
      edits: Array.from({ length: count }, (_, index) => ({ old_str: `name${index}(`, new_str: `other${index}(` })),
    }),
  };
  for (const [kind, editOf] of Object.entries(kinds)) {
    const side = (count: number): (() => Promise<Json>) => {
      const file_path = join(scratch, `functions-${count}.txt`);
      writeFileSync(
        file_path,
        repeated(count, (index) => `function name${index}(a) {\n${body}  return 1;\n}\n`),
      );
      const edit = { file_path, dry_run: true, ...editOf(count) };
      return () => server.call("edit_file", edit);
    };
    const times = await sideBySide(9, side(2000), side(200), (large, small) =>
      assert.ok(large.changed && small.changed),
    );
    yield costRow(`2,000 ${kind}`, times, "200, in a tenth of the text", 15);
  }
}

async function* changedOutside(server: Client, scratch: string): AsyncIterable<Row> {
  const file_path = join(scratch, "lines.txt");
  const text = repeated(3_000_000, (index) => `l ${index}\n`);
  writeFileSync(file_path, text);
  await server.call("read_file", { file_path, limit: 1 });
  writeFileSync(file_path, `first\n${text}last\n`);
  const row = (work: string, cpu: number): Row => {
    const peak = memoryOf(server, "VmHWM");
    return {
      work,
      ours: `${cpu} ms of CPU, ${formatNumber(peak)} MB`,
      target: "under 1 s and 400 MB",
      met: cpu < 1000 && peak < 400,
    };
  };
  const edit = { file_path, old_str: "l 1500000\n", new_str: "middle\n" };
  const stale = await watched(server, edit);
  assert.match(stale.reply.error.data.diff, /\+first\n.*\+last\n/s);
  yield row("A stale edit of 3 million lines (29 MB) that gained a first and a last line", stale.cpu);
  const rebased = await watched(server, { ...edit, rebase: true });
  assert.ok(readFileSync(file_path, "utf8") === `first\n${text.replace(edit.old_str, edit.new_str)}last\n`);
  yield row("The same edit with `rebase`", rebased.cpu);
  yield pingRow("those two", Math.max(stale.wait, rebased.wait));
}

async function* atTheLimits(server: Client, scratch: string): AsyncIterable<Row> {
  const file_path = join(scratch, "hits.txt");
  const hits = (ending: (index: number) => string): string =>
    repeated(1_500_000, (index) => `old ${index}${ending(index)}`);
  const [lf, mixed] = [hits(() => "\n"), hits((index) => (index % 9 ? "\r\n" : "\n"))];
  const all = { old_str: "old", new_str: "new", replace_all: true };
  const edits = Array.from({ length: 20_000 }, (_, index) => ({ old_str: `old ${index}\n`, new_str: "new\n" }));
  const works: [work: string, text: string, args: object, tool?: string][] = [
    ["`replace_all` with 1.5 million hits", lf, { file_path, ...all }],
    ["the same inside `edits`", lf, { file_path, edits: [all] }],
    ["20,000 `edits`", lf.slice(0, 500_000), { file_path, edits }],
    [
      "an edit of two lines among 1.5 million with mixed endings",
      mixed,
      { file_path, old_str: "old 1400000\nold", new_str: "new\nnew" },
    ],
    [
      "`replace_in_files` with 1.9 million matches in one line",
      "old ".repeat(1_900_000),
      { path: file_path, pattern: "old", replacement: "new" },
      "replace_in_files",
    ],
  ];
  for (const [work, text, args, tool] of works) {
    writeFileSync(file_path, text);
    await server.call("read_file", { file_path, limit: 1 });
    const { reply, wait } = await watched(server, args, tool);
    assert.ok(reply.result?.step, JSON.stringify(reply.error));
    yield pingRow(work, wait);
  }
}

export const section: Section = async function* ({ scratch }) {
  for (const rows of [manyPlaces, changedOutside, atTheLimits]) {
    const server = await startMcp(FILEWRIGHT, [scratch, "--allow-unread"]);
    try {
      yield* rows(server, scratch);
    } finally {
      await server.stop();
    }
  }
};
