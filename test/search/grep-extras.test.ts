import { expect, test } from "bun:test";
import { FoundFile } from "../../src/search/found-files.ts";
import { UTF8 } from "../../src/text/encoding.ts";
import { numberedLines } from "../support/scratch.ts";
import { run } from "../support/server.ts";
import { finding, TRACE, warm } from "./support.ts";

const content = { output_mode: "content" };
const CART = `import { round } from "./money";
export class Cart {
  add(a: string): void;
  add(a) { round(a); }
  total() {
    round(1);
    return round(2);
  }
}
round(3); function late() { round(4); }
`;

test("word matches whole words, with and without the index", async () => {
  const { server, lines } = finding({ a: "count\ncounted\nre-count it\nrecount\n" }, [], { env: TRACE });
  expect(await lines("count", { word: true })).toEqual(["a:1:count", "a:3:re-count it"]);
  await warm(server);
  expect(await lines("count|recount", { word: true })).toEqual(["a:1:count", "a:3:re-count it", "a:4:recount"]);
});

test("enclosing gives symbols that read_file takes", async () => {
  const { server } = finding({
    "a.ts": `\ufeff${CART.replaceAll("\n", "\r\n")}`,
    "b.md": "# A\n## B\nround\n",
    c: "round",
  });
  const { matches } = await server.call("grep", { pattern: "round", ...content, enclosing: true });
  expect(matches.map(({ symbol }) => symbol)).toEqual([
    null,
    "Cart.add#2",
    "Cart.total",
    "Cart.total",
    null,
    "A.B",
    null,
  ]);
  for (const { path, line, symbol } of matches.filter(({ symbol }) => symbol)) {
    const { start_line, end_line } = await server.call("read_file", { file_path: path, symbol });
    expect(start_line <= line && line <= end_line).toBe(true);
  }
  const symbolAt = async (pattern) =>
    (await server.call("grep", { pattern, ...content, enclosing: true })).matches[0].symbol;
  expect(await symbolAt("round\\(4")).toBe("late");
  expect(await symbolAt("^ +total")).toBe("Cart.total");
});

test("a model is told each file and symbol once, and a script on every line", async () => {
  const { folder, server } = finding({ "a.ts": CART });
  expect(await server.text("grep", { pattern: "round\\([123]", ...content, enclosing: true })).toBe(
    "3 matching lines in 1 file\na.ts\n@@ Cart.total:5\n6:    round(1);\n7:    return round(2);\n@@ (top level)\n10:round(3); function late() { round(4); }",
  );
  expect(run(folder, ["call", "grep", "round.1", "--output_mode", "content"]).stdout).toContain(
    "\na.ts:6:    round(1);",
  );
});

test.each([false, true])("a model's pages fill the budget and miss nothing (enclosing: %p)", async (enclosing) => {
  const text = Array.from({ length: 200 }, (_, n) => `function name${n}() { hit(); }\n`).join("");
  const { server } = finding({ "a/long/path/to/the/file.js": text });
  const seen = [];
  for (let offset = 0; offset !== undefined; ) {
    const page = await server.text("grep", { pattern: "hit", ...content, enclosing, offset, max_output_bytes: 3000 });
    seen.push(...page.match(/^\d+(?=:)/gm).map(Number));
    offset = /offset=(\d+)/.test(page) ? Number(/offset=(\d+)/.exec(page)[1]) : undefined;
    expect(page.length).toBeLessThanOrEqual(3000);
    if (offset) expect(page.length).toBeGreaterThan(2200);
  }
  expect(seen).toEqual(Array.from({ length: 200 }, (_, n) => n + 1));
});

test("tally counts each matched text, most frequent first", async () => {
  const { server } = finding({ a: "env.B env.A\r\nenv.B\r\n", b: "env.C\nenv.B env.C", c: "x\ny x\ny\nx\r\ny" });
  const tally = (pattern, more) => server.call("grep", { pattern, output_mode: "tally", ...more });
  expect((await tally("env\\.\\w+")).tally).toEqual([
    { text: "env.B", count: 3 },
    { text: "env.C", count: 2 },
    { text: "env.A", count: 1 },
  ]);
  expect(await tally("env\\..", { offset: 1, head_limit: 1 })).toMatchObject({
    tally: [{ text: "env.C" }],
    next_offset: 2,
  });
  expect((await tally("B.*", { path: "a" })).tally.map(({ text }) => text)).toEqual(["B", "B env.A"]);
  expect((await tally("x\\s+y", { multiline: true })).tally).toEqual([{ text: "x\ny", count: 3 }]);
  expect((await tally("z*")).tally).toEqual([]);
  expect(await server.text("grep", { pattern: "[BC]", output_mode: "tally" })).toBe("2 distinct texts\n3\tB\n2\tC");
});

