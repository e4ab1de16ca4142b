import { expect, test } from "bun:test";
import { linkSync, rmSync, symlinkSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { project } from "../history/support.ts";
import { received, reply } from "../support/host.ts";
import { scratch, snapshot, until } from "../support/scratch.ts";

const FILES = { "src/a.ts": "export const one = 1;\n", "b.txt": "two\n" };
const EDIT = { file_path: "src/a.ts", old_str: "1", new_str: "2" };
const patchOf = (body) => ({ patch: `*** Begin Patch\n${body}\n*** End Patch` });

/** An editor with unsaved changes to src/a.ts. */
function editor(...args) {
  const made = project(FILES);
  const server = made.serve("--enable", "shell", ...args);
  server.notify("editor_state", { unsaved: [made.folder.path("src/a.ts")] });
  /** Makes a call, and answers its one `save_files`. With `text`, the editor saves that. */
  async function call(method, params, text) {
    const outcome = server.request(method, params);
    const request = await received(server, "save_files");
    expect(request.params).toEqual({ paths: [made.folder.path("src/a.ts")] });
    if (text) made.folder.write("src/a.ts", text);
    reply(server, request, { result: { saved: text ? request.params.paths : [] } });
    const { result, error } = await outcome;
    return result ?? { ...error.data, message: error.message };
  }
  const asked = () => server.unsolicited.filter(({ method }) => method === "save_files");
  return { ...made, server, call, asked };
}

test.each([
  ["read_file", { file_path: "src/a.ts:1-5" }],
  ["read_file", { also: ["b.txt", "src/*.ts"] }],
  ["read_file", { file_path: "src:/const/" }],
  ["tail_file", { file_path: "src/a.ts" }],
  ["grep", { pattern: "const", output_mode: "content" }],
  ["search_local", { query: "one" }],
  ["find_symbol", { symbol: "one" }],
  ["bash", { command: "cat src/a.ts" }],
])("%s %j sees what the editor saves, and has a note until then", async (method, params) => {
  const { server, call, asked } = editor();
  expect((await call(method, params)).notes).toContainEqual(expect.stringContaining("unsaved changes to src/a.ts"));
  const result = await call(method, params, "export const one = 42;\n");
  expect([JSON.stringify(result).includes("= 42"), result.notes]).toEqual([true, []]);
  await server.call(method, params);
  expect(asked()).toEqual([]);
});

test.each([
  ["edit_file", EDIT],
  ["edit_file", { ...EDIT, dry_run: true }],
  ["write_file", { file_path: "src/a.ts", content: "" }],
  ["apply_patch", patchOf("*** Add File: n\n+x\n*** Delete File: src/a.ts")],
  ["replace_in_files", { pattern: "one", replacement: "two" }],
  ["move_file", { file_path: "src", destination: "lib" }],
  ["delete_file", { file_path: "src", recursive: true }],
])("%s %j is refused while the file stays unsaved", async (method, params) => {
  const { folder, call } = editor();
  const before = snapshot(folder.root);
  expect(await call(method, params)).toMatchObject({ code: "unsaved", path: folder.path("src/a.ts") });
  expect(snapshot(folder.root)).toEqual(before);
});

test("an undo is refused too, and a model's call gets the same", async () => {
  const { server, folder, call } = editor();
  await call("edit_file", EDIT, FILES["src/a.ts"]);
  server.notify("editor_state", { unsaved: ["src/a.ts"] });
  expect((await call("changes", { action: "undo" })).code).toBe("unsaved");
  const { content } = await call("tools/call", { name: "delete_file", arguments: { file_path: "src/a.ts" } });
  expect([content[0].text.split(":")[0], folder.text("src/a.ts")]).toEqual(["unsaved", "export const one = 2;\n"]);
});

test("a patch copies what the editor saves", async () => {
  const { folder, call } = editor();
  await call("apply_patch", patchOf("*** Add File: n\n*** Copy from: src/a.ts:1-1"), "typed\n");
  expect(folder.text("n")).toBe("typed\n");
});

test("what the editor saves is someone else's change", async () => {
  const { server, folder, call } = editor();
  await call("read_file", { file_path: "src/a.ts" });
  const error = await call("write_file", { file_path: "src/a.ts", content: "" }, "typed\n");
  expect(error).toMatchObject({ code: "stale_revision", diff: expect.stringContaining("+typed") });
  expect([folder.text("src/a.ts"), (await server.call("changes")).steps]).toEqual(["typed\n", []]);
});

test("a call that cannot see the file asks for nothing, and a hidden file is never named", async () => {
  const { server, folder, asked } = editor("--deny", "private");
  folder.write("private", "two");
  const unsaved = ["src/a.ts", "private", scratch().path("outside"), "term://x", "", "a\0"];
  server.notify("editor_state", { unsaved });
  for (const [method, params] of [
    ["read_file", { file_path: "b.txt" }],
    ["read_file", {}],
    ["read_file", { file_path: "src" }],
    ["glob", { pattern: "**" }],
    ["grep", { pattern: "two", glob: "!*.ts" }],
    ["apply_patch", patchOf("*** Update File: b.txt\n-two\n+three")],
    ["changes", { action: "undo" }],
  ])
    expect((await server.call(method, params)).notes).toEqual([]);
  expect(asked()).toEqual([]);
});

test("a file is known by any name, and the editor is asked by its own", async () => {
  const { server, folder } = editor();
  symlinkSync("src", folder.path("link"));
  server.notify("editor_state", { unsaved: [pathToFileURL(folder.path("link/new é.ts")).href] });
  const read = server.call("read_file", { file_path: "src/new é.ts", style: "raw" });
  const request = await received(server, "save_files");
  expect(request.params.paths).toEqual([folder.path("link/new é.ts")]);
  folder.write("src/new é.ts", "new");
  reply(server, request, { result: { saved: request.params.paths } });
  expect(await read).toMatchObject({ content: "new", notes: [] });
});

test("an answer that makes no sense saves nothing, and nor does a list that makes none", async () => {
  const { server } = editor();
  server.notify("editor_state", { unsaved: "b.txt" });
  await until(() => server.stderr.includes("editor_state takes"));
  for (const body of [
    { result: null },
    { result: { saved: true } },
    { result: { saved: ["b.txt"] } },
    { error: { code: 1 } },
  ]) {
    const failed = server.fail("edit_file", EDIT);
    reply(server, await received(server, "save_files"), body);
    expect((await failed).code).toBe("unsaved");
  }
  // Lua's empty list.
  server.notify("editor_state", { unsaved: {} });
  await server.call("edit_file", EDIT);
});

test("a call can be cancelled while it waits, and does not wait for ever", async () => {
  const { server, asked } = editor();
  const cancelled = server.fail("edit_file", EDIT);
  await received(server, "save_files");
  server.notify("$/cancelRequest", { id: server.lastId });
  expect((await cancelled).code).toBe("cancelled");
  expect((await server.fail("edit_file", EDIT)).code).toBe("unsaved");
  // An editor that has not answered is not waited for again.
  expect((await server.fail("edit_file", EDIT)).code).toBe("unsaved");
  expect(asked()).toHaveLength(1);
});

test("a list that comes during a save is asked about too", async () => {
  const { server, folder } = editor();
  const failed = server.fail("apply_patch", patchOf("*** Delete File: src/a.ts\n*** Delete File: b.txt"));
  const first = await received(server, "save_files");
  server.notify("editor_state", { unsaved: ["b.txt", null] });
  reply(server, first, { result: { saved: first.params.paths } });
  const second = await received(server, "save_files");
  reply(server, second, { result: { saved: [] } });
  expect([second.params.paths, (await failed).code]).toEqual([[folder.path("b.txt")], "unsaved"]);
});

test("an unsaved file is not changed through a hard link", async () => {
  const { folder, call } = editor();
  linkSync(folder.path("src/a.ts"), folder.path("twin"));
  expect((await call("write_file", { file_path: "twin", content: "" })).code).toBe("unsaved");
});

test("a folder is deleted with the new file that the editor saves in it", async () => {
  const { folder, call } = editor();
  rmSync(folder.path("src/a.ts"));
  expect((await call("delete_file", { file_path: "src", recursive: true }, "typed")).action).toBe("deleted");
});

test("a buffer that is changed during an approval is not written over", async () => {
  const { server, folder } = editor("--approve");
  const failed = server.fail("write_file", { file_path: "b.txt", content: "" });
  const approval = await received(server, "approve_change");
  server.notify("editor_state", { unsaved: ["b.txt"] });
  reply(server, approval, { result: { approved: true } });
  reply(server, await received(server, "save_files"), { result: { saved: [] } });
  expect([(await failed).code, folder.text("b.txt")]).toEqual(["unsaved", "two\n"]);
});

test("after the first editor_state, each step is announced once, whoever makes it", async () => {
  const { folder, serve, sh, filewright } = project(FILES);
  const server = serve("--enable", "shell");
  const announced = () => server.unsolicited.map(({ method, params }) => [method, params.step, ...params.paths]);
  await server.call("edit_file", EDIT);
  server.notify("editor_state", { unsaved: [] });
  await server.call("move_file", { file_path: "b.txt", destination: "c.txt" });
  await server.call("write_file", { file_path: "d", content: "", dry_run: true });
  await server.call("bash", { command: "rm c.txt" });
  expect(announced()).toHaveLength(2);
  sh("echo >e");
  filewright("undo");
  filewright("checkpoint");
  await until(() => announced().length >= 5);
  const steps = [["b.txt", "c.txt"], ["c.txt"], ["e"], ["e"], []];
  expect(announced()).toEqual(steps.map((names, index) => ["files_changed", index + 2, ...names.map(folder.path)]));
});
