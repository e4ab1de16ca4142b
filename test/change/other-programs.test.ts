import { expect, test } from "bun:test";
import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync, readdirSync, renameSync, writeSync } from "node:fs";
import { afterTest } from "../support/cleanup.ts";
import { numberedLines, scratch, until } from "../support/scratch.ts";
import { command, connect, serve } from "../support/server.ts";

const insert = (file_path) => ({ file_path, command: "insert", insert_line: 0, new_str: "top" });
const hasTemporary = (folder) => readdirSync(folder.root).some((name) => name.endsWith(".tmp"));

function keepOpen(path, flags) {
  const descriptor = openSync(path, flags);
  afterTest(() => closeSync(descriptor));
  return descriptor;
}

test("an edit waits for a save in place, and then sees that the file has changed", async () => {
  const { folder, server } = serve({}, ["--allow-unread"]);
  await server.call("ping");
  const saver = openSync(folder.path("f"), "w");
  const edit = server.fail("edit_file", insert("f"));
  await until(() => hasTemporary(folder));
  writeSync(saver, numberedLines(1000));
  closeSync(saver);
  expect((await edit).code).toBe("stale_revision");
  expect(folder.text("f")).toBe(numberedLines(1000));
});

test("a file that stays open for writing is refused, and the rest of the patch is taken back", async () => {
  const { folder, server } = serve({ a: "a\n", f: "f\n" }, ["--allow-unread"]);
  keepOpen(folder.path("f"), "r+");
  const patch = "*** Begin Patch\n*** Update File: a\n-a\n+A\n*** Delete File: f\n*** End Patch";
  expect(await server.fail("apply_patch", { patch })).toMatchObject({
    code: "timeout",
    path: folder.path("f"),
    message: expect.stringContaining(`process ${process.pid}`),
  });
  expect(readdirSync(folder.root).sort().map(folder.text)).toEqual(["a\n", "f\n"]);
});

test.each([
  ["longer", "first, and more"],
  ["shorter", "1"],
])("a log that is open for appending is made %s in place, and loses no line", async (_, new_str) => {
  const { folder, server } = serve({ log: "first\n" }, ["--allow-unread"]);
  const daemon = keepOpen(folder.path("log"), "a");
  const edit = server.call("edit_file", { file_path: "log", old_str: "first", new_str });
  await until(() => hasTemporary(folder));
  writeSync(daemon, "during\n");
  expect((await edit).notes.join()).toContain("open for appending");
  writeSync(daemon, "after\n");
  expect(folder.text("log")).toBe(`${new_str}\nduring\nafter\n`);
});

test("a root that has been renamed is not made again", async () => {
  const folder = scratch({ "root/a": "" });
  const server = connect(folder, [folder.path("root")]);
  await server.call("ping");
  renameSync(folder.path("root"), folder.path("moved"));
  const gone = { code: "not_found", message: expect.stringContaining("is gone") };
  expect(await server.fail("write_file", { file_path: "d/b", content: "" })).toMatchObject(gone);
  expect(await server.fail("read_file", { file_path: "a" })).toMatchObject(gone);
  expect(existsSync(folder.path("root"))).toBe(false);
});

test("while another process holds a folder's lock, only the calls that could see the edit wait", async () => {
  const { folder, server } = serve({ "held/a": "a\n", "held/b": "b\n", "free/c": "c\n" }, ["--allow-unread"]);
  const holder = spawn("flock", [folder.path("held"), "-c", "echo; cat"]);
  afterTest(() => holder.stdin.end());
  await new Promise((resolve) => holder.stdout.once("data", resolve));
  const edit = server.call("edit_file", insert("held/a"));
  const search = server.call("grep", { pattern: "top", path: "held" });
  const read = server.call("read_file", { file_path: "held/a:1-1", style: "raw" });
  expect((await server.call("read_file", { file_path: "held/b", style: "raw" })).content).toBe("b\n");
  await server.call("edit_file", insert("free/c"));
  const last = server.call("md5_file", {});
  expect(folder.text("held/a")).toBe("a\n");
  holder.stdin.end();
  await edit;
  expect((await read).content).toBe("top\n");
  expect((await search).files).toEqual([folder.path("held/a")]);
  expect((await last).path).toBe(folder.path("free/c"));
});

test("a patch over 400 folders applies with 256 descriptors, and still excludes other processes", async () => {
  const names = Array.from({ length: 400 }, (_, index) => `d${index}/f`);
  const start = ["bash", "-c", 'ulimit -n 256 && exec "$@"', "bash", ...command];
  const { folder, server } = serve(Object.fromEntries(names.map((name) => [name, "old\n"])), ["--allow-unread"], {
    start,
  });
  const other = connect(folder, ["--allow-unread"]);
  await other.call("ping");
  const writer = openSync(folder.path("d0/f"), "r+");
  const patch = `*** Begin Patch\n${names.map((name) => `*** Update File: ${name}\n-old\n+new\n`).join("")}*** End Patch`;
  const patched = server.call("apply_patch", { patch });
  await until(() => readdirSync(folder.path("d99")).length > 1);
  // This finds its text only if it waits for the patch.
  const edit = other.call("edit_file", { file_path: "d99/f", old_str: "new", new_str: "newer" });
  await other.call("ping");
  closeSync(writer);
  await Promise.all([patched, edit]);
  expect(names.map(folder.text)).toEqual(names.map((name) => (name === "d99/f" ? "newer\n" : "new\n")));
}, 30_000);
