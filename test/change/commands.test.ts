import { describe, expect, test } from "bun:test";
import { bytes, numberedLines } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

const replace = (old_str, new_str, more) => ({ old_str, new_str, ...more });
const insert = (insert_line, new_str) => ({ command: "insert", insert_line, new_str });
const lines = (start_line, end_line, new_str) => ({ command: "replace_lines", start_line, end_line, new_str });
const patch = (text) => ({ command: "patch", patch: text });
const batch = (...edits) => ({ edits });

/** Each case is the bytes before, the edit, and the bytes after or the error. One server runs them all. */
function cases(name, rows) {
  test(name, async () => {
    const { folder, server } = serve({}, ["--allow-unread"]);
    for (const [index, [before, edit, expected]] of rows.entries()) {
      const file_path = `f${index}`;
      folder.write(file_path, bytes(before));
      const { error } = await server.request("edit_file", { file_path, ...edit });
      const after = folder.bytes(file_path).toString("latin1");
      const outcome = error ? { ...error.data, message: error.message } : after;
      expect({ before, edit, outcome }).toMatchObject({ before, edit, outcome: expected });
      if (error) expect(after).toBe(before);
    }
  });
}
const refused = (code, message = "", more = {}) => ({ code, message: expect.stringContaining(message), ...more });

cases("line endings", [
  ["a\r\nb\r\n", replace("a\nb", "a\nX\nb"), "a\r\nX\r\nb\r\n"],
  ["a\r\nb\r\n", insert(1, "X"), "a\r\nX\r\nb\r\n"],
  ["a\r\nb\r\n", patch("@@ -1,2 +1,3 @@\n a\n+X\n b\n"), "a\r\nX\r\nb\r\n"],
  ["a\r\nb\r\n", lines(1, 1, "X\nY"), "X\r\nY\r\nb\r\n"],
  ["a\r\nb\r\n", replace("\nb", ""), "a\r\n"],
  ["a\r\nb\r\n", replace("\r", "", { replace_all: true }), "a\nb\n"],
  ["a\nb\n", replace("a\r\nb", "x\r\ny"), "x\ny\n"],
  ["p\r\nq\n10%\r20%\nz", replace("z", "Z"), "p\r\nq\n10%\r20%\nZ"],
  ["p\r\nq\nr\r\n", replace("p\nq\nr\n", "P\nQ\nR\n"), "P\r\nQ\nR\r\n"],
  ["p\r\nq\nr\r\n", replace("p\nq\nr", "p\nX\nq\nr"), "p\r\nX\r\nq\nr\r\n"],
  ["a\r\nb\nc\r\nd\ne\r\n", replace("a\nb\nc\nd\ne", "N\na\nb\nc\nd\nE"), "N\r\na\r\nb\nc\r\nd\nE\r\n"],
  ["a\r\nb", replace("b", "b\nc"), "a\r\nb\r\nc"],
]);

cases("the missing final newline", [
  ["a\nb", insert(2, "X"), "a\nb\nX"],
  ["a\r\nb", insert(2, "X\n"), "a\r\nb\r\nX"],
  ["a\nb", lines(2, 2, "X\n"), "a\nX"],
  ["a\r\nb", lines(2, 2, ""), "a"],
  ["a", lines(1, 1, ""), ""],
  ["a", insert(1, "\n"), "a\n\n"],
  ["a\nb", batch(insert(2, "X"), insert(2, "Y")), "a\nb\nX\nY"],
  ["a\nb", batch(lines(1, 1, "A"), lines(2, 2, "")), "A"],
  ["a\nb", batch(lines(2, 2, "B"), insert(2, "X")), "a\nB\nX"],
  ["a\nb", batch(replace("b", "B"), insert(2, "X")), "a\nB\nX"],
  ["a\nb", patch("@@\n a\n-b\n+B\n"), "a\nB"],
  ["a\r\nb", patch("@@\n a\n-b\n\\ No newline at end of file\n+b\n"), "a\r\nb\r\n"],
  ["a\r\nb\r\n", patch("@@\n a\n-b\n+b\n\\ No newline at end of file\n"), "a\r\nb"],
  ["", insert(0, "X"), "X\n"],
]);

