import { expect, test } from "bun:test";
import fc from "fast-check";
import { findAddedError } from "../../src/code/syntax/added-error.ts";
import { serve } from "../support/server.ts";
import { FILES, functions } from "./samples.ts";

/** Gives the line at which `validate_syntax` refuses each change, or null if it lets the change through. */
async function refusals(cases) {
  const { server, folder } = serve({}, ["--allow-unread", "--stateless"]);
  const lines = [];
  for (const [file_path, before, old_str, new_str] of cases) {
    folder.write(file_path, before);
    const { error } = await server.request("edit_file", { file_path, old_str, new_str, validate_syntax: true });
    if (error) expect([error.data.code, folder.text(file_path)]).toEqual(["syntax_error", before]);
    lines.push([file_path, before, old_str, new_str, error?.data.line ?? null]);
  }
  return lines;
}

async function expectRefusals(cases) {
  expect(await refusals(cases)).toEqual(cases);
}

test("a change that adds an error is made, and a note says where", async () => {
  const { server, folder } = serve({ "a.js": functions(3) }, ["--allow-unread"]);
  const { notes } = await server.call("edit_file", { file_path: "a.js", old_str: "a + 1;", new_str: "(a + 1;" });
  expect(notes).toEqual([expect.stringMatching(/syntax error at line 6, column \d+/)]);
  expect(folder.text("a.js")).toContain("(a + 1;");
  const created = await server.call("write_file", { file_path: "b.json", content: '{"😀": 1 "b": 2}' });
  expect(created.notes.join()).toContain("line 1, column 9 (comma expected)");
});

test("every language's errors are found, at their line", () =>
  expectRefusals([
    ["a.ts", FILES["a.ts"], "local = 1", "local = = 1", 15],
    ["a.tsx", FILES["a.tsx"], '"x" />', '"x" / / >', 5],
    ["a.py", FILES["a.py"], "return inner", "return inner)", 12],
    ["a.go", FILES["a.go"], "return n", "return n)", 19],
    ["a.rs", FILES["a.rs"], "self.len\n", "self.len)\n", 9],
    ["A.java", FILES["A.java"], '"a";', '"a;', 8],
    ["a.c", "int f(void)\n{\n\treturn 1;\n}\n", "1;", "(1;", 3],
    ["a.h", FILES["a.h"], "cells[i]", "cells[i", 13],
    ["A.cs", FILES["A.cs"], "return a;", "return (a;", 10],
    ["a.rb", FILES["a.rb"], "      new", "      new)", 8],
    ["a.php", FILES["a.php"], "$this->name;", "$this->name);", 9],
    ["a.sh", FILES["a.sh"], "local n=1", "local n=1 )", 4],
    ["a.kt", FILES["a.kt"], "return local", "return local)", 15],
    ["a.swift", FILES["a.swift"], "local = 1", "local = [1", 14],
    ["a.scala", FILES["a.scala"], "lid = 0", 'lid = "0', 6],
    ["a.dart", FILES["a.dart"], "lid => 1", "lid => +", 17],
    ["a.lua", FILES["a.lua"], "n = 1", "n = = 1", 5],
    ["a.ex", FILES["a.ex"], "[:size]", "[:size)", 3],
    ["a.zig", FILES["a.zig"], "local = 1", "local = (1", 5],
    ["a.m", FILES["a.m"], "a = 1", "a = [b c", 10],
    ["a.tf", FILES["a.tf"], 'ami = "a"', 'ami = "a', 2],
    ["a.css", FILES["a.css"], "red", "rgb(0", 3],
    ["a.vue", FILES["a.vue"], "value++", "value+", 7],
    ["a.svelte", FILES["a.svelte"], "+= 1", "+= ", 6],
    ["big.js", functions(3000), "a + 2000;", "a + + ;", 8002],
  ]));

test("Python's indentation is checked", () => {
  const code = "def f(a):\n    if a:\n        b = 1\n    else:\n        b = 2\n    return b\n";
  return expectRefusals([
    ["a.py", code, "    return", "      return", 6],
    ["a.py", code, "        b = 2\n", "", 5],
    ["a.py", code, "    else", "     else", 4],
    ["a.py", code, "if a:\n        b = 1\n    else:", "try:", 4],
    ["a.py", code, "b = 2", "b = 2; c = \\\n  3\n  # note\n        d = (1,\n2)", null],
  ]);
});

test("errors that were there do not count, and do not hide new ones", () => {
  const newer = `interface A<out T> { a: T }\n${functions(3)}`;
  return expectRefusals([
    ["a.ts", newer, "a + 1;", "a + 10;", null],
    ["a.ts", newer, "interface", "// moved down\n\ninterface", null],
    ["a.ts", newer, "a: T", "b: T", null],
    ["a.ts", newer, "a + 1;", "(a + 1;", 7],
    [
      "a.js",
      `let a = = 1;\n${functions(1)}let b = 2;\n`,
      `= = 1;\n${functions(1)}let b =`,
      `= 1;\n${functions(1)}let b = =`,
      6,
    ],
    ["a.go", "package a\ntype A struct{}\n", "struct{}\n", "struct{ a int }", null],
    ["a.c", "int a;\n", "int a;", "static int __init f(char __user *p) {}", null],
    ["a.txt", "a\n", "a", "((", null],
  ]);
});

