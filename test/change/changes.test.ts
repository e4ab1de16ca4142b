import { describe, expect, test } from "bun:test";
import { appendFileSync, chmodSync, cpSync, existsSync, lstatSync, readdirSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { cleanUp } from "../support/cleanup.ts";
import { git } from "../support/git.ts";
import { numberedLines, scratch, snapshot } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const UNREAD = ["--allow-unread"];
const undo = { action: "undo" };
const edit = (server, file_path, old_str, new_str) => server.call("edit_file", { file_path, old_str, new_str });

test("every write is a numbered step, and list, diff and path follow them", async () => {
  const { folder, server } = serve({ a: "1\n", "d/b": "2\n" }, UNREAD);
  expect((await edit(server, "a", "1", "one")).step).toBe(1);
  expect((await edit(server, "a", "one", "one")).step).toBeUndefined();
  expect((await server.call("move_file", { file_path: "a", destination: "c" })).step).toBe(2);
  expect((await server.call("apply_patch", { patch: "--- d/b\n+++ d/b\n@@\n-2\n+two\n" })).step).toBe(3);
  expect((await server.call("changes")).steps).toMatchObject([
    { step: 1, tool: "edit_file", files: [folder.path("a")] },
    { step: 2, tool: "move_file", files: [folder.path("a"), folder.path("c")] },
    { step: 3, tool: "apply_patch", files: [folder.path("d/b")] },
  ]);
  expect((await server.call("changes", { path: "c" })).steps.map(({ step }) => step)).toEqual([1, 2]);
  const { diff } = await server.call("changes", { action: "diff", since: 3 });
  expect(diff).toBe("--- a/d/b\n+++ b/d/b\n@@ -1,1 +1,1 @@\n-2\n+two\n");
  await server.text("move_file", { file_path: "c", destination: "e" });
  expect(await server.text("changes", { since: 4 })).toBe("1 step\n4 move_file: c, e");
});

test("the diff is net, and leaves out other programs' changes", async () => {
  const { folder, server } = serve({ a: numberedLines(20) }, UNREAD);
  await edit(server, "a", "line 1\n", "first\n");
  folder.write("a", folder.text("a").replace("line 10", "theirs"));
  await server.call("read_file", { file_path: "a" });
  await edit(server, "a", "first", "top");
  await edit(server, "a", "line 20", "end");
  appendFileSync(folder.path("a"), "theirs\n");
  const { diff } = await server.call("changes", { action: "diff" });
  expect(diff.match(/^[-+]\w.*/gm)).toEqual(["-line 1", "+top", "-line 20", "+end"]);
});

describe("undo", () => {
  test("goes back a step at a time, and can itself be undone", async () => {
    const { folder, server } = serve({ a: "0" }, UNREAD);
    await edit(server, "a", "0", "1");
    await edit(server, "a", "1", "2");
    expect(await server.call("changes", { ...undo, dry_run: true })).toMatchObject({ files: [{ dry_run: true }] });
    const texts = [];
    for (const since of [undefined, undefined, 4, undefined]) {
      await server.call("changes", { ...undo, since });
      texts.push(folder.text("a"));
    }
    expect(texts).toEqual(["1", "0", "1", "0"]);
    expect((await server.fail("changes", undo)).code).toBe("nothing_to_undo");
  });

  test.each([
    ["changes", { ...undo, path: "a" }],
    ["edit_file", { file_path: "a", command: "undo_edit" }],
  ])("does not bring back an earlier step that %s has taken back since", async (tool, args) => {
    const { folder, server } = serve({ a: "0", b: "0" }, UNREAD);
    await edit(server, "a", "0", "1");
    await edit(server, "b", "0", "1");
    await server.call(tool, args);
    await server.call("changes", undo);
    expect([folder.text("a"), folder.text("b")]).toEqual(["0", "0"]);
    expect((await server.fail("changes", undo)).code).toBe("nothing_to_undo");
  });

  test("does not need the name of a folder whose move it has taken back", async () => {
    const { folder, server } = serve({ "d/a": "0" }, UNREAD);
    await edit(server, "d/a", "0", "1");
    await server.call("move_file", { file_path: "d", destination: "e" });
    await server.call("changes", undo);
    folder.write("e", "theirs");
    expect((await server.call("changes", undo)).files.map(({ path }) => path)).toEqual([folder.path("d/a")]);
    expect(folder.text("d/a")).toBe("0");
  });

  test("gives a file back a name that a folder has had since", async () => {
    const { folder, server } = serve({ b: "0", "d/a": "" }, UNREAD);
    await server.call("move_file", { file_path: "b", destination: "c" });
    await server.call("move_file", { file_path: "d", destination: "b" });
    await server.call("move_file", { file_path: "b", destination: "e" });
    await server.call("changes", { ...undo, path: "c" });
    expect([readdirSync(folder.root).sort(), folder.text("b")]).toEqual([["b", "e"], "0"]);
  });

  test("renames a file into a folder that it has to make again", async () => {
    const { folder, server } = serve({ a: "0" }, UNREAD);
    await server.call("move_file", { file_path: "a", destination: "d/e/a" });
    const { step } = await server.call("changes", undo);
    const { files } = await server.call("changes", { ...undo, since: step });
    expect(files).toMatchObject([{ action: "moved", path: folder.path("d/e/a") }]);
  });

  test("takes no notice of a folder's move that has been taken back", async () => {
    const { folder, server } = serve({ b: "b", "d/x": "x" }, UNREAD);
    await server.call("move_file", { file_path: "b", destination: "e/x" });
    const { step } = await server.call("changes", undo);
    await server.call("move_file", { file_path: "d", destination: "e" });
    await server.call("changes", { ...undo, since: step });
    await server.call("changes", undo);
    expect([folder.text("b"), folder.text("d/x")]).toEqual(["b", "x"]);
  });

  test("leaves undo_edit nothing to do with a folder that it has made again", async () => {
    const { server } = serve({}, UNREAD);
    await server.call("write_file", { file_path: "d/a", content: "" });
    const { step } = await server.call("changes", undo);
    await server.call("changes", { ...undo, since: step });
    expect((await server.fail("edit_file", { file_path: "d", command: "undo_edit" })).code).toBe("nothing_to_undo");
  });

  test("takes back a move whose edit undo_edit has taken back", async () => {
    const { folder, server } = serve({ a: "0\n" }, UNREAD);
    const patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-0\n+1\n*** End Patch";
    await server.call("apply_patch", { patch });
    await server.call("edit_file", { file_path: "b", command: "undo_edit" });
    await server.call("changes", undo);
    expect([readdirSync(folder.root), folder.text("a")]).toEqual([["a"], "0\n"]);
  });

  test("finishes what a person has partly taken back", async () => {
    const { folder, server } = serve({ a: "old\n-\nold\n" }, UNREAD);
    await server.call("replace_in_files", { pattern: "old", replacement: "new" });
    folder.write("a", "old\n-\nnew\n");
    await server.call("changes", undo);
    expect(folder.text("a")).toBe("old\n-\nold\n");
  });

  test.each(["utf8", "utf16le"])("puts no line before a BOM that a %s save has added", async (encoding) => {
    const { folder, server } = serve({ a: "1\n2\n3\n" }, UNREAD);
    await edit(server, "a", "1\n", "");
    folder.write("a", Buffer.from("\ufeff2\n3\n", encoding));
    expect((await server.fail("changes", undo)).code).toBe("stale_revision");
  });

  test("skips a step that undo_edit has taken back", async () => {
    const { folder, server } = serve({ a: "0", b: "0" }, UNREAD);
    await edit(server, "a", "0", "1");
    await edit(server, "b", "0", "1");
    await server.call("edit_file", { file_path: "b", command: "undo_edit" });
    await server.call("changes", undo);
    expect([folder.text("a"), folder.text("b")]).toEqual(["0", "0"]);
  });

  test.each([
    ["changes", undo],
    ["edit_file", { file_path: "a", command: "undo_edit", rebase: true }],
  ])("by %s keeps a later change to the next line, and its mode", async (tool, args) => {
    const { folder, server } = serve({ a: "a\nb\nc\n" });
    await server.call("read_file", { file_path: "a" });
    await edit(server, "a", "b", "ours");
    folder.write("a", "top\na\nours\ntheirs\n");
    chmodSync(folder.path("a"), 0o600);
    await server.call(tool, args);
    expect([folder.text("a"), lstatSync(folder.path("a")).mode & 0o777]).toEqual(["top\na\nb\ntheirs\n", 0o600]);
    expect((await server.fail("write_file", { file_path: "a", content: "" })).code).toBe("stale_revision");
  });

  test("changes nothing if another program touched the same lines or a created file, and names them", async () => {
    const { folder, server } = serve({ a: "old\n", b: "old\n" }, UNREAD);
    await server.call("replace_in_files", { pattern: "old", replacement: "new" });
    await server.call("write_file", { file_path: "made", content: "x\n" });
    folder.write("b", "new, theirs\n");
    appendFileSync(folder.path("made"), "theirs\n");
    expect(await server.fail("changes", { ...undo, since: 1 })).toMatchObject({
      code: "stale_revision",
      paths: [folder.path("b"), folder.path("made")],
    });
    expect(folder.text("a")).toBe("new\n");
    await server.call("changes", { ...undo, path: "a" });
    expect(folder.text("a")).toBe("old\n");
  });

  test.each([
    ["delete_file", { file_path: "a" }],
    ["move_file", { file_path: "a", destination: "b" }],
  ])("of %s does not take a name that is in use", async (tool, args) => {
    const { folder, server } = serve({ a: "ours" }, UNREAD);
    await server.call(tool, args);
    folder.write("a", "theirs");
    expect([(await server.fail("changes", undo)).code, folder.text("a")]).toEqual(["already_exists", "theirs"]);
  });

  test("leaves a folder that others have put a file in, and follows a file into a moved folder", async () => {
    const { folder, server } = serve({ "d/a": "0" }, UNREAD);
    await edit(server, "d/a", "0", "1");
    await server.call("move_file", { file_path: "d", destination: "e" });
    await server.call("write_file", { file_path: "new/b", content: "" });
    folder.write("new/theirs", "");
    await server.call("changes", undo);
    await server.call("changes", { ...undo, path: "e/a" });
    expect([readdirSync(folder.path("new")), folder.text("e/a"), existsSync(folder.path("d"))]).toEqual([
      ["theirs"],
      "0",
      false,
    ]);
  });

  test("of a step whose contents are gone is nothing_to_undo, and list says so", async () => {
    const { server } = serve({ large: "x".repeat(33 << 20) }, UNREAD, { env: { FILEWRIGHT_HISTORY_MIB: "16" } });
    const { revision } = await server.call("md5_file", { file_path: "large" });
    await server.call("delete_file", { file_path: "large", revision });
    expect((await server.fail("changes", undo)).code).toBe("nothing_to_undo");
    expect((await server.call("changes")).notes).toEqual([expect.stringMatching(/Step 1: Not kept.* large/)]);
  });
});

describe("an undo that path narrows", () => {
  const move = (server, file_path, destination) => server.call("move_file", { file_path, destination });

  test("passes over a folder that was made on the way, once a file has its name", async () => {
    const { folder, server } = serve({ a: "a\n" }, UNREAD);
    await edit(server, "a", "a", "edited");
    await move(server, "a", "b/x");
    await server.call("changes", undo);
    await server.call("write_file", { file_path: "b", content: "b\n" });
    await server.call("changes", { ...undo, since: 1, path: "a" });
    expect([folder.text("a"), folder.text("b")]).toEqual(["a\n", "b\n"]);
  });

  test("follows a moved folder into a later move that stays", async () => {
    const { folder, server } = serve({ "p/d/x": "x\n" }, UNREAD);
    await edit(server, "p/d/x", "x", "edited");
    await move(server, "p/d", "p/e");
    await move(server, "p", "q");
    await server.call("changes", { ...undo, since: 1, path: "q/e" });
    expect([readdirSync(folder.path("q")), folder.text("q/d/x")]).toEqual([["d"], "x\n"]);
  });
});

describe("undos by either tool", () => {
  const undoEdit = { file_path: "a", command: "undo_edit" };

  test("each go one step further back", async () => {
    const { folder, server } = serve({ a: "0" }, UNREAD);
    for (let step = 0; step < 4; step++) await edit(server, "a", `${step}`, `${step + 1}`);
    const texts = [];
    for (const args of [undo, undoEdit, undo, undoEdit]) {
      await server.call(args === undo ? "changes" : "edit_file", args);
      texts.push(folder.text("a"));
    }
    expect(texts).toEqual(["3", "2", "1", "0"]);
    expect((await server.fail("edit_file", undoEdit)).code).toBe("nothing_to_undo");
    expect((await server.fail("changes", undo)).code).toBe("nothing_to_undo");
  });

  test("take back what has been redone", async () => {
    const { folder, server } = serve({ a: "0" }, UNREAD);
    await edit(server, "a", "0", "1");
    const { step } = await server.call("edit_file", undoEdit);
    await server.call("changes", { ...undo, since: step });
    expect(folder.text("a")).toBe("1");
    await server.call("edit_file", undoEdit);
    expect(folder.text("a")).toBe("0");
  });
});

describe("undo_edit of a file that has been moved", () => {
  const move = (server, file_path, destination) => server.call("move_file", { file_path, destination });
  const undoEdit = (server, file_path) => server.call("edit_file", { file_path, command: "undo_edit" });

  test("takes back its moves along with its creation, but not those of a file that took its name", async () => {
    const { folder, server } = serve({ other: "0" }, UNREAD);
    await server.call("write_file", { file_path: "a", content: "new" });
    await move(server, "a", "b");
    await move(server, "other", "a");
    await move(server, "b", "d/c");
    await move(server, "d", "e");
    await undoEdit(server, "e/c");
    await server.call("changes", undo);
    await server.call("changes", undo);
    expect([existsSync(folder.path("a")), folder.text("other")]).toEqual([false, "0"]);
    expect((await server.fail("changes", undo)).code).toBe("nothing_to_undo");
  });

  test("does not redo an edit that was undone under another name", async () => {
    const { folder, server } = serve({ a: "0" }, UNREAD);
    await move(server, "a", "b");
    await edit(server, "b", "0", "1");
    await server.call("changes", undo);
    await server.call("changes", undo);
    expect((await server.fail("edit_file", { file_path: "a", command: "undo_edit" })).code).toBe("nothing_to_undo");
    expect([readdirSync(folder.root), folder.text("a")]).toEqual([["a"], "0"]);
  });

  test("does not claim to have removed the folder that was moved", async () => {
    const { folder, server } = serve({}, UNREAD);
    await server.call("write_file", { file_path: "d/a", content: "" });
    await move(server, "d", "e");
    await undoEdit(server, "e/a");
    await server.call("changes", { ...undo, since: 1 });
    expect(readdirSync(folder.root)).toEqual([]);
  });
});

test("a diff does not call a file renamed that another program put in a moved folder", async () => {
  const { folder, server } = serve({ "d/ours": "1\n" }, UNREAD);
  await server.call("move_file", { file_path: "d", destination: "e" });
  folder.write("e/theirs", "2\n");
  folder.write("e/edited", "3\n");
  await edit(server, "e/edited", "3", "three");
  const { diff } = await server.call("changes", { action: "diff" });
  expect(diff.match(/^(rename|---|\+\+\+) .*/gm)).toEqual([
    "--- a/e/edited",
    "+++ b/e/edited",
    "rename from d/ours",
    "rename to e/ours",
  ]);
});

test("it needs a session that can write", async () => {
  for (const flag of ["--stateless", "--read-only"])
    expect((await serve({}, [flag]).server.call("server_info")).tools).not.toContain("changes");
});

test("any run of changes gives a diff that git applies, and can be undone and redone exactly", async () => {
  const name = fc.constantFrom("a", "b", "c", "d", "e", "d/a", "d/x", "e/a", "e/x", "d/e/a", "link");
  const word = fc.constantFrom("one", "two", "three");
  const calls = fc.array(
    fc.oneof(
      fc.tuple(name, word).map(([file_path, content]) => ["write_file", { file_path, content: `${content}\nmore\n` }]),
      fc
        .tuple(name, word)
        .map(([file_path, new_str]) => ["edit_file", { file_path, command: "insert", insert_line: 1, new_str }]),
      {
        arbitrary: fc.tuple(name, name).map(([file_path, destination]) => ["move_file", { file_path, destination }]),
        weight: 4,
      },
      { arbitrary: name.map((file_path) => ["delete_file", { file_path }]), weight: 2 },
      fc.tuple(word, word).map(([pattern, replacement]) => ["replace_in_files", { pattern, replacement }]),
      name.map((path) => [
        "apply_patch",
        { patch: `diff --git a/${path} b/${path}\nold mode 100644\nnew mode 100755\n` },
      ]),
      name.map((file_path) => ["edit_file", { file_path, command: "undo_edit" }]),
      fc.constant(["changes", undo]),
    ),
    { minLength: 10, maxLength: 30 },
  );
  const property = fc.asyncProperty(calls, async (each) => {
    const { folder, server } = serve({ a: "one\r\ntwo\r\n", b: "two\nthree", "d/a": "one\n", "d/x": "" }, UNREAD);
    chmodSync(folder.path("b"), 0o750);
    symlinkSync("nowhere", folder.path("link"));
    const copy = scratch();
    cpSync(folder.root, copy.root, { recursive: true, verbatimSymlinks: true });
    const before = snapshot(folder.root, { folders: true });
    await server.call("write_file", { file_path: "c", content: "one\n" });
    for (const [tool, args] of each) {
      const { error } = await server.request(tool, args);
      if (tool === "changes" && error) expect(error.data.code).toBe("nothing_to_undo");
    }
    const after = snapshot(folder.root, { folders: true });

    const { diff } = await server.call("changes", { action: "diff" });
    // git cannot put a file where a folder was in one patch, or the other way round.
    const swapsKinds = [
      [before, after],
      [after, before],
    ].some(([a, b]) => a.some((entry) => b.some((other) => other.startsWith(`${entry.split(" ")[0]}/ `))));
    if (!swapsKinds) {
      const patch = scratch({ patch: diff });
      git(copy, "apply", "--allow-empty", patch.path("patch"));
      expect(snapshot(copy.root, { folders: false })).toEqual(snapshot(folder.root, { folders: false }));
    }

    const { step } = await server.call("changes", { ...undo, since: 1 });
    expect(snapshot(folder.root, { folders: true })).toEqual(before);
    if (step) await server.call("changes", { ...undo, since: step });
    expect(snapshot(folder.root, { folders: true })).toEqual(after);
    await cleanUp();
  });
  await fc.assert(property, { seed: 14, endOnFailure: true, numRuns: Number(process.env.FILEWRIGHT_ROUNDS ?? 25) });
}, 600_000);