cases("encodings", [
  ["\xEF\xBB\xBFk=1\n", insert(0, "X"), "\xEF\xBB\xBFX\nk=1\n"],
  ["\xEF\xBB\xBFk=1\n", insert(0, "\ufeffX"), "\xEF\xBB\xBFX\nk=1\n"],
  ["\xEF\xBB\xBFk=1\n", patch("@@ -1 +1 @@\n-k=1\n+k=2\n"), "\xEF\xBB\xBFk=2\n"],
  ["\xFF\xFEo\0k\0\r\0\n\0", replace("ok", "é\nk"), "\xFF\xFE\xE9\0\r\0\n\0k\0\r\0\n\0"],
  ["\xFE\xFF\0o\0k", replace("k", "😀"), "\xFE\xFF\0o\xD8\x3D\xDE\x00"],
  ["n=1\n# \xFCber\n", replace("n=1", "n=2"), "n=2\n# \xFCber\n"],
  ["\xE2\x82 \xC3\xA9 \xFC a\n", replace("a", "b"), "\xE2\x82 \xC3\xA9 \xFC b\n"],
  ["# \xFCber\n", replace("ber", "é"), refused("encoding", "encoding")],
  ["# \xFCber\n", replace("über", "x"), refused("encoding")],
  ["# \xFCber\n", replace("über", "€", { encoding: "windows-1252" }), "# \x80\n"],
  ["# \xFCber\n", replace("\ufffdber", "\ufffdé", { encoding: "utf-8" }), "# \xFC\xC3\xA9\n"],
  ["\x93\xFA\x96\x7B\n", replace("日本", "日本語", { encoding: "shift_jis" }), "\x93\xFA\x96\x7B\x8C\xEA\n"],
  ["\x93\xFA\x96\x7B\n", replace("日本", "日本😀", { encoding: "shift_jis" }), refused("encoding", "😀")],
  // The second byte of 本 is that of "{", and ≒ has two spellings, of which encoders give the other.
  ["\x96\x7B{", replace("{", "(", { encoding: "shift_jis" }), "\x96\x7B("],
  ["\x87\x90a", replace("≒a", "≒b", { encoding: "shift_jis" }), "\x87\x90b"],
  ["\x1b$BF|K\\\x1b(B\n", replace("本", "語", { encoding: "iso-2022-jp" }), "\x1b$BF|8l\x1b(B\n"],
  ["a\n\xE9\nb\n", replace("a\n\ufffd\nb", "A\n\ufffd\nB", { encoding: "utf-8" }), "A\n\xE9\nB\n"],
  ["a\xE9b\n", replace("a\ufffdb", "A\ufffdB", { encoding: "utf-8" }), refused("encoding", "would be lost")],
  ["a\n", replace("a", "\ud83d"), refused("encoding", "well-formed")],
  ["\xF0\x9F\x98\x80", replace("\ud83d", ""), refused("encoding", "well-formed")],
  ["\xF0\x9F\x98\x80", replace("😀", "😁"), "\xF0\x9F\x98\x81"],
]);

cases("matching", [
  ["v=X\n", replace("X", "$$ $& $1"), "v=$$ $& $1\n"],
  ["X X\n", replace("X", "$$ $& $1", { replace_all: true }), "$$ $& $1 $$ $& $1\n"],
  ["u=a/old\nn=3\n", replace("/old", ""), "u=a\nn=3\n"],
  ["x\nx\nx\n", replace("x", "y", { occurrence: 2 }), "x\ny\nx\n"],
  ["x\n", replace("x", "y", { occurrence: 2 }), refused("no_match", "1 time")],
  ["aaaa", replace("aa", "b", { replace_all: true }), "bb"],
  ["aaa", replace("aa", "b"), refused("ambiguous_match", "2 times")],
  ["x\ny\nx\n", replace("x", ""), refused("ambiguous_match", "lines 1, 3", { lines: [1, 3] })],
  ["a\n", replace("", "x"), refused("invalid_arguments")],
  ["a\n", { old_str: "a" }, refused("invalid_arguments", "new_str")],
  ["a\n", replace("a", "b", { replace_all: true, start_line: 1 }), refused("invalid_arguments", "start_line")],
  ["a\n", {}, refused("invalid_arguments", "command")],
]);

