import { expect, test } from "bun:test";
import { chmodSync, existsSync } from "node:fs";
import { TrackedFiles } from "../src/workspace/paths/git.ts";
import { afterTest } from "./support/cleanup.ts";
import { git } from "./support/git.ts";
import { scratch } from "./support/scratch.ts";

const tracked = new TrackedFiles();
const isTracked = (path) => tracked.include(path);

function repository(files) {
  const folder = scratch(files);
  git(folder, "init", "-q");
  git(folder, "add", ".");
  git(folder, "commit", "-qm", "first");
  return folder;
}

function setVariable(name, value) {
  const before = process.env[name];
  process.env[name] = value;
  afterTest(() => (before === undefined ? delete process.env[name] : Object.assign(process.env, { [name]: before })));
}

test("a file is tracked from `git add` until `git rm --cached`", () => {
  const folder = repository({ a: "" });
  folder.write("conf/é 1.env", "");
  for (let round = 0; round < 5; round++) {
    expect(isTracked(folder.path("conf/é 1.env"))).toBe(false);
    git(folder, "add", "conf");
    expect(isTracked(folder.path("conf/é 1.env"))).toBe(true);
    git(folder, "rm", "-qr", "--cached", "conf");
  }
});

test("submodules, nested repositories and linked work trees answer for their own files", () => {
  const folder = repository({ a: "" });
  git(folder, "-c", "protocol.file.allow=always", "submodule", "add", "-q", repository({ b: "" }).root, "module");
  git(folder, "worktree", "add", "-q", "linked");
  for (const name of ["module/a", "linked/b", "nested/a", "nested/c"]) folder.write(name, "");
  git(folder, "-C", "nested", "init", "-q");
  git(folder, "-C", "nested", "add", "c");
  const names = ["a", "module/a", "module/b", "linked/a", "linked/b", "nested/a", "nested/c"];
  expect(names.filter((name) => isTracked(folder.path(name)))).toEqual(["a", "module/b", "linked/a", "nested/c"]);
});

test("a repository's settings run no program", () => {
  const folder = repository({ a: "", monitor: '#!/bin/sh\ntouch "$0.ran"\n' });
  chmodSync(folder.path("monitor"), 0o755);
  git(folder, "config", "core.fsmonitor", folder.path("monitor"));
  expect(isTracked(folder.path("a"))).toBe(true);
  expect(existsSync(folder.path("monitor.ran"))).toBe(false);
  git(folder, "ls-files");
  expect(existsSync(folder.path("monitor.ran"))).toBe(true);
});

test("the variables that a git hook inherits do not lead to another index", () => {
  const [folder, other] = [repository({ a: "" }), repository({ b: "" })];
  setVariable("GIT_INDEX_FILE", other.path(".git/index"));
  expect(["a", "b"].map((name) => isTracked(folder.path(name)))).toEqual([true, false]);
});

test("without git, or outside a repository, nothing is tracked", () => {
  const folder = repository({ a: "" });
  expect(isTracked(scratch({ a: "" }).path("a"))).toBe(false);
  setVariable("PATH", folder.root);
  expect(isTracked(folder.path("a"))).toBe(false);
});
