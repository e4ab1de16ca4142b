import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { contents, numberedLines, until } from "../support/scratch.ts";
import { connect, serve } from "../support/server.ts";

const envelope = (...lines) => ["*** Begin Patch", ...lines.flat(), "*** End Patch"].join("\n");
const update = (name, old, fresh) => [`*** Update File: ${name}`, `-${old}`, `+${fresh}`];
const FILES = { a: "one\ntwo\n", b: "three\n", c: "four\nfive\n" };
const PATCH = envelope(
  update("a", "two", "2"),
  update("b", "three", "3"),
  "*** Delete File: c",
  "*** Add File: d",
  "+6",
);
const PATCHED = { a: "one\n2\n", b: "3\n", d: "6\n" };
const LONG = numberedLines(3000);

async function refused(files = FILES, patch = PATCH, options = [], args = {}) {
  const { folder, server } = serve(files, options);
  const error = await server.fail("apply_patch", { patch, ...args });
  expect(error.code).toBe("not_read");
  return { folder, server, error, plan: error.plan };
}

test("a refusal names every unread file and shows its lines, and the plan alone applies the patch once", async () => {
  const { folder, server } = serve(FILES);
  await server.call("read_file", { file_path: "b" });
  const { code, message, paths, plan } = await server.fail("apply_patch", { patch: PATCH });
  expect([code, paths]).toEqual(["not_read", [folder.path("a"), folder.path("c")]]);
  expect(message).toContain("a\n2:[-two⏎-]{+2⏎+}");
  expect(message).toContain("c (deleted)\n1:[-four\nfive\n-]");
  expect(message).not.toContain("three");
  expect(contents(folder)).toEqual(FILES);

  expect((await server.call("apply_patch", { plan })).files).toHaveLength(4);
  expect(contents(folder)).toEqual(PATCHED);
  await server.call("changes", { action: "undo" });
  expect((await server.fail("apply_patch", { plan })).message).toContain("applied already");
  expect(contents(folder)).toEqual(FILES);
});

test("a model finds the plan in the text", async () => {
  const { folder, server } = serve(FILES);
  const [, plan] = /^not_read: .*plan "(\w+)"/.exec(await server.text("apply_patch", { patch: PATCH }));
  expect(await server.text("apply_patch", { plan })).toStartWith("4 files");
  expect(contents(folder)).toEqual(PATCHED);
});

test("a preview is no read, and a file known through a plan can be edited but not overwritten", async () => {
  const { server, plan } = await refused();
  expect((await server.fail("apply_patch", { patch: PATCH })).plan).toBe(plan);
  expect((await server.fail("edit_file", { file_path: "a", old_str: "one", new_str: "1" })).code).toBe("not_read");
  await server.call("apply_patch", { plan });
  await server.call("edit_file", { file_path: "a", old_str: "2", new_str: "II" });
  expect((await server.fail("write_file", { file_path: "a", content: "" })).code).toBe("not_read");
  expect((await server.fail("delete_file", { file_path: "a" })).code).toBe("not_read");
});

test("a patch that cannot apply gets its own error, and no plan", async () => {
  const { server } = serve({ ...FILES, "e.json": "[\n1\n]\n", ".env": "KEY=hush\n" });
  for (const [code, section] of [
    ["no_match", update("b", "nine", "9")],
    ["already_exists", ["*** Add File: b", "+x"]],
    ["syntax_error", update("e.json", "1", "{")],
    ["denied", ["*** Delete File: .env"]],
    ["denied", ["*** Add File: x", "*** Copy from: .env:1"]],
  ]) {
    const patch = envelope(update("a", "two", "2"), section);
    const error = await server.fail("apply_patch", { patch, validate_syntax: true });
    expect([error.code, error.plan]).toEqual([code, undefined]);
    expect(error.message).not.toContain("hush");
  }
});