const edit = { file_path: "a", old_str: "line 2\n", new_str: "two\n" };
const grepped = async (args) => {
  const found = finding({ a: numberedLines(9), b: "line 2\n" }, args);
  await found.lines("line 2", { head_limit: 1 });
  return found;
};

test("a file that grep showed can be edited and patched, but not overwritten or deleted until it is read", async () => {
  const { folder, server } = await grepped();
  expect((await server.fail("read_file", {})).code).toBe("no_last_file");
  expect((await server.fail("edit_file", { ...edit, file_path: "b" })).code).toBe("not_read");
  await server.call("edit_file", edit);
  await server.call("apply_patch", { patch: "*** Begin Patch\n*** Update File: a\n@@\n-two\n+2\n*** End Patch" });
  await server.call("move_file", { file_path: "a", destination: "c" });
  expect(await server.fail("write_file", { file_path: "c", content: "" })).toMatchObject({
    code: "not_read",
    message: expect.stringContaining("enough to edit"),
  });
  expect((await server.fail("delete_file", { file_path: "c" })).code).toBe("not_read");
  await server.call("read_file", { file_path: "c" });
  await server.call("write_file", { file_path: "c", content: "new" });
  expect(folder.text("c")).toBe("new");
});

test("an edit that names its revision leaves the file free to be deleted, as it would with no grep", async () => {
  const { server } = await grepped();
  const { revision } = await server.call("md5_file", { file_path: "a" });
  await server.call("edit_file", { ...edit, revision });
  expect((await server.fail("write_file", { file_path: "a", content: "" })).code).toBe("not_read");
  expect((await server.call("delete_file", { file_path: "a" })).changed).toBe(true);
});

test("a change after the grep is refused with its diff, and can be rebased over", async () => {
  const { folder, server } = await grepped();
  folder.write("a", `${numberedLines(9)}outside\n`);
  expect(await server.fail("edit_file", edit)).toMatchObject({
    code: "stale_revision",
    diff: expect.stringContaining("+outside"),
  });
  await server.call("edit_file", { ...edit, rebase: true });
  expect(folder.text("a")).toMatch(/two\n.*outside/s);
});

test("a later grep replaces a grep's revision, but never a read's", async () => {
  const { folder, server, lines } = await grepped();
  await server.call("read_file", { file_path: "b" });
  for (const name of ["a", "b"]) folder.write(name, `outside\n${numberedLines(9)}`);
  await lines("line 2");
  expect((await server.fail("edit_file", { ...edit, file_path: "b" })).code).toBe("stale_revision");
  const byNumber = (line) => ({
    file_path: "a",
    command: "replace_lines",
    start_line: line,
    end_line: line,
    new_str: "x",
  });
  expect((await server.fail("edit_file", byNumber(2))).code).toBe("stale_revision");
  expect((await server.call("edit_file", byNumber(3))).changed).toBe(true);
});

test("nothing is remembered of a list of files, of a converted file, or with --stateless or --allow-unread", async () => {
  const { server, grep, lines } = finding({ a: "line 2\n", "n.ipynb": '{"cells": [], "nbformat": 4, "metadata": {}}' });
  await grep("line");
  await lines("cells");
  expect((await server.fail("edit_file", edit)).code).toBe("not_read");
  expect(
    (
      await server.fail("notebook_edit", {
        notebook_path: "n.ipynb",
        edit_mode: "insert",
        cell_type: "code",
        new_source: "1",
      })
    ).code,
  ).toBe("not_read");
  expect((await (await grepped(["--stateless"])).server.fail("edit_file", edit)).code).toBe("not_read");
  const free = await grepped(["--allow-unread"]);
  free.folder.write("a", "line 2\n");
  expect((await free.server.call("edit_file", edit)).changed).toBe(true);
});

test("bytes that changed since the search count as shown only if they have its lines", () => {
  const file = new FoundFile("a", "sha256:0", Buffer.from("one\r\ntwo"), UTF8, false);
  const row = (line, text) => ({ path: "a", line, column: 1, text });
  expect(file.has([row(1, "one"), row(2, "two")])).toBe(true);
  expect([row(1, "two"), row(2, "tw"), row(3, "")].map((each) => file.has([each]))).toEqual([false, false, false]);
});
