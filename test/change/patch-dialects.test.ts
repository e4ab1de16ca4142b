import { expect, test } from "bun:test";
import { chmodSync, statSync, symlinkSync } from "node:fs";
import { contents } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

/** Applies a patch to fresh files. Gives the files and notes, or the error's code once it is sure that nothing changed. */
async function patched(files, patch) {
  const { folder, server } = serve(files, ["--allow-unread"]);
  const { result, error } = await server.request("apply_patch", { patch });
  if (result) return { files: contents(folder), notes: result.notes.join(" ") };
  expect(contents(folder)).toEqual(files);
  return { code: error.data.code, message: error.message };
}

const gives = (files, note) => ({ files, notes: note ? expect.stringContaining(note) : "" });
const refused = (code, message = "") => ({ code, message: expect.stringContaining(message) });
const cases = (name, rows) =>
  test(name, async () => {
    for (const [files, patch, outcome] of rows) expect([patch, await patched(files, patch)]).toEqual([patch, outcome]);
  }, 30_000);

const NOW = "\t2026-01-02 03:04:05.000000000 +0100";
const EPOCH = "\t1970-01-01 01:00:00.000000000 +0100";
const plain = (hunk) => `--- a/f\n+++ b/f\n${hunk}`;
const dated = (hunk, old = NOW, fresh = NOW) => `--- a/f${old}\n+++ b/f${fresh}\n${hunk}`;
const fromGit = (hunk, index = "1111111..2222222") => `diff --git a/f b/f\nindex ${index} 100644\n${plain(hunk)}`;
const ADD = "@@ -0,0 +1 @@\n+x\n";
const REMOVE = "@@ -1 +0,0 @@\n-x\n";
const CHANGE = "@@ -1 +1 @@\n-x\n+y\n";

cases("each program's way to say that a file is missing", [
  [{}, dated(ADD, "\t(nonexistent)", "\t(working copy)"), gives({ f: "x\n" })],
  [{ f: "x\n" }, dated(REMOVE, "\t(revision 4)", "\t(nonexistent)"), gives({})],
  [{ f: "x\n" }, dated(REMOVE, NOW, "\t1969-12-31 16:00:00 -08:00"), gives({})],
  [{ f: "x\n" }, dated(REMOVE, NOW, "\tThu Jan  1 01:00:00 1970"), gives({})],
  [{ f: "x\n" }, dated(REMOVE), gives({ f: "" })],
  [{ f: "x\n" }, dated(CHANGE, EPOCH, EPOCH), gives({ f: "y\n" })],
  [{ f: "" }, dated(ADD, EPOCH), refused("already_exists")],
  [{}, `diff -ruN old/f new/f\n--- /dev/null\n+++ new/f\n${ADD}`, gives({ f: "x\n" })],
  [{}, plain(ADD), gives({ f: "x\n" })],
  [{ f: "" }, plain(ADD), gives({ f: "x\n" })],
  [{}, plain(CHANGE), refused("not_found")],
]);

cases("names", [
  [{}, dated(ADD, EPOCH).replaceAll("\t", "   "), gives({ f: "x\n" })],
  [{}, `--- a\tb.orig${NOW}\n+++ a\tb${NOW}\n${ADD}`, gives({ "a\tb": "x\n" }, "literally")],
  [{ f: "x\n" }, `--- f${NOW}\n+++ f.new${NOW}\n${CHANGE}`, gives({ f: "y\n" })],
  [
    {},
    `diff --git a/f b/f\nnew file mode 100644\n--- /dev/null\n+++ b/g\n${ADD}`,
    refused("invalid_arguments", "both"),
  ],
]);

cases("a git header that contradicts itself or the file", [
  [{ f: "" }, "diff --git a/f b/f\nold mode 100644\nnew mode junk\n", refused("invalid_arguments", "mode")],
  [{ f: "" }, "diff --git a/f b/g\nnew file mode 100644\ncopy from f\ncopy to g\n", refused("invalid_arguments")],
  [{ f: "x\n" }, "diff --git a/f b/f\ndeleted file mode 100644\nindex e69de29..0000000\n", refused("no_match")],
  [{ f: "y\n" }, fromGit(ADD, "e69de29..2222222"), refused("no_match", "empty file")],
]);