cases("no_match shows the nearest text and names the cause", [
  [
    "if x:\n\tf()\n",
    replace("if x:\n    f()", ""),
    refused("no_match", "has tabs, not spaces", { nearest: { line: 1, text: "1\tif x:$\n2\t^If()$" } }),
  ],
  ["if x:\n\tf()\n", replace("    f()", ""), refused("no_match", "2\t^If()$")],
  ["if x:\n\tf()\n", replace("^If()", ""), refused("no_match", "display marks", { nearest: { text: "2\t^If()$" } })],
  [
    "if x:\r\n\tf()\r\n",
    replace("1\tif x:^M$\n2\t^If()^M$", ""),
    refused("no_match", "line numbers and display marks"),
  ],
  ["one\ntwo\n", replace("1\tone\n2\ttwo", ""), refused("no_match", "line numbers copied")],
  ["a\nreturn total \n", replace("return total\n", ""), refused("no_match", "2\treturn total $")],
  ["a\nsay('hello')\n", replace("say(\u2018hello\u2019)", ""), refused("no_match", "look-alike")],
  ["a\nconst maximum = 10;\nb\n", replace("const maximun = 10", ""), refused("no_match", "2\tconst maximum = 10;$")],
  [
    `${"x ".repeat(5000)}function needle(a) {}`,
    replace("function needle(b)", ""),
    refused("no_match", "function needle(a)"),
  ],
  ["", replace("a", ""), refused("no_match", "empty")],
  ["a\n", replace("nothing like it", ""), refused("no_match", "No line is like it")],
]);

cases("lines and anchors", [
  ["a\nb\nc\n", lines(2, 3, "X"), "a\nX\n"],
  ["a\nb\nc\n", lines(2, 2, ""), "a\nc\n"],
  ["a\nb\n", lines(2, 3, "X"), refused("invalid_arguments", "2 lines")],
  ["a\nb\n", lines(2, 1, "X"), refused("invalid_arguments")],
  ["a\nb\n", insert(3, "X"), refused("invalid_arguments", "2 lines")],
  ["one\ntwo\n", { command: "insert", insert_before_anchor: "wo", new_str: "X" }, "one\nX\ntwo\n"],
  ["one\ntwo\n", { command: "insert", insert_after_anchor: "ne\n", new_str: "X" }, "one\nX\ntwo\n"],
  ["one\ntwo\n", { command: "insert", insert_after_anchor: "o", new_str: "X" }, refused("ambiguous_match")],
  ["one\n", { command: "insert", new_str: "X" }, refused("invalid_arguments", "exactly one")],
]);

cases("batches", [
  ["a\nb\nc\n", batch(lines(3, 3, "C"), insert(0, "top"), replace("a", "b"), replace("b", "a")), "top\nb\na\nC\n"],
  ["a\n", batch(lines(1, 1, "A"), insert(0, "1"), insert(1, "3"), insert(0, "2")), "1\n2\nA\n3\n"],
  ["abc\n", batch(replace("ab", ""), replace("bc", "")), refused("invalid_arguments", "overlap", { edit_index: 1 })],
  ["a\n", batch(replace("a", "b"), replace("b", "c")), refused("no_match", "edits[1]", { edit_index: 1 })],
  ["a\n", batch({ command: "view" }), refused("invalid_arguments", "", { edit_index: 0 })],
  ["a\n", batch(replace("a", "b"), { command: "undo_edit" }), refused("invalid_arguments", "", { edit_index: 1 })],
  ["a\n", batch(replace("a", "b"), { old: "x" }), refused("invalid_arguments", "", { edit_index: 1 })],
]);

