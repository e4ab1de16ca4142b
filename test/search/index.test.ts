import { expect, test } from "bun:test";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { scratch, until } from "../support/scratch.ts";
import { command, connect } from "../support/server.ts";
import { finding, indexAnswers, REPOSITORY, TRACE, warm, writeMany } from "./support.ts";

async function indexed(files, env = {}) {
  const found = finding(files, [], { env: { ...TRACE, ...env } });
  await warm(found.server);
  return found;
}

/** Repeats a check until the index, and not a scan, has passed it. A slow index is not waited for by a search. */
async function byIndex(server, check) {
  const before = indexAnswers(server);
  await until(async () => {
    await check();
    return indexAnswers(server) > before;
  });
}

test("starts with the first search, and then leaves ripgrep few files to open", async () => {
  const { folder, server, grep } = finding({ f: "a rare_identifier\n" }, [], { env: TRACE });
  writeMany(folder, "d", 200, "something else\n");
  await server.call("list_files", { depth: 2 });
  expect(server.stderr).toBe("");
  await warm(server);
  await byIndex(server, async () => expect(await grep("\\w+ (rare_id|RARE)entifier$")).toEqual(["f"]));
  expect(server.stderr).toContain("narrowed to 1 files");
});

test("past the memory cap, the rest is scanned", async () => {
  const { server, grep } = await indexed({ f: "needle", g: "other" }, { FILEWRIGHT_INDEX_MIB: "0" });
  await byIndex(server, async () => expect(await grep("needle")).toEqual(["f"]));
  expect(server.stderr).toContain("narrowed to 2 files");
});

test("sees the server's own changes, sent without waiting", async () => {
  const { server, grep } = await indexed({ f: "before" });
  const replies = await Promise.all([
    server.call("write_file", { file_path: "new/g", content: "needle" }),
    grep("needle"),
    server.call("move_file", { file_path: "new", destination: "moved" }),
    grep("needle"),
  ]);
  expect([replies[1], replies[3]]).toEqual([["new/g"], ["moved/g"]]);
});

test("sees a write through a hard link outside the tree, and through a descriptor still open", async () => {
  const outside = scratch({ link: "old text" });
  const { folder, server, grep } = finding({ open: "" }, [], { env: TRACE });
  fs.linkSync(outside.path("link"), folder.path("linked"));
  await warm(server);
  const descriptor = fs.openSync(folder.path("open"), "a");
  fs.writeSync(descriptor, "new text");
  outside.write("link", "new text");
  await byIndex(server, async () => expect(await grep("new text")).toEqual(["linked", "open"]));
  fs.closeSync(descriptor);
});

test("checks every file after a name came and went, unless that was the server's own temporary file", async () => {
  const { folder, server, grep } = await indexed({ f: "one", g: "two" });
  for (const content of ["first needle", "second needle"]) {
    await server.call("read_file", { file_path: "f" });
    await server.call("write_file", { file_path: "f", content });
  }
  await byIndex(server, async () => expect(await grep("second needle")).toEqual(["f"]));
  expect(server.stderr).not.toContain("checking every file");
  fs.linkSync(folder.path("g"), folder.path("link"));
  fs.writeFileSync(folder.path("link"), "third needle");
  fs.rmSync(folder.path("link"));
  await byIndex(server, async () => expect(await grep("third needle")).toEqual(["g"]));
  expect(server.stderr).toContain("checking every file");
});

test("misses nothing when the queue of events overflows", async () => {
  const { folder, server, grep } = await indexed({ a: "", b: "", f: "old text" });
  for (let count = 0; count < 20_000; count++) fs.utimesSync(folder.path(count % 2 ? "a" : "b"), 1, 1);
  folder.write("f", "new text");
  folder.write("d/g", "new text");
  await byIndex(server, async () => expect(await grep("new text")).toEqual(["d/g", "f"]));
});

test("follows a root that is replaced, and a repository that appears above it", async () => {
  const top = scratch({ "up/root/old": "needle" });
  const server = connect(top, ["serve", "up/root"], { env: TRACE });
  const expectFiles = (...names) =>
    byIndex(server, async () => {
      const { files } = await server.call("grep", { pattern: "needle" });
      expect(files).toEqual(names.map((name) => top.path(`up/root/${name}`)));
    });
  await warm(server);
  fs.renameSync(top.path("up"), top.path("gone"));
  for (const name of ["a", "b"]) top.write(`up/root/${name}`, "needle");
  top.write("up/root/.gitignore", "b\n");
  await expectFiles("a", "b");
  for (const [name, text] of Object.entries(REPOSITORY)) top.write(name, text);
  await expectFiles("a");
});

