import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { crc32 } from "node:zlib";
import { scratch, until } from "../support/scratch.ts";
import { connect, run, runtime } from "../support/server.ts";
import { REPOSITORY, STORED, TRACE, warm, writeMany } from "./support.ts";

const FILES = { ...REPOSITORY, a: "needle one", "d/b": "other words", "d/e/c": "third text", image: "\0\0\0\x01" };

/** Waits until the times of files that were just written can be trusted. Deno reports whole seconds. */
const age = () => Bun.sleep(runtime === "deno" ? 2200 : 60);

function project(files = FILES, state = scratch().root) {
  const folder = scratch(files);
  const pathsIn = (parent) => (fs.existsSync(parent) ? fs.readdirSync(parent).map((name) => join(parent, name)) : []);
  const stores = () => pathsIn(join(state, "cache/index"));
  const start = (args = [], env = {}) =>
    connect(folder, ["--state-dir", state, ...args], { env: { ...STORED, ...env } });
  return {
    folder,
    state,
    start,
    stores,
    storedFiles: () => stores().flatMap(pathsIn),
    call: (...args) => run(folder, ["call", ...args, "--state-dir", state], { env: STORED }),
    async build(args, env) {
      const server = start(args, env);
      await warm(server);
      await server.stop();
      return server.stderr;
    },
  };
}

const grep = async (server, pattern) => (await server.call("grep", { pattern })).files.map((path) => basename(path));

test("a second server answers its first search from the store, and reads only what changed", async () => {
  const { folder, start, build } = project();
  await age();
  const first = start();
  await warm(first);
  const second = start();
  expect(await grep(second, "needle")).toEqual(["a"]);
  expect((await second.call("search_local", { query: "third" })).results).toHaveLength(1);
  await warm(second);
  expect(second.stderr).toContain("4 files, 0 reads");
  await Promise.all([first.stop(), second.stop()]);
  folder.write("d/b", "needle two");
  await age();
  // One read is for the filter, and one for the terms.
  expect(await build()).toContain("4 files, 2 reads");
  expect(await build()).toContain("4 files, 0 reads");
}, 20_000);

test("finds every kind of change that was made while no server ran", async () => {
  const { folder, start, build } = project({ ...FILES, gone: "needle", "hid/f": "needle", ".gitignore": "hid\n" });
  fs.utimesSync(folder.path("d/b"), 1, 1);
  await age();
  await build();
  folder.write("d/b", "needle word");
  fs.utimesSync(folder.path("d/b"), 1, 1);
  fs.rmSync(folder.path("gone"));
  folder.write("d/e/new/g", "needle");
  expect(await grep(start(), "needle")).toEqual(["a", "b", "g"]);
  folder.write(".gitignore", "a\n");
  expect(await grep(start(), "needle")).toEqual(["b", "g", "f"]);
}, 20_000);

test("filewright call uses a store and updates it, but starts none", async () => {
  const { folder, call, build, stores } = project();
  expect(call("grep", "needle").stdout).toContain("a\n");
  expect(stores()).toEqual([]);
  await build();
  folder.write("d/b", "needle");
  const { stdout, stderr } = call("grep", "needle");
  expect(stdout).toContain("a\nd/b\n");
  expect(stderr).toMatch(/restored 4 files.*saved 4 files/s);
  expect(call("grep", "needle", "--no-index").stderr).toBe("");
});

test("a store outlasts a call that ends while the root is being listed again", async () => {
  const { folder, state, build, storedFiles } = project();
  await build();
  // Each walk first asks git about settings that include others. This git makes the index's walk hang on a FIFO, and
  // takes that away before the search's own.
  const fifo = folder.path(".ignore");
  const bin = scratch({ git: `#!/bin/sh\nif mkdir "$0.ran"; then mkfifo '${fifo}'; else rm -f '${fifo}'; fi\n` });
  fs.chmodSync(bin.path("git"), 0o755);
  folder.write(".git/config", "[include]\n");
  folder.write(".gitignore", "a\n");
  const env = { ...STORED, PATH: `${bin.root}:${process.env.PATH}` };
  const { stdout, stderr } = run(folder, ["call", "grep", "words", "--state-dir", state], { env });
  expect(stdout).toContain("d/b\n");
  expect(stderr).not.toContain("index: off");
  expect(storedFiles().map((path) => basename(path))).toContain("manifest");
}, 20_000);

const rewrite = (path, change) => fs.writeFileSync(path, change(fs.readFileSync(path)));
const DAMAGE = {
  "cut off": (path) => fs.truncateSync(path, fs.statSync(path).size >> 1),
  emptied: (path) => fs.truncateSync(path, 0),
  "zeroed in part": (path) => rewrite(path, (bytes) => bytes.fill(0, bytes.length >> 1)),
  missing: (path) => fs.rmSync(path),
};