cases("patches of one file", [
  ["one\ntwo\n", patch("@@ one\n+new\n"), "one\nnew\ntwo\n"],
  ["a\nb\nc\n", patch("--- a/x\n+++ b/x\n@@ -90,7 +90,1 @@\n b\n-c\n+C\n"), "a\nb\nC\n"],
  ["x\n1\n2\nx\n", patch("@@ -4 +4 @@\n-x\n+y\n"), "x\n1\n2\ny\n"],
  ["x\n1\nx\n", patch("@@ -2 +2 @@\n-x\n+y\n"), refused("ambiguous_match", "hunk 1", { lines: [1, 3] })],
  ["x\n1\nx\n", patch("@@\n-x\n+y\n"), refused("ambiguous_match")],
  ["def a():\n x\ndef b():\n x\n", patch("@@ def b():\n- x\n+ y\n"), "def a():\n x\ndef b():\n y\n"],
  ["a\n\nb\n", patch("```diff\n@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n\n```"), "a\n\nB\n"],
  ["a\nb\n", patch("@@ -1,2 +1,2 @@\r\n a\r\n-b\r\n+B\r\n"), "a\nB\n"],
  ["-- a\nb\n", patch("@@ -1 +1 @@\n--- a\n+++ b\n@@ -2 +2 @@\n-b\n+B\n"), "++ b\nB\n"],
  ["a\nb\n", patch("@@ -1 +1 @@\n-a\n+A\n@@ -2 +2 @@\n-c\n+C\n"), refused("no_match", "hunk 2 (line 4", { hunk: 2 })],
  ["a\nb\n", patch("@@ -1,2 +1,2 @@\n-a\nb\n+A\n"), refused("invalid_arguments", "line 3, in hunk 1")],
  ["a\n```\nb\n", patch("@@ -1,3 +1,3 @@\n-a\n+A\n```\n-b\n+B\n"), refused("invalid_arguments", "line 5")],
  ["1\n2\n", patch("@@ -1,9 +1,9 @@\n 1\n-2\n+two\n\n"), "1\ntwo\n"],
  ["1\n2\n", patch("@@ -X,Y +X,Y @@\n-1\n+one\n@@ -2,1 +2,1\n-2\n+two\n"), "one\ntwo\n"],
  ["class A:\nclass B:\n", patch("@@\n class A:\n@@\n+  z\n"), "class A:\n  z\nclass B:\n"],
  ["def a():\n x\ndef b():\n x\n", patch("@@ -2,1 +2,1 @@ def b():\n- x\n+ y\n"), "def a():\n x\ndef b():\n y\n"],
  ["a\n", patch("--- a/f0\n+++ b/f0\n@@\n-a\n+b\n"), refused("invalid_arguments", "headed f0")],
  ["a\n", patch("just words"), refused("invalid_arguments")],
]);

