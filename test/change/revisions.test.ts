import { describe, expect, test } from "bun:test";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { numberedLines } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const file_path = "a";
const replace = (old_str, new_str, more) => ({ file_path, old_str, new_str, ...more });
const setLine = (line, more) => ({
  file_path,
  command: "replace_lines",
  start_line: line,
  end_line: line,
  new_str: "set",
  ...more,
});
const undo = { file_path, command: "undo_edit" };

async function afterRead(content, args) {
  const served = serve({ a: content }, args);
  return { ...served, revision: (await served.server.call("read_file", { file_path })).revision };
}

describe("a change needs the revision that it is based on", () => {
  test("a search, a hash or an error is no read", async () => {
    const { server } = serve({ a: "x\n" });
    await server.call("search_local", { query: "x" });
    await server.call("md5_file", { file_path });
    await server.fail("edit_file", { file_path, command: "view", anchor: "missing" });
    expect((await server.fail("edit_file", replace("x", "y"))).code).toBe("not_read");
    expect((await server.fail("write_file", { file_path, content: "" })).code).toBe("not_read");
    expect((await server.fail("delete_file", { file_path })).code).toBe("not_read");
  });

  test("12 to 64 digits are taken, with or without the prefix", async () => {
    const { server } = serve({ a: "x" });
    const digest = new Bun.CryptoHasher("sha256").update("x").digest("hex");
    const attempt = (revision) => server.request("edit_file", replace("x", "y", { revision, dry_run: true }));
    for (const revision of [digest, digest.slice(0, 12), `sha256:${digest.toUpperCase()}`])
      expect((await attempt(revision)).error).toBeUndefined();
    expect((await attempt(digest.slice(0, 11))).error.data.code).toBe("invalid_arguments");
    expect((await attempt(`${digest.slice(0, 63)}0`)).error.data.code).toBe("stale_revision");
  });

  test("a touch is no change; a byte changed with the time put back is one", async () => {
    const { folder, server } = await afterRead("one\ntwo\n");
    utimesSync(folder.path("a"), 5, 5);
    const { revision } = await server.call("edit_file", replace("one", "1"));
    const { atime, mtime } = statSync(folder.path("a"));
    folder.write("a", "1\ntwO\n");
    utimesSync(folder.path("a"), atime, mtime);
    const stale = await server.fail("edit_file", replace("1", "uno"));
    expect(stale).toMatchObject({
      code: "stale_revision",
      expected: revision,
      diff: expect.stringContaining("-two\n+twO\n"),
    });
    expect(await server.text("edit_file", replace("1", "uno", { revision }))).toMatch(/^stale_revision: .*\n\+twO/s);
    await server.call("edit_file", replace("1", "uno", { revision: stale.current }));
    expect(folder.text("a")).toBe("uno\ntwO\n");
  });

  test("a revision for a file that is gone is not_found", async () => {
    const { folder, server, revision } = await afterRead("x");
    rmSync(folder.path("a"));
    expect((await server.fail("write_file", { file_path, content: "y", revision })).code).toBe("not_found");
    expect((await server.fail("edit_file", replace("x", "y", { revision }))).code).toBe("not_found");
  });

  test("--allow-unread still checks a remembered one", async () => {
    const { folder, server } = await afterRead("x", ["--allow-unread"]);
    folder.write("a", "xx");
    expect((await server.fail("write_file", { file_path, content: "y" })).code).toBe("stale_revision");
  });

  test("--stateless remembers nothing", async () => {
    const { server, revision } = await afterRead("x", ["--stateless"]);
    expect((await server.fail("read_file")).code).toBe("no_last_file");
    expect((await server.fail("edit_file", replace("x", "y"))).code).toBe("not_read");
    const edited = await server.call("edit_file", replace("x", "y", { revision }));
    expect((await server.fail("edit_file", undo)).code).toBe("not_read");
    expect((await server.call("edit_file", { ...undo, revision: edited.revision })).revision).toBe(revision);
  });

  test("a partial read of an outside change allows edits, but not overwriting or deleting", async () => {
    const { folder, server } = await afterRead(numberedLines(9));
    appendFileSync(folder.path("a"), "theirs\n");
    await server.call("read_file", { limit: 2 });
    await server.call("edit_file", replace("line 1", "one"));
    expect(await server.fail("write_file", { file_path, content: "" })).toMatchObject({
      code: "stale_revision",
      diff: expect.stringContaining("+theirs"),
    });
    expect((await server.fail("delete_file", { file_path })).code).toBe("stale_revision");
    await server.call("read_file");
    expect((await server.call("write_file", { file_path, content: "" })).changed).toBe(true);
  });
});

