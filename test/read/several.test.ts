import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { pdf, textAt } from "../support/samples/pdf.ts";
import { numberedLines } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

test("also reads more places, each of which can then be edited, and reports a failure in its place", async () => {
  const { server } = serve({ a: "1\n2\n", "b.js": "class A {\n  #m() {}\n}\n", "c#d": "odd\n" }, ["--style", "plain"]);
  const { content, also } = await server.call("read_file", { file_path: "a:-1", also: ["b.js#A.#m", "gone", "c#d:1"] });
  expect([content, ...also.map((each) => each.content ?? each.error.code)]).toEqual([
    "2\t2",
    "2\t  #m() {}",
    "not_found",
    "1\todd",
  ]);
  expect((await server.call("edit_file", { file_path: "b.js", old_str: "#m", new_str: "#n" })).changed).toBe(true);
  expect(await server.text("read_file", { also: ["a:1-1", "c#d"] })).toMatch(/^a \| .*\n1\t1\nc#d \| .*\n1\todd$/);
});

test("a long file leaves room for the ones after it", async () => {
  const { server } = serve({ long: numberedLines(9000, "a rather long line, number "), short: "end\n" });
  const text = await server.text("read_file", { file_path: "long", also: ["long:5000", "short"] });
  expect(Buffer.byteLength(text)).toBeWithin(30_000, 38_001);
  expect(text.match(/continue with/g)).toHaveLength(2);
  expect(text).toEndWith("1\tend$");
});

test("a regex selector searches a file or a folder, and what it shows can be edited", async () => {
  const { server } = serve({ "d/a.js": "function f() {\n  a/b;\n}\n", b: "x\ny\nz\n" });
  expect(await server.text("read_file", { also: ["d:/a/b/", "b:/^y/-1+1", "b:/q/"] })).toBe(
    "matches\nd/a.js\n@@ f:1\n2:  a/b;\nmatches\nb\n1-x\n2:y\n3-z\nb | no matches",
  );
  expect(await server.text("read_file", { file_path: "b:/x\\ny/" })).toBe("matches\nb\n1:x\n2:y");
  expect(await server.text("edit_file", { file_path: "b", old_str: "y", new_str: "2" })).toContain("step 1");
  expect((await server.fail("read_file", { file_path: "gone:/x/" })).code).toBe("not_found");
  expect((await server.fail("read_file", { file_path: "..:/x/" })).code).toBe("outside_roots");
});

test("a regex selector searches every page of a PDF, and an empty one names only steps that can be taken", async () => {
  const pages = Array.from({ length: 30 }, (_, index) => textAt(72, 700, `row ${index + 1}`));
  const { server } = serve({ "a.pdf": pdf(pages), ".ignore": "b\n", b: "row 27\n" });
  expect((await server.call("read_file", { file_path: "a.pdf:/row 27/" })).content).toMatch(/page 27.*row 27$/s);
  expect((await server.call("read_file", { file_path: ".:/row 27/" })).notes).toEqual([
    "Ignore rules hid b. Name one as path.",
    "Passed over 1 document (a.pdf). Use grep with documents: true to search their text.",
  ]);
});

test("a regex selector takes a glob, and passes over a symbol", async () => {
  const { server } = serve({ "d/e/a.js": "x\n", "d/b.md": "x\n" });
  expect(await server.text("read_file", { file_path: "d/e/a.js#f:/x/" })).toMatch(/#f had no effect.*\n1:x$/s);
  for (const file_path of ["d/**/*.js:/x/", "d/e/{a,b}.js:/x/"])
    expect(await server.text("read_file", { file_path })).toBe("matches\nd/e/a.js\n1:x");
});

test("a symbol after a folder, or alone, is found in whichever file declares it, and can be edited", async () => {
  const files = { "d/a.js": "// Why.\nfunction f() {}\nf();\n", "e/b.js": "function f() {}\n", "C/x": "" };
  const { server } = serve(files, ["--style", "plain"]);
  expect(await server.text("read_file", { file_path: "d#f" })).toBe("d/a.js:1-2 | f\n1\t// Why.\n2\tfunction f() {}");
  expect((await server.call("read_file", { file_path: "#f" })).content).toContain("e/b.js:1-1");
  expect((await server.call("edit_file", { file_path: "e/b.js", old_str: "f(", new_str: "g(" })).changed).toBe(true);
  expect((await server.fail("read_file", { file_path: "#nothing#" })).code).toBe("not_found");
  expect((await server.fail("read_file", { file_path: "C#/Main.cs" })).code).toBe("not_found");
  expect((await server.fail("read_file", { file_path: "..#f" })).code).toBe("outside_roots");
});

test("a path with ** reads the few files that it matches", async () => {
  const many = Object.fromEntries([..."123456"].map((name) => [`m/${name}.txt`, ""]));
  const { folder, server } = serve({ "d/e/a.js": "1;\nfunction f() {}\n", "d/b": "d", "e/b": "e", ...many }, [
    "--style",
    "raw",
  ]);
  const { path, also } = await server.call("read_file", {
    also: ["**/a.js", "d/**/a.js#f", "**/a.js:1-1", "**/b", "**/c", "**/*.txt"],
  });
  expect(path).toBe(folder.path("d/e/a.js"));
  expect(also.map((each) => each.content ?? each.error.code)).toEqual([
    "function f() {}\n",
    "1;\n",
    "d",
    "e",
    "not_found",
    "too_large",
  ]);
});

test("ranges can end with the last lines", async () => {
  const { server } = serve({ f: numberedLines(9, "") }, ["--style", "raw"]);
  const { content, also } = await server.call("read_file", { file_path: "f:1-2,-1" });
  expect([content, also[0].content]).toEqual(["1\n2\n", "9\n"]);
});

test("without file_path, only the failure of every place fails the call", async () => {
  const { server } = serve({ f: "1\n" }, ["--style", "raw"]);
  expect(await server.call("read_file", { also: ["gone", "f"] })).toMatchObject({
    content: "1\n",
    also: [{ path: "gone", error: { code: "not_found" } }],
  });
  expect((await server.fail("read_file", { also: ["gone", "../f"] })).code).toBe("not_found");
  expect((await server.fail("read_file", { file_path: "gone", also: ["f"] })).code).toBe("not_found");
});

test("each file of a glob is read with the arguments, and one that fails does not fail the others", async () => {
  const { server } = serve({ "a/f": Buffer.alloc(9), "b/f": "1\n2\n", "c/f": "3\n4\n" }, ["--style", "raw"]);
  expect(await server.call("read_file", { file_path: "**/f", limit: 1 })).toMatchObject({
    content: "1\n",
    also: [{ error: {} }, { content: "3\n" }],
  });
});

test("a database's key or query, and a folder with a # in its name, are not taken for other places", async () => {
  const { folder, server } = serve({ "C/a.js": "", "C#/b.js": "function inSharp() {}\n" });
  const database = new Database(folder.path("f.db"));
  database.run("CREATE TABLE t (a, b, c, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, -5, 'hit')");
  database.close();
  for (const file_path of ["f.db:t:1,-5", "f.db?q=SELECT /**/ c FROM t"])
    expect((await server.call("read_file", { file_path })).content).toContain("hit");
  expect((await server.call("read_file", { file_path: "C#:outline" })).content).toContain("inSharp");
});

test("too many reads, or a path with too many parts, are refused", async () => {
  const { server } = serve({ "a/f": "1\n", "b/f": "2\n" });
  expect((await server.fail("read_file", { also: Array(17).fill("**/f:1-1,-1") })).code).toBe("too_large");
  expect((await server.fail("read_file", { file_path: "a/".repeat(15_000) })).code).toBe("invalid_arguments");
});

test("a search is paged by its matches, and says when it was cut", async () => {
  const { server } = serve({ "d/a": numberedLines(60, "hit "), "d/b": numberedLines(60, "hit ") });
  const read = (args) => server.call("read_file", { file_path: "d:/hit/", ...args });
  const page = await read({ offset: 60, limit: 2 });
  expect(page).toMatchObject({ content: "d/a\n60:hit 60\nd/b\n1:hit 1", next_offset: 62, notes: [] });
  expect(page.truncated).toBeUndefined();
  expect(await read({})).toMatchObject({ truncated: true, next_offset: 101 });
  expect(await read({ limit: 50, max_output_bytes: 200 })).toMatchObject({ truncated: true });
  expect(await read({ offset: -1 })).toMatchObject({ content: "d/b\n60:hit 60", next_offset: null, notes: [] });
  expect((await read({ file_path: "d:/t 1\\nhit/", offset: -3 })).content).toBe("d/a\n2:hit 2\nd/b\n1:hit 1\n2:hit 2");
  expect((await read({ offset: 121 })).notes).toEqual(["That offset is past the end: there are 120 in all."]);
  expect((await read({ limit: 1, column: 5 })).notes).toEqual(["Ignored column: not used for a search."]);
  expect(await server.text("read_file", { file_path: "d:/hit/", limit: 1 })).toBe(
    "matches | continue with offset=2\nd/a\n1:hit 1",
  );
});

test("matches come in the style that the call asks for, with their own endings", async () => {
  const { server } = serve({ a: "\thit\r\nmiss\nHIT \n" });
  const read = async (style) => (await server.call("read_file", { file_path: "a:/hit/i", style })).content;
  expect(await read("plain")).toBe("a\n1:\thit\n3:HIT ");
  expect(await read("visible")).toBe("a\n1:^Ihit^M$\n3:HIT $");
  expect(await read("raw")).toBe("\thit\r\nHIT \n");
});

test("the definitions of a symbol in a folder are paged and styled, and only those shown count as read", async () => {
  const { server } = serve(Object.fromEntries([..."abcde"].map((name) => [`d/${name}.js`, "function f() {}\r\n"])));
  const read = (args) => server.call("read_file", { file_path: "d#f", ...args });
  const page = await read({ offset: 2, limit: 1, style: "plain" });
  expect(page).toMatchObject({ content: "d/b.js:1-1 | f\n1\tfunction f() {}", next_offset: 3 });
  expect(page.truncated).toBeUndefined();
  expect((await server.fail("edit_file", { file_path: "d/a.js", old_str: "f(", new_str: "g(" })).code).toBe("not_read");
  expect(await read({})).toMatchObject({ truncated: true, next_offset: 4 });
  expect(await read({ limit: 5 })).toMatchObject({ next_offset: null, notes: [] });
  expect(await read({ offset: -1, style: "raw" })).toMatchObject({ content: "function f() {}\r\n", notes: [] });
  expect((await read({ offset: 6 })).notes).toEqual(["That offset is past the end: there are 5 in all."]);
});

test("a negative offset counts the files of a folder's outline or conflicts from the end", async () => {
  const text = "function f() {}\n/*\n<<<<<<<\n=======\n>>>>>>>\n*/\n";
  const { server } = serve({ "d/a.js": text, "d/b.js": text, "d/c.js": text });
  for (const file_path of ["d:outline", "d:conflicts"]) {
    const page = await server.call("read_file", { file_path, offset: -2, limit: 1 });
    expect(page).toMatchObject({ start_line: 2, end_line: 2, total_lines: 3, next_offset: 3 });
    expect(page.content).toStartWith("d/b.js:");
  }
});

test("any glob reads its files", async () => {
  const { server } = serve({ "five/a.py": "a\n", "five/b.py": "b\n", "five/c/d.py": "d\n" }, ["--style", "raw"]);
  for (const file_path of ["five/*.py", "five/{a,b}.py:1-1", "f*/?.py#L1"])
    expect(await server.call("read_file", { file_path })).toMatchObject({ content: "a\n", also: [{ content: "b\n" }] });
  expect((await server.fail("read_file", { file_path: "five/*.js" })).code).toBe("not_found");
});

test("lines can be named as a link names them, and a bad selector is told of every form", async () => {
  const { server } = serve({ "d/f": numberedLines(50, "") }, ["--style", "raw"]);
  const { content, also } = await server.call("read_file", { file_path: "d/f#L36-L38", also: ["d/f#L7"] });
  expect([content, also[0].content]).toEqual(["36\n37\n38\n", "7\n"]);
  expect((await server.fail("read_file", { file_path: "d/f:oops" })).message).toMatch(/#symbol and :\/regex\//);
  expect((await server.fail("read_file", { file_path: "d:5" })).message).toContain("d is a folder");
});

test("a model is not shown a match, or a file's heading, that the call has just shown", async () => {
  const body = (name) => `function ${name}() {\r\n\treturn hit("an argument of some length");\r\n}\r\n`;
  for (const style of ["plain", "visible"]) {
    const { server } = serve({ "d/a.js": body("f") + body("g") + body("h") }, ["--style", style]);
    const also = ["d#f", "d/a.js#g", "d/a.js:4-4", "d:/hit/"];
    const text = await server.text("read_file", { also });
    expect(text).toMatch(/^d\/a.js:1-3 \| f\n.*\nlines 4-6 of 9\b.*\nlines 4-4\n4\t/s);
    expect(text).toEndWith(
      'matches\nd/a.js\n@@ h:7\n8:\treturn hit("an argument of some length");\nMatches shown above: 2, 5',
    );
    expect((await server.call("read_file", { also })).also[2].content).toContain("\n2:\treturn");
    // A match stays with context that is new.
    expect(await server.text("read_file", { also: ["d/a.js:2-2", "d:/hit/+1"] })).toContain("\n2:\treturn");
  }
});

test("a model gets no heading that only repeats its match", async () => {
  const code = "class A:\n  def m1(): pass\n  def m2(): pass\nclass B:\n  def m3(): pass\ndef m4(): pass\n";
  const { server } = serve({ "a.py": code });
  expect(await server.text("read_file", { file_path: "a.py:/def m/" })).toBe(
    "matches\na.py\n@@ A.m1:2\n2:  def m1(): pass\n3:  def m2(): pass\n@@ B.m3:5\n5:  def m3(): pass\n6:def m4(): pass",
  );
  expect((await server.call("read_file", { file_path: "a.py:/def m/" })).content).toContain("@@ m4:6");
});

test("of too many matches a model gets a sample and the counts, and has seen only the sample", async () => {
  const lines = (count) => numberedLines(count, "a hit in a line that is about as long as most lines of code are, ");
  const { server } = serve({ "d/a": lines(90), "d/b": lines(5), "d/c": lines(20) });
  const text = await server.text("read_file", { file_path: "d:/hit/" });
  const next = Number(/continue with offset=(\d+)/.exec(text)[1]);
  expect(text.length).toBeLessThan(4300);
  expect(text).toEndWith(`, ${next - 1}\nNot shown: d/a (${91 - next}), d/b (5), d/c (20)`);
  expect(await server.text("edit_file", { file_path: "d/b", old_str: ", 1", new_str: "" })).toStartWith("not_read");
  expect(await server.text("read_file", { file_path: "d:/hit/", offset: next })).toEndWith(", 20");
  expect(await server.text("read_file", { file_path: "d/a:/hit/" })).toEndWith(", 90");
});

test("a model gets only the start of a stray long line, and must read on from there to replace it", async () => {
  const { server } = serve({ a: `${"x".repeat(2100)}\n${numberedLines(20)}` }, ["--style", "plain"]);
  const read = (args) => server.text("read_file", { file_path: "a", ...args });
  const write = () => server.text("write_file", { file_path: "a", content: "" });
  expect(await read({})).toContain(`\n1\t${"x".repeat(200)}… [line has 2100 characters; continue with column=201]\n`);
  await read({ column: 2001 });
  expect(await write()).toStartWith("not_read");
  await read({ column: 201 });
  expect(await write()).toContain("step 1");
  await server.text("write_file", { file_path: "a", content: "x".repeat(2100) });
  expect(await read({})).toContain("column=2001");
});
