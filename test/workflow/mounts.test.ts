import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { zipSync } from "fflate";
import { scratch } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

function mounted(files, ...args) {
  const outer = scratch(files);
  const { server } = serve({}, ["--enable", "workflow", "--mount", `memory=${outer.path("m")}`, ...args]);
  return {
    outer,
    server,
    read: (file_path) => server.call("read_file", { file_path, style: "raw" }),
    fail: (file_path) => server.fail("read_file", { file_path }),
  };
}

test("files are read by address, with selectors, and become the last file", async () => {
  const { server, read } = mounted({ "m/a b.md": "1\n2\n3\n", "m/log:1": "exact\n" });
  expect(await read("memory://a b.md:2-2")).toMatchObject({ path: "memory://a b.md", content: "2\n" });
  expect((await server.call("tail_file", { lines: 1 })).content).toBe("3\t3$");
  expect(await server.call("md5_file")).toMatchObject({ path: "memory://a b.md", size: 6 });
  expect((await read("MEMORY://log:1")).content).toBe("exact\n");
});

test("archives and databases read as they do in a root", async () => {
  const { outer, read } = mounted({ "m/a.zip": zipSync({ "d/f.txt": Buffer.from("1\n2\n") }) });
  const database = new Database(outer.path("m/a.db"));
  database.run("CREATE TABLE t (name); INSERT INTO t VALUES ('kept')");
  database.close();
  expect(await read("memory://a.zip:d/f.txt:2")).toMatchObject({ path: "memory://a.zip:d/f.txt", content: "2\n" });
  expect((await read("memory://a.db?q=SELECT name FROM t")).content).toContain("kept");
});

test("nothing in a mount can be changed", async () => {
  const { outer, server, read } = mounted({ "m/a": "old\n" });
  const file_path = "memory://a";
  await read(file_path);
  const changes = {
    write_file: { content: "new" },
    edit_file: { old_str: "old", new_str: "new" },
    move_file: { destination: "a" },
    delete_file: {},
  };
  for (const [tool, args] of Object.entries(changes)) {
    expect([tool, (await server.fail(tool, { file_path, ...args })).code]).toEqual([tool, "denied"]);
  }
  expect(outer.text("m/a")).toBe("old\n");
});

test("the bare name and sub-folders are listed", async () => {
  const { outer, read } = mounted({ "m/z.md": "", "m/d/e/f.md": "", "m/.git/HEAD": "" });
  execFileSync("mkfifo", [outer.path("m/pipe")]);
  expect(await read("memory://")).toMatchObject({
    path: "memory://",
    kind: "directory",
    content: "memory://.git/\nmemory://d/\nmemory://z.md\nmemory://d/e/\n",
  });
  expect(await read("memory://d")).toMatchObject({
    path: "memory://d/",
    content: "memory://d/e/\nmemory://d/e/f.md\n",
  });
  expect((await read("memory://:3+1")).content).toBe("memory://z.md\n");
});

test("a mount is confined like a root, and opens nothing by its real path", async () => {
  const { outer, fail } = mounted({ "m/note.md": "", "m2/secret": "" });
  symlinkSync("../m2", outer.path("m/link"));
  for (const path of [
    "memory://../m2/secret",
    "memory://link/secret",
    "memory://link",
    "memory://..",
    outer.path("m/note.md"),
  ]) {
    expect([path, (await fail(path)).code]).toEqual([path, "outside_roots"]);
  }
  expect((await fail(`memory://${outer.path("m2/secret")}`)).code).toBe("not_found");
  expect((await fail("memory://zzz")).message).toContain("Read memory://");
  expect(await fail("memory://notes.md")).toMatchObject({
    code: "not_found",
    message: expect.stringContaining("memory://note.md"),
  });
});

test("--deny holds, from the mount's top and from a root that holds the mount", async () => {
  const files = { "notes/a.key": "", "notes/private/b": "", "notes/c": "" };
  const options = ["--enable", "workflow", "--mount", "vault=notes", "--deny", "*.key", "--deny", "/notes/private"];
  const { server } = serve(files, options);
  for (const file_path of ["vault://a.key", "vault://private/b", "vault://private"]) {
    expect((await server.fail("read_file", { file_path })).code).toBe("denied");
  }
  expect((await server.call("read_file", { file_path: "vault://:raw" })).content).toBe("vault://c\n");
});

test("an unknown scheme lists those that are on", async () => {
  const { fail } = mounted({ "m/a": "" });
  expect(await fail("rule://a")).toMatchObject({ code: "unsupported", message: expect.stringContaining("memory://") });
});

test.each(["skill", "https", "filewright", "file", "c"])("a mount named %s is a usage error", (name) => {
  const { status, stderr } = run(scratch(), ["--enable", "workflow", "--mount", `${name}=.`]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(`${name}://`)]);
});
