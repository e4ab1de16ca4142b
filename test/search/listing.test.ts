import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { finding, REPOSITORY, writeMany } from "./support.ts";

const TREE = { "a/b/c/deep": "", "a/f": "", "m/g": "", z: "12345" };

test("lists breadth first, with types and sizes", async () => {
  const { folder, server, list } = finding(TREE);
  symlinkSync("nowhere", folder.path("link"));
  expect((await server.call("list_files")).entries).toEqual([
    { path: folder.path("a"), type: "directory", size: null },
    { path: folder.path("link"), type: "symlink", size: null },
    { path: folder.path("m"), type: "directory", size: null },
    { path: folder.path("z"), type: "file", size: 5 },
  ]);
  expect(await list({ depth: 3 })).toEqual(["a", "link", "m", "z", "a/b", "a/f", "m/g", "a/b/c"]);
  expect(await list({ path: "z" })).toEqual(["z"]);
  expect(await server.text("list_files", { path: "a" })).toBe("a | 2 entries\na/b/\na/f\t0 B");
});

test("names ignored folders but enters them only when asked", async () => {
  const { list } = finding({ ...REPOSITORY, ".gitignore": "gen/\n", "s/gen/x": "" });
  const named = [".git", ".gitignore", "s", "s/gen"];
  expect(await list({ depth: 9 })).toEqual(named);
  expect(await list({ depth: 9, include_ignored: true })).toEqual([...named, "s/gen/x"]);
  expect(await list({ path: "s/gen" })).toEqual(["s/gen/x"]);
});

test("a crowded folder does not hide its neighbours, and the cut is stated", async () => {
  const { folder, server } = finding({ "z.txt": "" });
  writeMany(folder, "a", 3000);
  const text = await server.text("list_files", { depth: 2 });
  expect(text).toContain("\nz.txt");
  expect(text.split("\n")[0]).toContain("truncated");
  const read = await server.call("read_file", { file_path: "." });
  expect(read).toMatchObject({ truncated: true, total_lines: 3002, next_offset: read.entries.length + 1 });
});

test("read_file gives a folder two levels deep, by offset and limit", async () => {
  const { server } = finding(TREE);
  const read = (more) => server.call("read_file", { file_path: ".", ...more });
  const whole = await read();
  expect(whole).toMatchObject({
    kind: "directory",
    truncated: false,
    content: "a/\nm/\nz\t5 B\na/b/\na/f\t0 B\nm/g\t0 B",
  });
  expect(whole.entries).toEqual((await server.call("list_files", { depth: 2 })).entries);
  expect(await read({ offset: 2, limit: 1 })).toMatchObject({ content: "m/", start_line: 2, next_offset: 3 });
  expect(await read({ offset: -1 })).toMatchObject({ content: "m/g\t0 B", end_line: 6, next_offset: null });
  expect(await read({ offset: 7 })).toMatchObject({ content: "", notes: [expect.stringContaining("6 entries")] });
});
