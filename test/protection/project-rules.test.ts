import { expect, test } from "bun:test";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { HOSTS } from "../../src/cli/hosts/hosts.ts";
import { finding, TRACE, warm } from "../search/support.ts";
import { scratch } from "../support/scratch.ts";
import { connect, run, serve } from "../support/server.ts";
import { moving, outcome, patchOf, reading, routesTo, unreadable, writing } from "./support.ts";

const IGNORE_FILES = [".agentsignore", ".aiignore", ".aiexclude", ".cursorignore", ".geminiignore"];
const filled = (names) => Object.fromEntries(names.map((name) => [name, "hunter2\n"]));
const denying = (...deny) => JSON.stringify({ permissions: { allow: ["Read(open.txt)"], deny } });

test.each(IGNORE_FILES)("%s hides paths from every route, even if it has a BOM and CRLF", async (name) => {
  const files = {
    [name]: "\ufeffprivate/\r\n# note\r\n*.csv\r\n!ok.csv\r\n",
    ...filled(["private/a", "B.CSV", "ok.csv"]),
  };
  const { server, list, glob, grep } = finding(files);
  for (const [tool, args] of routesTo("private/a")) {
    const { code, message } = await server.fail(tool, args);
    expect([tool, code, message]).toEqual([tool, "denied", expect.stringMatching(`${name}.*--allow-path`)]);
  }
  expect(await writing(server, "new.csv")).toBe("denied");
  expect(await list({ depth: 3 })).toEqual([name, "ok.csv"]);
  expect(await glob("**/*.{csv,CSV}")).toEqual(["ok.csv"]);
  expect(await grep("hunter2", { include_ignored: true })).toEqual(["ok.csv"]);
  expect((await server.fail("read_file", { file_path: "privat" })).suggestions).toEqual([]);
});

test("Claude's Read rules are anchored as Claude Code anchors them", async () => {
  const hidden = [
    "top",
    "src/a",
    "any",
    "d/any",
    "keys/a",
    "d/keys/a",
    "abs/a",
    "home/a",
    "d/e.tfstate",
    "a (1)/b",
    "a.log",
  ];
  const open = ["d/top", "d/src/a", "d/abs/a", "ok.log", "edited", "open.txt"];
  const home = scratch(Object.fromEntries([...hidden, ...open].map((name) => [`app/${name}`, "x\n"])));
  const rules = ["./top", "/src/**", "any", "keys/**", `/${home.path("app/abs")}/**`, "~/app/home/*", "~/.ssh/**"];
  const more = ["//**/*.tfstate", "./a (1)/**", "*.log", "!ok.log"].map((rule) => `Read(${rule})`);
  home.write("app/.claude/settings.json", denying("Read", "Edit(edited)", ...rules.map((rule) => `Read(${rule})`)));
  // A comment and a stray comma do not lift the rules.
  home.write("app/.claude/settings.local.json", `// mine\n${denying(...more).replace("]}}", ",]}}")}`);
  const server = connect(home, ["./app"], { env: { HOME: home.root } });
  expect(await unreadable(server, [...hidden, ...open])).toEqual(hidden);
});

test("rules that appear, change or go while the server runs hold from the next call", async () => {
  const { folder, server, grep } = finding(filled(["a/x", "b/x", "c/x"]), [], { env: TRACE });
  await warm(server);
  await server.call("read_file", { file_path: "a/x" });
  await server.call("edit_file", { file_path: "a/x", old_str: "2", new_str: "22" });
  folder.write(".aiignore", "a/\n");
  expect(await grep("hunter2")).toEqual(["b/x", "c/x"]);
  expect((await server.call("changes", { action: "diff" })).diff).toBe("");
  expect(await outcome(server, "changes", { action: "undo" })).toBe("denied");
  folder.write(".aiignore", "b/\n");
  expect(await grep("hunter2")).toEqual(["a/x", "c/x"]);
  mkdirSync(folder.path(".claude"));
  expect(await reading(server, "c/x")).toBe("ok");
  folder.write(".claude/settings.local.json", denying("Read(c/**)"));
  expect(await grep("hunter2")).toEqual(["a/x"]);
  rmSync(folder.path(".aiignore"));
  expect(await grep("hunter2")).toEqual(["a/x", "b/x"]);
});

