import { expect, test } from "bun:test";
import { chmodSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { git } from "../support/git.ts";
import { contents, scratch } from "../support/scratch.ts";
import { connect, serve } from "../support/server.ts";

const envelope = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");
const update = (path, from, to) => `*** Update File: ${path}\n@@\n-${from}\n+${to}`;

test("an envelope adds, updates, moves and deletes", async () => {
  const { folder, server } = serve({ b: "one\r\ntwo\r\n", c: "c\n", d: "d\n" }, ["--allow-unread"]);
  const patch = envelope(
    "*** Add File: new/a",
    "+a",
    "+",
    "",
    update("b", "two", "2"),
    "*** Update File: c",
    "*** Move to: moved/c",
    "-c",
    "+C",
    "*** End of File",
    "*** Delete File: d",
  );
  const before = contents(folder);
  const dry = await server.call("apply_patch", { patch, dry_run: true });
  expect(contents(folder)).toEqual(before);
  const { files } = await server.call("apply_patch", { patch });
  expect(contents(folder)).toEqual({ "new/a": "a\n\n", b: "one\r\n2\r\n", "moved/c": "C\n" });
  expect(files.map(({ action }) => action)).toEqual(["created", "changed", "moved", "deleted"]);
  expect(files.map(({ revision }) => revision)).toEqual(dry.files.map(({ revision }) => revision));
});

test("a git diff with renames, copies, modes, empty files and odd names gives git's tree, and so do our diffs", async () => {
  const long = (word) => `${word}\n`.repeat(20);
  const original = {
    "sp ace.txt": "a\n",
    'é "q"\t.txt': "b\n",
    old: long("renamed"),
    source: long("copied"),
    gone: "x\n",
    hollow: "",
    run: "x\n",
  };
  const theirs = scratch(original);
  git(theirs, "init");
  git(theirs, "add", "-A");
  git(theirs, "commit", "-m", "one");
  git(theirs, "rm", "old", "gone", "hollow");
  const changes = {
    "sp ace.txt": "A",
    'é "q"\t.txt': "B\n",
    "n/e w": `${long("renamed")}more\n`,
    source: `${long("copied")}1\n`,
    zcopy: `${long("copied")}2\n`,
  };
  for (const [name, content] of Object.entries(changes)) theirs.write(name, content);
  chmodSync(theirs.path("run"), 0o755);
  git(theirs, "add", "-A");
  git(theirs, "commit", "-m", "two");

  const ours = scratch(original);
  const { files } = await connect(ours, ["--allow-unread"]).call("apply_patch", {
    patch: git(theirs, "format-patch", "-1", "-C", "--stdout"),
  });
  expect(contents(ours)).toEqual(contents(theirs));
  expect(statSync(ours.path("run")).mode & 0o100).toBe(0o100);

  const again = scratch(original);
  again.write(".git.diff", files.map(({ diff }) => diff).join(""));
  git(again, "apply", ".git.diff");
  expect(contents(again)).toEqual(contents(theirs));
});

test("two sections for one file both apply, and a move onto itself is an update", async () => {
  const { folder, server } = serve({ f: "a\nb\n" });
  await server.call("read_file", { file_path: "f" });
  expect(
    (await server.call("apply_patch", { patch: envelope(update("f", "a", "A"), update("./f", "b", "B")) })).files,
  ).toHaveLength(1);
  await server.call("apply_patch", { patch: envelope("*** Update File: f", "*** Move to: ./f", "@@", "-A", "+1") });
  expect(contents(folder)).toEqual({ f: "1\nB\n" });
});

test("a name that a move or deletion frees can be used again", async () => {
  const { folder, server } = serve({ a: "a\n", b: "b\n", c: "c\n" }, ["--allow-unread"]);
  const patch = envelope(
    "*** Delete File: b",
    "*** Update File: a",
    "*** Move to: b",
    "*** Add File: a",
    "+new",
    "*** Delete File: c",
    "*** Add File: c/inner",
    "+inner",
  );
  await server.call("apply_patch", { patch });
  expect(contents(folder)).toEqual({ a: "new\n", b: "a\n", "c/inner": "inner\n" });
});

test("if one file cannot take its part, none changes, and the error says where", async () => {
  const files = { a: "a\n", b: "b\n", c: "c\n", locked: "l\n" };
  const { folder, server } = serve(files, ["--allow-unread"]);
  chmodSync(folder.path("locked"), 0o444);
  const middles = [
    [update("b", "x", "y"), "no_match", "b: hunk 1 (line 7 of the patch)"],
    [update("locked", "l", "y"), "denied", "locked"],
    [update("missing", "x", "y"), "not_found", "missing"],
    ["*** Add File: b\n+x", "already_exists", "b exists"],
    ["*** Update File: b\n*** Move to: locked", "already_exists", "locked exists"],
    ["*** Add File: b/inner\n+x", "already_exists", "b is a file"],
    ["*** Add File: new\nno plus", "invalid_arguments", "line 7"],
    ["*** Rename File: b", "invalid_arguments", "line 6"],
  ];
  for (const [middle, code, message] of middles) {
    const error = await server.fail("apply_patch", {
      patch: envelope(update("a", "a", "A"), middle, update("c", "c", "C")),
    });
    expect(error).toMatchObject({ code, message: expect.stringContaining(message) });
    expect(contents(folder)).toEqual(files);
  }
  expect((await server.fail("apply_patch", { patch: `*** Begin Patch\n${update("a", "a", "A")}` })).message).toContain(
    "*** End Patch",
  );
  expect((await server.fail("apply_patch", { patch: "--- a/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-other\n" })).code).toBe(
    "no_match",
  );
  expect(
    (await server.fail("apply_patch", { patch: "diff --git a/a b/a\nindex 1..2\nBinary files a/a and b/a differ\n" }))
      .code,
  ).toBe("unsupported");
});

test("each file needs its revision, given or remembered, and each can be undone", async () => {
  const { folder, server } = serve({ a: "a\n", b: "b\n" });
  const patch = envelope(update("a", "a", "A"), "*** Delete File: b");
  await server.call("read_file", { file_path: "a" });
  expect((await server.fail("apply_patch", { patch })).code).toBe("not_read");
  expect(
    (await server.fail("apply_patch", { patch, revisions: [{ file_path: "b", revision: "0".repeat(12) }] })).code,
  ).toBe("stale_revision");
  const { revision } = await server.call("md5_file", { file_path: "b" });
  await server.call("apply_patch", { patch, revisions: [{ file_path: "./b", revision }] });
  for (const file_path of ["a", "b"]) await server.call("edit_file", { file_path, command: "undo_edit" });
  expect(contents(folder)).toEqual({ a: "a\n", b: "b\n" });
});

test("a symlink that the patch moves leads nothing out of the root", async () => {
  const folder = scratch({ "root/deep/keep": "", "out/keep": "" });
  symlinkSync("..", folder.path("root/deep/up"));
  const patch = envelope("*** Update File: deep/up", "*** Move to: up", "*** Add File: up/out/x", "+x");
  expect((await connect(folder, ["./root"]).fail("apply_patch", { patch })).message).toContain("up is a symlink");
  expect([readdirSync(folder.path("out")), readdirSync(folder.path("root"))]).toEqual([["keep"], ["deep"]]);
});

test("wrong counts swallow no header, and a name is never shortened by guesswork", async () => {
  const { folder, server } = serve({ p: "1\n2\n", q: "q\n", r: "r\n", "lib/i": "i\n", i: "i\n" }, ["--allow-unread"]);
  const sections = [
    "--- a/p\n+++ b/p\n@@ -1,3 +1,3 @@\n 1\n-2\n+two",
    "--- a/q\n+++ b/q\n@@ -1,7 +1,7 @@\n-q\n+Q",
    "--- a/r\n+++ /dev/null",
    "--- src/i\n+++ lib/i\n@@\n-i\n+I",
  ];
  await server.call("apply_patch", { patch: sections.join("\n") });
  expect(contents(folder)).toEqual({ p: "1\ntwo\n", q: "Q\n", "lib/i": "I\n", i: "i\n" });
});

test("a dry run refuses what the real one would, and a huge patch keeps the budget", async () => {
  const { server } = serve({ a: "a\n", b: "b\n" });
  const move = (from, to) => `*** Update File: ${from}\n*** Move to: ${to}`;
  expect(
    (
      await server.fail("apply_patch", {
        patch: envelope(move("a", "t"), move("b", "a"), move("t", "b")),
        dry_run: true,
      })
    ).code,
  ).toBe("unsupported");
  expect((await server.fail("write_file", { file_path: "a/x/y", content: "", dry_run: true })).code).toBe(
    "already_exists",
  );
  const patch = envelope(...Array.from({ length: 1500 }, (_, index) => `*** Add File: f${index}\n+x`));
  expect((await server.text("apply_patch", { patch, dry_run: true, max_output_bytes: 2000 })).length).toBeLessThan(
    2100,
  );
});
