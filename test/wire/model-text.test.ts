import { expect, test } from "bun:test";
import { numberedLines } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";

const PLAIN = ["--style", "plain", "--allow-unread"];
const withoutRevision = (text) => text.replaceAll(/ \| sha256:\w+/g, "");

test("a default read fits 38,000 bytes over MCP, and 60,000 directly", async () => {
  const { server } = serve({ "a.js": `// ${"é".repeat(40)} \n`.repeat(1500) }, PLAIN);
  const text = await server.text("read_file", { file_path: "a.js" });
  const [, last, next] = /lines 1-(\d+) of 1500 \| continue with offset=(\d+)/.exec(text);
  expect(Buffer.byteLength(text)).toBeWithin(36_000, 38_001);
  expect([text.split("\n").at(-1).split("\t")[0], Number(next)]).toEqual([last, Number(last) + 1]);
  expect(Buffer.byteLength((await server.call("read_file", { file_path: "a.js" })).content)).toBeWithin(59_000, 60_001);
});

test("the default tools list in 15,500 bytes, and describe the style in force", async () => {
  const list = async (args) => JSON.stringify(await serve({}, args).server.call("tools/list"));
  const visible = await list([]);
  expect(Buffer.byteLength(visible)).toBeLessThanOrEqual(15_500);
  expect(visible).toContain("^I");
  expect(await list(PLAIN)).not.toContain("^I");
});

test("a read says how to continue only if it did not give all that was asked", async () => {
  const { server } = serve({ a: numberedLines(2100, "") }, PLAIN);
  expect(withoutRevision(await server.text("read_file", { file_path: "a", limit: 1 }))).toBe(
    "a | lines 1-1 of 2100\n1\t1",
  );
  expect(withoutRevision(await server.text("read_file", { file_path: "a:2-3,9-9" }))).toBe(
    "a | lines 2-3, 9-9 of 2100\n2\t2\n3\t3\n…\n9\t9",
  );
  expect(await server.text("read_file", { file_path: "a" })).toContain("continue with offset=2001");
});

test("the plain style names what it does not show", async () => {
  const { server } = serve({ a: "a\r\n\tb \r\nc\x1b\nd\r\ne", clean: "a\n  b\n" }, PLAIN);
  expect(withoutRevision(await server.text("read_file", { file_path: "a" })).split("\n", 2)).toEqual([
    "a | lines 1-5 of 5 | indented with tabs | CRLF",
    "Note: Lines with control characters: 3; trailing blanks: 2; an LF ending: 3; no final newline: 5.",
  ]);
  expect(withoutRevision(await server.text("read_file", { file_path: "clean" }))).toBe(
    "clean | lines 1-2 of 2\n1\ta\n2\t  b",
  );
  expect((await server.call("read_file", { file_path: "a" })).notes).toEqual([]);
});

test("a change shows text only where the model cannot know the result", async () => {
  const { folder, server } = serve({ a: numberedLines(9) }, PLAIN);
  const text = async (tool, args) => withoutRevision(await server.text(tool, { file_path: "a", ...args }));
  expect(await text("edit_file", { old_str: "line 2", new_str: "x\ny" })).toBe("a | changed: lines 2-3 | step 1");
  expect(await text("edit_file", { old_str: "x\ny\n", new_str: "" })).toBe(
    "a | changed: removed after line 1 | step 2",
  );
  await text("read_file");
  const byNumber = { command: "replace_lines", start_line: 2, end_line: 3, new_str: "x\ny\nline 4" };
  expect(await text("edit_file", byNumber)).toBe("a | changed: lines 2-4 | step 3\n1\tline 1\n…\n5\tline 5");
  folder.write("a", `top\n${folder.text("a")}`);
  expect(await text("edit_file", { old_str: "line 8", new_str: "eight", rebase: true })).toContain("\n9\teight\n");
  expect(await text("edit_file", { old_str: "eight", new_str: "8", dry_run: true })).toContain("\n-eight\n+8\n");
  expect(await text("write_file", { file_path: "b", content: "1\n2\n" })).toBe("b | created: lines 1-2 | step 6");
  expect(run(folder, ["call", "edit_file", "b", "--old_str", "2", "--new_str", "3"]).stdout).toEndWith(
    "(+1 -1 lines)\n1\t1$\n2\t3$\n",
  );
});

