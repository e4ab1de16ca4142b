import { expect, test } from "bun:test";
import { serve } from "../support/server.ts";

const code = {
  cell_type: "code",
  execution_count: 3,
  id: "aa",
  metadata: { tags: ["keep"] },
  outputs: [{ name: "stdout", output_type: "stream", text: ["1\n"] }],
  source: ["print(1)"],
};
const prose = { attachments: {}, cell_type: "markdown", id: "bb", metadata: {}, source: ["# é"] };
const notebook = (cells, nbformat_minor = 5) => ({ cells, metadata: {}, nbformat: 4, nbformat_minor });
const file_path = "n.ipynb";

const STYLES = {
  Jupyter: (value) => `${JSON.stringify(value, null, 1)}\n`,
  "tabs, CRLF and a BOM": (value) => `\ufeff${JSON.stringify(value, null, "\t").replaceAll("\n", "\r\n")}`,
  "one line": (value) => JSON.stringify(value),
  "escaped Unicode": (value) => JSON.stringify(value, null, 2).replaceAll("é", "\\u00e9"),
};

test.each(Object.keys(STYLES))("every edit gives what the file's own writer would: %s", async (name) => {
  const write = STYLES[name];
  const { folder, server } = serve({ [file_path]: write(notebook([code, prose])) }, ["--allow-unread"]);
  const edit = (args) => server.call("notebook_edit", { notebook_path: file_path, ...args });
  const holds = (...cells) => expect(folder.text(file_path)).toBe(write(notebook(cells)));

  await edit({ cell_id: "aa", new_source: "é = 1\nprint(é)" });
  const cleared = { ...code, execution_count: null, outputs: [], source: ["é = 1\n", "print(é)"] };
  holds(cleared, prose);
  const { cell_id: id, cell_number } = await edit({
    edit_mode: "insert",
    cell_number: 0,
    cell_type: "code",
    new_source: "",
  });
  const added = { cell_type: "code", execution_count: null, id, metadata: {}, outputs: [], source: [] };
  expect([cell_number, id]).toEqual([1, expect.stringMatching(/^[\w-]{1,64}$/)]);
  holds(cleared, added, prose);
  await edit({ cell_id: "aa", cell_type: "markdown", new_source: "words" });
  await edit({ cell_id: "bb", cell_type: "code", new_source: "" });
  holds({ cell_type: "markdown", id: "aa", metadata: code.metadata, source: ["words"] }, added, { ...added, id: "bb" });
  for (const cell_number of [2, 0, 0]) await edit({ edit_mode: "delete", cell_number });
  holds();
  const first = await edit({ edit_mode: "insert", cell_type: "raw", new_source: "r" });
  const second = await edit({ edit_mode: "insert", cell_type: "raw", new_source: "r" });
  holds(...[second, first].map(({ cell_id }) => ({ cell_type: "raw", id: cell_id, metadata: {}, source: ["r"] })));
});

test("numbers keep their spelling, and a notebook before 4.5 gets no id", async () => {
  const text =
    '{"cells": [{"cell_type": "raw", "metadata": {"n": 1.0, "big": 12345678901234567890}, "source": "a"}], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}';
  const { folder, server } = serve({ [file_path]: text }, ["--allow-unread"]);
  await server.call("notebook_edit", { file_path, cell_number: 0, new_source: "b" });
  await server.call("notebook_edit", {
    file_path,
    cell_number: 0,
    edit_mode: "insert",
    cell_type: "markdown",
    new_source: "c",
  });
  expect(folder.text(file_path)).toBe(
    text.replace('"a"}', '"b"}, {"cell_type": "markdown", "metadata": {}, "source": "c"}'),
  );
});

test("a v3 notebook keeps its own fields", async () => {
  const v3 = (cell) =>
    STYLES.Jupyter({ metadata: {}, nbformat: 3, nbformat_minor: 0, worksheets: [{ cells: [cell], metadata: {} }] });
  const cell = { cell_type: "code", collapsed: false, input: ["x"], language: "python", metadata: {}, outputs: [] };
  const { folder, server } = serve(
    { [file_path]: v3({ ...cell, outputs: [{ output_type: "stream" }], prompt_number: 2 }) },
    ["--allow-unread"],
  );
  await server.call("notebook_edit", { file_path, cell_number: 0, new_source: "y" });
  expect(folder.text(file_path)).toBe(v3({ ...cell, input: ["y"] }));
});

test("it is a change like any other, and bad input changes nothing", async () => {
  const text = STYLES.Jupyter(notebook([code, prose]));
  const { folder, server } = serve({ [file_path]: text, "cut.ipynb": text.slice(0, 99), "list.json": "[]" });
  const refusal = async (args) => (await server.fail("notebook_edit", { file_path, new_source: "x", ...args })).code;
  expect(await refusal({ cell_number: 0 })).toBe("not_read");
  for (const name of ["cut.ipynb:raw", "list.json", file_path]) await server.call("read_file", { file_path: name });
  expect(await refusal({ cell_id: "zz" })).toBe("not_found");
  for (const args of [
    {},
    { cell_number: 2 },
    { cell_id: "aa", cell_number: 1 },
    { edit_mode: "insert" },
    { cell_number: 0, new_source: null },
  ]) {
    expect(await refusal(args)).toBe("invalid_arguments");
  }
  expect(await refusal({ file_path: "cut.ipynb", cell_number: 0 })).toBe("unreadable");
  expect(await refusal({ file_path: "list.json", cell_number: 0 })).toBe("unsupported");
  expect(await server.fail("edit_file", { file_path, old_str: "print", new_str: "" })).toMatchObject({
    code: "unsupported",
    message: expect.stringContaining("notebook_edit"),
  });
  const { content } = await server.call("read_file", { file_path });
  expect((await server.fail("write_file", { file_path, content })).code).toBe("invalid_arguments");
  await server.call("notebook_edit", { file_path, cell_number: 0, edit_mode: "delete" });
  await server.call("edit_file", { file_path, command: "undo_edit" });
  expect(folder.text(file_path)).toBe(text);
});

test("an id that two cells share names neither", async () => {
  const twins = notebook([code, { ...prose, id: "aa" }]);
  const { folder, server } = serve({ [file_path]: JSON.stringify(twins) }, ["--allow-unread"]);
  const deletion = { file_path, cell_id: "aa", edit_mode: "delete" };
  expect((await server.fail("notebook_edit", deletion)).code).toBe("ambiguous_match");
  await server.call("notebook_edit", { ...deletion, cell_number: 1 });
  expect(JSON.parse(folder.text(file_path)).cells).toEqual([code]);
});
