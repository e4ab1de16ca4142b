// Servers that are missing, hang, crash or give bad edits, played by the stand-in.
import { expect, setDefaultTimeout, test } from "bun:test";
import { linkSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { contents, isRunning, scratch, until } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";
import { placesIn, serveProject, serveStandIn } from "./support.ts";

setDefaultTimeout(120_000);

const FILES = { "a.py": "def f():\n    return 1\n", "b.py": 'from a import f\n"😀"\n', "c.py": "other\n" };
const RENAME = { file_path: "a.py", symbol: "f", new_name: "g" };
const INCOMPLETE = "The check for new errors is incomplete.";
const edit = (line, from, to, newText = "g") => ({
  range: { start: { line, character: from }, end: { line, character: to } },
  newText,
});
const uri = (path) => pathToFileURL(path).href;

test("the group's options are checked, and without it nothing of it is offered", async () => {
  const usage = (...args) => run(scratch(), args);
  expect(usage("--enable", "lsp", "--read-only").stderr).toContain("--read-only cannot hold");
  expect(usage("--lsp", "py=x").stderr).toContain("without --enable lsp");
  expect(usage("--enable", "lsp", "--lsp", "pyright").stderr).toContain("--lsp takes extensions");
  expect(usage("--help").stdout).toContain("run a project's code");
  expect(usage("tools").stdout).not.toMatch(/update_imports|rename_symbol/);
  expect(usage("tools", "move_file", "--enable", "lsp").stdout).toContain("update_imports");
  const { server } = serve(FILES);
  const move = { file_path: "a.py", destination: "d.py", update_imports: true };
  expect((await server.fail("move_file", move)).code).toBe("invalid_arguments");
});

test("with no server, an edit says so, and the tools name one to install", async () => {
  const files = { "a.go": "package a\n\nfunc f() {}\n", "a.txt": "x\n", "a.rb": "def f; end\n" };
  const { server, replace } = serveProject(files, [], { PATH: scratch().root });
  expect(await replace("a.txt", "x", "y")).toEqual([]);
  expect(await replace("a.go", "{}", "{ }")).toEqual([expect.stringMatching(/^Not checked.*Install gopls/)]);
  const missing = { code: "unsupported", message: expect.stringContaining("gopls") };
  expect(await server.fail("diagnostics", {})).toMatchObject(missing);
  expect(await server.fail("rename_symbol", { ...RENAME, file_path: "a.go" })).toMatchObject(missing);
  expect((await server.fail("diagnostics", { file_path: "a.rb" })).message).toContain("--lsp rb=COMMAND");
  expect((await server.call("find_symbol", { symbol: "f", glob: "*.go" })).exact).toBe(false);
});

test("a command that does not exist fails no edit", async () => {
  const { replace } = serveProject(FILES, ["--lsp", "py=no-such-server --stdio"]);
  expect(await replace("a.py", "1", "2")).toEqual([expect.stringMatching(/incomplete.*status 127.*not found/)]);
});

test("a server that talks nonsense does not pass for clean", async () => {
  const noisy = serveProject(FILES, ["--lsp", String.raw`py=printf 'Starting\r\n\r\n'; sleep 100`]);
  expect(await noisy.replace("a.py", "1", "2")).toEqual([expect.stringMatching(/incomplete.*not the protocol/)]);
  const empty = serveStandIn(FILES, { answers: { "textDocument/diagnostic": null } });
  expect(await empty.replace("a.py", "1", "2")).toEqual([
    "Not checked for errors. node could not check a.py, b.py, c.py.",
  ]);
  expect(await empty.server.call("diagnostics", {})).toMatchObject({ checked: 0, notes: { length: 1 } });
});

test.each([
  ["def f():", ["a.py", "b.py", "c.py"]],
  ["def f() -> int:", ["a.py"]],
])("an edit of the body of %s has the server asked about %j", async (header, names) => {
  const { folder, replace, received } = serveStandIn({ ...FILES, "a.py": `${header}\n    return 1\n` });
  await replace("a.py", "1", "2");
  const asked = received("textDocument/diagnostic").map(({ params }) => params.textDocument.uri);
  expect(asked).toEqual(names.map((name) => uri(folder.path(name))));
});

test.each(["initialize", "textDocument/diagnostic"])("a crash at %s is told, and loses no error", async (crashOn) => {
  const { folder, server, replace, script } = serveStandIn(FILES, { crashOn });
  expect(await replace("a.py", "1", "BAD")).toEqual([expect.stringMatching(/incomplete.*status 3.*out of memory/)]);
  expect(folder.text("a.py")).toContain("BAD");
  expect((await server.fail("diagnostics", {})).code).toBe("io_error");
  script({});
  expect(await replace("c.py", "other", "BAD2")).toEqual([
    "Step 1 and later ones added 2 errors:\na.py:2:12: BAD is bad\nc.py:1:1: BAD2 is bad",
  ]);
  expect(await replace("a.py", "def", "\ndef")).toEqual([]);
});

test("the write does not wait for a server that hangs, and diagnostics finishes the check", async () => {
  const env = { FILEWRIGHT_LSP_CHECK_MS: "" };
  const { folder, server, replace, script, received } = serveStandIn(
    FILES,
    { hangOn: "textDocument/diagnostic" },
    [],
    env,
  );
  const reply = replace("a.py", "1", "BAD");
  await until(() => received("textDocument/diagnostic").length > 0 || Bun.peek.status(reply) !== "pending");
  expect(folder.text("a.py")).toContain("BAD");
  expect(await reply).toEqual([expect.stringMatching(/incomplete.*after 2 s/)]);
  script({});
  expect(placesIn((await server.call("diagnostics", {})).notes)).toEqual(["a.py:2:12"]);
  expect((await server.call("diagnostics", {})).notes).toEqual([]);
});

test("a check that ran out of time goes on from where it was", async () => {
  const env = { FILEWRIGHT_LSP_CHECK_MS: "5000" };
  const { server, replace, script, received } = serveStandIn(FILES, { stallsOn: "c.py" }, [], env);
  expect((await replace("a.py", "1", "BAD")).at(-1)).toStartWith(INCOMPLETE);
  script({});
  expect((await server.call("diagnostics", {})).notes).toEqual([expect.stringContaining("added 1 error")]);
  expect(
    received("textDocument/diagnostic").filter(({ params }) => params.textDocument.uri.endsWith("b.py")),
  ).toHaveLength(1);
});

test("a file that the server refuses is named, and the others are still checked", async () => {
  const { replace } = serveStandIn(FILES, { refuses: "b.py" });
  expect(await replace("a.py", "1", "BAD")).toEqual([
    "This change added 1 error:\na.py:2:12: BAD is bad",
    "Not checked for errors. node could not check b.py.",
  ]);
});

test("a server that is still loading passes neither for clean nor for exact", async () => {
  const env = { FILEWRIGHT_LSP_CHECK_MS: "300", FILEWRIGHT_LSP_ANSWER_MS: "900" };
  const { server, replace } = serveStandIn(FILES, { publishes: "in parts", loading: true }, [], env);
  expect(await replace("a.py", "1", "2")).toEqual([expect.stringContaining(INCOMPLETE)]);
  expect((await server.fail("rename_symbol", RENAME)).code).toBe("timeout");
  expect(await server.call("find_symbol", { symbol: "f" })).toMatchObject({ exact: false, uses: { length: 1 } });
  const { notes } = await server.call("move_file", { file_path: "c.py", destination: "d.py", update_imports: true });
  expect(notes[0]).toStartWith("Imports were not updated.");
});

test.each(["versioned", "in parts", "late"])(
  "of a server that publishes %s, only the last word counts",
  async (publishes) => {
    const { replace } = serveStandIn({ "a.py": "BAD1\nx\n" }, { publishes });
    expect(await replace("a.py", "x", "BAD2")).toEqual(["This change added 1 error:\na.py:2:1: BAD2 is bad"]);
  },
);

test("a server's silence does not pass for clean, and a tsserver behind it is asked instead", async () => {
  const silent = serveStandIn({ "a.py": "x\n" }, { publishes: "in parts" });
  const doubt = ["node does not say when it has finished, so it may yet find errors."];
  expect(await silent.replace("a.py", "x", "y")).toEqual(doubt);
  expect((await silent.server.call("diagnostics", {})).notes).toEqual(doubt);
  const { replace, received } = serveStandIn({ "a.py": "x\n" }, { publishes: "late", tsserver: true });
  expect(await replace("a.py", "x", "y")).toEqual([]);
  expect(placesIn(await replace("a.py", "y", "  BAD"))).toEqual(["a.py:1:3"]);
  expect(received("workspace/executeCommand")).not.toBeEmpty();
});

test("a server gets the protocol's language ids, and is asked to shut down", async () => {
  const { server, received } = serveStandIn({ "a.cs": "", "b.sh": "" });
  for (const file_path of ["a.cs", "b.sh"]) await server.call("diagnostics", { file_path });
  const ids = received("textDocument/didOpen").map(({ params }) => params.textDocument.languageId);
  expect(ids).toEqual(["csharp", "shellscript"]);
  await server.stop();
  await until(() => received("shutdown").length > 0);
  await until(() => !isRunning(received("shutdown")[0].pid));
});

test("an edit is checked against the text that it would replace", async () => {
  const files = { "a.py": "def f(): pass\n", "b.py": 'x = "\u2028"\nimport a\nn = 1234567890\nfoo(f, f as g)\n' };
  const { folder, server, script } = serveStandIn(files);
  const [a, b] = [uri(folder.path("a.py")), uri(folder.path("b.py"))];
  const answer = (...edits) => ({ changes: { [a]: [edit(0, 4, 5)], [b]: edits } });
  for (const wrong of [edit(2, 4, 9), edit(2, 6, 6), edit(3, 0, 1), edit(3, 0, 5)]) {
    script({
      answers: { "textDocument/rename": answer(wrong), "workspace/willRenameFiles": { changes: { [b]: [wrong] } } },
    });
    const refusal = { code: "unsupported", message: expect.stringContaining("of b.py, whose line endings") };
    expect(await server.fail("rename_symbol", RENAME)).toMatchObject(refusal);
    const move = { file_path: "a.py", destination: "d.py", update_imports: true };
    expect(await server.fail("move_file", move)).toMatchObject(refusal);
  }
  expect(contents(folder)).toEqual(files);
  script({ answers: { "textDocument/rename": answer(edit(3, 4, 4, "g: "), edit(3, 7, 13)) } });
  await server.call("rename_symbol", RENAME);
  expect(folder.text("b.py")).toEndWith("foo(g: f, g)\n");
});

test("a bad edit is refused whole", async () => {
  const { folder, server, script } = serveStandIn(FILES);
  const outside = scratch({ "x.py": "f\n" });
  symlinkSync(outside.path("x.py"), folder.path("link.py"));
  const before = contents(folder);
  const [a, b] = [uri(folder.path("a.py")), uri(folder.path("b.py"))];
  const withGood = (other) => ({ changes: { [a]: [edit(0, 4, 5)], ...other } });
  const cases = [
    ["outside_roots", withGood({ [uri(outside.path("x.py"))]: [edit(0, 0, 1)] })],
    ["outside_roots", withGood({ [uri(folder.path("link.py"))]: [edit(0, 0, 1)] })],
    ["unsupported", withGood({ "untitled:1": [edit(0, 0, 1)] })],
    ["unsupported", withGood({ [b]: [edit(9, 0, 1)] })],
    ["unsupported", withGood({ [b]: [edit(1, 2, 3)] })],
    ["unsupported", withGood({ [b]: [edit(0, 0, 4), edit(0, 2, 6)] })],
    ["unsupported", { documentChanges: [{ kind: "delete", uri: b }] }],
    ["no_match", null],
  ];
  for (const [code, answer] of cases) {
    script({ answers: { "textDocument/rename": answer } });
    expect((await server.fail("rename_symbol", RENAME)).code).toBe(code);
  }
  script({ answers: { "workspace/willRenameFiles": cases[0][1] } });
  const move = { file_path: "a.py", destination: "d.py", update_imports: true };
  expect((await server.fail("move_file", move)).code).toBe("outside_roots");
  expect(contents(folder)).toEqual(before);
  expect(outside.text("x.py")).toBe("f\n");
});

test.each(["b.py", "c.py"])("an edit to %s is refused if that changed since the question", async (name) => {
  const { folder, server, script } = serveStandIn(FILES);
  const changes = { [uri(folder.path("a.py"))]: [edit(0, 4, 5)], [uri(folder.path(name))]: [edit(0, 0, 1)] };
  script({ answers: { "textDocument/rename": { changes } }, writes: { [folder.path(name)]: "saved\n" } });
  expect(await server.fail("rename_symbol", RENAME)).toMatchObject({ code: "stale_revision", path: folder.path(name) });
  expect(contents(folder)).toEqual({ ...FILES, [name]: "saved\n" });
});

test("a server starts on first use, stops when idle, and starts again", async () => {
  const { server, replace, received } = serveStandIn(FILES, {}, [], { FILEWRIGHT_LSP_IDLE_MS: "50" });
  await server.call("read_file", { file_path: "a.py" });
  expect(received("initialize")).toEqual([]);
  await replace("a.py", "1", "2");
  await until(() => !isRunning(received("initialize")[0].pid));
  expect(placesIn(await replace("a.py", "2", "BAD"))).toEqual(["a.py:2:12"]);
});

test("a server starts again after packages have been installed", async () => {
  const { folder, replace, received } = serveStandIn(FILES);
  await replace("a.py", "1", "2");
  folder.write("uv.lock", "");
  await replace("a.py", "2", "3");
  expect(received("initialize")).toHaveLength(2);
});

test("a server hears once of each change to its files, ignored or not, and of no others", async () => {
  const files = { ...FILES, ".gitignore": "made\n", "old/d.py": "", "kind.py": "" };
  const { folder, server, received } = serveStandIn(files, {}, ["--no-index"]);
  const heard = async () => {
    const earlier = received("workspace/didChangeWatchedFiles").length;
    await server.call("diagnostics", { file_path: "a.py" });
    const changes = received("workspace/didChangeWatchedFiles")
      .slice(earlier)
      .flatMap(({ params }) => params.changes);
    return Object.fromEntries(changes.map(({ uri: each, type }) => [each.slice(uri(folder.root).length + 1), type]));
  };
  await heard();
  const unheard = ["notes.txt", ".venv/x.py", "sub/node_modules/x.py", "target/x.py"];
  for (const name of [...unheard, "made/deep/e.py", "sub/target/f.py", "pyproject.toml"]) folder.write(name, "");
  renameSync(folder.path("old"), folder.path("new"));
  rmSync(folder.path("kind.py"));
  folder.write("kind.py/g.py", "");
  linkSync(folder.path("c.py"), folder.path(".venv/link"));
  writeFileSync(folder.path(".venv/link"), "OTHER\n");
  const created = ["made/deep/e.py", "sub/target/f.py", "pyproject.toml", "new/d.py", "kind.py/g.py"];
  const others = { "c.py": 2, "old/d.py": 3, "kind.py": 3 };
  expect(await heard()).toEqual({ ...Object.fromEntries(created.map((name) => [name, 1])), ...others });
  expect(await heard()).toEqual({});
});

test.each(["exit", "kill"])("a server does not outlive our %s", async (how) => {
  const { server, replace, received } = serveStandIn(FILES);
  await replace("a.py", "1", "2");
  const [{ pid }] = received("initialize");
  expect(isRunning(pid)).toBe(true);
  if (how === "kill") server.process.kill("SIGKILL");
  else await server.stop();
  await until(() => !isRunning(pid));
});

test("diagnostics keeps to the budget, and a note lists only the first errors", async () => {
  const { server, replace } = serveStandIn(FILES);
  expect((await replace("c.py", "other", "BAD\n".repeat(50)))[0]).toEndWith("[and 40 more]");
  const result = await server.call("diagnostics", { max_output_bytes: 1000 });
  expect(result.truncated).toBe(true);
  expect(JSON.stringify(result.diagnostics).length).toBeLessThan(1000);
});
