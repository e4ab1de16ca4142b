import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { numberedLines, scratch } from "../support/scratch.ts";
import { connect, serve } from "../support/server.ts";

const UNREAD = ["--allow-unread"];
const MIB = 1 << 20;
const undo = { action: "undo" };
const undoEdit = { file_path: "a", command: "undo_edit" };
const edit = (server, file_path, old_str, new_str, more) =>
  server.call("edit_file", { file_path, old_str, new_str, ...more });

describe("older contents", () => {
  test("of a read outlast those of any search", async () => {
    const logs = [1, 2, 3, 4, 5].map((n) => [`${n}.log`, `needle ${n}\n${"a line of a log\n".repeat(1.75 * MIB)}`]);
    const { folder, server } = serve({ a: numberedLines(9), ...Object.fromEntries(logs) });
    await server.call("read_file", { file_path: "a" });
    expect((await server.call("search_local", { query: "needle" })).results).toHaveLength(5);
    folder.write("a", `top\n${numberedLines(9)}`);
    await edit(server, "a", "line 5", "five", { rebase: true });
    expect(folder.text("a")).toBe(`top\n${numberedLines(9).replace("line 5", "five")}`);
  });

  test("of a new read have room when undos fill the budget", async () => {
    const { folder, server } = serve({ large: `<0>${"x".repeat(2 * MIB - 2048)}`, a: numberedLines(200_000) }, UNREAD);
    for (let step = 0; step < 70; step++) await edit(server, "large", `<${step}>`, `<${step + 1}>`);
    await server.call("read_file", { file_path: "a" });
    folder.write("a", `top\n${folder.text("a")}`);
    expect((await edit(server, "a", "line 5\n", "five\n", { rebase: true })).changed).toBe(true);
  });

  test("of the latest step are held whatever their size, so that it can be undone and redone", async () => {
    const names = ["a", "b", "c", "d", "e"];
    const { folder, server } = serve(Object.fromEntries(names.map((name) => [name, name.repeat(30 * MIB)])), UNREAD);
    const patch = `*** Begin Patch\n${names.map((name) => `*** Delete File: ${name}\n`).join("")}*** End Patch`;
    await server.call("apply_patch", { patch });
    const { step } = await server.call("changes", undo);
    expect(names.map((name) => folder.text(name) === name.repeat(30 * MIB))).toEqual(names.map(() => true));
    await server.call("changes", { ...undo, since: step });
    expect(names.filter((name) => existsSync(folder.path(name)))).toEqual([]);
  });

  test("cannot be seen by naming their revision for another file", async () => {
    const { folder, server } = serve({ private: "hidden later\n", a: "open\n" });
    const { revision } = await server.call("read_file", { file_path: "private" });
    folder.write(".agentsignore", "private\n");
    const error = await server.fail("edit_file", { file_path: "a", old_str: "open", new_str: "x", revision });
    expect([error.code, error.diff]).toEqual(["stale_revision", undefined]);
  });

  test("follow a file that is moved", async () => {
    const { folder, server } = serve({ a: numberedLines(9) });
    await server.call("read_file", { file_path: "a" });
    await server.call("move_file", { file_path: "a", destination: "b" });
    folder.write("b", `top\n${numberedLines(9)}`);
    expect((await edit(server, "b", "line 5", "five", { rebase: true })).changed).toBe(true);
  });
});

test("the move of a file too large to hold can be undone", async () => {
  const { folder, server } = serve({ large: "x".repeat(33 * MIB) });
  expect((await server.call("move_file", { file_path: "large", destination: "moved" })).notes).toEqual([]);
  await server.call("changes", undo);
  expect([existsSync(folder.path("large")), existsSync(folder.path("moved"))]).toEqual([true, false]);
});

test.each([
  ["changes", undo],
  ["edit_file", { ...undoEdit, rebase: true }],
])("an undo by %s finds lines that someone has moved, as a rebase does", async (tool, args) => {
  const [block, rest] = ["one\ntwo\nthree\n", numberedLines(9)];
  const { folder, server } = serve({ a: block + rest }, UNREAD);
  await edit(server, "a", "two", "2");
  folder.write("a", `${rest}one\n2\nthree\n`);
  await server.call(tool, args);
  expect(folder.text("a")).toBe(rest + block);
});

