import { expect, test } from "bun:test";
import { zipSync } from "fflate";
import { numberedLines, scratch } from "../support/scratch.ts";
import { run, serve } from "../support/server.ts";
import { functions, splitOutline } from "./samples.ts";

const outlineOf = (server, file_path, more) => server.call("read_file", { file_path, mode: "outline", ...more });
const rowsOf = async (...args) => splitOutline(await outlineOf(...args)).rows;

test("an outline covers the file, however long, and closes with a selector for the bodies", async () => {
  const { server } = serve({ "a.js": functions(750) });
  const result = await outlineOf(server, "a.js");
  expect(result).toMatchObject({
    kind: "outline",
    start_line: 1,
    end_line: 3000,
    total_lines: 3000,
    next_offset: null,
  });
  const { rows, selector } = splitOutline(result);
  expect(rows.split("\n").at(-1)).toBe("2997 function f749(a) { …");
  expect(selector).toStartWith("a.js:2-4,6-8,");
  const bodies = await server.call("read_file", { file_path: selector, style: "raw" });
  expect(bodies.content).toBe(functions(750).replace(/^function.*\n/gm, ""));
});

test("pages fit the budget and join up to the whole outline", async () => {
  const { server } = serve({ "a.js": functions(100) });
  for (const next of [(page) => ["a.js", { offset: page.next_offset }], (page) => [`a.js:${page.next_ranges}`, {}]]) {
    const pages = [await outlineOf(server, "a.js", { max_output_bytes: 500 })];
    while (pages.at(-1).next_offset !== null) {
      const [path, more] = next(pages.at(-1));
      pages.push(await outlineOf(server, path, { ...more, max_output_bytes: 500 }));
    }
    expect(pages.length).toBeGreaterThan(5);
    expect(Math.max(...pages.map(({ content }) => Buffer.byteLength(content)))).toBeLessThanOrEqual(500);
    expect(pages.map((page) => splitOutline(page).rows).join("\n")).toBe(await rowsOf(server, "a.js"));
  }
  const text = await server.text("read_file", { file_path: "a.js:outline", limit: 2 });
  expect(text.split("\n")[0]).toEndWith("lines 1-8 of 400 | continue with the selector :9-:outline");
});

test("ranges and offsets count the file's lines", async () => {
  const { server } = serve({ "a.js": functions(10) });
  expect(await rowsOf(server, "a.js:5-9,37-40")).toBe(
    "5 function f1(a) { …\n9 function f2(a) { …\n37 function f9(a) { …",
  );
  expect(await rowsOf(server, "a.js", { offset: -4 })).toBe("37 function f9(a) { …");
  expect(await outlineOf(server, "a.js", { offset: 99 })).toMatchObject({ content: "", start_line: 0, end_line: 0 });
});

test("a file with no declarations says so", async () => {
  const { server } = serve({ "a.py": "print(1)\n", "empty.go": "" });
  for (const name of ["a.py", "empty.go"]) {
    expect(await outlineOf(server, name)).toMatchObject({
      content: "",
      notes: [expect.stringContaining("No declarations")],
    });
  }
});

test.each([
  ["a.ts", "function a() {}\n\nfunction broken( {\n\nfunction z() {\n  return 1;\n}\n", "5 function z() { …"],
  ["a.py", "def a(): pass\n\nx = (1,\n\ndef z():\n    pass\n", "5 def z(): …"],
  ["a.go", "package a\n\nfunc a() {\n\tif x {\n}\n\nfunc z() {\n}\n", "7 func z() { …"],
  ["A.java", "class A {\n  void a() {\n    if (x) {\n  }\n\n  void z() {\n  }\n}\n", "6   void z() { …"],
])("%s with a syntax error still shows what follows it", async (name, text, row) => {
  const { server } = serve({ [name]: text });
  const result = await outlineOf(server, name);
  expect(splitOutline(result).rows.split("\n")).toContain(row);
  expect(result.notes.join()).toContain("does not parse");
});

test("the line that does not parse is not the first of the file, merely because the parser gave up on all of it", async () => {
  const { server } = serve({ "a.rs": "use a;\n\nfn a() {}\n\nfn b() {\n    if x {\n}\n\nfn c() {\n    1\n}\n" });
  expect((await outlineOf(server, "a.rs")).notes).toEqual([expect.stringContaining("Line 5 does not parse")]);
});

test.each([
  [
    "a.tsx",
    "const A = forwardRef<B, C>(\n  (props, ref) => {\n    const go = useCallback((e) => {\n    }, []);\n    return <a>R&D</a>;\n  },\n);\n",
    "1 const A = forwardRef<B, C>(\n2   (props, ref) => { …\n3     const go = useCallback((e) => { …",
  ],
  ["a.ts", "type F<\n  T,\n> = (a: T) => T;\n", "1 type F<\n2   T,\n3 > = …"],
  ["a.go", "package a\ntype S []struct {\n\ta int\n}\n", "2 type S []struct { …"],
  ["a.c", '#define URL "http://a" // why\n', '1 #define URL "http://a"'],
  ["a.c", "struct s {\n\tunion {\n\t\tint a;\n\t} u;\n};\n", "1 struct s { …"],
  ["a.c", "void f(void)\n{\n\tfor_each_cpu(a) {\n\t}\n}\n", "1 void f(void) …"],
  ["a.md", "# Use <!-- omit in toc -->\n", "1 # Use …"],
])("%s: whole signatures show, and no bodies or comments", async (name, text, rows) => {
  const { server } = serve({ [name]: text });
  const result = await outlineOf(server, name);
  expect([splitOutline(result).rows, result.notes]).toEqual([rows, []]);
});

