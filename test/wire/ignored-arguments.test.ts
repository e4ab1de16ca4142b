import { expect, test } from "bun:test";
import { serve } from "../support/server.ts";

const CODE = "function f() {\n  return 1;\n}\nconst g = 1;\n";
const FILES = {
  "a.js": CODE,
  bom: "\ufeffx\n",
  "sub/f": "",
  "n.ipynb": '{"cells": [{"cell_type": "raw", "source": ""}], "nbformat": 4}',
};
const start = () => serve(FILES, ["--allow-unread", "--enable", "shell"]);
const ignoredIn = ({ notes }) => notes.flatMap((note) => /^Ignored (.*?): /.exec(note)?.[1].split(", ") ?? []);
const file_path = "a.js";
const replace = { old_str: "const g", new_str: "let g" };
const dry = { file_path, dry_run: true };

test("an argument with no effect is named, and the result is as without it", async () => {
  const { server } = start();
  for (const [tool, args, extra] of [
    ["read_file", { file_path }, { pages: "1", mode: "image" }],
    ["read_file", { file_path }, { match_id: "m1" }],
    ["read_file", { file_path }, { context_before: 3 }],
    ["read_file", { file_path: "a.js:1-2" }, { offset: 3, limit: 1 }],
    ["read_file", { file_path, mode: "outline" }, { column: 4 }],
    ["read_file", { file_path: "sub" }, { encoding: "gbk", pages: "2" }],
    ["read_file", { file_path: "n.ipynb" }, { encoding: "gbk" }],
    ["tail_file", { file_path: "bom" }, { encoding: "gbk" }],
    ["edit_file", { ...dry, ...replace }, { insert_line: 2, start_line: 1, context_after: 2 }],
    ["edit_file", { ...dry, command: "insert", insert_line: 1, new_str: "// a" }, { replace_all: true }],
    [
      "edit_file",
      { ...dry, command: "replace_lines", start_line: 4, end_line: 4, new_str: "" },
      { old_str: "const g = 1;" },
    ],
    ["edit_file", { ...dry, edits: [replace] }, replace],
    ["edit_file", { file_path, command: "view" }, { new_str: "x", dry_run: true }],
    ["notebook_edit", { ...dry, file_path: "n.ipynb", edit_mode: "delete", cell_number: 0 }, { new_source: "x" }],
    ["move_file", { ...dry, file_path: "sub", destination: "to" }, { revision: "sha256:0123456789abcdef" }],
    ["grep", { pattern: "g" }, { context: 2, line_numbers: false }],
    ["grep", { pattern: "g", path: file_path }, { glob: "*.py", type: "go" }],
    ["list_files", { path: file_path }, { depth: 3 }],
    ["jobs", { action: "list" }, { job_id: "job-1" }],
  ]) {
    const plain = await server.call(tool, args);
    const result = await server.call(tool, { ...args, ...extra });
    expect([ignoredIn(plain), ignoredIn(result).sort()]).toEqual([[], Object.keys(extra).sort()]);
    expect({ ...result, notes: [] }).toEqual({ ...plain, notes: [] });
  }
  const edits = [{ ...replace, insert_line: 3 }];
  expect(await server.text("edit_file", { file_path, edits })).toContain("Note: Ignored edits[0].insert_line");
});

test("defaults and placeholders get no note", async () => {
  const { server } = start();
  const filled = { pages: "", offset: 1, limit: 2000, column: 0, context_before: 20, context_after: 0, match_id: null };
  expect((await server.call("read_file", { file_path: "a.js:1-2", ...filled })).notes).toEqual([]);
  const empty = {
    insert_line: 0,
    start_line: 0,
    end_line: 0,
    patch: "",
    view_range: [],
    edits: [],
    replace_all: false,
  };
  expect((await server.call("edit_file", { file_path, ...replace, ...empty, style: "visible" })).notes).toEqual([]);
});

test("an edit is refused if ignoring an argument could change more than was meant", async () => {
  const { folder, server } = start();
  const ones = { old_str: "1", new_str: "2" };
  for (const args of [
    { ...ones, replace_all: true, start_line: 1, end_line: 3 },
    { ...ones, occurrence: 1, symbol: "g" },
    { ...ones, command: "replace_lines", start_line: 2, end_line: 2 },
    { ...ones, command: "replace_symbol", symbol: "f" },
    { edits: [{ ...ones, replace_all: true }], symbol: "f" },
    { edits: [replace], old_str: "return", new_str: "throw" },
    { command: "replace_lines", start_line: 0, end_line: 1, new_str: "" },
  ]) {
    expect((await server.fail("edit_file", { file_path, ...args })).code).toBe("invalid_arguments");
  }
  expect(folder.text(file_path)).toBe(CODE);
});
