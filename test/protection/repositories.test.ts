import { expect, test } from "bun:test";
import { renameSync, symlinkSync } from "node:fs";
import { TRACE, warm } from "../search/support.ts";
import { git } from "../support/git.ts";
import { scratch } from "../support/scratch.ts";
import { connect, serve } from "../support/server.ts";
import { moving, outcome, reading, writing } from "./support.ts";

async function expectOwnFolder(server, own) {
  expect(await reading(server, `${own}/HEAD`)).toBe("ok");
  expect(await reading(server, own)).toBe("ok");
  expect(await reading(server, `${own}/config`)).toBe("denied");
  for (const path of [own, `${own}/HEAD`]) expect(await outcome(server, "grep", { pattern: "m", path })).toBe("denied");
  for (const name of ["HEAD", "hooks/x"]) expect(await writing(server, `${own}/${name}`)).toBe("denied");
  expect(await moving(server, own, "away")).toBe("denied");
}

test.each([".git", ".hg", "sub/.svn", ".JJ"])("%s is read, but neither searched nor changed", async (own) => {
  const { server } = serve({ [`${own}/HEAD`]: "main\n", [`${own}/config`]: "main\n" });
  await expectOwnFolder(server, own);
  expect((await server.call("grep", { pattern: "main", include_ignored: true })).files).toEqual([]);
  expect((await server.call("glob", { pattern: "**/*" })).files).toEqual([]);
});

test.each([
  ["a file", "p/.bare", (folder) => folder.write("p/.git", "gitdir: ./.bare\n")],
  ["a symlink", "store", (folder) => symlinkSync("../store", folder.path("p/.git"))],
])("so is the folder to which .git leads as %s", async (_, own, point) => {
  const folder = scratch({ "p/a.txt": "main\n" });
  git(folder, "init", "-b", "main", "p");
  renameSync(folder.path("p/.git"), folder.path(own));
  point(folder);
  const server = connect(folder, ["--allow-unread"], { env: TRACE });
  await expectOwnFolder(server, own);
  expect(await writing(server, "p/.git/hooks/x")).toBe("denied");
  await warm(server);
  expect((await server.call("grep", { pattern: "main" })).files).toEqual([folder.path("p/a.txt")]);
  expect((await server.call("replace_in_files", { pattern: "main", replacement: "trunk" })).count).toBe(1);
  expect(folder.text(`${own}/HEAD`)).toContain("main");
});

test("--allow-path opens git's config for reading alone", async () => {
  const { server } = serve({ ".git/config": "x" }, ["--allow-path", ".git"]);
  expect([await reading(server, ".git/config"), await writing(server, ".git/config")]).toEqual(["ok", "denied"]);
});

test("a work tree inside a bare repository, a nested repository and a tracked fixture can be worked on", async () => {
  const folder = scratch({ "fixture.git/HEAD": "ref: refs/heads/main\n", "fixture.git/objects/a": "" });
  git(folder, "init", "-b", "main");
  git(folder, "add", "-A");
  git(folder, "commit", "-m", "first");
  git(folder, "clone", "--bare", ".", "bare.git");
  git(folder, "-C", "bare.git", "worktree", "add", "main");
  git(folder, "init", "nested");
  const server = connect(folder);
  expect(await writing(server, "bare.git/main/a.txt")).toBe("ok");
  expect(await writing(server, "bare.git/hooks/a")).toBe("denied");
  expect(await writing(server, "fixture.git/config")).toBe("ok");
  expect(await moving(server, "nested", "moved")).toBe("ok");
  expect(await reading(server, "moved/.git/config")).toBe("denied");
  expect((await server.call("grep", { pattern: "new", path: "bare.git/main" })).files).toHaveLength(1);
});
