import { expect, test } from "bun:test";
import { bytes } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

// The last byte of 表 in Shift JIS is a backslash, which read as UTF-8 escapes the closing quote.
const java = (name) => bytes(`class A {\n  void f() { show("\x88\xea\x97\x97\x95\\", ${name}(), ""); }\n}\n`);
const files = { "A.java": java("total"), "B.java": "class B {\n  int total() { return total(); }\n}\n" };
const patch = (...lines) => ({ patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });

test.each([
  ["replace_in_files", { match: "identifier", pattern: "total", replacement: "sum" }],
  ["replace_in_files", { match: "syntax", pattern: "total()", replacement: "sum()" }],
  ["edit_file", { file_path: "A.java", command: "replace_symbol", symbol: "f", new_str: "  void g() {}" }],
  ["apply_patch", patch("*** Update File: A.java", "*** Replace: f", "+  void g() {}")],
  ["apply_patch", patch("*** Add File: C.java", "*** Copy from: A.java#f")],
])("%s does not parse Shift JIS as UTF-8: %j", async (tool, args) => {
  const { folder, server } = serve(files, ["--allow-unread"]);
  expect(await server.fail(tool, args)).toMatchObject({ code: "encoding", path: folder.path("A.java") });
  expect([folder.bytes("A.java"), folder.text("B.java")]).toEqual(Object.values(files));
  await server.call(tool, { ...args, encoding: "shift_jis" });
  if (tool === "replace_in_files") expect(folder.bytes("A.java")).toEqual(java("sum"));
});

test("a file that would not be parsed may be in any encoding", async () => {
  const { server } = serve({ "a.js": "total();", "notes.txt": bytes("total caf\xe9") }, ["--allow-unread"]);
  const result = await server.call("replace_in_files", { match: "identifier", pattern: "total", replacement: "sum" });
  expect(result).toMatchObject({ count: 1, notes: [expect.stringContaining("notes.txt (no grammar)")] });
});

test("find_symbol names a file that it may have misread", async () => {
  const { server } = serve(files);
  const { notes } = await server.call("find_symbol", { symbol: "total" });
  expect(notes.join()).toContain("uses may be missed: A.java.");
});
