// A history of each released version must open, whole, in every later release. Never make these files again.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { project } from "./support.ts";

test("a history of version 1 is listed, compared with the disk, and undone", () => {
  const files = { ".gitignore": "out/\n", a: "1\r\ntwo\r\nmine\n", "e/f/b": "b\n", new: "new\n" };
  const { folder, state, database, filewright, steps, summary, snapshot } = project(files);
  for (const name of [".gitignore", "a", "new"]) chmodSync(folder.path(name), 0o644);
  for (const name of ["", "e", "e/f"]) chmodSync(folder.path(name), 0o755);
  chmodSync(folder.path("e/f/b"), 0o600);
  state.write("history/history.db", Bun.zstdDecompressSync(readFileSync(join(import.meta.dir, "version-1.db.zst"))));
  {
    // It is of another folder, and by now too old.
    using stored = new Database(database);
    stored.run("UPDATE projects SET root = ?, copy_time = ?", [folder.root, Date.now()]);
    stored.run("UPDATE steps SET time = ?", [Date.now()]);
  }

  expect(filewright("checkpoint").stdout).toBe("9\n");
  expect(summary()).toEqual([
    "checkpoint",
    "edit_file a",
    "move_file d e/f",
    "outside a",
    "command .env empty link new zeros",
    "write_file undone",
    "changes undone",
    "checkpoint",
    "checkpoint",
  ]);
  const [first, edit, , , , undone] = steps();
  expect([first.label, edit.session, undone.undone]).toEqual(["first", "chat", true]);
  expect(filewright("undo", "--since", "1").stderr).toContain("out (vanished)");
  expect(folder.bytes("zeros").equals(Buffer.alloc(9_000_000))).toBe(true);
  folder.write("zeros", "");
  expect(snapshot()).toEqual([
    '.env 644 "KEY=1\\n"',
    '.gitignore 644 "out/\\n"',
    'a 644 "one\\r\\ntwo\\r\\nmine\\n"',
    "d/ 755",
    'd/b 600 "b\\n"',
    "empty/ 755",
    "link -> a",
    'zeros 644 ""',
  ]);
});
