// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the samples are code
import { expect, test } from "bun:test";
import { pairBrackets } from "../../src/code/syntax/brackets.ts";
import { serve } from "../support/server.ts";

const write = (server, file_path, content) => server.call("write_file", { file_path, content, validate_syntax: true });
const replace = (file_path, symbol, new_str) => ({ file_path, command: "replace_symbol", symbol, new_str });

const CALL_SIGNATURES = `interface Pick {
  <T>(a: T): T
  <T, U>(a: T, b: U): U
  <T>(a: {
    b: T
  }): T
  last(): void
}
`;

test("valid code that a grammar rejects gets no note where there is an exact parser", async () => {
  const { server } = serve({});
  const files = {
    "a.ts": "type Fs = typeof import('node:fs');\nlet a: import('node:fs').Stats<B>[];\n",
    "b.ts": CALL_SIGNATURES,
    "c.ts": "export type * from 'a';\nclass A { constructor(@Inject(B) b: B) {} }\n",
    "d.d.ts": "export type * from 'a';\nexport const a: number;\n",
    "a.js": "// @flow\nfunction f(a: ?string): void {}\n",
    "a.vue": '<script lang="tsx">\nconst a = <b>c</b>;\n</script>\n',
    "a.py": "print(f'{title:=^40}')\n",
    "a.go": "package a\n\nvar port = new(8080)\n",
    "a.sh": "echo $((10#$1))\n",
  };
  for (const [name, text] of Object.entries(files))
    expect([name, (await write(server, name, text)).notes]).toEqual([name, []]);
});

test.each([
  ["a.rs", "fn f() {\n    count(&raw, &raw.len(), &raw const A);\n}\n"],
  ["a.c", "int f(int a UNUSED, char **b MAYBE_UNUSED)\n{\n\treturn 0;\n}\n"],
  ["a.cpp", "void run(Options o = {}, const B &b = {});\n"],
  ["a.hpp", "class A {\npublic slots:\n  void f();\n};\n"],
])("%s: valid code in a known gap of its grammar gets no note", async (name, text) => {
  expect((await write(serve({}).server, name, text)).notes).toEqual([]);
});

test("a name that is rewritten for the grammar is still found", async () => {
  const { server, folder } = serve({ "a.rs": "fn f(raw: A) { count(&raw); }\n" }, ["--allow-unread"]);
  await server.call("replace_in_files", { pattern: "raw", replacement: "bytes", match: "identifier" });
  expect(folder.text("a.rs")).toBe("fn f(bytes: A) { count(&bytes); }\n");
});

test.each([
  ["a.c", "int f(int a NONNULL)\n{\n\treturn 0;\n}\n"],
  ["a.sh", "((count $condition 1))\n"],
])("%s: other valid code that a grammar rejects is written, and at most doubted", async (name, text) => {
  const { server, folder } = serve({});
  for (const note of (await write(server, name, text)).notes) expect(note).toStartWith("This may add");
  expect(folder.text(name)).toBe(text);
});

test("a Qt slot is a symbol", async () => {
  const { server } = serve({ "a.hpp": "class A : public QObject { Q_OBJECT\npublic slots:\n  void f();\n};\n" });
  expect((await server.call("read_file", { file_path: "a.hpp", symbol: "A.f" })).start_line).toBe(3);
});

test("an error that is not certain is written, with a note that says may", async () => {
  const { server } = serve({});
  const { notes } = await write(server, "A.java", "class A {\n  int a = 1\n}\n");
  expect(notes).toEqual([expect.stringMatching(/^This may add a syntax error at line 2/)]);
});

test("a brace that is left open is named as that", async () => {
  const { notes } = await serve({}).server.call("write_file", {
    file_path: "a.ts",
    content: "function f() {\n  g();\n",
  });
  expect(notes).toEqual([expect.stringContaining("ends before all that it opens is closed")]);
});

test("a file that was cleared of a false alarm is still checked at each edit", async () => {
  const { server } = serve({});
  const valid = 'export type * from "a";\nfunction f() {\n  g(1);\n}\nlet a: import("a").B<C>;\n';
  await write(server, "a.ts", valid);
  for (const [old_str, new_str] of [
    ["(1)", "(1"],
    ["}\n", ""],
    ["type *", "type * *"],
    ["B<C>", "B<C"],
  ]) {
    const edit = { file_path: "a.ts", old_str, new_str, validate_syntax: true };
    expect([new_str, (await server.fail("edit_file", edit)).code]).toEqual([new_str, "syntax_error"]);
  }
  expect((await write(server, "a.ts", valid.replace("1", "2"))).notes).toEqual([]);
});

test("a lost bracket is refused in a file that the grammar never could parse", async () => {
  const { server } = serve({ "a.c": "int f(int a NONNULL)\n{\n\treturn g(a);\n}\n" }, ["--allow-unread"]);
  const error = await server.fail("edit_file", {
    file_path: "a.c",
    old_str: "(a)",
    new_str: "(a",
    validate_syntax: true,
  });
  expect(error).toMatchObject({ code: "syntax_error", line: 3 });
  expect(error.message).toContain('"(" at line 3 is closed by "}" at line 4');
});

