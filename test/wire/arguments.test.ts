import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { numberedLines } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

test("values sent as strings, null and empty options are accepted", async () => {
  const { folder, server } = serve({ a: numberedLines(6) });
  const read = await server.call("read_file", { path: "a", offset: "5", pages: "", limit: null, style: "" });
  expect(read.content).toBe("5\tline 5$\n6\tline 6$");
  const edits = JSON.stringify([{ old_string: "line", new_string: "", replace_all: "true" }]);
  await server.call("edit_file", { file_path: "a", edits, dry_run: "False" });
  expect(folder.text("a")).toBe(numberedLines(6, " "));
});

test("an unknown name lists the valid ones", async () => {
  const { server } = serve();
  const { error } = await server.request("read_file", { file_path: "a", ofset: 1 });
  expect(error).toMatchObject({ code: -32602, data: { code: "invalid_arguments" } });
  expect(error.message).toMatch(/Did you mean offset\? Valid: file_path, also, offset, limit/);
  expect((await server.fail("read_file", JSON.parse('{"__proto__": 1}'))).code).toBe("invalid_arguments");
});

test("a wrong value names its argument", async () => {
  const { server } = serve({ a: "x" });
  const wrong = {
    limit: -1,
    offset: 1.5,
    style: "fancy",
    file_path: ["a"],
    encoding: "klingon",
    max_output_bytes: "lots",
  };
  for (const [name, value] of Object.entries(wrong)) {
    const error = await server.fail("read_file", { file_path: "a", [name]: value });
    expect(error.code).toBe("invalid_arguments");
    expect(error.message).toStartWith(name);
  }
});

test("one argument under two names must agree", async () => {
  const { server } = serve({ a: "x", b: "y" });
  expect((await server.fail("read_file", { path: "a", file_path: "b" })).code).toBe("invalid_arguments");
});

test("server_info names the version, roots, tools and limits", async () => {
  const { folder, server } = serve();
  const info = await server.call("server_info");
  expect(info).toMatchObject({ roots: [folder.root], limits: { max_output_bytes: 60000, request_bytes: 67108864 } });
  expect(info.version).toMatch(/^\d+\.\d+\.\d+$/);
  expect(info.tools).toHaveLength(16);
});

test("what hosts add or send for nothing is accepted without a note", async () => {
  const { folder, server } = serve({ a: "x\n" });
  expect((await server.call("read_file", { file_path: "a", wait_for_previous: true })).notes).toEqual([]);
  const input = '{"jsonrpc":"2.0","id":1,"method":"list_files","params":[]}';
  expect(JSON.parse(run(folder, [], { input }).stdout).result.entries).toHaveLength(1);
  expect(await server.text("list_files", [])).toContain("1 entry");
  expect((await server.fail("read_file", ["a"])).code).toBe("invalid_arguments");
});

test("a list may be given as its one item", async () => {
  const { folder, server } = serve({ a: "one\n" }, ["--allow-unread", "--enable", "workflow"]);
  await server.call("edit_file", { file_path: "a", edits: { old_str: "one", new_str: "two" } });
  await server.call("edit_file", { file_path: "a", edits: '{"old_str": "two", "new_str": "three"}' });
  await server.call("edit_file", { file_path: "a", edits: {}, old_str: "three", new_str: "four" });
  expect(folder.text("a")).toBe("four\n");
  expect((await server.call("todo_write", { todos: { content: "Go", status: "pending" } })).todos).toHaveLength(1);
  expect((await server.fail("edit_file", { file_path: "a", edits: '[{"old_str"' })).argument).toBe("edits");
});

test("every error about a file has its path", async () => {
  const files = {
    a: "x\nx\n",
    binary: "\0\x01",
    "sub/f": "",
    "n.ipynb": '{"cells": [], "nbformat": 4}',
    "z.zip": "\0",
  };
  const { folder, server } = serve(files, ["--allow-unread"]);
  symlinkSync("loop", folder.path("loop"));
  const patch = "*** Begin Patch\n*** Update File: a\n-y\n+z\n*** End Patch";
  for (const [tool, args, name = args.file_path] of [
    ["read_file", { file_path: "binary" }],
    ["read_file", { file_path: "z.zip:member" }, "z.zip"],
    ["read_file", { file_path: "a", symbol: "f" }],
    ["tail_file", { file_path: "sub" }],
    ["md5_file", { file_path: "a:1-2" }, "a"],
    ["edit_file", { file_path: "a", old_str: "x", new_str: "y" }],
    ["edit_file", { file_path: "a", edits: [{ old_str: "q", new_str: "y" }] }],
    ["edit_file", { file_path: "a:1", old_str: "x", new_str: "y" }, "a"],
    ["edit_file", { file_path: "a", command: "insert", insert_line: 9, new_str: "y" }],
    ["write_file", { file_path: "b", content: "😀", encoding: "latin1" }],
    ["notebook_edit", { file_path: "n.ipynb", cell_id: "q", new_source: "" }],
    ["delete_file", { file_path: "sub" }],
    ["move_file", { file_path: "sub", destination: "sub/in" }],
    ["move_file", { file_path: "a", destination: "binary" }, "binary"],
    ["apply_patch", { patch }, "a"],
    ["apply_patch", { patch: patch.replace("File: a", "File: loop") }, "loop"],
    ["move_file", { file_path: "a", destination: "loop/a" }, "loop/a"],
    ["list_files", { path: "gone" }, "gone"],
  ]) {
    expect([tool, (await server.fail(tool, args)).path]).toEqual([tool, folder.path(name)]);
  }
  await server.call("read_file", { file_path: "a" });
  expect((await server.fail("read_file", { symbol: "f" })).path).toBe(folder.path("a"));
});