test("--allow-path opens one file of a hidden folder, also to the index", async () => {
  const files = { ".aiignore": "gen/", ...filled(["gen/a", "gen/b"]) };
  const { folder, server, grep } = finding(files, ["--allow-path", "gen/a"], { env: TRACE });
  await warm(server);
  expect(await unreadable(server, ["gen/a", "gen/b"])).toEqual(["gen/b"]);
  folder.write("gen/a", "changed\n");
  expect(await grep("changed|hunter2")).toEqual(["gen/a"]);
  await server.call("move_file", { file_path: "gen/a", destination: "a" });
  await server.call("changes", { action: "undo" });
});

test("a folder moves only if what is hidden in it stays hidden, and nothing else becomes so", async () => {
  const files = { ".aiignore": "*.csv\n/b/x\n/e/y\n", ...filled(["a/t.csv", "b/x", "d/y"]) };
  const { server } = serve(files);
  expect(await moving(server, "a", "a2")).toBe("ok");
  expect((await server.call("changes", { action: "diff" })).diff).not.toContain("t.csv");
  const error = await server.fail("move_file", { file_path: "b", destination: "c" });
  expect(error).toMatchObject({ code: "denied", message: expect.stringContaining(".aiignore") });
  expect(JSON.stringify(error)).not.toContain("b/x");
  expect(await moving(server, "d", "e")).toBe("denied");
});

test("an undo of several moves does not carry a file out from under a new rule", async () => {
  const { folder, server } = serve(filled(["a/x"]));
  await moving(server, "a", "b");
  await moving(server, "b", "c");
  folder.write(".aiignore", "/c/x\n/b/x\n");
  expect(await outcome(server, "changes", { action: "undo", since: 1 })).toBe("denied");
});

test("an agent's permission files, for every host, are read but never made, changed, moved or deleted", async () => {
  const named = [...HOSTS.keys()].flatMap(
    (host) => run(scratch(), ["config", host]).stderr.match(/\S+(?= in your project)/g) ?? [],
  );
  expect(named).toContain(".mcp.json");
  const names = [...new Set([...named, ...IGNORE_FILES, ".claude/settings.local.json"])];
  const { folder, server } = serve({ "a.txt": "{}" }, ["--allow-unread"]);
  for (const name of names) {
    expect([name, await writing(server, name), await moving(server, "a.txt", name)]).toEqual([
      name,
      "denied",
      "denied",
    ]);
    folder.write(name, "{}\n");
    expect(await reading(server, name)).toBe("ok");
    expect((await server.fail("write_file", { file_path: name, content: "" })).message).toMatch(
      /permissions.*--allow-path/,
    );
    expect(await moving(server, name, "b.txt")).toBe("denied");
    expect(await outcome(server, "apply_patch", { patch: patchOf(`*** Delete File: ${name}`) })).toBe("denied");
  }
  expect(await writing(server, ".MCP.json")).toBe("denied");
  for (const name of [".vscode/settings.json", ".claude/commands/a.md", "example/.mcp.json"])
    expect(await writing(server, name)).toBe("ok");
  expect(await writing(connect(folder, ["--allow-unread", "--allow-path", ".mcp.json"]), ".mcp.json")).toBe("ok");
});

