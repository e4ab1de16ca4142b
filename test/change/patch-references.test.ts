import { expect, test } from "bun:test";
import { bytes, contents } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const envelope = (...lines) => ({ patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
const A = "const n = 1;\n\n/** One. */\nfunction one() {\n  return n;\n}\n\nfunction two() {}\n";
const ONE = "/** One. */\nfunction one() {\n  return n;\n}\n";

test("a function moves with its comment, in either order of the sections, and takes the new file's endings", async () => {
  const remove = ["*** Update File: a.js", "*** Replace: one"];
  const copy = ["*** Update File: b.js", " first();", "+", "*** Copy from: a.js#one", "+"];
  for (const lines of [remove.concat(copy), copy.concat(remove)]) {
    const { folder, server } = serve({ "a.js": A, "b.js": "first();\r\nlast();\r\n" }, ["--allow-unread"]);
    await server.call("apply_patch", envelope(...lines));
    expect(contents(folder)).toEqual({
      "a.js": "const n = 1;\n\nfunction two() {}\n",
      "b.js": `first();\n\n${ONE}\nlast();\n`.replaceAll("\n", "\r\n"),
    });
  }
});

test("neighbours at the end of a file go to a new file, and leave no gap", async () => {
  const { folder, server } = serve({ "a.js": A }, ["--allow-unread"]);
  const added = ["*** Add File: c.js", "*** Copy from: a.js#one", "+", "*** Copy from: a.js:8"];
  await server.call(
    "apply_patch",
    envelope("*** Update File: a.js", "*** Replace: one", "*** Replace: #two", ...added),
  );
  expect(contents(folder)).toEqual({ "a.js": "const n = 1;\n", "c.js": `${ONE}\nfunction two() {}\n` });
});

test("line numbers mix with hunks, count in the file as it was, and show the line either side", async () => {
  const { folder, server } = serve({ f: "1\n2\n3\n4\n5\n6\n7\n" }, ["--style", "plain"]);
  await server.text("read_file", { file_path: "f" });
  const lines = [
    "*** Update File: f",
    "*** Replace: 2-3",
    "@@",
    "-7",
    "+seven",
    "*** Replace: 5",
    "*** Copy from: f:2-3",
  ];
  expect(await server.text("apply_patch", envelope(...lines))).toEndWith("\n1\t1\n2\t4\n…\n5\t6\n…");
  expect(folder.text("f")).toBe("1\n4\n2\n3\n6\nseven\n");
});

test("keys of a data file are removed with their commas", async () => {
  const { folder, server } = serve({ "p.json": '{\n  "a": 1,\n  "b": 2,\n  "c": 3\n}\n' }, ["--allow-unread"]);
  await server.call("apply_patch", envelope("*** Update File: p.json", "*** Replace: b", "*** Replace: #c"));
  expect(folder.text("p.json")).toBe('{\n  "a": 1\n}\n');
});

test("line numbers need a file that has been seen, and lines that have not moved since", async () => {
  const { server } = serve({ f: "1\n2\n3\n" });
  const patches = [envelope("*** Add File: g", "*** Copy from: f:2"), envelope("*** Update File: f", "*** Replace: 2")];
  for (const patch of patches) expect((await server.fail("apply_patch", patch)).code).toBe("not_read");
  await server.call("read_file", { file_path: "f" });
  await server.call("edit_file", { file_path: "f", old_str: "1\n", new_str: "" });
  for (const patch of patches) expect((await server.fail("apply_patch", patch)).code).toBe("stale_revision");
});

test("a reference that cannot be followed changes nothing", async () => {
  const files = {
    "a.js": A,
    f: "1\n2\n",
    latin: bytes("caf\xe9\n"),
    secret: "s\n",
    "n.ipynb": '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}',
    "open.js": "function f() {\n  if (a) {\n",
  };
  const { folder, server } = serve(files, ["--allow-unread", "--deny", "secret"]);
  const before = contents(folder);
  const copy = (source) => ["*** Add File: g", `*** Copy from: ${source}`];
  for (const [lines, code, message] of [
    [copy("f"), "invalid_arguments", "a.ts:50-80"],
    [copy("f:2-1"), "invalid_arguments", "one range"],
    [copy("f:1-3"), "invalid_arguments", "2 lines"],
    [copy("gone:1"), "not_found", "gone"],
    [copy("../f:1"), "outside_roots", "outside"],
    [copy("secret:1"), "denied", "--deny"],
    [copy("latin:1"), "invalid_arguments", "encoding"],
    [copy("a.js#three"), "no_match", "three"],
    [copy("open.js#f"), "syntax_error", "uncertain"],
    [copy("n.ipynb:1"), "unsupported", "converted"],
    [["*** Update File: n.ipynb", "*** Replace: 1"], "unsupported", "notebook_edit"],
    [
      ["*** Add File: g", "+*** Copy from: a.js#one", "*** Update File: a.js", "*** Replace: one"],
      "invalid_arguments",
      "Remove the +",
    ],
    [["*** Update File: f", "*** Replace: 1", "@@", "+one"], "invalid_arguments", "with no @@"],
    [["*** Update File: f", "*** Move to: g", "*** Update File: g", "*** Replace: 1"], "invalid_arguments", "earlier"],
    [["*** Add File: g", "*** Replace: 1"], "invalid_arguments", "Update File"],
    [["*** Update File: f", "*** Replace: 1", "-1"], "invalid_arguments", "Only + lines"],
    [["*** Update File: f", "*** Replace: 1-2", "@@", "-2", "+3"], "invalid_arguments", "overlap"],
    [["*** Update File: f", "-1", "*** Update File: f", "*** Replace: 1"], "invalid_arguments", "earlier section"],
  ]) {
    const error = await server.fail("apply_patch", envelope(...lines));
    expect([lines, error.code, error.message]).toEqual([lines, code, expect.stringContaining(message)]);
  }
  const asUtf8 = { ...envelope(...copy("latin:1")), encoding: "utf-8" };
  expect((await server.fail("apply_patch", asUtf8)).message).toContain("bytes would be lost");
  const inEdit = { file_path: "f", command: "patch", ...envelope("*** Update File: f", "*** Replace: 1") };
  expect((await server.fail("edit_file", inEdit)).message).toContain("apply_patch");
  expect(contents(folder)).toEqual(before);
});

test("a patch that copies more than can be edited is refused", async () => {
  const { server } = serve({ f: `${"x".repeat(4 << 20)}\n` }, ["--allow-unread"]);
  const patch = envelope("*** Add File: g", ...Array(1000).fill("*** Copy from: f:1"));
  expect((await server.fail("apply_patch", patch)).code).toBe("too_large");
});

test("a marker may be miswritten a little, and a line that quotes one stays text", async () => {
  const { folder, server } = serve({ "a.js": A, doc: "*** Replace: 1\nold\n" }, ["--allow-unread"]);
  const moved = ["*** Add File: b.js", " *** Copy From: a.js#one ***", "*** Update File: a.js", "  *** replace: one"];
  await server.call("apply_patch", envelope(...moved));
  const quoting = envelope("*** Update File: doc", " *** Replace: 1", "-old", "+*** Copy from: a.js:1");
  expect((await server.call("apply_patch", quoting)).notes).toEqual([expect.stringContaining("Line 5")]);
  expect(contents(folder)).toEqual({
    "a.js": "const n = 1;\n\nfunction two() {}\n",
    "b.js": ONE,
    doc: "*** Replace: 1\n*** Copy from: a.js:1\n",
  });
});

test("a # may be in a folder's name, before a key that is a number, or in a private member's name", async () => {
  const files = { "C#/p.yaml": "a: x\nb: y\n2: z\n", "a.js": "class A {\n  m() {}\n  #m() {}\n}\n" };
  const { folder, server } = serve(files, ["--allow-unread"]);
  const copies = ["*** Add File: g", "*** Copy from: C#/p.yaml#2", "*** Copy from: C#/p.yaml:1"];
  await server.call("apply_patch", envelope(...copies, "*** Update File: a.js", "*** Replace: #m"));
  expect([folder.text("g"), folder.text("a.js")]).toEqual(["2: z\na: x\n", "class A {\n  m() {}\n}\n"]);
});

test("revisions holds for a file that is only copied from, even one that cannot be changed", async () => {
  const flags = ["--stateless", "--root", "root", "--allow-read", "other"];
  const { folder, server } = serve({ "root/x": "", "other/a.js": A }, flags);
  const file_path = folder.path("other/a.js");
  const copy = (part, revision) => ({
    ...envelope("*** Add File: g", `*** Copy from: ${file_path}${part}`),
    revisions: [{ file_path, revision }],
  });
  for (const part of [":3-6", "#one"])
    expect((await server.fail("apply_patch", copy(part, "0".repeat(16)))).code).toBe("stale_revision");
  const { revision } = await server.call("read_file", { file_path });
  expect((await server.call("apply_patch", copy(":3-6", revision))).notes).toEqual([]);
  expect(folder.text("root/g")).toBe(ONE);
});

test("a copy keeps to CRLF in a hunk that spells it out, and loses the BOM and encoding of its source", async () => {
  const files = { f: "1\r\n", wide: Buffer.from("\ufeffé\nz", "utf16le") };
  const { folder, server } = serve(files, ["--allow-unread"]);
  await server.call("apply_patch", envelope("*** Update File: f", " 1\r", "*** Copy from: wide:1-2"));
  expect(folder.text("f")).toBe("1\r\né\r\nz\r\n");
});

test("a copy says so if its lines hold more than the symbol", async () => {
  const { server } = serve({ "a.js": "let a; function f() {}\n" });
  const { notes } = await server.call("apply_patch", envelope("*** Add File: g", "*** Copy from: a.js#f"));
  expect(notes).toEqual([expect.stringContaining("other code")]);
});

test("a copy's path may have a # or a colon in its names", async () => {
  const { folder, server } = serve({ "a#1.js": A, "issue#7/b:c.txt": "1\n2\n" }, ["--allow-unread"]);
  const copies = ["a#1.js:8", "a#1.js#two", "issue#7/b:c.txt:2"].map((source) => `*** Copy from: ${source}`);
  await server.call("apply_patch", envelope("*** Add File: g", ...copies));
  expect(folder.text("g")).toBe("function two() {}\nfunction two() {}\n2\n");
});