describe("an undo that a formatter has made impossible", () => {
  async function afterFormatter() {
    const served = serve({ a: "f(1)\n", b: "f(1)\n" }, UNREAD);
    await served.server.call("replace_in_files", { pattern: "f(", replacement: "g(" });
    served.folder.write("a", "g(1);\n");
    return served;
  }

  test("offers rebase only where that works", async () => {
    const { folder, server } = await afterFormatter();
    expect((await server.fail("edit_file", undoEdit)).message).not.toContain("rebase");
    folder.write("a", "g(1)\nmore\n");
    expect((await server.fail("edit_file", undoEdit)).message).toContain("rebase: true");
    await server.call("edit_file", { ...undoEdit, rebase: true });
    expect(folder.text("a")).toBe("f(1)\nmore\n");
  });

  test("offers path only while another file can be undone", async () => {
    const { server } = await afterFormatter();
    expect((await server.fail("changes", undo)).message).toContain("with path");
    await server.call("changes", { ...undo, path: "b" });
    expect((await server.fail("changes", undo)).message).not.toContain("with path");
    expect((await server.call("changes", { action: "diff", path: "a" })).diff).toContain("-f(1)\n+g(1)\n");
  });
});

describe("someone's copy of the changed lines", () => {
  const far = numberedLines(50);
  const section = (name, port) => `[${name}]\nhost=a\nport=${port}\nuser=b\n`;

  test("is not undone in place of the original", async () => {
    const { folder, server } = serve({ a: "f{\na\nb\n}\n" }, UNREAD);
    await edit(server, "a", "a\n", "a\nLOG\n");
    folder.write("a", "f{\na\nLOG\nb1\n}\ng{\na\nLOG\nb\n}\n");
    await server.call("changes", undo);
    expect(folder.text("a")).toBe("f{\na\nb1\n}\ng{\na\nLOG\nb\n}\n");
  });

  test("is neither undone nor edited once they have changed the original", async () => {
    const { folder, server } = serve({ a: section("dev", 1) + far }, UNREAD);
    await edit(server, "a", "port=1", "port=2");
    folder.write("a", section("dev", 3) + far + section("prod", 2));
    expect((await server.fail("changes", undo)).code).toBe("stale_revision");
    const rebased = { file_path: "a", old_str: "port=2", new_str: "port=4", rebase: true };
    expect((await server.fail("edit_file", rebased)).code).toBe("stale_revision");
  });
});

test("an undo removes no twin of a line that someone has removed already", async () => {
  const { folder, server } = serve({ a: "x\n}\n}\ny\nz\n" }, UNREAD);
  await edit(server, "a", "y\n", "}\ny\n");
  folder.write("a", "x\n}\n}\ny\nz\nT\n");
  await server.call("changes", undo);
  expect(folder.text("a")).toBe("x\n}\n}\ny\nz\nT\n");
});

test("a rebase finds an older revision that a twin file shares, also after a move", async () => {
  const { folder, server } = serve({ a: numberedLines(9), twin: numberedLines(9) });
  const { revision } = await server.call("read_file", { file_path: "a" });
  for (let version = 0; version < 18; version++) {
    await server.call("read_file", { file_path: "twin" });
    folder.write("twin", `${version}\n`);
  }
  await server.call("move_file", { file_path: "a", destination: "b" });
  folder.write("b", `top\n${numberedLines(9)}`);
  await server.call("read_file", { file_path: "b" });
  expect((await edit(server, "b", "line 5", "five", { rebase: true, revision })).changed).toBe(true);
});

test("a rebase finds a revision that only an earlier process has seen", async () => {
  const state = ["--state-dir", scratch().root];
  const { folder, server } = serve({ a: numberedLines(9) }, [...UNREAD, ...state]);
  const { revision } = await edit(server, "a", "line 1", "one");
  folder.write("a", `top\n${folder.text("a")}`);
  await edit(connect(folder, state), "a", "line 5", "five", { rebase: true, revision });
  expect(folder.text("a")).toBe(`top\n${numberedLines(9).replace("line 1", "one").replace("line 5", "five")}`);
});

test("a rebase finds its lines in a file that has become much shorter", async () => {
  const { folder, server } = serve({ a: numberedLines(50) });
  await server.call("read_file", { file_path: "a" });
  folder.write("a", "line 47\nline 48\nline 49\nline 50\n");
  await edit(server, "a", "line 49", "last but one", { rebase: true });
  expect(folder.text("a")).toBe("line 47\nline 48\nlast but one\nline 50\n");
});
