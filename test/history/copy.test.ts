// What the copy holds, and what it leaves out.
import { describe, expect, test } from "bun:test";
import { execSync } from "node:child_process";
import {
  chmodSync,
  chownSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import fc from "fast-check";
import { cleanUp } from "../support/cleanup.ts";
import { git } from "../support/git.ts";
import { bytes, scratch } from "../support/scratch.ts";
import { run } from "../support/server.ts";
import { MIB, project } from "./support.ts";

const LARGE = "x".repeat(33 * MIB);

test("an undo brings back bytes, modes, symlinks, empty folders, ignored and protected files, and nested repositories' files", () => {
  const { folder, sh, filewright, snapshot } = project({
    ".gitignore": ".env\n*.log\n",
    ".gitattributes": "* text=auto\n",
    ".env": "KEY=1\n",
    "a.log": "log\n",
    "d/crlf": "a\r\nb\r\n",
    "d/binary": bytes("\0\xff\xfe"),
    "d/empty": "",
    "inner/file": "inner\n",
  });
  for (const top of [folder, { root: folder.path("inner") }]) git(top, "init", "--quiet");
  mkdirSync(folder.path("d/nothing"), { mode: 0o710 });
  chmodSync(folder.path("d/crlf"), 0o400);
  symlinkSync("../nowhere", folder.path("d/link"));
  const [before, gitFiles] = [snapshot(), readdirSync(folder.path(".git"), { recursive: true })];
  sh("rm -rf d .env a.log inner/file; chmod 700 inner; mkdir -p new/deep; echo > new/deep/f");
  expect(filewright("undo").status).toBe(0);
  expect([snapshot(), readdirSync(folder.path(".git"), { recursive: true })]).toEqual([before, gitFiles]);
});

test.each([
  ["a file to a folder", "rm f; mkdir f; echo x > f/x"],
  ["a folder to a file", "rm -r d; echo x > d"],
  ["a folder to a symlink that leads to files of the same names", "rm -r d; ln -s twin d"],
  ["a symlink to a folder", "rm link; mkdir link; echo x > link/a"],
  ["a folder to a read-only file", "rm -r d; echo x > d; chmod 444 d"],
  ["a folder to a loop of symlinks", "rm -r d; ln -s d d"],
  ["a file to a hard link to another", "ln -f twin/a d/a"],
  ["folders that it makes read-only", "mkdir -p n/m; echo > n/m/f; rm d/a; chmod -R a-w n d"],
  ["a file with two names", "echo more >> f"],
  ["a file that it makes read-only", "echo more >> d/a; chmod 444 d/a; echo > g; chmod 400 g"],
])("a command's change of %s is undone and redone", (_, script) => {
  const { folder, sh, filewright, snapshot } = project({ f: "f\n", "d/a": "d\n", "d/e/b": "e\n", "twin/a": "twin\n" });
  symlinkSync("twin", folder.path("link"));
  linkSync(folder.path("f"), folder.path("same"));
  const before = snapshot();
  sh(script);
  const after = snapshot();
  expect([filewright("undo").status, snapshot()]).toEqual([0, before]);
  expect([filewright("undo", "2").status, snapshot()]).toEqual([0, after]);
  filewright("undo", "3");
});

test("the whole root comes back, by --root", () => {
  const { folder, sh, state, snapshot } = project({ "d/a": "a\n" });
  const before = snapshot();
  sh(`rm -rf ${folder.root}`);
  expect(run(scratch(), ["undo", "--root", folder.root, "--state-dir", state.root]).status).toBe(0);
  expect([snapshot(), statSync(folder.root).mode & 0o777]).toEqual([before, 0o700]);
});

test("what is left out is named when it vanishes or changes, but for denied paths, and the rest is restored", () => {
  const files = { ".gitignore": "out/\n", "out/o": "", big: LARGE, grows: LARGE, "private/p": "", a: "a\n" };
  const { folder, sh, filewright } = project(files);
  git(folder, "init", "--quiet");
  const ran = sh("rm -rf out big private a .git; echo >> grows", "--deny", "private");
  const undone = filewright("undo");
  for (const { stderr } of [ran, undone, filewright("log")]) {
    for (const name of ["out (vanished)", "big (vanished)", ".git (vanished)", "grows (changed)"])
      expect(stderr).toContain(name);
    expect(stderr).not.toContain("private");
  }
  expect(readdirSync(folder.root).sort()).toEqual([".gitignore", "a", "grows"]);
});

describe("a path that only enters or leaves the copy is neither created nor deleted", () => {
  test.each([".gitignore", "sub/.gitignore"])("by a rule in %s", (rules) => {
    const { folder, sh, filewright, summary } = project({ [rules]: "one/\n", "sub/one/a": "", "sub/two/b": "" });
    sh(`echo two/ > ${rules}`);
    sh("echo 1 > sub/one/a; echo 2 > sub/two/b");
    sh(`echo > ${rules}`);
    expect(summary()).toEqual([`command ${rules}`, "command sub/one/a", `command ${rules}`]);
    filewright("undo", "--since", "1");
    expect([folder.text("sub/one/a"), folder.text("sub/two/b")]).toEqual(["", "2\n"]);
  });

  test("by its size", () => {
    const { folder, sh, filewright } = project({ shrinks: LARGE, a: "" });
    sh("echo small > grows");
    sh("truncate -s 40M grows; echo small > shrinks; truncate -s 40M new; rm a");
    expect(filewright("undo", "--since", "1").status).toBe(0);
    expect(readdirSync(folder.root).sort()).toEqual(["a", "grows", "new", "shrinks"]);
  });

  test("by --deny, and its next change is recorded", () => {
    const { sh, summary } = project({ "private/a": "", key: "" });
    sh("true", "--deny", "private", "--deny", "key");
    sh("true");
    sh("echo > private/a; echo > key");
    sh("true", "--deny", "private");
    expect(summary()).toEqual(["command key private/a"]);
  });

  test("by a new name for an ignored folder", () => {
    const { folder, sh, filewright } = project({ ".gitignore": "out/\n", "out/d/a": "kept\n" });
    sh("mv out old; mkdir new");
    filewright("undo");
    expect([readdirSync(folder.root).sort(), folder.text("old/d/a")]).toEqual([[".gitignore", "old"], "kept\n"]);
  });

  test("by a new name for a denied file", () => {
    const { folder, sh, filewright } = project({ key: "kept\n" });
    sh("mv key renamed; touch a", "--deny", "key");
    filewright("undo");
    expect(readdirSync(folder.root)).toEqual(["renamed"]);
  });

  test("by a tool's move out of an ignored folder", () => {
    const { folder, sh, filewright } = project({ ".gitignore": "out/\n", "out/d/a": "kept\n" });
    sh("fw call move_file out/d --destination d");
    filewright("undo");
    expect(folder.text("out/d/a")).toBe("kept\n");
  });
});

test("force brings back what a file held before it outgrew the copy", () => {
  const { folder, sh, filewright } = project({ a: "small\n" });
  sh("truncate -s 40M a");
  expect(filewright("undo").stderr).toContain("a forced undo");
  filewright("undo", "1", "--force");
  expect(folder.text("a")).toBe("small\n");
});

test("what an undo has had to pass over can still be undone", () => {
  const { folder, sh, filewright } = project({ a: "precious\n" });
  sh("rm a");
  sh("truncate -s 40M a");
  filewright("undo", "--since", "1");
  rmSync(folder.path("a"));
  filewright("undo");
  expect(folder.text("a")).toBe("precious\n");
});

test.if(process.getuid() === 0)("what comes back has its owner", () => {
  const { folder, sh, filewright } = project({ "d/a": "", b: "" });
  for (const name of ["d", "d/a", "b"]) chownSync(folder.path(name), 1234, 4321);
  filewright("call delete_file", "b");
  sh("rm -r d");
  filewright("undo", "--since", "1");
  expect(["d", "d/a", "b"].map((name) => statSync(folder.path(name)))).toMatchObject(
    Array(3).fill({ uid: 1234, gid: 4321 }),
  );
});

test("a file that a command has made read-only can take back a name that a folder has had", () => {
  const { sh, filewright, snapshot } = project({ a: "a\n" });
  const before = snapshot();
  filewright("call move_file", "a", "--destination", "b");
  sh("chmod 444 b; mkdir a");
  expect([filewright("undo", "--since", "1").status, snapshot()]).toEqual([0, before]);
});

test("a folder that had a moved file's old name is not taken for the one that has its new name", async () => {
  const { folder, sh, filewright, serve } = project({ "a/x": "x" });
  sh("rm -r a; touch a");
  await serve().call("move_file", { file_path: "a", destination: "b" });
  sh("rm b; mkdir b");
  folder.write("b/mine", "");
  filewright("undo", "--since", "1");
  expect(readdirSync(folder.root, { recursive: true }).sort()).toEqual(["a", "a/x", "b", "b/mine"]);
});

test("a tool's write takes in what has become of the folders above it", () => {
  const { folder, filewright, snapshot } = project({ a: "a\n" });
  const before = snapshot();
  filewright("checkpoint");
  rmSync(folder.path("a"));
  filewright("call write_file", "a/x", "--content", "x");
  filewright("undo", "--since", "1", "--who", "all");
  expect(snapshot()).toEqual(before);
});

test("an undo does not reach through a symlink that has since replaced a folder", async () => {
  const { folder, sh, filewright, steps, serve } = project({ "d/a": "1\n" });
  const other = scratch({ a: "private\n" });
  sh("echo 2 > d/a");
  sh("echo 3 > d/a; chmod 700 d");
  execSync(`rm -r d; ln -s ${other.root} d`, { cwd: folder.root });
  expect([filewright("undo", "1", "--force").status, steps().length]).toEqual([1, 2]);
  const server = serve();
  const results = [await server.call("changes", { action: "undo", who: "all", force: true })];
  results.push(await server.call("changes", { action: "diff", steps: [3] }));
  expect(JSON.stringify(results)).not.toContain("private");
  expect([other.text("a"), folder.text("d/a")]).toEqual(["private\n", "2\n"]);
});

test("a repository that ignores the root has no say, and .ignore hides nothing", () => {
  const { folder, filewright } = project({ ".gitignore": "*\n", "app/.ignore": "vendor\n", "app/vendor/a": "a\n" });
  git(folder, "init", "--quiet");
  filewright("run", "--root", "app", "--", "rm", "-r", "app/vendor");
  filewright("undo", "--root", "app");
  expect(folder.text("app/vendor/a")).toBe("a\n");
});

test("a name that is not UTF-8 is said to be left out", () => {
  const { folder, filewright } = project();
  execSync("touch \"$(printf 'caf\\351')\"", { cwd: folder.root });
  expect(filewright("checkpoint").stderr).toContain("not UTF-8");
});

test("the home folder is never copied", () => {
  const home = scratch({ a: "" });
  const state = scratch();
  const inHome = (args, input) => run(home, args, { env: { HOME: home.root, XDG_STATE_HOME: state.root }, input });
  expect([inHome(["checkpoint"]).status, inHome(["run", "--", "rm", "a"]).status]).toEqual([2, 2]);
  const prompt = JSON.stringify({ hook_event_name: "UserPromptSubmit", session_id: "s" });
  expect(inHome(["hook", "codex"], prompt)).toEqual({ status: 0, stdout: "", stderr: "" });
  expect([existsSync(home.path("a")), readdirSync(state.root)]).toEqual([true, []]);
});

test("a state folder in the root is not copied, and no tool opens the history", async () => {
  const { folder, serve, filewright } = project({ a: "" });
  const inRoot = ["--state-dir", folder.path("state")];
  const server = serve(...inRoot);
  for (const _ of [1, 2]) await server.call("changes", { action: "checkpoint" });
  expect(JSON.parse(filewright("log", "--json", ...inRoot).stdout).steps.map(({ tool }) => tool)).toEqual([
    "checkpoint",
    "checkpoint",
  ]);
  const file_path = "state/history/history.db";
  for (const tool of ["read_file", "md5_file", "delete_file"])
    expect((await server.fail(tool, { file_path })).code).toBe("denied");
  expect((await server.fail("delete_file", { file_path: "state", recursive: true })).code).toBe("denied");
  expect((await server.call("glob", { pattern: "**/*.db" })).files).toEqual([]);
});

test("a running server and new processes keep one copy, in which every checkpoint can be reached", async () => {
  const name = fc.constantFrom("a", "b", "d", "d/a", "d/e", "d/e/a", "e");
  const actions = {
    write: (folder, path) => folder.write(path, `${Math.random()}`),
    remove: (folder, path) => rmSync(folder.path(path), { recursive: true }),
    folder: (folder, path) => mkdirSync(folder.path(path), { recursive: true }),
    link: (folder, path) => symlinkSync("d", folder.path(path)),
    mode: (folder, path) => chmodSync(folder.path(path), 0o750),
    move: (folder, path) => execSync(`mv -T ${path} e`, { cwd: folder.root, stdio: "ignore" }),
  };
  const action = fc.tuple(fc.constantFrom(...Object.keys(actions), "tool"), name);
  const rounds = fc.array(fc.tuple(fc.array(action, { minLength: 1, maxLength: 5 }), fc.boolean()), {
    minLength: 3,
    maxLength: 6,
  });
  const property = fc.asyncProperty(rounds, async (each) => {
    const { folder, serve, filewright, snapshot } = project({ a: "a", "d/a": "d" });
    const server = serve();
    const states = [];
    for (const [round, isInServer] of each) {
      const step = isInServer
        ? (await server.call("changes", { action: "checkpoint" })).step
        : Number(filewright("checkpoint").stdout);
      states.push([step, snapshot()]);
      for (const [kind, path] of round) {
        if (kind === "tool") await server.request("write_file", { file_path: path, content: "tool" });
        else await Promise.try(actions[kind], folder, path).catch(() => {});
      }
    }
    await server.call("changes", { action: "checkpoint" });
    for (const [since, state] of states.toReversed()) {
      const { error } = await server.request("changes", { action: "undo", since, who: "all" });
      expect([error?.data.code ?? "nothing_to_undo", snapshot()]).toEqual(["nothing_to_undo", state]);
    }
    await cleanUp();
  });
  await fc.assert(property, { seed: 24, endOnFailure: true, numRuns: Number(process.env.FILEWRIGHT_ROUNDS ?? 12) });
}, 600_000);
