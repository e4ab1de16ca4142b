import { describe, expect, test } from "bun:test";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { afterTest } from "../support/cleanup.ts";
import { bytes } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

describe("write_file", () => {
  test("makes folders, and writes a new file as given", async () => {
    const { folder, server } = serve();
    expect(await server.call("write_file", { file_path: "a/b/c", content: "x\r\ny\n" })).toMatchObject({
      changed: true,
      diff: "--- /dev/null\n+++ b/a/b/c\n@@ -0,0 +1,2 @@\n+x\r\n+y\n",
    });
    expect(folder.text("a/b/c")).toBe("x\r\ny\n");
    expect(readdirSync(folder.path("a/b"))).toEqual(["c"]);
    expect((await server.fail("write_file", { file_path: "a/b/c", content: "", create_only: true })).code).toBe(
      "already_exists",
    );
    expect((await server.fail("write_file", { file_path: "a/b/c/d", content: "" })).message).toContain(
      "a/b/c is a file",
    );
    expect((await server.fail("write_file", { file_path: "a/b", content: "" })).code).toBe("unsupported");
  });

  test("keeps the BOM, the encoding and all-CRLF endings", async () => {
    const rows = [
      ["a\r\nb\r\n", { content: "a\nX\r\nb\n" }, "a\r\nX\r\nb\r\n"],
      ["a\r\nb\n", { content: "x\ny\n" }, "x\ny\n"],
      ["a\r\n", { content: "x\r\ny\n", line_endings: "lf" }, "x\ny\n"],
      ["a\n", { content: "x\r\ny\n", line_endings: "crlf" }, "x\r\ny\r\n"],
      ["\xEF\xBB\xBFa", { content: "b" }, "\xEF\xBB\xBFb"],
      ["\xEF\xBB\xBFa", { content: "\ufeffb" }, "\xEF\xBB\xBFb"],
      ["\xFF\xFEa\0\r\0\n\0", { content: "b\n" }, "\xFF\xFEb\0\r\0\n\0"],
      ["\xFC", { content: "é", encoding: "latin1" }, "\xE9"],
      ["a", { content: "" }, ""],
    ];
    const { folder, server } = serve({}, ["--allow-unread"]);
    for (const [index, [before, args, after]] of rows.entries()) {
      folder.write(`f${index}`, bytes(before));
      await server.call("write_file", { file_path: `f${index}`, ...args });
      expect(folder.bytes(`f${index}`).toString("latin1")).toBe(after);
    }
  });

  test("refuses what would lose the file's text", async () => {
    const { folder, server } = serve({ a: bytes("\xFC\n") }, ["--allow-unread"]);
    const refusals = [
      [{}, "invalid_arguments"],
      [{ content: null }, "invalid_arguments"],
      [{ content: "1\tone$\n2\t^Itwo$\n" }, "invalid_arguments"],
      [{ content: "x", file_path: "a:1-2" }, "invalid_arguments"],
      [{ content: "é" }, "encoding"],
      [{ content: "\udc00", encoding: "utf-8" }, "encoding"],
    ];
    for (const [args, code] of refusals)
      expect((await server.fail("write_file", { file_path: "a", ...args })).code).toBe(code);
    expect(readdirSync(folder.root)).toEqual(["a"]);
    expect(folder.bytes("a")).toEqual(bytes("\xFC\n"));
  });

  test("writes what only looks like plain style, with a note", async () => {
    const { folder, server } = serve();
    expect((await server.call("write_file", { file_path: "a.tsv", content: "1\tone\n2\ttwo\n" })).notes).toHaveLength(
      1,
    );
    expect(folder.text("a.tsv")).toBe("1\tone\n2\ttwo\n");
  });
});

