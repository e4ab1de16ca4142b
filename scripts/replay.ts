// bun scripts/replay.ts [REPOSITORY] [COUNT]
// Applies a repository's last commits through apply_patch, and compares each result with git's, byte for byte.
import assert from "node:assert/strict";
import { isUtf8 } from "node:buffer";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Client, commandFor } from "../test/support/client.ts";

const [repository = join(import.meta.dirname, ".."), count = "200"] = process.argv.slice(2);
const EMPTY_TREE = git("hash-object", "-t", "tree", "/dev/null").toString().trim();

function git(...args: string[]): Buffer {
  return execFileSync("git", ["--literal-pathspecs", "-C", repository, ...args], { maxBuffer: 1 << 30 });
}

interface Version {
  mode: string;
  bytes: Buffer;
}

/** Undefined where there is no regular file. */
function version(mode: string, id: string): Version | undefined {
  return mode.startsWith("100") ? { mode, bytes: git("cat-file", "blob", id) } : undefined;
}

function changedFiles(parent: string, commit: string): { name: string; isText: boolean; after?: Version }[] {
  const listing = git("diff-tree", "-r", "-z", "--no-renames", parent, commit).toString();
  return [...listing.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map((match) => {
    const [, oldMode = "", newMode = "", oldId = "", newId = "", name = ""] = match;
    const sides = [version(oldMode, oldId), version(newMode, newId)];
    const regular = [oldMode, newMode].every((mode) => /^(100|000)/.test(mode));
    // A patch travels as a JSON string, so it can carry only UTF-8.
    const isText = regular && sides.every((side) => !side || (isUtf8(side.bytes) && !side.bytes.includes(0)));
    return { name, isText, after: sides[1] };
  });
}

const scratch = mkdtempSync(join(tmpdir(), "filewright-replay-"));
const root = join(scratch, "tree");
mkdirSync(root);

function place(name: string, after: Version | undefined): void {
  rmSync(join(root, name), { force: true, recursive: true });
  if (!after) return;
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), after.bytes, { mode: after.mode === "100755" ? 0o755 : 0o644 });
}

const command = commandFor(process.env.FILEWRIGHT_TEST_RUNTIME ?? "bun");
// The copy is no repository, so a tracked `.npmrc` would count as a secret there.
const flags = ["--allow-unread", "--stateless", "--allow-path", "*", "--state-dir", join(scratch, "state")];
const server = new Client([...command, root, ...flags]);
try {
  const history = git("rev-list", "--first-parent", "--parents", `--max-count=${count}`, "HEAD").toString();
  const commits = history
    .trim()
    .split("\n")
    .reverse()
    .map((line) => line.split(" "));
  for (const { name, after } of changedFiles(EMPTY_TREE, commits[0]?.[1] ?? EMPTY_TREE)) place(name, after);
  let compared = 0;
  for (const [commit = "", parent = EMPTY_TREE] of commits) {
    const files = changedFiles(parent, commit);
    const texts = files.filter(({ isText }) => isText);
    for (const { name, isText, after } of files) if (!isText) place(name, after);
    if (texts.length === 0) continue;
    const patch = git("diff-tree", "-r", "-p", "-M", "--text", parent, commit, "--", ...texts.map(({ name }) => name));
    await server.call("apply_patch", { patch: patch.toString() });
    for (const { name, after } of texts) {
      const path = join(root, name);
      const isFile = existsSync(path) && statSync(path).isFile();
      const found = isFile
        ? { mode: statSync(path).mode & 0o100 ? "100755" : "100644", bytes: readFileSync(path) }
        : undefined;
      assert.deepEqual(found, after, `${name} differs after ${commit}`);
      compared++;
    }
  }
  console.log(`${commits.length} commits replayed; all ${compared} changed text files are git's, byte for byte`);
} finally {
  await server.stop();
  rmSync(scratch, { recursive: true, force: true });
}