describe("results", () => {
  test("a dry run gives the diff and revision that the edit then gives, and remembers nothing", async () => {
    const { folder, server } = serve({ a: numberedLines(9) });
    const { revision } = await server.call("md5_file", { file_path: "a" });
    const edit = { file_path: "a", ...replace("line 5", "five") };
    const { dry_run, ...dry } = await server.call("edit_file", { ...edit, revision, dry_run: true });
    expect(dry.diff).toBe("--- a/a\n+++ b/a\n@@ -3,5 +3,5 @@\n line 3\n line 4\n-line 5\n+five\n line 6\n line 7\n");
    expect(folder.text("a")).toBe(numberedLines(9));
    expect((await server.fail("edit_file", edit)).code).toBe("not_read");
    expect(await server.call("edit_file", { ...edit, revision })).toEqual({ ...dry, step: 1 });
  });

  test("an edit that changes nothing says so, and is no step to undo", async () => {
    const { server } = serve({ a: "x\n" }, ["--allow-unread"]);
    expect(await server.call("edit_file", { file_path: "a", ...replace("x", "x") })).toMatchObject({
      changed: false,
      diff: "",
    });
    expect((await server.fail("edit_file", { file_path: "a", command: "undo_edit" })).code).toBe("nothing_to_undo");
  });

  test("the diff is bounded, and the model's text is short", async () => {
    const { folder, server } = serve({ a: numberedLines(100_000), long: "x".repeat(5e6) }, ["--allow-unread"]);
    const edit = { file_path: "a", ...replace("line", "row", { replace_all: true }) };
    const { diff, diff_truncated } = await server.call("edit_file", { ...edit, dry_run: true, max_output_bytes: 500 });
    expect([diff.length <= 500, diff_truncated]).toEqual([true, true]);
    expect((await server.text("edit_file", edit)).length).toBeLessThan(1000);
    expect(folder.text("a") === numberedLines(100_000, "row ")).toBe(true);
    expect((await server.text("edit_file", { file_path: "long", ...insert(1, "y") })).length).toBeLessThan(1000);
    const huge = replace("x", "y".repeat(1000), { replace_all: true });
    expect((await server.fail("edit_file", { file_path: "long", ...huge })).code).toBe("too_large");
  });

  test("a person sees a change far along a line, and the model is warned of one that may split a character", async () => {
    const { folder, server } = serve({ long: `${"x".repeat(900)} old\n`, sjis: bytes("\x96{\n") }, ["--allow-unread"]);
    expect(run(folder, ["call", "edit_file", "long", "--old_str", "old", "--new_str", "new"]).stdout).toMatch(
      /\n1\t…x+ new\$\n$/,
    );
    expect(await server.text("edit_file", { file_path: "sjis", ...replace("{", "(") })).toContain("pass encoding");
  });

  test("the search for near text is bounded", async () => {
    const { server } = serve({ a: `${"a".repeat(99)}\n`.repeat(20_000) }, ["--allow-unread"]);
    const failing = server.fail("edit_file", {
      file_path: "a",
      ...replace(`${`${"a".repeat(99)}\n`.repeat(20)}b`, ""),
    });
    expect(await server.call("ping")).toEqual({});
    expect((await failing).message.length).toBeLessThan(2500);
  });

  test("view shows a range or an anchor's surroundings, and counts as a read", async () => {
    const { server } = serve({ a: numberedLines(99) });
    const view = (args) => server.call("edit_file", { file_path: "a", command: "view", ...args });
    expect(await view({ view_range: [3, 4] })).toMatchObject({ kind: "text", content: "3\tline 3$\n4\tline 4$" });
    expect(await view({ view_range: "[98, -1]" })).toMatchObject({ start_line: 98, end_line: 99 });
    expect(await view({ anchor: "line 50", context_after: 1 })).toMatchObject({ start_line: 30, end_line: 51 });
    expect((await server.fail("edit_file", { file_path: "a", command: "view", anchor: "line 5" })).code).toBe(
      "ambiguous_match",
    );
    expect((await server.call("edit_file", { file_path: "a", ...lines(1, 1, "x") })).changed).toBe(true);
  });

  test("--diff shows each change on stderr, in colour unless NO_COLOR, and never a file's own escape codes", async () => {
    const stderrWith = async (env) => {
      const { server } = serve({ a: "old\n" }, ["--diff", "--allow-unread"], { env });
      await server.call("edit_file", { file_path: "a", ...replace("old", "\x1b[2J") });
      await server.stop();
      return server.stderr;
    };
    expect(await stderrWith({ NO_COLOR: "" })).toContain("\x1b[31m-old\x1b[0m\n\x1b[32m+^[[2J\x1b[0m");
    expect(await stderrWith({ NO_COLOR: "1" })).toBe("--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-old\n+^[[2J\n");
  });
});

test("no_match finds the nearest line far into a huge file", async () => {
  const { server } = serve({ a: `${"filler\n".repeat(600_000)}\tneedle_name(1)\nend\n` }, ["--allow-unread"]);
  const { nearest } = await server.fail("edit_file", { file_path: "a", old_str: "  needle_name(1)", new_str: "" });
  expect(nearest.line).toBe(600_001);
});

test("occurrence among several matches says how many there were", async () => {
  const { server } = serve({ a: "x\nx\nx\ny\n" }, ["--allow-unread"]);
  const notes = async (args) => (await server.call("edit_file", { file_path: "a", dry_run: true, ...args })).notes;
  const nth = (old_str, occurrence) => ({ old_str, new_str: "z", occurrence });
  expect(await notes(nth("y", 1))).toEqual([]);
  expect(await notes({ edits: [nth("x", 1), nth("y", 1), nth("x", 3)] })).toEqual([
    "edits[0] is occurrence 1 of 3, edits[2] is occurrence 3 of 3.",
  ]);
  expect(await server.text("edit_file", { file_path: "a", ...nth("x", 2) })).toEndWith(
    "Note: That is occurrence 2 of 3.",
  );
});