describe("move_file", () => {
  test("needs no read, makes folders, and never overwrites", async () => {
    const { folder, server } = serve({ a: "a", b: "b", "d/f": "f" });
    symlinkSync("missing", folder.path("dangling"));
    for (const destination of ["b", "d", "a", "dangling"])
      expect((await server.fail("move_file", { file_path: "a", destination })).code).toBe("already_exists");
    expect((await server.fail("move_file", { file_path: "a", destination: "d" })).message).toContain("path: d/a.");
    expect((await server.fail("move_file", { file_path: "d", destination: "d/inside" })).code).toBe(
      "invalid_arguments",
    );
    expect((await server.fail("move_file", { file_path: "a", destination: "c", revision: "0".repeat(16) })).code).toBe(
      "stale_revision",
    );
    expect((await server.fail("move_file", { file_path: "a", destination: "x/" })).code).toBe("invalid_arguments");
    await server.call("move_file", { file_path: "a", destination: "x/y", dry_run: true });
    expect(existsSync(folder.path("x"))).toBe(false);
    expect(await server.call("move_file", { file_path: "a", destination: "x/y" })).toMatchObject({
      path: folder.path("x/y"),
      changed: true,
    });
    expect([existsSync(folder.path("a")), folder.text("x/y"), statSync(folder.path("x/y")).nlink]).toEqual([
      false,
      "a",
      1,
    ]);
    expect((await server.fail("write_file", { file_path: "x/y", content: "" })).code).toBe("not_read");
    await server.call("move_file", { file_path: "dangling", destination: "link" });
    expect(readlinkSync(folder.path("link"))).toBe("missing");
  });

  test("carries what is remembered, for the files in a folder too", async () => {
    const { folder, server } = serve({ "d/f": "one" });
    await server.call("read_file", { file_path: "d/f" });
    await server.call("edit_file", { file_path: "d/f", old_str: "one", new_str: "two" });
    await server.call("move_file", { file_path: "d", destination: "e" });
    expect((await server.call("md5_file")).path).toBe(folder.path("e/f"));
    await server.call("edit_file", { file_path: "e/f", old_str: "two", new_str: "three" });
    for (const _ of [1, 2]) await server.call("edit_file", { file_path: "e/f", command: "undo_edit" });
    expect(folder.text("e/f")).toBe("one");
  });

  const hasOtherFileSystem = existsSync("/dev/shm") && statSync("/dev/shm").dev !== statSync(tmpdir()).dev;
  test.if(hasOtherFileSystem)("crosses file systems", async () => {
    const other = mkdtempSync("/dev/shm/filewright-test-");
    afterTest(() => rmSync(other, { recursive: true }));
    const { folder, server } = serve({ a: "a", "d/e/f": "f" }, [".", other]);
    symlinkSync("e/f", folder.path("d/link"));
    for (const name of ["a", "d"]) await server.call("move_file", { file_path: name, destination: `${other}/${name}` });
    expect([readdirSync(folder.root), readdirSync(other).sort()]).toEqual([[], ["a", "d"]]);
    expect([readlinkSync(`${other}/d/link`), readFileSync(`${other}/d/link`, "utf8")]).toEqual(["e/f", "f"]);
  });
});

test("delete_file takes a file by its revision, a symlink itself, or an empty folder", async () => {
  const { folder, server } = serve({ binary: bytes("\0\x01"), "full/f": "x" });
  symlinkSync("full/f", folder.path("link"));
  mkdirSync(folder.path("empty"));
  const { revision } = await server.call("md5_file", { file_path: "binary" });
  expect(await server.call("delete_file", { file_path: "binary", revision })).toMatchObject({
    revision: null,
    changed: true,
  });
  for (const file_path of ["link", "empty"]) await server.call("delete_file", { file_path });
  expect((await server.fail("delete_file", { file_path: "full" })).message).toContain("not empty");
  expect((await server.fail("delete_file", { file_path: "link" })).code).toBe("not_found");
  expect(readdirSync(folder.root, { recursive: true })).toEqual(["full", "full/f"]);
});