test.each([
  ["a.py", "a = 1\nb = 1\n", "a = = 1\nb = = 1\n"],
  ["a.c", "void f() {\n}\nvoid g() {\n}\n", "void f() {\n}}\nvoid g() {\n}}\n"],
])("%s: mending the first of two errors is not refused for the second", async (name, valid, broken) => {
  const { server } = serve({ [name]: broken }, ["--allow-unread"]);
  const half = valid.length / 2;
  expect((await write(server, name, valid.slice(0, half) + broken.slice(broken.length / 2))).notes).toEqual([]);
});

test("an exact parser's columns count characters, and one that gives up does no harm to the next check", async () => {
  const { server } = serve({});
  const failure = (file_path, content) => server.fail("write_file", { file_path, content, validate_syntax: true });
  expect(await failure("many.go", `package a\n${"var a = )\n".repeat(30)}`)).toMatchObject({ line: 2, column: 9 });
  for (const [name, start] of Object.entries({
    "a.go": "package a\nvar",
    "a.py": "\nb =",
    "a.rb": "\nb =",
    "a.ts": "\nvar",
    "a.php": "<?php\n$b =",
    "a.dart": "\nvar",
    "a.lua": "\nlocal",
  })) {
    const line = `${start.split("\n")[1]} ${name === "a.php" ? "$" : ""}a = "é😀" + );`;
    const { line: number, column } = await failure(name, `${start.split("\n")[0]}\n${line}\n`);
    // Some name the operator, and some what follows it.
    expect([name, number, [...line].slice(column - 1).join("")]).toEqual([
      name,
      2,
      expect.stringMatching(/^( ?\+)? ?\);$/),
    ]);
  }
});

test.each([
  ["C++", "auto a = R\"x(\")x\"; int n = 1'000; char c = '(';\n#define OPEN {\n#if 0\ndon't (\n#endif\n// (\\\n(\n"],
  ["C", "#ifdef A\nif (a) {\n#else\nif (b) {\n#endif\n}\n"],
  ["C#", '#region Don\'t\nf(@"\\", $"{{{g("(")}", """\n"(\n""");\n'],
  ["Java", 'f("""\n  \\""" (\n  """, \'"\');'],
  ["Rust", 'fn f<\'a>(a: &\'a u8) { g(\'(\', r#""("#, "\n("); /* /* ( */ ( */ }'],
  ["Kotlin", 'fun `it\'s (`() = f("${g("(")}", """"("""")'],
  ["Swift", 'f("\\(g("("))", #"\\("#, /[(]\\(/)'],
  ["Scala", 'f(s"${g("(")}$"", \'a, \'(\', """\\""")'],
  ["Elixir", 'f(?(, "#{g("(")}", ~r/[(]\\(/, ~S"""\n#{\n""", ok?(a)) # ('],
  ["Zig", 'const a = "/*(";\nconst b = \\\\ "(\n;'],
  ["HCL", 'a = "${f("(")} $${"\nb = <<-EOT\n  it\'s "(\n  EOT\n'],
  ["CSS", ".a\\( { b: url(//a/*.png); c: '}' } /* ( */"],
])("%s: brackets in comments and strings are not counted, and others are", (language, text) => {
  expect(pairBrackets(language, text).error).toBeUndefined();
  expect(pairBrackets(language, `${text}\n)`).error).toMatchObject({ start: text.length + 1 });
});

test("valid TypeScript that the grammar lacks ends no symbol early", async () => {
  const { server, folder } = serve({ "a.ts": `${CALL_SIGNATURES}function next() {}\n` });
  const read = (symbol) => server.call("read_file", { file_path: "a.ts", symbol, style: "raw" });
  expect(await read("Pick")).toMatchObject({ content: CALL_SIGNATURES, notes: [] });
  expect((await read("Pick.last")).start_line).toBe(7);
  await server.call("edit_file", replace("a.ts", "Pick", "type Pick = 1;"));
  expect(folder.text("a.ts")).toBe("type Pick = 1;\nfunction next() {}\n");
});

test("paired braces settle the end of a body that the grammar cannot follow", async () => {
  const body = "int f(int a NONNULL)\n{\n\tEACH(int i, a) {\nBODY(\n\t\tg(struct b *);\n)\n\t}\n}\n";
  const { server, folder } = serve({ "a.c": `${body}int next;\n` }, ["--allow-unread"]);
  await server.call("edit_file", replace("a.c", "f", "int f;"));
  expect(folder.text("a.c")).toBe("int f;\nint next;\n");
});

test.each([
  ["a.js", "function broken() {\n  if (x) {\n}\n\nfunction next() {\n}\n"],
  ["a.ts", `${CALL_SIGNATURES.replace("Pick", "broken")}let a = = 1;\n`],
  ["A.java", "class broken {\n  void f() {\n}\n\nclass Next {\n}\n"],
  ["a.c", "int broken(void)\n{\n\tif (a) {\n}\n\nint next(void)\n{\n}\n"],
])("%s: replace_symbol refuses a declaration whose end is uncertain", async (name, text) => {
  const { server, folder } = serve({ [name]: text }, ["--allow-unread"]);
  const error = await server.fail("edit_file", replace(name, "broken", ""));
  expect([error.code, folder.text(name)]).toEqual(["syntax_error", text]);
  expect(error.message).toContain("replace_lines");
});

test("replace_symbol mends a function whose error leaves its end plain", async () => {
  const { server, folder } = serve({ "a.js": "function f() {\n  let a = = 1;\n}\nf();\n" }, ["--allow-unread"]);
  await server.call("edit_file", replace("a.js", "f", "function f() {}"));
  expect(folder.text("a.js")).toBe("function f() {}\nf();\n");
});
