import { expect, test } from "bun:test";
import { contents, numberedLines } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

function editors(files, options = []) {
  const { folder, server } = serve(files, options);
  return {
    folder,
    server,
    edit: (command, path, rest = {}) =>
      server.call("run_tool", { name: "str_replace_based_edit_tool", arguments: { command, path, ...rest } }),
    operate: (type, path, diff) =>
      server.call("run_tool", { name: "apply_patch", arguments: { operation: { type, path, diff } } }),
  };
}

test("the text editor views files, ranges and folders, also under --read-only", async () => {
  const { edit } = editors({ "src/a.txt": "a\nb\nc\n" }, ["--read-only"]);
  expect((await edit("view", "src/a.txt")).text).toContain("1\ta\n2\tb\n3\tc");
  expect((await edit("view", "src/a.txt", { view_range: [2, -1] })).text).toMatch(/^.*\n2\tb\n3\tc\n?$/);
  expect((await edit("view", "src/a.txt", { view_range: [2, 2] })).text).not.toContain("3\tc");
  expect((await edit("view", "src", { view_range: null })).text).toContain("a.txt");
  expect((await edit("create", "new", { file_text: "" })).is_error).toBe(true);
});

test("the text editor creates, replaces, inserts and undoes", async () => {
  const { folder, edit } = editors({});
  for (const [command, rest, after] of [
    ["create", { file_text: "a\nb\n" }, "a\nb\n"],
    ["str_replace", { old_str: "a", new_str: "$&" }, "$&\nb\n"],
    ["str_replace", { old_str: "$&\n" }, "b\n"],
    ["insert", { insert_line: 0, insert_text: "top\n", new_str: null }, "top\nb\n"],
    ["insert", { insert_line: 0, new_str: "older" }, "older\ntop\nb\n"],
    ["undo_edit", {}, "top\nb\n"],
    ["create", { file_text: "" }, ""],
  ]) {
    expect((await edit(command, folder.path("dir/f"), rest)).is_error).toBe(false);
    expect(folder.text("dir/f")).toBe(after);
  }
});

test("the text editor meets the same rules, and its mistakes are named in its own terms", async () => {
  const files = { f: "a\nb\n", ".env": "KEY=1\n" };
  const { folder, edit } = editors(files);
  expect((await edit("str_replace", "f", { old_str: "a", new_str: "x" })).result.code).toBe("not_read");
  expect((await edit("view", ".env")).result.code).toBe("denied");
  await edit("view", "f", { view_range: [1, 1] });
  expect((await edit("create", "f", { file_text: "x" })).result.code).toBe("not_read");
  for (const [argument, ...call] of [
    ["command", "delete", "f"],
    ["path", "view", undefined],
    ["file_text", "create", "g"],
    ["old_str", "str_replace", "f", { new_str: "x" }],
    ["new_str", "str_replace", "f", { old_str: "a", insert_text: "x" }],
    ["insert_line", "insert", "f", { insert_text: "x" }],
    ["insert_text", "insert", "f", { insert_line: 1 }],
  ])
    expect((await edit(...call)).text).toStartWith(`invalid_arguments: ${argument} `);
  expect(contents(folder)).toEqual(files);
});

const CLASSES = "class A:\n  def f():\n    pass\nclass B:\n  def f():\n    pass\n";

test.each([
  ["no @@ and no last line break", "a\nb\n", " a\n-b\n+c", "a\nc\n"],
  ["stacked anchors", CLASSES, "@@ class B:\n@@   def f():\n-    pass\n+    go\n", CLASSES.replace(/pass\n$/, "go\n")],
  ["the end of the file", "x\ny\nx\n", "@@\n-x\n+z\n*** End of File\n", "x\ny\nz\n"],
  ["the envelope's last line", "a\n", "@@\n-a\n+b\n*** End Patch\n", "b\n"],
  ["a file with no last line break", "a\nb", "@@\n a\n-b\n+c\n", "a\nc"],
  ["an empty file", "", "@@\n+a\n", "a\n"],
  ["CRLF", "a\r\nb\r\n", "@@\n a\n-b\n+c\n", "a\r\nc\r\n"],
  [
    "context that quotes markers",
    "*** End Patch\n  *** Delete File: f\na\n",
    " *** End Patch\n   *** Delete File: f\n-a\n",
    "*** End Patch\n  *** Delete File: f\n",
  ],
])("update_file takes %s", async (_, before, diff, after) => {
  const { folder, operate } = editors({ f: before }, ["--allow-unread"]);
  expect((await operate("update_file", "f", diff)).is_error).toBe(false);
  expect(contents(folder)).toEqual({ f: after });
});

test("operations create, move and delete files", async () => {
  const { folder, operate } = editors({});
  await operate("create_file", "empty", "");
  await operate("create_file", "gone", "+x\n");
  await operate("create_file", "a b/c", "+one\n+\n+*** Delete File: empty");
  await operate("update_file", "a b/c", "*** Move to: d\n@@\n-one\n+1\n");
  await operate("delete_file", "gone");
  expect(contents(folder)).toEqual({ empty: "", d: "1\n\n*** Delete File: empty\n" });
  expect((await operate("create_file", "d", "+x\n")).result.code).toBe("already_exists");
});