test("a replacement names a permission file that matches, and changes the rest", async () => {
  const { folder, server } = serve({ "a.js": "old\n", ".mcp.json": '{"old":1}' }, ["--allow-unread"]);
  const replacing = { pattern: "old", replacement: "fresh" };
  expect((await server.call("replace_in_files", replacing)).notes).toEqual([expect.stringContaining(".mcp.json")]);
  expect([folder.text("a.js"), folder.text(".mcp.json")]).toEqual(["fresh\n", '{"old":1}']);
  expect(await outcome(server, "replace_in_files", { ...replacing, path: ".mcp.json" })).toBe("denied");
});

test("nor through their folder, or a symlink", async () => {
  const files = filled([".vscode/mcp.json", "draft/mcp.json", "rules/a.md", "shared/settings.json", ".gitignore"]);
  const { folder, server } = serve(files, ["--allow-unread"]);
  symlinkSync("shared", folder.path(".claude"));
  symlinkSync("draft", folder.path("link"));
  symlinkSync(".gitignore", folder.path(".aiignore"));
  const moves = [
    [".vscode", "away"],
    ["draft", ".cursor"],
    ["link", ".cursor"],
    ["shared", "away"],
    [".claude", "away"],
  ];
  for (const move of moves) expect([move, await moving(server, ...move)]).toEqual([move, "denied"]);
  expect(await outcome(server, "delete_file", { file_path: ".claude" })).toBe("denied");
  for (const name of ["shared/settings.json", ".gitignore"]) expect(await writing(server, name)).toBe("denied");
  expect(await moving(server, "rules", ".cursor")).toBe("ok");
});

test("--deny ignores letter case and Unicode form", async () => {
  const paths = ["A.TXT", "prive\u0301/x", "CAF\u00c9", "Abs/x"];
  const folder = scratch(filled([...paths, "prive/x"]));
  const globs = ["a.txt", "priv\u00e9", "cafe\u0301", folder.path("abs").toUpperCase()];
  const server = connect(
    folder,
    globs.flatMap((glob) => ["--deny", glob]),
  );
  expect(await unreadable(server, [...paths, "prive/x"])).toEqual(paths);
  expect((await server.call("grep", { pattern: "hunter2" })).files).toEqual([folder.path("prive/x")]);
});

test("a pattern sees through symlinks, above the root and in it", async () => {
  const hidden = ["secret", "other", "home", "data [1]/a.key2", "late/x"];
  const top = scratch(filled([...hidden, "data [1]/ok.key2", "open"].map((name) => `real/p/${name}`)));
  symlinkSync("real", top.path("L"));
  symlinkSync("data [1]", top.path("real/p/door"));
  symlinkSync(".", top.path("real/p/self"));
  const globs = [top.path("L/p/secret"), "L/p/other", "~/p/home", "door/*.key2", "!door/ok.key2", "soon", "self"];
  const args = ["L/p", ...globs.flatMap((glob) => ["--deny", glob])];
  const server = connect(top, args, { env: { HOME: top.path("L") } });
  expect(await reading(server, "late/x")).toBe("ok");
  symlinkSync("late", top.path("real/p/soon"));
  expect(await unreadable(server, [...hidden, "data [1]/ok.key2", "open"])).toEqual(hidden);
  expect(await moving(server, "door", "gate")).toBe("denied");
});

test("--deny with a slash first names a path of the root, though a folder above it has that name", async () => {
  const folder = scratch(filled(["a"]));
  const server = connect(folder, ["--deny", `/${folder.root.split("/")[1]}`]);
  expect(await reading(server, "a")).toBe("ok");
});

test("a compressed file is denied under the name that it has once unpacked", async () => {
  const { server } = serve({ ".env.gz": gzipSync("hunter2"), "d/token.gz": gzipSync("x") }, [
    "--deny",
    ".env",
    "--deny",
    "d/token",
  ]);
  for (const path of [".env.gz", "d/token.gz"])
    for (const [tool, args] of routesTo(path))
      expect([tool, await outcome(server, tool, args)]).toEqual([tool, "denied"]);
  expect(await moving(server, "d", "e")).toBe("denied");
});
