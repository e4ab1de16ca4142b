import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterTest } from "./cleanup.ts";

/** Bytes from a string of C-style escapes: one character, one byte. */
export const bytes = (text) => Buffer.from(text, "latin1");

/** A folder that lasts for one test, holding `files`: contents by relative path. */
export function scratch(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "filewright-test-")));
  afterTest(() => rmSync(root, { recursive: true, force: true }));
  const folder = {
    root,
    path: (name) => join(root, name),
    text: (name) => readFileSync(join(root, name), "utf8"),
    bytes: (name) => readFileSync(join(root, name)),
    write(name, content) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), content);
    },
  };
  for (const [name, content] of Object.entries(files)) folder.write(name, content);
  return folder;
}

export const numberedLines = (count, prefix = "line ") =>
  Array.from({ length: count }, (_, index) => `${prefix}${index + 1}\n`).join("");

/** Waits until `condition` holds. The test's own time limit ends a wait that never does. */
export async function until(condition) {
  while (!(await condition())) await Bun.sleep(10);
}

export function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** The text of every file in a scratch folder, apart from git's. */
export const contents = (folder) =>
  Object.fromEntries(
    readdirSync(folder.root, { recursive: true })
      .filter((name) => !name.startsWith(".git") && statSync(folder.path(name)).isFile())
      .map((name) => [name, folder.text(name)]),
  );

/** One line for each entry under `root`, apart from git's. Without `folders`, it has only what a diff can say. */
export function snapshot(root, { folders = true } = {}, prefix = "") {
  return readdirSync(join(root, prefix))
    .filter((name) => name !== ".git")
    .sort()
    .flatMap((name) => {
      const path = join(prefix, name);
      const stats = lstatSync(join(root, path));
      const mode = (stats.mode & (folders ? 0o7777 : 0o100)).toString(8);
      if (stats.isDirectory()) return [...(folders ? [`${path}/ ${mode}`] : []), ...snapshot(root, { folders }, path)];
      if (stats.isSymbolicLink()) return `${path} -> ${readlinkSync(join(root, path))}`;
      return `${path} ${mode} ${JSON.stringify(readFileSync(join(root, path), "latin1"))}`;
    });
}