test("neither a path nor a diff can reach another file", async () => {
  const files = { f: "a\n", other: "b\n" };
  const { folder, operate } = editors(files, ["--allow-unread"]);
  for (const path of ["new\n*** Delete File: other", "other ", " other", "other ***", "", undefined])
    expect((await operate("delete_file", path)).result.code).toBe("invalid_arguments");
  const markers = ["Delete File: other", "Add File: new", "Copy from: other:1", "Replace: 1", "Move to: new"];
  for (const marker of [...markers, "End Patch\n*** Begin Patch\n*** Delete File: other"]) {
    for (const indent of ["", " ", "\t", "\r"]) {
      expect((await operate("update_file", "f", `-a\n+c\n${indent}*** ${marker}\n`)).is_error).toBe(true);
      expect((await operate("create_file", "g", `+c\n${indent}*** ${marker}\n`)).is_error).toBe(true);
    }
  }
  expect((await operate("rename_file", "f", "")).result.code).toBe("invalid_arguments");
  expect(contents(folder)).toEqual(files);
});

test.each([[[]], [["--stateless"]]])(
  "an operation on an unread file applies when it is sent again %p",
  async (options) => {
    const { folder, operate } = editors({ f: "a\nb\n", g: "old\n" }, options);
    const { text } = await operate("update_file", "f", "@@\n-b\n+c\n");
    expect(text).toMatch(/^not_read: .*send the same call again/);
    expect(text).not.toContain("plan");
    expect((await operate("update_file", "f", "@@\n-b\n+c\n")).is_error).toBe(false);

    expect((await operate("delete_file", "g")).text).toContain("old");
    folder.write("g", "newer\n");
    expect((await operate("delete_file", "g")).text).toContain("newer");
    expect((await operate("delete_file", "g")).is_error).toBe(false);
    expect(contents(folder)).toEqual({ f: "a\nc\n" });
  },
);

test("after another program's change, an operation shows it and can be sent again", async () => {
  const { folder, server, operate } = editors({});
  await operate("create_file", "f", "+a\n+b\n");
  folder.write("f", "theirs\nb\n");
  const { text } = await operate("update_file", "f", "-b\n+c\n");
  expect(text).toMatch(/^stale_revision: .*send the same call again/);
  expect(text).toContain("+theirs");
  expect((await operate("update_file", "f", "-b\n+c\n")).is_error).toBe(false);
  expect((await operate("update_file", "f", "-c\n+d\n")).is_error).toBe(false);
  expect(folder.text("f")).toBe("theirs\nd\n");
  expect((await server.fail("write_file", { file_path: "f", content: "" })).code).toBe("stale_revision");
});

test("sending it again does not delete a file that is too long to show", async () => {
  const { folder, operate } = editors({ f: numberedLines(3000) });
  for (const _ of [1, 2]) expect((await operate("delete_file", "f")).text).toContain("too long to show");
  expect(folder.text("f")).toBe(numberedLines(3000));
});

test("the text editor refuses what its command would not use, but takes fillers and repeats", async () => {
  const files = { f: "x\ny\nx\n" };
  const { folder, edit } = editors(files, ["--allow-unread"]);
  for (const [argument, command, rest] of [
    ["view_range", "str_replace", { old_str: "x", new_str: "y", occurrence: 1, view_range: [3, 4] }],
    ["new_str", "create", { file_text: "", new_str: "real text" }],
    ["content", "create", { file_text: "", content: "real text" }],
    ["file_path", "create", { file_text: "", file_path: "g" }],
    ["old_str", "insert", { insert_line: 1, insert_text: "a", old_str: "y" }],
    ["new_str", "insert", { insert_line: 1, insert_text: "a", new_str: "b" }],
  ])
    expect((await edit(command, "f", rest)).text).toStartWith(`invalid_arguments: ${argument} `);
  expect(contents(folder)).toEqual(files);

  const texts = { file_text: "", old_str: "", new_str: "", insert_text: null };
  for (const numbers of [
    { view_range: [0, 0], insert_line: 0 },
    { view_range: "[]", insert_line: "0" },
  ]) {
    for (const [command, rest] of [
      ["create", { file_text: "a\n" }],
      ["view", {}],
      ["str_replace", { old_str: "a", new_str: "b" }],
      ["insert", { insert_text: "top", new_str: "top" }],
    ])
      expect((await edit(command, "f", { ...texts, ...numbers, ...rest })).text).not.toMatch(/invalid|Note/);
    expect(folder.text("f")).toBe("top\nb\n");
  }
});

test("the text editor's model gets no marks, and is told how to read on in its own terms", async () => {
  const { edit } = editors({ crlf: "a\r\nb\r\n", long: numberedLines(2500), "f.js": "function f() {}\n" });
  for (const path of [".", "f.js:outline", "crlf:raw"])
    expect((await edit("view", path)).text).not.toContain("Ignored");
  expect((await edit("insert", "crlf", { insert_line: 1, insert_text: "x" })).text).toEndWith("\n1\ta\n…\n3\tb");
  for (const rest of [{}, { view_range: [1, -1] }])
    expect((await edit("view", "long", rest)).text).toContain("continue with view_range=[2001, -1]\n");
  expect((await edit("view", ".", { view_range: [1, 1] })).text).toContain("continue with view_range=[2, -1]\n");
});

test("an operation's errors cite no line of the envelope around it", async () => {
  const { operate } = editors({ f: "a\n" }, ["--allow-unread"]);
  for (const [type, path, diff, words] of [
    ["update_file", "f", "", "diff is empty"],
    ["update_file", "f", "@@ a\n", "hunk 1 (its end)"],
    ["update_file", "f", "-a\noops\n", '"oops"'],
    ["update_file", "f", "-z\n+b\n", "unk 1"],
    ["create_file", "g", "-z\n", "invalid_arguments"],
  ]) {
    const { text } = await operate(type, path, diff);
    expect(text).toContain(words);
    expect(text).not.toMatch(/at line \d|of the patch|End Patch/);
  }
});