describe("line numbers", () => {
  test("after lines are added, later ones are in doubt until shown again", async () => {
    const { folder, server } = await afterRead(numberedLines(20));
    const { revision } = await server.call("edit_file", replace("line 5\n", "line 5\nextra\n"));
    expect(await server.fail("edit_file", setLine(6))).toMatchObject({
      code: "stale_revision",
      message: expect.stringContaining(revision),
    });
    expect((await server.fail("edit_file", { file_path, command: "insert", insert_line: 9, new_str: "x" })).code).toBe(
      "stale_revision",
    );
    await server.call("edit_file", setLine(15, { revision }));
    await server.call("edit_file", setLine(5));
    await server.call("read_file", { offset: 10, limit: 1 });
    await server.call("edit_file", setLine(10));
    expect((await server.fail("edit_file", setLine(11))).code).toBe("stale_revision");
    expect(
      folder
        .text("a")
        .split("\n")
        .flatMap((line, index) => (line === "set" ? index + 1 : [])),
    ).toEqual([5, 10, 15]);
  });

  test("lines that shift within a change are in doubt, though its line count holds", async () => {
    const shifts = [
      ["edit_file", replace("line 2\nline 3\nline 4\nline 5\n", "x\nline 2\nline 3\nline 4\n")],
      ["apply_patch", { patch: "--- a\n+++ a\n@@\n line 1\n+x\n--- a\n+++ a\n@@\n-line 5\n" }],
    ];
    for (const [tool, args] of shifts) {
      const { server } = await afterRead(numberedLines(9));
      await server.call(tool, args);
      expect((await server.fail("edit_file", setLine(4))).code).toBe("stale_revision");
      expect((await server.call("edit_file", setLine(8))).changed).toBe(true);
    }
  });

  test("a revision from elsewhere does not vouch for the numbers of an older read", async () => {
    const { folder, server } = await afterRead(numberedLines(9));
    folder.write("a", `theirs\n${numberedLines(9)}`);
    const { revision } = await server.call("md5_file");
    await server.call("edit_file", replace("line 9", "nine", { revision }));
    expect((await server.fail("edit_file", setLine(5))).code).toBe("stale_revision");
  });

  test("edits from the bottom up need no read between them", async () => {
    const { folder, server } = await afterRead(numberedLines(4));
    for (const line of [4, 3, 2])
      await server.call("edit_file", setLine(line, { new_str: line === 3 ? "" : "line 9\nline 8" }));
    expect(folder.text("a")).toBe("line 1\nline 9\nline 8\nline 9\nline 8\n");
  });

  test("a hunk's number is in doubt only where it has to choose", async () => {
    const { server } = await afterRead("a\nx\nb\nx\n");
    await server.call("edit_file", { file_path, command: "insert", insert_line: 0, new_str: "1\n2" });
    expect((await server.fail("edit_file", { file_path, command: "patch", patch: "@@ -4 +4 @@\n-x\n+y" })).code).toBe(
      "stale_revision",
    );
    expect(
      (await server.call("edit_file", { file_path, command: "patch", patch: "@@ -3,2 +3,2 @@\n b\n-x\n+y" })).changed,
    ).toBe(true);
  });

  test("a partial read of an outside change vouches only for the lines it shows", async () => {
    const { folder, server } = await afterRead(numberedLines(20));
    folder.write("a", `theirs\n${numberedLines(20)}`);
    await server.call("read_file", { limit: 3 });
    expect((await server.fail("edit_file", setLine(10))).code).toBe("stale_revision");
  });
});

