// Names and text that are written as given, with a note that they may be a slip.
import { expect, test } from "bun:test";
import { serve } from "../support/server.ts";

const envelope = (body) => `*** Begin Patch\n${body}\n*** End Patch`;
const [COMPOSED, DECOMPOSED] = ["caf\u00e9", "cafe\u0301"];

test("an odd new name is pointed out, once", async () => {
  const { server } = serve();
  const notes = async (file_path) => (await server.call("write_file", { file_path, content: "" })).notes.join();
  expect(await notes("$HOME/n.txt")).toContain('"$HOME"');
  for (const name of ["C:\\proj\\b.ts", "D:/b.ts", "%APPDATA%/x", "~me/x", '"a.txt"', "a.txt ", "*.md", "new.ts:10"]) {
    expect(await notes(name)).toContain("literally");
  }
  for (const name of [
    "$HOME/m.txt",
    "routes/$id/[...slug].tsx",
    "A$B.class",
    "it's (1).txt",
    "~$lock.docx",
    COMPOSED,
  ]) {
    expect(await notes(name)).toBe("");
  }
});

test("a twin of a name in another Unicode form is pointed out", async () => {
  for (const [tool, args] of [
    ["write_file", { file_path: `${COMPOSED}/new`, content: "" }],
    ["write_file", { file_path: `${COMPOSED}.txt`, content: "" }],
    ["move_file", { file_path: "a", destination: `${COMPOSED}.txt` }],
    ["apply_patch", { patch: envelope(`*** Add File: ${COMPOSED}.txt\n+x`) }],
  ]) {
    const { server } = serve({ a: "", [`${DECOMPOSED}.txt`]: "", [`${DECOMPOSED}/f`]: "" });
    expect((await server.call(tool, args)).notes.join()).toContain("cafe\\u0301");
  }
  const { server } = serve({ [DECOMPOSED]: "" });
  expect((await server.call("move_file", { file_path: DECOMPOSED, destination: COMPOSED })).notes).toEqual([]);
});

test("display marks in new text are pointed out by every command", async () => {
  const files = { Makefile: "all:\n", "a.sh": "f() { :; }\n", "n.ipynb": '{"cells": [], "nbformat": 4}' };
  const { server } = serve(files, ["--allow-unread"]);
  const new_str = "vet:$\n^Igo vet$\n";
  const added = "+vet:$\n+^Igo vet$";
  const file_path = "Makefile";
  const notes = async (tool, args) => (await server.call(tool, { ...args, dry_run: true })).notes.join();
  for (const [tool, args] of [
    ["edit_file", { file_path, command: "insert", insert_line: 1, new_str }],
    ["edit_file", { file_path, command: "insert", insert_line: 1, new_str: "vet:$" }],
    ["edit_file", { file_path, command: "replace_lines", start_line: 1, end_line: 1, new_str }],
    ["edit_file", { file_path, edits: [{ old_str: "all:\n", new_str }] }],
    ["edit_file", { file_path: "a.sh", command: "replace_symbol", symbol: "f", new_str }],
    ["write_file", { file_path, content: new_str }],
    ["apply_patch", { patch: envelope(`*** Update File: Makefile\n all:\n${added}`) }],
    ["apply_patch", { patch: envelope(`*** Add File: new\n${added}`) }],
    ["notebook_edit", { file_path: "n.ipynb", edit_mode: "insert", cell_type: "code", new_source: new_str }],
  ]) {
    expect(await notes(tool, args)).toContain("display marks");
  }
  for (const text of ["^a+$\n^b$\n", "$x^2$\n", "$$\n", "match(/^Invalid/)\n", "a = user$\nb = 1\n"]) {
    expect(await notes("edit_file", { file_path, command: "insert", insert_line: 1, new_str: text })).toBe("");
  }
});
