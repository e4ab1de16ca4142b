import { describe, expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { scratch } from "./support/scratch.ts";
import { connect, serve } from "./support/server.ts";

const adding = (path) => `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch`;

/** The error code of every tool that takes a path, by name, given this path. */
async function codesFor(server, path, which = () => true) {
  const calls = {
    read_file: { file_path: path },
    tail_file: { file_path: path },
    md5_file: { file_path: path },
    list_files: { path },
    glob: { pattern: "*", path },
    grep: { pattern: "x", path },
    search_local: { query: "x", path },
    write_file: { file_path: path, content: "x" },
    edit_file: { file_path: path, old_str: "x", new_str: "y" },
    notebook_edit: { file_path: path, cell_number: 0, new_source: "" },
    apply_patch: { patch: adding(path) },
    move_file: { file_path: path, destination: "taken" },
    delete_file: { file_path: path },
  };
  const codes = Object.entries(calls)
    .filter(([name]) => which(name))
    .map(async ([name, args]) => (await server.fail(name, args)).code);
  return [...new Set(await Promise.all(codes))];
}
const changes = (name) => /write|edit|patch|move|delete/.test(name);

describe("roots", () => {
  test("are checked on real paths, by component", async () => {
    const folder = scratch({ "real/f": "x", "real2/f": "x" });
    symlinkSync("real", folder.path("alias"));
    symlinkSync("../real2", folder.path("real/out"));
    const server = connect(folder, ["./alias"]);
    expect((await server.call("read_file", { file_path: folder.path("real/f") })).path).toBe(folder.path("real/f"));
    for (const path of [folder.path("real2/f"), "out/f", "../real2/f", "out/new/file"]) {
      expect(await codesFor(server, path)).toEqual(["outside_roots"]);
    }
    expect((await server.fail("read_file", { file_path: "out/f:1" })).message).toContain("--allow-read");
    expect((await server.fail("move_file", { file_path: "f", destination: "out/g" })).code).toBe("outside_roots");
  });

  test("hold for a dangling symlink that points outside", async () => {
    const outside = scratch();
    const { folder, server } = serve();
    symlinkSync(outside.path("new"), folder.path("link"));
    expect((await server.fail("write_file", { file_path: "link", content: "x" })).code).toBe("outside_roots");
    expect(existsSync(outside.path("new"))).toBe(false);
  });

  test("take absolute, home, file URL and relative paths, whatever the working directory", async () => {
    const folder = scratch({ "first/a b": "1\n2\n", "second/c": "c" });
    const server = connect(scratch(), ["serve", folder.path("first"), folder.path("second")], {
      env: { HOME: folder.root },
    });
    for (const path of ["a b", "~/first/a b", folder.path("first/a b"), pathToFileURL(folder.path("first/a b")).href]) {
      expect(await server.text("read_file", { file_path: `${path}:2` })).toMatch(/^a b \|.*\n2\t2\$$/);
    }
    expect(await server.text("read_file", { file_path: "../second/c" })).toStartWith(folder.path("second/c"));
  });

  test("cannot be moved or deleted themselves", async () => {
    const folder = scratch({ "outer/inner/f": "x" });
    const server = connect(folder, [".", "outer/inner"]);
    expect((await server.fail("move_file", { file_path: "outer", destination: "b" })).code).toBe("denied");
  });
});

test("--allow-read reads, and never writes, even inside a root", async () => {
  const other = scratch({ f: "x" });
  const { server } = serve({ "vendor/f": "x" }, ["--allow-read", "/", "--allow-read", "vendor"]);
  expect((await server.call("read_file", { file_path: other.path("f") })).content).toBe("1\tx$");
  expect(await codesFor(server, other.path("f"), changes)).toEqual(["outside_roots"]);
  expect(await codesFor(server, "vendor/f", changes)).toEqual(["denied"]);
  expect((await server.call("write_file", { file_path: "mine", content: "x" })).changed).toBe(true);
});

test("an address is for reading alone", async () => {
  const { server } = serve();
  expect(await codesFor(server, "filewright://tools", changes)).toEqual(["denied"]);
  expect(await codesFor(server, "filewright://tools", (name) => /list|glob|grep|search/.test(name))).toEqual([
    "unsupported",
  ]);
});

test("--read-only offers no tool that changes anything", async () => {
  const { server } = serve({}, ["--read-only"]);
  expect((await server.call("server_info")).tools.filter(changes)).toEqual([]);
  expect((await server.request("write_file", { file_path: "a", content: "x" })).error).toMatchObject({
    code: -32601,
    message: expect.stringContaining("--read-only"),
  });
});

describe("--deny", () => {
  const files = { ".env": "x", "keys/a/id": "x", "app/.env": "x", "app/ok.pem": "x", "app/b.pem": "x" };
  const args = ["--deny", ".env", "--deny", "/keys/", "--deny", "*.pem", "--deny", "!ok.pem"];

  test("holds for every tool, through links, and for files yet to be made", async () => {
    const { folder, server } = serve(files, args);
    symlinkSync("keys", folder.path("door"));
    for (const path of [".env", "app/.env", "keys", "keys/a/id", "keys/new", "door/a/id", "new.pem"]) {
      expect(await codesFor(server, path)).toEqual(["denied"]);
    }
    expect((await server.fail("read_file", { file_path: ".env:1" })).code).toBe("denied");
    expect((await server.call("read_file", { file_path: "app/ok.pem" })).content).toBe("1\tx$");
  });

  test("keeps names out of listings, searches and suggestions", async () => {
    const { server } = serve(files, args);
    const shown = await Promise.all([
      server.text("list_files", { depth: 5, include_ignored: true }),
      server.text("read_file", { file_path: "." }),
      server.text("glob", { pattern: "**/*" }),
      server.text("grep", { pattern: "x", include_ignored: true }),
      server.text("search_local", { query: "x" }),
    ]);
    for (const text of shown) expect(text).toContain("ok.pem");
    expect([...shown, await server.text("read_file", { file_path: ".enw" })].join()).not.toMatch(/\.env|keys|b\.pem/);
  });

  test("is not escaped by moving the folder above", async () => {
    const { server } = serve({ "config/secret": "x" }, ["--deny", "./config/secret"]);
    expect((await server.fail("move_file", { file_path: "config", destination: "open" })).code).toBe("denied");
  });
});

test("a .git folder and the state folder's own parts are read, never written", async () => {
  const { folder, server } = serve({ ".git/HEAD": "x" }, ["--state-dir", "state"]);
  symlinkSync(".git", folder.path("door"));
  await server.call("read_file", { file_path: ".git/HEAD" });
  for (const path of [".git/config", "door/hooks/pre-commit", "sub/.GIT/x", "state/bin/rg", "state/recovery/x"]) {
    expect(await codesFor(server, path, changes)).toEqual(["denied"]);
  }
  expect((await server.call("write_file", { file_path: ".gitignore", content: "x" })).changed).toBe(true);
});

describe("a name that does not exist", () => {
  test("is read as its one look-alike, with a note", async () => {
    const { folder, server } = serve({
      "shot 9\u202fPM.txt": "1\n2\n",
      "cafe\u0301/it\u2019s": "x",
      "a\u00a0b": "",
      "a\u202fb": "",
    });
    expect(await server.call("read_file", { file_path: "shot 9 PM.txt:2" })).toMatchObject({
      path: folder.path("shot 9\u202fPM.txt"),
      content: "2\t2$",
      notes: [expect.stringContaining("9\u202fPM")],
    });
    expect((await server.call("read_file", { file_path: "caf\u00e9/it's" })).content).toBe("1\tx$");
    expect((await server.fail("read_file", { file_path: "a b" })).code).toBe("not_found");
    expect((await server.fail("edit_file", { file_path: "shot 9 PM.txt", old_str: "1", new_str: "" })).code).toBe(
      "not_found",
    );
  });

  test("suggests near names", async () => {
    const { server } = serve({ "src/index.ts": "" });
    expect((await server.fail("read_file", { file_path: "src/index.js:5" })).message).toContain(
      "Did you mean src/index.ts?",
    );
    expect((await server.fail("read_file", { file_path: "scr/index.ts" })).code).toBe("not_found");
    expect((await server.fail("read_file", { file_path: "a\0b" })).code).toBe("invalid_arguments");
  });
});