test("a changed file makes the plan stale, with a new one if the patch still applies", async () => {
  const { folder, server, plan } = await refused();
  folder.write("c", "four\nfive\nsix\n");
  const stale = await server.fail("apply_patch", { plan });
  expect([stale.code, stale.paths]).toEqual(["stale_revision", [folder.path("c")]]);
  expect(stale.message).toContain("six");
  await server.call("apply_patch", { plan: stale.plan });
  expect(contents(folder)).toEqual(PATCHED);
});

test.each([
  ["a", (folder) => folder.write("a", "one\n")],
  ["b", (folder) => rmSync(folder.path("b"))],
  ["d", (folder) => folder.write("d", "theirs\n")],
])("a change to %s that the patch cannot follow is stale too", async (name, change) => {
  const { folder, server, plan } = await refused();
  change(folder);
  const before = contents(folder);
  const { code, path, plan: next } = await server.fail("apply_patch", { plan });
  expect([code, path, next]).toEqual(["stale_revision", folder.path(name), undefined]);
  expect(contents(folder)).toEqual(before);
});

test("a plan does not put old line numbers on a file that the caller has since changed and read", async () => {
  const { folder, server } = serve(FILES);
  await server.call("read_file", { file_path: "c" });
  const patch = envelope(update("a", "two", "2"), "*** Update File: c", "*** Replace: 2");
  const { plan } = await server.fail("apply_patch", { patch });
  await server.call("write_file", { file_path: "c", content: "new\nfour\nfive\n" });
  const { code, message } = await server.fail("apply_patch", { plan });
  expect([code, folder.text("c")]).toEqual(["stale_revision", "new\nfour\nfive\n"]);
  expect(message).toContain("2:[-four\n-]");
});

test.each([
  ["deleted", ["*** Delete File: long"], undefined],
  ["deleted and added", ["*** Delete File: long", "*** Add File: long", "+x"], "x\n"],
  ["replaced by number", ["*** Update File: long", "*** Replace: 2-3000"], "line 1\n"],
  ["moved and deleted", ["*** Update File: long", "*** Move to: m", "*** Delete File: m"], undefined],
])("a file that is too long to show is not %s until it is read", async (_, lines, after) => {
  const patch = envelope(lines, "*** Delete File: c");
  const { folder, server, error, plan } = await refused({ long: LONG, c: FILES.c }, patch);
  expect(error.message).toContain("from long is too long to show");
  expect(error.message).toContain("four\nfive");
  expect((await server.fail("apply_patch", { plan })).code).toBe("not_read");
  expect(folder.text("long")).toBe(LONG);
  for (const offset of [1, 1001, 2001]) await server.call("read_file", { file_path: "long", offset, limit: 1000 });
  await server.call("apply_patch", { plan });
  expect(contents(folder)).toEqual(after ? { long: after } : {});
});

test("what a small budget has cut is shown before it is lost", async () => {
  const text = LONG.slice(0, 3000);
  const { folder, server, error, plan } = await refused({ f: text }, envelope("*** Delete File: f"), [], {
    max_output_bytes: 1500,
  });
  expect(Buffer.byteLength(error.message)).toBeLessThan(1500);
  const whole = await server.fail("apply_patch", { plan });
  expect(whole.message).toContain(text);
  await server.call("apply_patch", { plan: whole.plan, max_output_bytes: 1500 });
  expect(contents(folder)).toEqual({});
});

test("a binary file is deleted only with its revision, which may come beside the plan", async () => {
  const { folder, server, error, plan } = await refused({ bin: "\0\x01\x02" }, envelope("*** Delete File: bin"));
  expect(error.message).toContain("md5_file");
  expect((await server.fail("apply_patch", { plan })).code).toBe("not_read");
  const { revision } = await server.call("md5_file", { file_path: "bin" });
  await server.call("apply_patch", { plan, revisions: [{ file_path: "bin", revision }] });
  expect(contents(folder)).toEqual({});
});