test.each(Object.keys(DAMAGE))(
  "a store with a file %s is rebuilt",
  async (kind) => {
    const { start, build, storedFiles } = project();
    await build();
    const bySize = () => storedFiles().sort((a, b) => fs.statSync(a).size - fs.statSync(b).size);
    expect(bySize()).toHaveLength(3);
    for (const at of [0, 1, 2]) {
      DAMAGE[kind](bySize()[at]);
      const server = start();
      expect(await grep(server, "needle")).toEqual(["a"]);
      await warm(server);
      await server.stop();
      expect(server.stderr).not.toContain("restored");
    }
    expect(await build()).toContain("restored 4 files");
  },
  20_000,
);

test("a store of another format is rebuilt, and what a killed process left is deleted", async () => {
  const { build, stores, storedFiles } = project();
  await build();
  rewrite(join(stores()[0], "manifest"), (bytes) => {
    bytes.write('"format":0', bytes.indexOf('"format":'));
    bytes.writeUInt32LE(crc32(bytes.subarray(4)));
    return bytes;
  });
  fs.writeFileSync(join(stores()[0], "99999999-half"), "half");
  expect(await build()).toContain("another release wrote it");
  expect(storedFiles()).toHaveLength(3);
});

test.each(["emptied", "missing"])(
  "a running server outlasts a store that is %s",
  async (kind) => {
    const { folder, start, build, storedFiles } = project();
    await build();
    const server = start();
    await warm(server);
    for (const path of storedFiles()) DAMAGE[kind](path);
    folder.write("new", "needle");
    const saves = () => server.stderr.split("index: saved").length;
    const before = saves();
    await until(async () => {
      expect(await grep(server, "needle")).toEqual(["a", "new"]);
      return saves() > before;
    });
    expect(await build()).toContain("restored 5 files");
  },
  20_000,
);

test("each deny list has a store of its own", async () => {
  const { start, build, stores } = project();
  await build(["--deny", "a"]);
  expect(await grep(start(), "needle")).toEqual(["a"]);
  await build();
  expect(stores()).toHaveLength(2);
  expect(await grep(start(["--deny", "a"]), "needle")).toEqual([]);
});

test("a store is private, and no tool sees it in a root", async () => {
  const folder = scratch(FILES);
  const server = connect(folder, ["--state-dir", folder.path("state")], { env: STORED });
  await warm(server);
  const [store] = fs.readdirSync(folder.path("state/cache/index"));
  const file_path = folder.path(`state/cache/index/${store}/manifest`);
  expect(fs.statSync(file_path).mode & 0o777).toBe(0o600);
  expect((await server.fail("read_file", { file_path })).code).toBe("denied");
  expect((await server.fail("write_file", { file_path, content: "" })).code).toBe("denied");
  expect((await server.call("glob", { pattern: "**/manifest", include_ignored: true })).files).toEqual([]);
});

test("a small tree gets no store, and nor does one that is over the limit on disk", async () => {
  const { build, stores } = project();
  await build([], { FILEWRIGHT_INDEX_MIN_FILES: "" });
  expect(await build([], { FILEWRIGHT_INDEX_DISK_MIB: "0" })).toContain("index: ready");
  expect(stores()).toEqual([]);
});

test("stores go when they are long unused, and the least recently used goes to make room", async () => {
  const { state, build, stores } = project();
  for (const [name, days] of Object.entries({ ancient: 31, older: 2, recent: 1 })) {
    const store = join(state, "cache/index", name);
    fs.mkdirSync(store, { recursive: true });
    fs.writeFileSync(join(store, "manifest"), Buffer.alloc(name === "ancient" ? 1 : 600_000));
    const time = new Date(Date.now() - days * 86_400_000);
    fs.utimesSync(store, time, time);
  }
  const others = () =>
    stores()
      .map((store) => basename(store))
      .filter((name) => name.length < 32)
      .sort();
  await build([], { FILEWRIGHT_INDEX_MIN_FILES: "" });
  expect(others()).toEqual(["older", "recent"]);
  await build([], { FILEWRIGHT_INDEX_DISK_MIB: "1" });
  expect(others()).toEqual(["recent"]);
});

test("the filters of a large tree are built and saved before its terms", async () => {
  const { folder, build } = project({});
  writeMany(folder, "d", 2100, "some words");
  expect(await build([], { ...TRACE, FILEWRIGHT_INDEX_MIN_FILES: "" })).toMatch(/filters built.*saved.*saved.*ready/s);
}, 20_000);
