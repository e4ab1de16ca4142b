import { expect, test } from "bun:test";
import { serve } from "../support/server.ts";
import { splitOutline } from "./samples.ts";

function opened(file_path, text) {
  const { server, folder } = serve({ [file_path]: text }, ["--allow-unread"]);
  return {
    server,
    read: (symbol, more) => server.call("read_file", { file_path, symbol, style: "raw", ...more }),
    async replace(symbol, new_str, more) {
      folder.write(file_path, text);
      await server.call("read_file", { file_path });
      const { notes } = await server.call("edit_file", {
        file_path,
        command: "replace_symbol",
        symbol,
        new_str,
        ...more,
      });
      return { text: folder.text(file_path), notes };
    },
  };
}

const SUITE = `function add() {}
describe("add", () => {
  function helper() {}
  it.each([1])('takes %d', async (n) => {
    expect(s.replace("a", () => "b"));
  });
  describe("when empty", function () {
    it("throws", () => {});
  });
});
app.get("/cart/:id", auth, (req, res) => {});
`;

test("a test file's outline shows its tests", async () => {
  const { server } = opened("a.test.ts", SUITE);
  const { rows } = splitOutline(await server.call("read_file", { file_path: "a.test.ts:outline" }));
  expect(rows.split("\n").map((row) => Number.parseInt(row, 10))).toEqual([1, 2, 3, 4, 7, 8, 11]);
  expect(rows).toContain('8     it("throws", () => { …');
});

test("a title is a symbol, but neither changes nor outranks another", async () => {
  const { read, server } = opened("a.test.ts", SUITE);
  const expected = {
    add: 1,
    "add()": 1,
    "add#2": 2,
    helper: 3,
    "takes %d": 4,
    "add.when empty.throws": 8,
    "/cart/:id": 11,
  };
  for (const [symbol, line] of Object.entries(expected))
    expect([symbol, (await read(symbol)).start_line]).toEqual([symbol, line]);
  expect((await server.fail("read_file", { file_path: "a.test.ts", symbol: "add.helper" })).code).toBe("no_match");
});

test.each([
  [
    "a_spec.rb",
    "RSpec.describe Cart do\n  describe '#add' do\n    it 'counts' do\n    end\n  end\nend\n",
    "Cart.#add.counts",
    [3, 4],
  ],
  ["a_test.go", 'package a\nfunc TestA(t *T) {\n\tt.Run("empty", func(t *T) {\n\t})\n}\n', "empty", [3, 4]],
  ["a.php", "<?php\nRoute::get('/cart', function () {\n});\n", "/cart", [2, 3]],
  ["a.kt", 'fun routes() {\n    get("/cart") {\n        a()\n    }\n}\n', "/cart", [2, 4]],
  ["a.swift", 'func spec() {\n    it("counts") {\n        a()\n    }\n}\n', "counts", [2, 4]],
  ["a.scala", 'class A {\n  "counts" in {\n    a\n  }\n}\n', "counts", [2, 4]],
])("%s has titled calls", async (name, text, symbol, lines) => {
  const { start_line, end_line } = await opened(name, text).read(symbol);
  expect([start_line, end_line]).toEqual(lines);
});

test.each([
  ["a.ts", "// Licence.\n\n", "/**\n * About f.\n */\n", "export function f() {}\n"],
  ["a.rs", "const A: u8 = 1; // About A.\n", "/// About\n/// f.\n", "#[inline]\nfn f() {}\n"],
  ["a.sh", "#!/bin/sh\n", "# About f.\n", "f() { :; }\n"],
  ["a.ex", "", '@doc """\nAbout f.\n"""\n', "@spec f() :: 1\ndef f, do: 1\n"],
  ["a.dart", "", "/// About f.\n", "void f() {}\n"],
  ["a.lua", "", "--- About f.\n", "function f() end\n"],
])("%s: with_comment includes the comment above, and without it a note warns", async (name, top, comment, code) => {
  const { server, read, replace } = opened(name, top + comment + code);
  expect((await read("f")).content).toBe(code);
  expect((await read("f", { with_comment: true })).content).toBe(comment + code);
  const view = { file_path: name, command: "view", symbol: "f", with_comment: true, style: "raw" };
  expect((await server.call("edit_file", view)).content).toBe(comment + code);

  const newer = comment.replace("About", "Of") + code;
  expect(await replace("f", newer, { with_comment: true })).toEqual({ text: top + newer, notes: [] });
  expect(await replace("f", "", { with_comment: true })).toEqual({ text: top, notes: [] });
  expect((await replace("f", newer)).notes).toEqual([expect.stringContaining("there are now two")]);
  expect((await replace("f", "")).notes).toEqual([expect.stringContaining("what it describes is gone")]);
  expect((await replace("f", code.replace(/\bf\b/g, "g"))).notes).toEqual([]);
});
