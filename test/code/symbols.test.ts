import { expect, test } from "bun:test";
import { numberedLines } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

function reader(name, text) {
  const { server } = serve({ [name]: text });
  return {
    read: (symbol, more) => server.call("read_file", { file_path: name, symbol, style: "raw", ...more }),
    fail: (symbol, more) => server.fail("read_file", { file_path: name, symbol, ...more }),
  };
}

test.each([
  ["a.py", "class A:\n    def run(self): pass\nclass B:\n    def run(self): pass\n", "run", [2, 4], ["A.run", "B.run"]],
  ["A.java", "class A {\n  void f(int a) {}\n  @X\n  void f() {}\n}\n", "A.f", [2, 3], ["A.f#1", "A.f#2"]],
  ["a.ts", "class A {\n  get x() {}\n  set x(v) {}\n}\n", "x", [2, 3], ["A.x#1", "A.x#2"]],
  ["a.ts", "function f(a: 1): 1;\nfunction f(a) {}\n", "f", [1, 2], ["f#1", "f#2"]],
  ["a.cc", "void f(int);\nvoid f(char);\nvoid f(int) {}\n", "f", [1, 2, 3], ["f#1", "f#2", "f#3"]],
  ["a.c", "#if A\nint f() {}\n#else\nint f() {}\n#endif\n", "f", [2, 4], ["f#1", "f#2"]],
  ["a.md", "# A\n## Use\n# B\n## Use\n", "Use", [2, 4], ["A.Use", "B.Use"]],
])(
  "%s: several candidates are listed, each with a symbol that reaches it",
  async (name, text, symbol, lines, symbols) => {
    const { read, fail } = reader(name, text);
    const error = await fail(symbol);
    expect(error).toMatchObject({ code: "ambiguous_match", lines, symbols });
    for (const [index, choice] of symbols.entries()) {
      expect(error.message).toContain(`"${choice}" at line ${lines[index]}`);
      expect((await read(choice)).start_line).toBe(lines[index]);
    }
  },
);

test.each([
  ["a.ts", "enum E {\n  A = 1,\n  B,\n}\n", "E.B", "  B,\n"],
  ["a.ts", "const b = 1;\nconst { a = b } = c;\n", "b", "const b = 1;\n"],
  ["a.py", "A, B = 1, 2\n", "B", "A, B = 1, 2\n"],
  ["a.rs", "impl T for W<fn() -> u8> {\n    fn f() {}\n}\n", "W.f", "    fn f() {}\n"],
  [
    "a.jsx",
    "const A = () => (\n  <a href='?b&c'>\n    R&D\n  </a>\n);\n",
    "A",
    "const A = () => (\n  <a href='?b&c'>\n    R&D\n  </a>\n);\n",
  ],
])("%s: a less usual declaration is a symbol", async (name, text, symbol, content) => {
  expect(await reader(name, text).read(symbol)).toMatchObject({ content, notes: [] });
});

test("a definition wins over its prototype, which a note names", async () => {
  const result = await reader("a.c", "int f(void);\nint f(void) {\n}\n").read("f");
  expect(result).toMatchObject({ content: "int f(void) {\n}\n", notes: ['Also of this name: "f#1" at line 1.'] });
});

test("an unknown symbol suggests near names", async () => {
  const { fail } = reader("a.py", "class Cart:\n    def total(self):\n        local = 1\ndef parse_header(): pass\n");
  expect(await fail("Cart.totl")).toMatchObject({ code: "no_match", suggestions: ["Cart.total"] });
  expect(await fail("Basket.total")).toMatchObject({ code: "no_match", suggestions: ["Cart.total"] });
  expect((await fail("header")).message).toContain('"parse_header"');
  for (const symbol of ["local", "total#2", "total#0", "()", " "]) expect((await fail(symbol)).code).toBe("no_match");
});

test("a declaration that shares a line with other code says so", async () => {
  const { read } = reader("a.js", "let a = 1; function f() {\n}\nfunction g() {} // why\n");
  expect((await read("f")).notes).toEqual([expect.stringContaining("Line 1 holds other code")]);
  expect((await read("g")).notes).toEqual([]);
});

test.each([
  ["a.js", "function broken() {\n  if (x) {\n}\n", "\n/**\n * About next.\n */\nfunction next() {\n}\n"],
  ["a.rs", "#[inline]\nfn broken(a: u8) {\n    if a {\n        g();\n    a\n}\n", "\nfn next() {\n    1\n}\n"],
  ["a.rb", "def broken(a)\n  if a\n    1\nend\n", "\ndef next\n  1\nend\n"],
  ["a.sh", "broken() {\n  if a; then\n    b\n}\n", "\nnext() {\n  a\n}\n"],
  ["a.c", "int broken(void)\n{\n\tif (x) {\nout:\n\treturn 1;\n}\n", "\nint next(void)\n{\n}\n"],
  [
    "a.py",
    "def broken(a):\n    assert a\n    f = B(a)\n    g = B(\n    q.d(f, g)\n    return (g.v(), len(a))\n",
    "\nclass C(c.C):\n    def e(self, a, b='s'):\n        return q(a, b)\n\ndef next():\n    pass\n",
  ],
])("%s: a function left open does not take in the next one", async (name, broken, rest) => {
  const { read } = reader(name, broken + rest);
  const result = await read("broken");
  expect(result.content).toBe(broken);
  expect(result.notes.join()).toContain("does not parse");
  expect(rest).toEndWith((await read("next")).content);
});

test("a long declaration is paged within its own lines", async () => {
  const text = `def f():\n${numberedLines(100, "    x = ")}def g(): pass\n`;
  const { read, fail } = reader("a.py", text);
  const first = await read("f", { max_output_bytes: 600 });
  expect(first.notes).toEqual(["The declaration goes on to line 101."]);
  const second = await read("f", { offset: first.next_offset });
  expect(`${first.content}${second.content}def g(): pass\n`).toBe(text);
  for (const more of [{ offset: 102 }, { mode: "outline" }])
    expect((await fail("f", more)).code).toBe("invalid_arguments");
});

test("a listener inside a function belongs to that function", async () => {
  const { server } = serve({
    "a.js": 'function open(socket) {\n  socket.on("error", () => {\n    report();\n  });\n}\n',
  });
  const { matches } = await server.call("grep", { pattern: "report", output_mode: "content", enclosing: true });
  expect(matches[0].symbol).toBe("open");
});