describe("rebase", () => {
  test("finds spans in the old revision and moves them", async () => {
    const { folder, server, revision } = await afterRead(numberedLines(9));
    folder.write("a", `top\n${numberedLines(9).replace("line 7", "seven")}`);
    expect((await server.call("edit_file", setLine(5, { rebase: true }))).notes).toEqual([
      expect.stringContaining(revision),
    ]);
    await server.call("edit_file", setLine(2, { rebase: true, revision }));
    expect(folder.text("a")).toBe("top\nline 1\nset\nline 3\nline 4\nset\nline 6\nseven\nline 8\nline 9\n");
    expect((await server.fail("write_file", { file_path, content: "" })).code).toBe("stale_revision");
  });

  test.each([
    ["the line has changed", "a\nb\nc\n", "a\nB\nc\n"],
    ["a neighbour has changed", "a\nb\nc\n", "a\nb\nC\n"],
    ["a line has come between", "a\nb\nc\n", "a\nnew\nb\nc\n"],
    ["its place is uncertain", "x\nx\nx\nx\n", "x\nx\nx\nx\nx\n"],
    ["only its twin is left", "a\nb\nc\n-\na\nb\nc\nend\n", "-\na\nb\nc\nend\n"],
  ])("is refused when %s", async (_, before, outside) => {
    const { folder, server } = await afterRead(before);
    folder.write("a", outside);
    expect((await server.fail("edit_file", setLine(2, { rebase: true }))).code).toBe("stale_revision");
    expect(folder.text("a")).toBe(outside);
  });
});

describe("undo", () => {
  test("goes back step by step, to the first", async () => {
    const { folder, server } = await afterRead("<0>");
    for (let step = 0; step < 27; step++) await server.call("edit_file", replace(`<${step}>`, `<${step + 1}>`));
    for (let step = 0; step < 27; step++) await server.call("edit_file", undo);
    expect(folder.text("a")).toBe("<0>");
    expect((await server.fail("edit_file", undo)).code).toBe("nothing_to_undo");
  });

  test("takes back a creation with its folders, and a deletion with its mode", async () => {
    const { folder, server } = await afterRead("x");
    await server.call("write_file", { file_path: "new/b", content: "x" });
    expect((await server.call("edit_file", { ...undo, file_path: "new/b" })).revision).toBeNull();
    expect(existsSync(folder.path("new"))).toBe(false);
    chmodSync(folder.path("a"), 0o750);
    symlinkSync("a", folder.path("link"));
    for (const name of ["link", "a"]) await server.call("delete_file", { file_path: name });
    for (const name of ["link", "a"]) await server.call("edit_file", { ...undo, file_path: name });
    expect([folder.text("a"), statSync(folder.path("a")).mode & 0o777, readlinkSync(folder.path("link"))]).toEqual([
      "x",
      0o750,
      "a",
    ]);
  });

  test("never loses an outside change, even one that has been read", async () => {
    const { folder, server } = await afterRead("one\n");
    await server.call("edit_file", replace("one", "1"));
    appendFileSync(folder.path("a"), "theirs\n");
    expect((await server.fail("edit_file", undo)).code).toBe("stale_revision");
    await server.call("read_file");
    await server.call("edit_file", replace("1", "uno"));
    await server.call("edit_file", undo);
    expect((await server.fail("edit_file", undo)).code).toBe("stale_revision");
    expect(folder.text("a")).toBe("1\ntheirs\n");
  });

  test("what reads have shown is held within a budget, which takes nothing from undos", async () => {
    const logs = [1, 2, 3, 4, 5].map((n) => [`${n}.log`, `${n}\n`.repeat(15 << 20)]);
    const { folder, server } = serve({ a: "<0>", b: "old\n", ...Object.fromEntries(logs) }, ["--allow-unread"]);
    await server.call("edit_file", replace("<0>", "<1>"));
    for (const file_path of ["b", ...logs.map(([name]) => name)])
      await server.call("read_file", { file_path, limit: 1 });
    folder.write("b", "new\n");
    expect((await server.fail("write_file", { file_path: "b", content: "" })).diff).toBeUndefined();
    await server.call("edit_file", { ...undo, file_path: "a" });
    expect(folder.text("a")).toBe("<0>");
  });
});

test("after a partial read of an outside change, the advice is to read the rest", async () => {
  const { folder, server } = serve({ a: "old\n".repeat(3000) });
  await server.call("read_file", { file_path: "a" });
  folder.write("a", "new\n".repeat(3000));
  await server.call("read_file", { file_path: "a" });
  expect((await server.fail("write_file", { file_path: "a", content: "" })).message).toContain("lines 2001-3000");
  await server.call("read_file", { file_path: "a:2001-3000" });
  expect((await server.call("write_file", { file_path: "a", content: "" })).changed).toBe(true);
});
