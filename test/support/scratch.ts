import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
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
