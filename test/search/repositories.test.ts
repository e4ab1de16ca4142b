import { describe, expect, test } from "bun:test";
import { cpSync, rmSync, symlinkSync } from "node:fs";
import { git } from "../support/git.ts";
import { scratch } from "../support/scratch.ts";
import { connect, run } from "../support/server.ts";
import { finding, indexAnswers, STORED, TRACE, warm } from "./support.ts";

const CODE = "export function total() {}\n";
const filled = (names) => Object.fromEntries(names.map((name) => [name, CODE]));

function commitAll(folder, where = ".") {
  git(folder, "init", "-q", where);
  git(folder, "-C", where, "add", "--force", ".");
  git(folder, "-C", where, "commit", "-qm", "first");
  return folder;
}

describe.each([
  ["a walk", ["--no-index"]],
  ["the index", []],
])("with %s", (_name, args) => {
  /** `seen` checks that every tool sees the same files, and returns them. */
  async function project(files, prepare = commitAll, env = {}) {
    const found = finding(files, args, { env: { ...TRACE, ...env } });
    const { folder, server, short, grep, glob } = found;
    prepare(folder);
    if (args.length === 0) await warm(server);
    const seen = async (more) => {
      const expected = await grep("total", more);
      const paths = (items) => items.map(({ path }) => short(path)).sort();
      const replace = { pattern: "total", replacement: "sum", dry_run: true, ...more };
      const others = [
        await grep("total", { glob: "*.js", ...more }),
        await grep("tot.l", { type: "js", ...more }),
        (await glob("**/*.js", more)).sort(),
        paths((await server.call("search_local", { query: "total", limit: 50, ...more })).results),
        paths((await server.call("find_symbol", { symbol: "total", ...more })).definitions),
        paths((await server.call("replace_in_files", replace)).files),
      ];
      expect(others).toEqual(others.map(() => expected));
      return expected;
    };
    return { ...found, seen };
  }

  test("files that git tracks are seen although an ignore rule matches them", async () => {
    const tracked = ["a.js", "gen.js", "src/lib/b.js", "src/lib/deep/é.js"];
    const { folder, server, seen, list } = await project({ ".gitignore": "lib/\ngen.js\n", ...filled(tracked) });
    for (const name of ["src/lib/c.js", "src/lib/out/d.js"]) folder.write(name, CODE);
    expect(await seen()).toEqual(tracked);
    expect(await seen({ path: "src/lib" })).toContain("src/lib/c.js");
    expect(await list({ path: "src", depth: 5 })).toContain("src/lib/deep/é.js");
    expect(await list({ path: "src", depth: 5 })).not.toContain("src/lib/out/d.js");
    expect((await server.call("read_file", { file_path: "src", mode: "outline" })).content).toContain("b.js");
    const { notes } = await server.call("grep", { pattern: "absent" });
    expect(notes).toEqual([expect.stringContaining("hid src/lib/out/, src/lib/c.js.")]);

    git(folder, "add", "--force", "src/lib/c.js");
    git(folder, "rm", "-q", "--cached", "gen.js");
    folder.write("src/lib/b.js", "");
    rmSync(folder.path("src/lib/deep"), { recursive: true });
    const { files } = await server.call("grep", { pattern: "total" });
    expect(files).toEqual(["a.js", "src/lib/c.js"].map(folder.path));
    expect(indexAnswers(server) > 0).toBe(args.length === 0);
  });

  test("a tracked file stays hidden by .ignore, and behind a symlink", async () => {
    const rules = { ".gitignore": "dist/\nlib\n", ".ignore": "vendor/\n*.min.js\n" };
    const { folder, seen } = await project({
      ...rules,
      ...filled(["vendor/a.js", "dist/b.js", "dist/b.min.js", "lib/c.js"]),
    });
    expect(await seen()).toEqual(["dist/b.js", "lib/c.js"]);
    rmSync(folder.path("lib"), { recursive: true });
    symlinkSync(scratch(filled(["c.js"])).root, folder.path("lib"));
    expect(await seen()).toEqual(["dist/b.js"]);
  });

  test("submodules and nested repositories stay in, with the files that they track", async () => {
    const { folder, seen } = await project({ ".gitignore": "deps/\n", "a.js": CODE });
    const module = commitAll(scratch({ ".gitignore": "m.js\n", "m.js": CODE }));
    for (const name of ["deps/one", "two"])
      git(folder, "-c", "protocol.file.allow=always", "submodule", "add", "-q", "--force", module.root, name);
    git(folder, "clone", "-q", module.root, "three");
    expect(await seen()).toEqual(["a.js", "deps/one/m.js", "three/m.js", "two/m.js"]);
  });

  test("another work tree is left out unless path names it", async () => {
    const { folder, server, seen, list } = await project(filled(["a.js"]));
    const path = ".claude/worktrees/feat";
    git(folder, "worktree", "add", "-q", path);
    expect([await seen(), await seen({ path })]).toEqual([["a.js"], [`${path}/a.js`]]);
    expect((await server.call("grep", { pattern: "total", include_ignored: true })).files).toHaveLength(1);
    expect(await list({ depth: 9 })).not.toContain(`${path}/a.js`);
    expect((await server.call("grep", { pattern: "absent" })).notes).toEqual([expect.stringContaining(`${path}/`)]);
    rmSync(folder.path(`${path}/.git`));
    expect(await seen()).toEqual([`${path}/a.js`, "a.js"]);
  });

  test("so is one of a project that has been copied", async () => {
    const original = commitAll(scratch(filled(["a.js"])));
    git(original, "worktree", "add", "-q", "feat");
    const { seen } = await project({}, (folder) => cpSync(original.root, folder.root, { recursive: true }));
    expect(await seen()).toEqual(["a.js"]);
  });

  test("the work trees beside a bare repository are all searched", async () => {
    const { seen } = await project({ ".git": "gitdir: ./.bare\n" }, (folder) => {
      git(scratch(), "clone", "-q", "--bare", commitAll(scratch(filled(["a.js"]))).root, folder.path(".bare"));
      for (const name of ["one", "two"]) git(folder, "worktree", "add", "-q", name);
    });
    expect(await seen()).toEqual(["one/a.js", "two/a.js"]);
  });

  test("a repository's core.excludesFile takes the place of the user's, in that repository alone", async () => {
    const home = scratch({
      ".config/git/ignore": "b.js\n",
      "my rules": "a.js\n/c.js\n",
      more: "[core]\nexcludesFile = none\n",
    });
    const names = ["a.js", "b.js", "c.js", "inner/a.js", "inner/b.js", "src/c.js"];
    const init = (folder) => [".", "inner"].map((where) => git(folder, "init", "-q", where));
    const { folder, seen } = await project(filled(names), init, { HOME: home.root, XDG_CONFIG_HOME: "" });
    expect(await seen()).toEqual(["a.js", "c.js", "inner/a.js", "src/c.js"]);
    git(folder, "config", "core.excludesFile", "~/my rules");
    expect(await seen()).toEqual(["b.js", "inner/a.js", "src/c.js"]);
    expect(await seen({ path: "src" })).toEqual(["src/c.js"]);
    git(folder, "-C", "inner", "config", "include.path", "~/more");
    expect(await seen()).toEqual(["b.js", "inner/a.js", "inner/b.js", "src/c.js"]);
    home.write("my rules", "src\n");
    home.write("more", "");
    expect(await seen()).toEqual(["a.js", "b.js", "c.js", "inner/a.js"]);
  });
});

test("a stored index follows git's index", async () => {
  const folder = commitAll(scratch({ ".gitignore": "lib/\nc.js\n", ...filled(["lib/a.js", "c.js"]) }));
  folder.write("lib/b.js", CODE);
  const state = ["--state-dir", scratch().root];
  const server = connect(folder, state, { env: STORED });
  await warm(server);
  await server.stop();
  git(folder, "rm", "-q", "--cached", "lib/a.js", "c.js");
  git(folder, "add", "--force", "lib/b.js");
  const { stdout, stderr } = run(folder, ["call", "grep", "total", ...state], { env: STORED });
  expect(stderr).toContain("index: restored");
  expect(stdout.match(/\S+\.js/g)).toEqual(["lib/b.js"]);
});