const APPEND = "@@ -1,2 +1,3 @@\n a\n b\n+c\n";
const PREPEND = "@@ -1,2 +1,3 @@\n+a\n b\n c\n";
cases("a hunk that git would place otherwise is refused, or has a note", [
  [{ f: "a\nb\nc\n" }, fromGit(APPEND), refused("no_match", "already")],
  [{ f: "a\nb\nc\n" }, dated(APPEND), refused("no_match", "already")],
  [{ f: "a\nb\nc\n" }, fromGit(PREPEND), refused("no_match", "already")],
  [{ f: "x\n" }, plain(ADD), refused("no_match", "already")],
  [{ f: "a\nb\nz\n" }, fromGit(APPEND), refused("no_match", "end of the file")],
  [{ f: "a\nb\na\nb\n" }, fromGit(APPEND), gives({ f: "a\nb\na\nb\nc\n" }, "at line 3")],
  [{ f: "a\nb\n\nz\n" }, fromGit("@@ -1,3 +1,4 @@\n a\n b\n+c\n\n"), gives({ f: "a\nb\nc\n\nz\n" })],
  [{ f: "a\nb\nc\n" }, plain(APPEND), gives({ f: "a\nb\nc\nc\n" }, "had its new lines already")],
  [{ f: "z\nb\nc\n" }, fromGit(PREPEND), gives({ f: "z\na\nb\nc\n" }, "only at line 1")],
  [{ f: "x\r\n" }, fromGit(CHANGE), gives({ f: "y\r\n" }, "line endings")],
  [{ f: "x\n" }, plain("@@ -1 +1 @@\n x\n"), gives({ f: "x\n" }, "change nothing")],
]);

const BINARY = "Binary files a/p.png and b/p.png differ\n";
cases("a change that the patch only mentions is named", [
  [{ f: "x\n" }, BINARY + plain(CHANGE), gives({ f: "y\n" }, "p.png")],
  [{ f: "x\n" }, plain(CHANGE) + BINARY, gives({ f: "y\n" }, "p.png")],
  [{ f: "x\n" }, `${plain(CHANGE)}Only in b: new.txt\n`, gives({ f: "y\n" }, "new.txt")],
  [{}, BINARY, refused("invalid_arguments", "p.png")],
  [
    { f: "x\n" },
    `Content-Transfer-Encoding: quoted-printable\n\n${plain(CHANGE)}`,
    refused("invalid_arguments", "encoded"),
  ],
]);

const UPDATE = "*** Update File: f\n@@\n-x\n+y\n";
const envelope = (body) => `*** Begin Patch\n${body}*** End Patch\n`;
cases("envelope markers may be padded, unless the file has that line", [
  [{ f: "x\n" }, `*** Begin Patch ***\n${UPDATE}*** End Patch ***`, gives({ f: "y\n" })],
  [{ f: "x\n" }, ` *** Begin Patch \n  ${UPDATE} *** End of File \n *** End Patch \n`, gives({ f: "y\n" })],
  [{ f: "x\n" }, envelope(UPDATE).replace(/^(?=.)/gm, "    "), gives({ f: "y\n" })],
  [{ f: "x\n", g: "" }, envelope(`${UPDATE} *** Delete File: g ***\n`), gives({ f: "y\n" })],
  [{ f: "x\n" }, envelope("*** Update File: f\n  *** Move to: g\n"), gives({ g: "x\n" })],
  [
    { f: "x\n*** Delete File: g\n*** End Patch\n", g: "" },
    envelope(`${UPDATE} *** Delete File: g\n *** End Patch\n`),
    gives({ f: "y\n*** Delete File: g\n*** End Patch\n", g: "" }),
  ],
]);

cases("hunks that change nothing do not stop the others", [
  [{ f: "x\n" }, envelope(`${UPDATE}@@\n`), gives({ f: "y\n" })],
  [{ f: "x\n" }, plain(`${CHANGE}@@\n`), gives({ f: "y\n" })],
  [{ f: "x\n" }, envelope("*** Update File: f\n@@\n"), refused("invalid_arguments")],
  [{ f: "a\nx\na\n" }, plain("@@\n a\n@@\n-x\n+y\n"), gives({ f: "a\ny\na\n" })],
  [{ f: "a\nx\na\nx\n" }, plain("@@\n a\n@@\n-x\n+y\n"), refused("ambiguous_match")],
  [{ f: "a\nx\na\n" }, plain("@@\n a\n@@\n+y\n"), refused("ambiguous_match")],
]);

test("a diff that goes through a symlink says so", async () => {
  const { folder, server } = serve({ real: "x\n" }, ["--allow-unread"]);
  symlinkSync("real", folder.path("f"));
  expect((await server.call("apply_patch", { patch: fromGit(CHANGE) })).notes.join()).toContain("symlink to real");
});

test("a file that is deleted and added again gets its new mode", async () => {
  const { folder, server } = serve({ f: "x\n" }, ["--allow-unread"]);
  chmodSync(folder.path("f"), 0o755);
  const patch = `--- a/f\n+++ /dev/null\n${REMOVE}diff --git a/f b/f\nnew file mode 100644\n--- /dev/null\n+++ b/f\n${ADD}`;
  await server.call("apply_patch", { patch });
  expect(statSync(folder.path("f")).mode & 0o777).toBe(0o644);
});