test("quoted lines need no showing, so a cut preview of many files says so and its plan works", async () => {
  const names = Array.from({ length: 150 }, (_, index) => `f${index}`);
  const old = "x".repeat(200);
  const patch = envelope(...names.map((name) => update(name, old, "y")));
  const { folder, server, error, plan } = await refused(
    Object.fromEntries(names.map((name) => [name, `${old}\n`])),
    patch,
  );
  expect(error.paths).toHaveLength(150);
  expect(error.message).toContain("f148, f149.");
  expect(await server.text("apply_patch", { patch, max_output_bytes: 600 })).toContain(plan);
  expect(error.message).toMatch(/\[more changes in \d+ files are not shown]/);
  await server.call("apply_patch", { plan });
  expect(new Set(Object.values(contents(folder)))).toEqual(new Set(["y\n"]));
});

test("a symbol is shown whole, and so are lines that are copied by number", async () => {
  const body = `function f() {\n${"  work();\n".repeat(60)}}\n`;
  const patch = envelope("*** Update File: a.js", "*** Replace: f", "+f();", "*** Add File: g", "*** Copy from: c:2");
  const { folder, server, error, plan } = await refused({ "a.js": body, c: FILES.c }, patch);
  expect(error.message).toContain(body);
  expect(error.message).toContain("c (copied from)\n2:five");
  await server.call("apply_patch", { plan });
  expect(contents(folder)).toEqual({ "a.js": "f();\n", c: FILES.c, g: "five\n" });
  expect((await server.fail("write_file", { file_path: "g", content: "" })).code).toBe("not_read");
});

test.each([[""], [null], [PATCH]])("a plan may come with an empty patch, or its own (%#)", async (patch) => {
  const { folder, server, plan } = await refused();
  await server.call("apply_patch", { plan, patch, revisions: [], encoding: "utf-8", dry_run: false });
  expect(contents(folder)).toEqual(PATCHED);
});

test("a plan is for one patch, encoding and session", async () => {
  const { folder, server, plan } = await refused();
  for (const other of [{ patch: envelope("*** Delete File: a") }, { encoding: "latin1" }])
    expect((await server.fail("apply_patch", { plan, ...other })).message).toStartWith("That plan is for other");
  for (const args of [{}, { patch: "", plan: "" }, { plan: "0123456789abcdef" }, { plan, session: "other" }])
    expect((await server.fail("apply_patch", args)).code).toBe("invalid_arguments");
  expect(contents(folder)).toEqual(FILES);
});

test("a plan keeps the encoding, but not dry_run, and a dry run does not use it up", async () => {
  const files = { f: Buffer.from("é\n", "latin1") };
  const args = { encoding: "latin1", dry_run: true };
  const { folder, server, plan } = await refused(files, envelope(update("f", "é", "è")), [], args);
  expect((await server.call("apply_patch", { plan, dry_run: true })).files[0].diff).toContain("+è");
  expect(folder.bytes("f")).toEqual(files.f);
  await server.call("apply_patch", { plan });
  expect(folder.bytes("f")).toEqual(Buffer.from("è\n", "latin1"));
});

test("a plan works under --stateless, and with its patch in another process", async () => {
  const { folder, server, plan } = await refused(FILES, PATCH, ["--stateless"]);
  await server.call("apply_patch", { plan });
  expect(contents(folder)).toEqual(PATCHED);

  for (const [name, text] of Object.entries(FILES)) folder.write(name, text);
  rmSync(folder.path("d"));
  await connect(folder).call("apply_patch", { patch: PATCH, plan });
  expect(contents(folder)).toEqual(PATCHED);
});

test("a plan outlasts a rejection", async () => {
  const { folder, server, plan } = await refused(FILES, PATCH, ["--approve"]);
  for (const approved of [false, true]) {
    expect(contents(folder)).toEqual(FILES);
    const reply = server.request("apply_patch", { plan });
    await until(() => server.unsolicited.length > 0);
    server.process.stdin.write(
      `${JSON.stringify({ jsonrpc: "2.0", id: server.unsolicited.pop().id, result: { approved } })}\n`,
    );
    expect((await reply).error?.data.code).toBe(approved ? undefined : "rejected");
  }
  expect(contents(folder)).toEqual(PATCHED);
});