test("an outline's footer gives a model one example of a selector", async () => {
  const body = (lines) => "  work();\n".repeat(lines);
  const { server } = serve({ "a.js": `function a() {\n${body(5)}}\nfunction b() {\n${body(9)}}\n` });
  expect(await server.text("read_file", { file_path: "a.js:outline" })).toMatch(
    /\nRead folded lines as in a\.js:9-\d+$/,
  );
});

test("context stands under the declaration around its match", async () => {
  const code = "function a() {\n  hit();\n}\nfunction b() {\n  hit();\n}\n\n\n\n\nhit();\n";
  const titled = 'describe("outer", () => {\n  it("inner", () => {\n    hit();\n  });\n});\n';
  const { server } = serve({ "a.js": code, "b.js": titled }, PLAIN);
  expect(await server.text("read_file", { file_path: "a.js:/hit/-1+2" })).toBe(
    "matches\na.js\n@@ a:1\n1-function a() {\n2:  hit();\n3-}\n@@ b:4\n4-function b() {\n5:  hit();\n6-}\n7-\n@@ (top level)\n10-\n11:hit();",
  );
  expect(await server.text("read_file", { file_path: "b.js:/hit/" })).toContain("\n@@ inner:2\n");
  const { matches } = await server.call("grep", {
    pattern: "hit",
    path: "b.js",
    output_mode: "content",
    enclosing: true,
  });
  expect(matches.map(({ symbol, heading }) => [symbol, heading])).toEqual([["outer.inner", undefined]]);
});

test("very long context is left out for a model, unless it asks for it", async () => {
  const { server } = serve({ a: numberedLines(2000, "a line of ordinary length, number ") }, ["--style", "plain"]);
  const file_path = "a:/00$/-3+8";
  const lines = (await server.text("read_file", { file_path })).split("\n");
  expect(lines[1]).toContain("The context is too long to show");
  expect(lines.slice(3).map((line) => /^\d+00:/.test(line))).toEqual(Array(20).fill(true));
  expect(await server.text("read_file", { file_path, limit: 20 })).toContain("\n101-");
  expect(await server.text("read_file", { file_path: "a:/ [12]00$/+200" })).toContain("\n400-");
  expect((await server.call("read_file", { file_path })).content).toContain("\n101-");
});

test("a model gets a long class as its outline, with each signature on one row", async () => {
  const method = (n) => `    def m${n}(\n        self,\n        a="(",\n    ):\n${"        work()\n".repeat(600)}`;
  const { server } = serve({ "a.py": `class A:\n${method(1)}${method(2)}def after(): pass\n` }, PLAIN);
  const lines = (await server.text("read_file", { file_path: "a.py#A" })).split("\n");
  expect(lines[1]).toContain("all as :1-1209");
  expect(lines.slice(2, -1)).toEqual([
    "1\tclass A: …",
    '2\t    def m1(self, a="(",): …',
    '606\t    def m2(self, a="(",): …',
  ]);
  expect(await server.text("read_file", { file_path: "a.py#A", offset: 1 })).toContain("work()");
  expect((await server.call("read_file", { file_path: "a.py#A" })).kind).toBe("text");
});

test("a result about several files has revisions only if the model must pass them", async () => {
  const patch = "*** Begin Patch\n*** Add File: a\n+1\n*** Add File: b\n+2\n*** End Patch";
  for (const [flags, count] of [
    [[], 0],
    [["--stateless"], 4],
  ]) {
    const { server } = serve({}, flags);
    const text = (await server.text("apply_patch", { patch })) + (await server.text("read_file", { also: ["a", "b"] }));
    expect(text.split("sha256:")).toHaveLength(count + 1);
  }
});
