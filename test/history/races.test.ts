// A tool reads its files before it has the history's lock. These have a command change them in between.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { chmodSync, closeSync, mkdirSync, openSync, readdirSync, statSync, symlinkSync, writeSync } from "node:fs";
import { afterTest } from "../support/cleanup.ts";
import { project } from "./support.ts";

/** Makes a call, and runs `meanwhile` once it has read its files and is waiting for the lock. Returns the reply. */
async function interrupt({ state, serve }, tool, args, meanwhile) {
  const server = serve();
  const name = readdirSync(state.path("history")).find((each) => each.endsWith(".lock"));
  using lock = new Database(state.path(`history/${name}`));
  lock.run("BEGIN EXCLUSIVE");
  const reply = server.request(tool, args);
  // A later call gets its turn only when the change is held up.
  await server.call("read_file", { file_path: "other" });
  server.process.kill("SIGSTOP");
  try {
    lock.run("ROLLBACK");
    meanwhile();
  } finally {
    server.process.kill("SIGCONT");
  }
  return await reply;
}

function copiedProject() {
  const user = project({ other: "", f: "old\n", "d/a": "a\n" });
  for (const name of ["d/e", "d/closed"]) mkdirSync(user.folder.path(name));
  chmodSync(user.folder.path("d/closed"), 0o500);
  symlinkSync("f", user.folder.path("link"));
  user.filewright("checkpoint");
  return user;
}

const deleteFolder = ["delete_file", { file_path: "d", recursive: true }];
const editFile = ["edit_file", { file_path: "f", old_str: "old", new_str: "edited" }];
const moveFile = ["move_file", { file_path: "f", destination: "g" }];
const deleteLink = ["delete_file", { file_path: "link" }];

test.each([
  ["adds a file to a folder that is being deleted", "echo new > d/e/new", ...deleteFolder],
  ["adds a file beside a read-only folder that is being deleted", "echo new > d/new", ...deleteFolder],
  ["changes the mode of a folder that is being deleted", "chmod 700 d/e", ...deleteFolder],
  ["changes a file that is being edited", "echo new > f", ...editFile],
  ["appends to a file that is being edited", "echo new >> f", ...editFile],
  ["changes the mode of a file that is being edited", "chmod +x f", ...editFile],
  ["changes a file that is being moved", "echo new > f", ...moveFile],
  ["puts a folder in place of a file that is being moved", "rm f; mkdir f", ...moveFile],
  ["puts a file in place of a symlink that is being deleted", "rm link; echo new > link", ...deleteLink],
])("if a command %s, the call changes nothing, and no step is made up", async (_, script, tool, args) => {
  const user = copiedProject();
  let after = {};
  const { error } = await interrupt(user, tool, args, () => {
    user.sh(script);
    after = user.snapshot();
  });
  user.filewright("checkpoint");
  expect(user.steps().map((step) => step.tool)).toEqual(["checkpoint", "command", "checkpoint"]);
  expect([error?.message, user.snapshot()]).toEqual([expect.stringMatching(/Nothing was (changed|written)/), after]);
});

test("an edit does not take back a chmod that no step has recorded yet", async () => {
  const user = copiedProject();
  const path = user.folder.path("f");
  const { error } = await interrupt(user, ...editFile, () => chmodSync(path, 0o600));
  expect([error?.data.code, statSync(path).mode & 0o777]).toEqual(["stale_revision", 0o600]);
});

test("an edit that a command has overtaken is refused with the diff", async () => {
  const user = copiedProject();
  const { error } = await interrupt(user, ...editFile, () => user.sh("echo new > f"));
  expect(error.data).toMatchObject({ code: "stale_revision", diff: expect.stringContaining("+new") });
});

test("a file that is still being written can be moved, and every change to it is recorded", async () => {
  const user = copiedProject();
  const { folder, filewright, summary, snapshot } = user;
  const before = snapshot();
  folder.write("f", "first\n");
  await interrupt(user, ...moveFile, () => folder.write("f", "second\n"));
  filewright("checkpoint");
  expect(summary()).toEqual(["checkpoint", "outside f", "move_file f g", "outside g", "checkpoint"]);
  filewright("undo", "--since", "1", "--who", "all");
  expect(snapshot()).toEqual(before);
});

test("an edit of a file that is being appended to records what was appended before it", async () => {
  const user = copiedProject();
  const { folder, filewright, summary } = user;
  const log = openSync(folder.path("f"), "a");
  afterTest(() => closeSync(log));
  writeSync(log, "first\n");
  await interrupt(user, ...editFile, () => writeSync(log, "second\n"));
  filewright("checkpoint");
  expect(folder.text("f")).toBe("edited\nfirst\nsecond\n");
  expect(summary()).toEqual(["checkpoint", "outside f", "edit_file f", "outside f", "checkpoint"]);
});

test("a move to a forgotten path is no outside change", () => {
  const { folder, filewright, steps } = copiedProject();
  folder.write("g", "");
  filewright("run", "--", "rm", "g");
  filewright("forget", "g");
  const { length } = steps();
  filewright("call move_file", "f", "--destination", "g");
  expect(steps().slice(length)).toMatchObject([{ tool: "move_file" }]);
});