test("the oldest plans are forgotten", async () => {
  const { server, plan } = await refused();
  const later = [];
  for (let index = 0; index < 256; index++)
    later.push((await server.fail("apply_patch", { patch: envelope(update("a", "two", index)) })).plan);
  expect((await server.fail("apply_patch", { plan })).message).toContain("forgotten");
  await server.call("apply_patch", { plan: later[0] });
});

test.each([
  [["*** Update File: long", "*** Replace: 1-2500"], 2500],
  [["*** Delete File: long"], 3000],
])("a cut preview's plan needs the very lines that would be lost (%#)", async (lines, last) => {
  const { folder, server, error, plan } = await refused({ long: LONG }, envelope(lines));
  expect(error.message).toContain(`Read long (lines 1-${last}).`);
  expect(error.message).not.toContain("grep");
  await server.call("grep", { pattern: "^line 7$", output_mode: "content" });
  expect((await server.fail("apply_patch", { plan })).code).toBe("not_read");
  await server.call("read_file", { file_path: "long:1-1000" });
  const again = await server.fail("apply_patch", { plan });
  expect([again.code, again.plan, folder.text("long")]).toEqual(["not_read", plan, LONG]);
  expect(again.message).toContain(`Read long (lines 1001-${last}).`);

  const { revision } = await server.call("md5_file", { file_path: "long" });
  await server.call("apply_patch", { plan, revisions: [{ file_path: "long", revision }], dry_run: true });
  await server.call("read_file", { file_path: `long:1001-${last}` });
  await server.call("apply_patch", { plan });
  expect(contents(folder).long ?? "").toBe(LONG.slice(numberedLines(last).length));
});

test("the preview says what happens to each file", async () => {
  const files = { empty: "", m: "a\n", g: "b\n", sh: "c\n", again: "d\n" };
  const moves = ["*** Update File: m", "*** Move to: n", "-a", "+z"];
  const patch = envelope("*** Delete File: empty", moves, "*** Delete File: again", "*** Add File: again", "+x");
  const { server, error } = await refused(files, patch);
  for (const heading of ["empty (deleted)", "m (moved to n)\n1:", "again (deleted and added again)\n1:"])
    expect(error.message).toContain(`\n${heading}`);
  const diff = [
    "diff --git a/g b/g\ndeleted file mode 100644\n--- a/g\n+++ /dev/null\n@@ -1 +0,0 @@\n-b\n",
    "diff --git a/sh b/sh\nold mode 100644\nnew mode 100755\n",
  ];
  expect((await server.fail("apply_patch", { patch: diff.join("") })).message).toEndWith(
    "no patch.\nsh (made executable)\ng (deleted)\n1:[-b⏎-]",
  );
});

test("in another session, a plan vouches only for the files that its preview covered", async () => {
  const files = { ...FILES, long: LONG };
  const { folder, server } = serve(files);
  await server.call("read_file", { file_path: "c" });
  const session = "other";
  const cut = envelope("*** Delete File: long");
  const first = await server.fail("apply_patch", { patch: cut });
  expect((await server.fail("apply_patch", { patch: cut, plan: first.plan, session })).code).toBe("not_read");

  const { plan } = await server.fail("apply_patch", { patch: PATCH });
  const refusal = await server.fail("apply_patch", { patch: PATCH, plan, session });
  expect([refusal.code, contents(folder)]).toEqual(["not_read", files]);
  expect(refusal.message).toContain("c (deleted)\n1:[-four");
  await server.call("read_file", { file_path: "c", session: "third" });
  await server.call("apply_patch", { patch: PATCH, plan, session: "third" });
  expect(contents(folder)).toEqual({ ...PATCHED, long: LONG });
});