test("a language with no grammar is unsupported, and a script goes by its #! line", async () => {
  const { server } = serve({ "a.pl": "function f() end\n", tool: "#!/usr/bin/env python3\ndef f(): pass\n" });
  for (const more of [{ mode: "outline" }, { symbol: "f" }]) {
    const error = await server.fail("read_file", { file_path: "a.pl", ...more });
    expect(error.code).toBe("unsupported");
    expect(error.message).toContain("TypeScript, TSX, JavaScript, Python, Go, Rust, Java, C, C++, C#, Ruby, PHP, Bash");
  }
  expect(await rowsOf(server, "tool")).toBe("2 def f(): …");
});

test("line numbers hold in a legacy encoding, and past characters of two UTF-16 units", async () => {
  const shiftJis = Buffer.from("# \x93\xfa\ndef \x93\xfa\x96\x7b(): pass\n", "latin1");
  const astral = `${"const C: char = '😀';\n".repeat(300)}fn f() {}\n`;
  const { server } = serve({ "a.py": shiftJis, "a.rs": astral });
  expect(await rowsOf(server, "a.py", { encoding: "shift_jis" })).toBe("2 def 日本(): …");
  const result = await outlineOf(server, "a.rs", { offset: 301 });
  expect([splitOutline(result).rows, result.notes]).toEqual(["301 fn f() { …", []]);
});

test("minified code gives one bounded row, and a long interface lists every method", async () => {
  const members = numberedLines(40, "  m").replaceAll("\n", "(): void;\n");
  const { server } = serve({ "a.js": functions(3000).replaceAll("\n", ""), "a.ts": `interface I {\n${members}}\n` });
  const row = await rowsOf(server, "a.js");
  expect(row).toStartWith("1 function f0(a) { … function f1(a) { …");
  expect(row.length).toBeLessThan(2010);
  expect((await rowsOf(server, "a.ts")).split("\n")).toHaveLength(41);
  expect((await server.call("read_file", { file_path: "a.ts", symbol: "I.m7" })).start_line).toBe(8);
});

test("--outline-over applies to long code that is read with no range", async () => {
  const files = {
    "long.js": functions(3),
    "short.js": functions(2),
    "long.txt": functions(3),
    "long.md": "# a\n".repeat(12),
    "script.py": "print(1)\n".repeat(12),
  };
  const { server } = serve(files, ["--outline-over", "8"]);
  const kindOf = async (file_path, more) => (await server.call("read_file", { file_path, ...more })).kind;
  expect(await kindOf("long.js")).toBe("outline");
  for (const name of ["short.js", "long.txt", "long.md", "script.py", "long.js:1-", "long.js:raw"]) {
    expect([name, await kindOf(name)]).toEqual([name, "text"]);
  }
  for (const more of [{ offset: 1 }, { limit: 50 }, { symbol: "f1" }])
    expect(await kindOf("long.js", more)).toBe("text");
});

test("code that is cut short mentions the outline, and other text does not", async () => {
  const { server } = serve({ "a.js": functions(600), "a.txt": functions(600) });
  const notesOf = async (file_path, more) => (await server.call("read_file", { file_path, ...more })).notes.join();
  expect(await notesOf("a.js", { max_output_bytes: 1000 })).toContain("outline");
  expect(await notesOf("a.js")).toContain("outline");
  expect(await notesOf("a.js", { limit: 10 })).toBe("");
  expect(await notesOf("a.txt", { max_output_bytes: 1000 })).toBe("");
});

test("ping is answered during a long parse, which can be cancelled", async () => {
  const { server } = serve({ "a.js": functions(300_000), "b.js": functions(1) });
  const parsing = server.fail("read_file", { file_path: "a.js:outline" });
  const id = server.lastId;
  await server.call("ping");
  server.notify("$/cancelRequest", { id });
  expect((await parsing).code).toBe("cancelled");
  expect(await rowsOf(server, "b.js")).toBe("1 function f0(a) { …");
});

test("the command line prints an outline", () => {
  const folder = scratch({ "a.js": functions(1) });
  const { status, stdout } = run(folder, ["call", "read_file", "a.js:outline"]);
  expect([status, stdout.split("\n")[1]]).toEqual([0, "1\tfunction f0(a) { …"]);
});

test("an archive's member has an outline, whose selector reads it, and symbols", async () => {
  const { server } = serve({ "a.zip": zipSync({ "src/a.js": Buffer.from(functions(2)) }) });
  const { rows, selector } = splitOutline(await outlineOf(server, "a.zip:src/a.js"));
  expect([rows, selector]).toEqual(["1 function f0(a) { …\n5 function f1(a) { …", "a.zip:src/a.js:2-4,6-8"]);
  expect((await server.call("read_file", { file_path: selector })).end_line).toBe(8);
  expect((await server.call("read_file", { file_path: "a.zip:src/a.js", symbol: "f1" })).start_line).toBe(5);
  expect((await server.fail("read_file", { file_path: "a.zip", mode: "outline" })).code).toBe("unsupported");
});

test("a converted document goes by its headings", async () => {
  const heading = (text) => `<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;
  const namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"';
  const body = `${heading("One")}<w:p><w:r><w:t>Text.</w:t></w:r></w:p>${heading("Two")}`;
  const parts = {
    "[Content_Types].xml": "<Types/>",
    "word/document.xml": `<w:document ${namespace}><w:body>${body}</w:body></w:document>`,
    "word/styles.xml": `<w:styles ${namespace}><w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/></w:style></w:styles>`,
  };
  const docx = zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, Buffer.from(xml)])));
  const { server } = serve({ "a.docx": docx });
  expect(await rowsOf(server, "a.docx")).toBe("1 # One …\n5 # Two");
  expect((await server.call("read_file", { file_path: "a.docx", symbol: "One" })).content).toBe(
    "1\t# One\n2\t\n3\tText.",
  );
});