test("everyday code that a grammar lacks is no error", () => {
  const added = (name, text) => [name, "//\n", "//", text, null];
  return expectRefusals([
    added("a.tsx", 'const a = <a href="?b=1&c=2">Terms & conditions</a>;'),
    added("a.jsx", "const a = b && <a>R&D</a>;"),
    added("a.ts", 'export type * from "a";\nlet a: import("a").B<C>;\nf<typeof import("a")>();\nsql<Row[]>`a`;'),
    added("a.h", '#ifdef __cplusplus\nextern "C" {\n#endif\nAPI_EXPORT int f(void);\n#ifdef __cplusplus\n}\n#endif'),
    added("a.c", "int a[] = {\n#ifdef A\n1,\n#endif\n2};\nstatic struct b c __read_mostly = {};"),
    added("a.c", "void f(void) {\n\tlist_for_each(a, b)\n\t\tg(container_of(a, struct b, c), va_arg(d, char *));\n}"),
    added("a.c", "int f(void) {\n\treturn a &&\n\t\tbus_for_each_dev(b);\n}"),
  ]);
});

test("an #if with no #endif is an error", () =>
  expectRefusals([["a.c", "#if A\nint a;\n#endif\n", "#endif\n", "", 2]]));

test("a closing word too many is an error in Ruby and Bash", () =>
  expectRefusals([
    ["a.rb", "def f\n  if a\n    b\n  end\nend\n", "  if a\n", "", 4],
    ["a.rb", "a\n", "a", "puts <<~T\n  end\nT", null],
    ["a.sh", "if a; then\n  b\nfi\n", "if a; then\n", "", 2],
    ["a.sh", "f() {\n  a\n}\n", "  a\n", "  a\n}\n", 4],
    ["a.sh", "a\n", "a", "cat <<T\ndone\nT", null],
  ]));

test("JSON takes comments only where they belong", () =>
  expectRefusals([
    ["package.json", '{\n"a": 1\n}', "1", "1 // why", 2],
    ["package.json", '{\n"a": 1\n}', "1", "1,", 3],
    ["tsconfig.json", '{\n"a": 1\n}', "1", "1, // why", null],
    ["tsconfig.json", '{ // why\n"a": 1\n}', "1", "", 3],
    [".vscode/tasks.json", "[1]", "1", "1 /* why */", null],
    ["other.json", '{ // why\n"a": 1\n}', "1", "2 // why", null],
    ["deep.json", "[]", "]", "[".repeat(200_000), 1],
  ]));

test("a check that reuses the last tree answers as a fresh one does", async () => {
  const edit = fc.record({
    at: fc.nat(),
    cut: fc.nat(8),
    text: fc.constantFrom("", " ", "\n", "    ", "x", "(", "😀", "\n\n"),
  });
  let files = 0;
  const property = fc.asyncProperty(fc.constantFrom("a.py", "a.ts", "a.go"), edit, async (name, { at, cut, text }) => {
    const before = FILES[name];
    const from = at % before.length;
    const change = { before, after: before.slice(0, from) + text + before.slice(from + cut), maxMs: 60_000 };
    await findAddedError({ ...change, name, after: before });
    expect(await findAddedError({ ...change, name })).toEqual(
      await findAddedError({ ...change, name: `${files++}${name}` }),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("JSX tags must match", () => {
  const code = 'const C = () => (\n  <div className="card">\n    <A.B>x</A.B>\n    <></>\n  </div>\n);\n';
  return expectRefusals(
    ["a.tsx", "a.jsx"].flatMap((name) => [
      [name, code, ">x<", ">y<", null],
      [name, code, "<div ", "<section ", 5],
      [name, code, "<div ", "<divs ", 5],
      [name, code, "</A.B>", "</A.C>", 3],
      [name, code, "</>", "</p>", 4],
      [name, code.replace("</div>", "</p>"), ">x<", ">y<", null],
    ]),
  );
});

test("everyday TypeScript that the grammar lacks is no error", () => {
  const valid = [
    "interface P {\n  id: string\n  in_stock: boolean\n  in?: string\n  abstract: string\n}",
    "let a = 1\nin_progress = 3",
    "const X = styled.div.attrs({ a: 1 })<{ onPick: () => void }>`a:b`;",
    "db.$queryRaw<Array<User>[]>`select 1`;",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the code under test
    "const html = `${a<b ? 1 : 2}<br>`;",
    "type A = [symbol: string, b: symbol];\ndeclare const s: unique symbol;",
    "if (n < unique.length) f();",
    "interface A<in out T, out U> {}",
    'export { default } from "./a.json" with { type: "json" };',
  ];
  return expectRefusals(["a.ts", "a.tsx"].flatMap((name) => valid.map((code) => [name, "f();\n", "f();", code, null])));
});

test("a name that is reworded for the parser is still a symbol, and ends no declaration", async () => {
  const type = "interface P {\n  id: string\n  in_stock: boolean\n}\n";
  const { server } = serve({ "a.ts": `${type}function in_range() {}\n` });
  const view = async (symbol) => (await server.call("read_file", { file_path: "a.ts", symbol, style: "raw" })).content;
  expect(await view("P")).toBe(type);
  expect(await view("in_range")).toBe("function in_range() {}\n");
});
