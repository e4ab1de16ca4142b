import { describe, expect, test } from "bun:test";
import { appendFileSync, existsSync } from "node:fs";
import { numberedLines } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

const file_path = "a.js";
const CODE = "function total(a) {\n  let sum = 0;\n  return sum;\n}\n\nfunction other() {\n  return 1;\n}\n";
const THEIRS = CODE.replace("sum = 0", "sum = theirs");
const envelope = (...lines) => ({ patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
const bySymbol = { file_path, command: "replace_symbol", symbol: "total", new_str: "function total() {}" };
const byNumber = (start_line, end_line = start_line) => ({
  file_path,
  command: "replace_lines",
  start_line,
  end_line,
  new_str: "// mine",
});
const write = { file_path, content: "mine\n" };
const grep = (server, pattern) => server.call("grep", { pattern, output_mode: "content" });

async function afterUnseenChange(saved = THEIRS, args = []) {
  const { folder, server } = serve({ [file_path]: CODE }, args);
  await server.call("find_symbol", { symbol: "total" });
  folder.write(file_path, saved);
  await grep(server, "return 1");
  return { folder, server };
}

describe("lines that another program has changed", () => {
  const covering = [
    ["edit_file", bySymbol],
    ["edit_file", byNumber(1, 4)],
    [
      "edit_file",
      {
        file_path,
        edits: [
          { old_str: "return 1", new_str: "return 2" },
          { ...bySymbol, file_path: undefined },
        ],
      },
    ],
    ["apply_patch", envelope(`*** Update File: ${file_path}`, "*** Replace: total")],
    ["apply_patch", envelope(`*** Update File: ${file_path}`, "*** Replace: 2", "+// mine")],
  ];

  test.each([[[]], [["--allow-unread"]]])("bar every edit that covers them, with %j", async (args) => {
    const { folder, server } = await afterUnseenChange(THEIRS, args);
    for (const [tool, edit] of covering) {
      expect(await server.fail(tool, edit)).toMatchObject({
        code: "stale_revision",
        diff: expect.stringContaining("+  let sum = theirs;"),
      });
    }
    expect(folder.text(file_path)).toBe(THEIRS);
  });

  test("bar no edit of other lines, and none that quotes them", async () => {
    const { server } = await afterUnseenChange();
    await server.call("edit_file", byNumber(7));
    await server.call("edit_file", { file_path, old_str: "let sum", new_str: "var sum" });
    expect((await server.fail("edit_file", byNumber(2))).code).toBe("stale_revision");
    expect((await server.call("edit_file", { ...byNumber(2), old_str: "var sum = theirs;" })).changed).toBe(true);
  });

  test("are seen once a result shows them, or the caller passes the revision", async () => {
    for (const see of [
      async (server) => void (await grep(server, "theirs")),
      async (server) => void (await server.call("read_file", { file_path: `${file_path}:2-2` })),
      async (server) => (await server.fail("edit_file", bySymbol)).current,
    ]) {
      const { server } = await afterUnseenChange();
      expect((await server.call("edit_file", { ...bySymbol, revision: await see(server) })).changed).toBe(true);
    }
  });

  test("include the place of a deletion, and a save that takes back the caller's edit", async () => {
    const deleted = await afterUnseenChange(CODE.replace("  let sum = 0;\n", ""));
    expect((await deleted.server.fail("edit_file", bySymbol)).diff).toContain("-  let sum = 0;");
    const { folder, server } = serve({ [file_path]: CODE });
    await grep(server, "sum");
    await server.call("edit_file", { file_path, old_str: "= 0", new_str: "= 1" });
    folder.write(file_path, CODE);
    await grep(server, "return 1");
    expect((await server.fail("edit_file", bySymbol)).code).toBe("stale_revision");
  });

  test("stay unseen through a move, a line that is cut, and a revision from elsewhere", async () => {
    const { server } = await afterUnseenChange(THEIRS.replace("theirs", `theirs + "${"x".repeat(3000)}"`));
    await grep(server, "theirs");
    await server.call("read_file", { file_path: `${file_path}:2-2` });
    const { revision } = await server.call("md5_file", { file_path });
    await server.call("edit_file", { ...byNumber(7), revision });
    await server.call("move_file", { file_path, destination: "b.js", session: "another" });
    expect((await server.fail("edit_file", { ...bySymbol, file_path: "b.js" })).code).toBe("stale_revision");
  });

  test("need a plan for a pattern that does not quote them", async () => {
    const { folder, server } = await afterUnseenChange();
    const replace = { match: "regex", pattern: "sum = .*", replacement: "sum = 1;" };
    const { code, plan, message } = await server.fail("replace_in_files", replace);
    expect([code, folder.text(file_path), message]).toEqual([
      "stale_revision",
      THEIRS,
      expect.stringContaining("theirs"),
    ]);
    expect((await server.call("replace_in_files", { ...replace, plan })).count).toBe(1);
  });

  test("bar the resolving of a conflict, and the replacing of a notebook's cell", async () => {
    const conflict = (ours) => `<<<<<<< a\n${ours}\n=======\ny\n>>>>>>> b\nend\n`;
    const cell = (source) => ({ cell_type: "markdown", metadata: {}, source });
    const notebook = (last) => JSON.stringify({ cells: [cell("one"), cell(last)], metadata: {}, nbformat: 4 }, null, 1);
    const { folder, server } = serve({ c: conflict("x"), "n.ipynb": notebook("two") });
    await server.call("read_file", { file_path: "c", also: ["n.ipynb"] });
    folder.write("c", conflict("by hand"));
    folder.write("n.ipynb", notebook("by hand"));
    await server.call("read_file", { file_path: "c:conflicts", also: ["n.ipynb:1-2"] });
    const refusals = [
      await server.fail("edit_file", { file_path: "c", command: "resolve_conflict", take: "theirs" }),
      await server.fail("notebook_edit", { file_path: "n.ipynb", cell_number: 1, new_source: "mine" }),
    ];
    for (const { diff } of refusals) expect(diff).toContain("by hand");
    await server.call("notebook_edit", { file_path: "n.ipynb", cell_number: 0, new_source: "mine" });
  });

  test("may be edited after a read if a search has shown them all", async () => {
    const { folder, server } = serve({ [file_path]: CODE });
    await server.call("read_file", { file_path });
    folder.write(file_path, THEIRS);
    await grep(server, "theirs");
    expect((await server.fail("write_file", write)).code).toBe("stale_revision");
    expect((await server.call("edit_file", byNumber(2))).changed).toBe(true);
  });

  test("make a rebase refuse line numbers that a search has given since", async () => {
    const { folder, server } = serve({ [file_path]: numberedLines(9) });
    await server.call("read_file", { file_path });
    folder.write(file_path, `theirs\n${numberedLines(9)}`);
    await grep(server, "line 5");
    expect((await server.fail("edit_file", { ...byNumber(6), rebase: true })).code).toBe("stale_revision");
  });

  test("count as seen when the caller answers their diff with its revision", async () => {
    const { folder, server } = serve({ [file_path]: CODE });
    await server.call("read_file", { file_path });
    folder.write(file_path, THEIRS);
    const { current } = await server.fail("edit_file", byNumber(7));
    await server.call("edit_file", { ...byNumber(7), revision: current });
    expect((await server.call("write_file", write)).changed).toBe(true);
  });
});

describe("overwriting a file", () => {
  test("needs every line, from one read or several, and the error says which are missing", async () => {
    const { folder, server } = serve({ [file_path]: numberedLines(5000) });
    await server.call("read_file", { file_path, limit: 3 });
    const anew = envelope(`*** Delete File: ${file_path}`, `*** Add File: ${file_path}`, "+mine");
    expect(await server.fail("write_file", write)).toMatchObject({
      code: "not_read",
      message: expect.stringMatching(/lines 1-3 .* lines 4-5000/),
    });
    expect(await server.fail("apply_patch", anew)).toMatchObject({
      code: "not_read",
      message: expect.stringContaining("Read a.js (lines 4-5000)"),
    });
    await server.call("edit_file", { ...byNumber(4, 10), new_str: "one\ntwo" });
    await server.call("tail_file", { file_path, lines: 2500 });
    await server.call("read_file", { file_path: `${file_path}:6-2494` });
    expect((await server.fail("write_file", write)).message).toContain("Read line 2495 first");
    await server.call("read_file", { file_path: `${file_path}:2495-2495` });
    await server.call("write_file", write);
    expect(folder.text(file_path)).toBe("mine\n");
  });

  test("is not allowed by an outline, a query or a search that shows every line", async () => {
    const { server } = serve({ [file_path]: "function f() {}\n", "t.csv": "a,b\n1,2\n" });
    await server.call("read_file", {
      file_path,
      mode: "outline",
      also: ["t.csv?q=SELECT * FROM data", `${file_path}:/./`],
    });
    await server.call("find_symbol", { symbol: "f" });
    for (const name of [file_path, "t.csv"])
      expect((await server.fail("write_file", { ...write, file_path: name })).code).toBe("not_read");
  });

  test("needs all of a long line, which may be read in parts", async () => {
    const { server } = serve({ [file_path]: `${"x".repeat(5000)}\n` });
    await server.call("read_file", { file_path });
    await server.call("read_file", { file_path, column: 4001 });
    expect((await server.fail("write_file", write)).message).toContain(":raw");
    for (const column of [2001, 4001]) await server.call("read_file", { file_path, column });
    expect((await server.call("write_file", write)).changed).toBe(true);
  });

  test("needs all of a converted file's text, in any number of reads", async () => {
    const cells = [{ cell_type: "markdown", metadata: {}, source: numberedLines(9) }];
    const { server } = serve({ "n.ipynb": JSON.stringify({ cells, metadata: {}, nbformat: 4 }) });
    const overwrite = { file_path: "n.ipynb", content: "{}" };
    await server.call("read_file", { file_path: "n.ipynb", limit: 4 });
    expect((await server.fail("write_file", overwrite)).code).toBe("not_read");
    await server.call("read_file", { offset: 5 });
    expect((await server.call("write_file", overwrite)).changed).toBe(true);
  });

  test.each([
    ["CRLF and no final newline", Buffer.from("a\r\nb")],
    ["a BOM", Buffer.from("\ufeffa\n\n")],
    ["UTF-16", Buffer.from("\ufeffa\nb\n", "utf16le")],
    ["only a BOM", Buffer.from("\ufeff")],
  ])("is allowed by one read of a file with %s", async (_, content) => {
    const { server } = serve({ [file_path]: content });
    await server.call("read_file", { file_path });
    expect((await server.call("write_file", write)).changed).toBe(true);
  });

  test("is allowed for an empty file, by a revision, and by --allow-unread", async () => {
    const { server } = serve({ [file_path]: numberedLines(9), empty: "" });
    const { revision } = await server.call("read_file", { file_path, limit: 1 });
    const free = serve({ [file_path]: numberedLines(9) }, ["--allow-unread"]).server;
    await free.call("read_file", { file_path, limit: 1 });
    const results = [
      await server.call("write_file", { ...write, file_path: "empty" }),
      await server.call("write_file", { ...write, revision }),
      await free.call("write_file", write),
    ];
    expect(results.map(({ changed }) => changed)).toEqual([true, true, true]);
  });

  test("after an undo needs no more than it did before the change", async () => {
    const { server } = serve({ [file_path]: CODE, b: numberedLines(9) });
    await server.call("read_file", { file_path, also: ["b:1-2"] });
    for (const name of [file_path, "b"]) {
      await server.call("delete_file", { file_path: name });
      await server.call("changes", { action: "undo" });
    }
    expect((await server.fail("write_file", { ...write, file_path: "b" })).code).toBe("not_read");
    expect((await server.call("write_file", write)).changed).toBe(true);
  });
});

test("a change that could not be undone is too_large, unless it names the revision", async () => {
  const env = { FILEWRIGHT_HISTORY_MIB: "16" };
  const { folder, server } = serve({ log: "line\n".repeat(8 << 20) }, ["--allow-unread"], { env });
  await server.call("read_file", { file_path: "log", limit: 3 });
  expect((await server.fail("write_file", { file_path: "log", content: "" })).code).toBe("too_large");
  expect(run(folder, ["call", "delete_file", "log"], { env }).stderr).toStartWith("too_large");
  const { code, revision } = await server.fail("delete_file", { file_path: "log" });
  expect([code, existsSync(folder.path("log"))]).toEqual(["too_large", true]);
  expect((await server.call("delete_file", { file_path: "log", revision })).notes.join()).toContain("cannot be undone");
  expect(existsSync(folder.path("log"))).toBe(false);
});

describe("the advice of an error loses nothing when it is followed", () => {
  test("its diff has every unseen change, and not only the latest", async () => {
    const { folder, server } = serve({ [file_path]: numberedLines(20) });
    await server.call("read_file", { file_path });
    folder.write(file_path, folder.text(file_path).replace("line 5", "first"));
    await server.call("read_file", { file_path: `${file_path}:15-16` });
    folder.write(file_path, folder.text(file_path).replace("line 19", "second"));
    expect((await server.fail("edit_file", byNumber(4, 6))).diff).toMatch(/\+first.*\+second/s);
  });

  test("it offers no retry that would overwrite unread lines, or follow a diff that was cut", async () => {
    const { folder, server } = serve({ [file_path]: numberedLines(5000) });
    await server.call("read_file", { file_path, limit: 3 });
    folder.write(file_path, folder.text(file_path).replace("line 2", "theirs"));
    const stale = await server.fail("write_file", write);
    expect([stale.code, stale.message]).toEqual(["stale_revision", expect.stringContaining("Read lines 2, 4-5000")]);
    folder.write(file_path, numberedLines(5000, "new "));
    for (const { message, current } of [stale, await server.fail("edit_file", byNumber(2))])
      expect(message).not.toContain(current);
  });

  test("it says that a log which has grown may be too large to bring back, also in a patch", async () => {
    const { folder, server } = serve({ log: "line\n".repeat(8 << 20) });
    await server.call("read_file", { file_path: "log", limit: 3 });
    appendFileSync(folder.path("log"), "more\n");
    const patch = envelope("*** Delete File: log");
    const { message, current } = await server.fail("apply_patch", patch);
    expect(message).toMatch(/in revisions.*cannot be undone/);
    await server.call("apply_patch", { ...patch, revisions: [{ file_path: "log", revision: current }] });
    expect(existsSync(folder.path("log"))).toBe(false);
  });
});

test("copied lines are read only if their source was", async () => {
  const { server } = serve({ a: numberedLines(9), into: "x\n" });
  await server.call("read_file", { file_path: "a:1-3", also: ["into"] });
  const copies = ["*** Add File: known", "*** Copy from: a:1-3", "*** Add File: b", "*** Copy from: a:3-9"];
  await server.call("apply_patch", envelope(...copies, "*** Update File: into", " x", "*** Copy from: a:9"));
  await server.call("apply_patch", { patch: "diff --git a/a b/c\nsimilarity index 100%\ncopy from a\ncopy to c\n" });
  for (const name of ["b", "into", "c"])
    expect((await server.fail("write_file", { ...write, file_path: name })).code).toBe("not_read");
  expect((await server.call("write_file", { ...write, file_path: "known" })).changed).toBe(true);
});

test("a cell's number is in doubt after another program has added a cell above, but not after the caller has", async () => {
  const cells = (...sources) => sources.map((source) => ({ cell_type: "markdown", metadata: {}, source }));
  const notebook = (...sources) => JSON.stringify({ cells: cells(...sources), metadata: {}, nbformat: 4 }, null, 1);
  const { folder, server } = serve({ "n.ipynb": notebook("a", "b", "c") });
  const edit = { file_path: "n.ipynb", cell_number: 2, new_source: "mine" };
  await server.call("read_file", { file_path: "n.ipynb" });
  await server.call("notebook_edit", { ...edit, cell_number: 0, edit_mode: "insert", cell_type: "raw" });
  await server.call("notebook_edit", edit);
  await server.call("changes", { action: "undo", since: 1 });
  folder.write("n.ipynb", notebook("theirs", "a", "b", "c"));
  await server.call("read_file", { file_path: "n.ipynb", limit: 1 });
  expect((await server.fail("notebook_edit", edit)).code).toBe("stale_revision");
});

describe("sessions", () => {
  test("one interface's read does not vouch for the other's write", async () => {
    const { folder, server } = serve({ [file_path]: CODE });
    await server.text("read_file", { file_path });
    appendFileSync(folder.path(file_path), "// theirs\n");
    await server.call("read_file", { file_path });
    expect(await server.text("write_file", write)).toMatch(/^stale_revision: .*\+\/\/ theirs/s);
  });

  test("a named one is the same on both interfaces, and has its own last file", async () => {
    const { server } = serve({ a: "a\n", b: "b\n" });
    await server.text("read_file", { file_path: "a", session: "one" });
    await server.call("read_file", { file_path: "b", session: "two" });
    expect((await server.call("read_file", { session: "one" })).content).toContain("a");
    expect((await server.fail("read_file", {})).code).toBe("no_last_file");
    expect((await server.fail("delete_file", { file_path: "a", session: "two" })).code).toBe("not_read");
    expect((await server.fail("read_file", { session: {} })).code).toBe("invalid_arguments");
    expect(JSON.stringify(await server.call("tools/list"))).not.toContain('"session"');
  });

  test("each lists and undoes only its own steps", async () => {
    const { folder, server } = serve({ a: numberedLines(9) }, ["--allow-unread"]);
    await server.call("edit_file", { file_path: "a", old_str: "line 1", new_str: "one", session: "one" });
    await server.call("edit_file", { file_path: "a", old_str: "line 9", new_str: "two", session: "two" });
    const undoEdit = { file_path: "a", command: "undo_edit" };
    expect(await server.call("changes", { session: "one" })).toMatchObject({
      steps: [{ step: 1 }],
      notes: [expect.stringContaining("1 step of other sessions")],
    });
    expect((await server.fail("changes", { action: "undo" })).code).toBe("nothing_to_undo");
    expect((await server.fail("edit_file", undoEdit)).code).toBe("nothing_to_undo");
    expect((await server.fail("edit_file", { ...undoEdit, session: "one" })).code).toBe("stale_revision");
    await server.call("changes", { action: "undo", session: "one" });
    expect(folder.text("a")).toBe(numberedLines(9).replace("line 9", "two"));
  });
});
