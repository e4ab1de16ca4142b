import { expect, test } from "bun:test";
import { closeSync, linkSync, mkdirSync, openSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { afterTest } from "../support/cleanup.ts";
import { scratch } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const INSTALLED = "node_modules/.pnpm/a@1/node_modules/a/index.txt";
const edit = (file_path) => ({ file_path, old_str: "old", new_str: "new" });

/** A project in which each of `names` is a link to one file of a store outside it. */
function linkedToStore(...names) {
  const store = scratch({ f: "old\n" });
  const { folder, server } = serve({}, ["--allow-unread"]);
  for (const name of names) {
    mkdirSync(dirname(folder.path(name)), { recursive: true });
    linkSync(store.path("f"), folder.path(name));
  }
  return { store, folder, server };
}

test.each([INSTALLED, ".venv/lib/python3.13/site-packages/a/b.txt"])(
  "an edit of %s and its undo leave the store alone",
  async (name) => {
    const { store, folder, server } = linkedToStore(name);
    expect((await server.call("edit_file", edit(name))).notes.join()).toContain("Unlinked from the package store");
    expect([folder.text(name), store.text("f"), statSync(store.path("f")).nlink]).toEqual(["new\n", "old\n", 1]);
    await server.call("changes", { action: "undo" });
    expect([folder.text(name), store.text("f")]).toEqual(["old\n", "old\n"]);
  },
);

test("a patch that moves a file out of a package and changes it leaves the store alone", async () => {
  const { store, folder, server } = linkedToStore(INSTALLED);
  const patch = `*** Begin Patch\n*** Update File: ${INSTALLED}\n*** Move to: own.txt\n-old\n+new\n*** End Patch`;
  await server.call("apply_patch", { patch });
  expect([folder.text("own.txt"), store.text("f")]).toEqual(["new\n", "old\n"]);
});

test("a package's file that could only be written in place is refused", async () => {
  const { store, folder, server } = linkedToStore(INSTALLED);
  const appender = openSync(folder.path(INSTALLED), "a");
  afterTest(() => closeSync(appender));
  expect((await server.fail("edit_file", edit(INSTALLED))).code).toBe("denied");
  expect(store.text("f")).toBe("old\n");
});

test("a replacement changes every name in a package, though they were one file", async () => {
  const names = [INSTALLED, INSTALLED.replace("a@1", "a@2")];
  const { store, folder, server } = linkedToStore(...names);
  const request = { pattern: "old", replacement: "new", path: "node_modules/.pnpm" };
  const { plan } = await server.call("replace_in_files", { ...request, dry_run: true });
  await server.call("replace_in_files", { ...request, plan });
  expect([...names.map(folder.text), store.text("f")]).toEqual(["new\n", "new\n", "old\n"]);
});

test("elsewhere the links survive, and a note counts the other names, in a dry run too", async () => {
  const { store, folder, server } = linkedToStore("a", "b");
  for (const dry_run of [true, false]) {
    const { notes } = await server.call("edit_file", { ...edit("a"), dry_run });
    expect(notes).toEqual(["Hard links change too: a has 2 other names."]);
  }
  expect([folder.text("b"), store.text("f")]).toEqual(["new\n", "new\n"]);
});