test("keeps to --deny, and refuses a bad pattern that no file could match", async () => {
  const { folder, server, grep, glob } = finding(
    { f: "needle", "keys/a": "needle" },
    ["--deny", "keys", "--deny", "*.env"],
    { env: TRACE },
  );
  await warm(server);
  for (const name of ["keys/b", "new/keys/c", "new/d.env", "e.env"]) folder.write(name, "needle");
  await byIndex(server, async () => expect([await grep("needle"), await glob("**")]).toEqual([["f"], ["f"]]));
  await byIndex(server, async () =>
    expect((await server.fail("grep", { pattern: "absent\\q" })).code).toBe("invalid_arguments"),
  );
});

test("follows the exclude file that a linked worktree shares", async () => {
  const top = scratch({
    "main/.git/worktrees/linked/commondir": "../..\n",
    "linked/a": "needle",
    "linked/b": "needle",
  });
  top.write("linked/.git", `gitdir: ${top.path("main/.git/worktrees/linked")}\n`);
  const server = connect(top, ["serve", "linked"], { env: TRACE });
  await warm(server);
  top.write("main/.git/info/exclude", "b\n");
  await byIndex(server, async () =>
    expect((await server.call("grep", { pattern: "needle" })).files).toEqual([top.path("linked/a")]),
  );
});

test("follows an ignore file that is written through a new link, or that git's settings make global", async () => {
  const home = scratch();
  const files = { ...REPOSITORY, a: "needle", "d/b": "needle", "d/.gitignore": "", "git/.gitignore": "" };
  const folder = scratch(files);
  home.write(".gitconfig", `[core]\nexcludesfile = ${folder.path("git/.gitignore")}\n`);
  const server = connect(folder, [], { env: { ...TRACE, HOME: home.root, XDG_CONFIG_HOME: "" } });
  await warm(server);
  const finds = (...paths) =>
    byIndex(server, async () =>
      expect((await server.call("grep", { pattern: "needle" })).files).toEqual(paths.map((path) => folder.path(path))),
    );
  fs.linkSync(folder.path("d/.gitignore"), folder.path("link"));
  fs.writeFileSync(folder.path("link"), "b\n");
  await finds("a");
  fs.writeFileSync(folder.path("git/.gitignore"), "a\n");
  await finds();
});

test("a valid name with U+FFFD is like any other", async () => {
  const { server, grep } = await indexed({ "d\ufffd/a\ufffd": "needle" });
  await byIndex(server, async () => expect(await grep("needle")).toEqual(["d\ufffd/a\ufffd"]));
  expect((await server.call("search_local", { query: "needle" })).results[0].match_id).toBeString();
});

test.skipIf(process.platform !== "linux").each(["other", "caf\ufffd"])(
  "a root with a name that is not UTF-8 gets no index, beside a file named %s",
  async (neighbour) => {
    const { folder, server } = finding({ [neighbour]: "" }, [], { env: TRACE });
    fs.writeFileSync(Buffer.from(`${folder.root}/caf\xe9`, "latin1"), "needle");
    await warm(server);
    expect(server.stderr).toContain("a name in it is not UTF-8");
  },
);

const UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"];
const inNamespace = test.skipIf(spawnSync(UNSHARE[0], [...UNSHARE.slice(1), "true"]).status !== 0);

/** Starts a server in a user namespace, after the shell commands in `setup`. */
const after = (setup) => ({ env: TRACE, start: [...UNSHARE, "sh", "-c", `${setup} && exec "$@"`, "sh", ...command] });

inNamespace("sees a write to a bind-mounted file (needs a user namespace)", async () => {
  const top = scratch({ source: "old text", "root/a b": "" });
  const server = connect(top, ["serve", "root"], after("mount --bind source 'root/a b'"));
  await warm(server);
  top.write("source", "new text");
  await byIndex(server, async () => expect((await server.call("grep", { pattern: "new text" })).files).toHaveLength(1));
});

inNamespace("leaves a quarter of the inotify watches free (needs a user namespace)", async () => {
  const top = scratch();
  for (let count = 0; count < 300; count++) top.write(`${count % 2}/${count}/f`, "");
  const server = connect(top, ["serve", "0", "1"], after("echo 200 > /proc/sys/user/max_inotify_watches"));
  await warm(server);
  const reports = () => [...server.stderr.matchAll(/(\d+) folders unwatched/g)].map(([, count]) => 151 - Number(count));
  await until(() => reports().length === 2);
  expect(reports()[0] + reports()[1]).toBeWithin(100, 151);
});
