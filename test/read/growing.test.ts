import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { openFile } from "../../src/files/open-file.ts";
import { numberedLines, scratch } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const LOG = numberedLines(120_000);

test("versions of a growing file share their memory, and a rewrite leaves them as they were", () => {
  const folder = scratch({ log: LOG });
  const read = () => openFile(folder.path("log")).bytes.whole;
  const first = read();
  appendFileSync(folder.path("log"), "more\n");
  const second = read();
  expect(second.buffer === first.buffer).toBe(true);
  const rewritten = `${LOG.replace("line 90000", "LINE 90000")}more\nand more\n`;
  folder.write("log", rewritten);
  const expected = [LOG, `${LOG}more\n`, rewritten];
  expect([first, second, read()].map((bytes, index) => String(bytes) === expected[index])).toEqual([true, true, true]);
});

test("an edit after a tail of a growing log still gets the diff, and can rebase", async () => {
  const { folder, server } = serve({ log: LOG });
  const { revision } = await server.call("tail_file", { file_path: "log" });
  appendFileSync(folder.path("log"), "more\n");
  expect((await server.call("tail_file", { lines: 1 })).content).toBe("120001\tmore$");
  const edit = { file_path: "log", old_str: "line 1\n", new_str: "", revision };
  expect((await server.fail("edit_file", edit)).diff).toContain("+more");
  await server.call("edit_file", { ...edit, rebase: true });
  expect(folder.text("log") === `${LOG.slice(7)}more\n`).toBe(true);
});
