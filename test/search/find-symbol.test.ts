import { expect, test } from "bun:test";
import { finding, TRACE, warm } from "./support.ts";

const SHOP = {
  "src/cart.ts": `import { round } from "./money";
export class Cart {
  /** Adds a price. */
  add(price) {
    return round(price); // round it
  }
}
`,
  "src/money.ts": `const a = 1; // not a doc comment
// Rounds
// to cents.
export function round(n) {
  return n;
}
log("😀 round", round(round(1)));
`,
  "src/order.ts": "class Order { add() {} }\nfunction buy(order) { order.add(); }\n",
  "a.test.ts": "function round() {}\nround(new Cart().add(2));\n",
  "README.md": "Call round, and see Onboarding.\n",
};

function symbols(files, args = [], options = {}) {
  const found = finding(files, ["--style", "plain", ...args], options);
  const find = (symbol, more) => found.server.call("find_symbol", { symbol, ...more });
  const places = (items) =>
    items.map(({ path, line, start_line, symbol }) => `${found.short(path)}:${line ?? start_line} ${symbol}`);
  return { ...found, find, places };
}

test("without bodies, a definition is only placed, and its file has not been seen", async () => {
  const { server } = symbols({ "a.js": "function f() {}\n", "b.js": "f();\n" });
  expect(await server.text("find_symbol", { symbol: "f", body: false })).toBe(
    "1 definition, 1 use\na.js:1-1 | f\nUses:\nb.js\n1:f();",
  );
  expect((await server.fail("edit_file", { file_path: "a.js", old_str: "f(", new_str: "g(" })).code).toBe("not_read");
});

test("gives the definitions with their comments, and the uses in code under their callers, source first", async () => {
  const { folder, server, find, places } = symbols(SHOP);
  const result = await find("round");
  expect(result).toMatchObject({ exact: false, truncated: false, notes: [] });
  expect(places(result.definitions)).toEqual(["src/money.ts:2 round", "a.test.ts:1 round"]);
  expect(result.definitions[0]).toEqual({
    path: folder.path("src/money.ts"),
    symbol: "round",
    start_line: 2,
    end_line: 6,
    revision: (await server.call("md5_file", { file_path: "src/money.ts" })).revision,
    content: "2\t// Rounds\n3\t// to cents.\n4\texport function round(n) {\n5\t  return n;\n6\t}",
  });
  expect(places(result.uses)).toEqual([
    "src/cart.ts:1 null",
    "src/cart.ts:5 Cart.add",
    "src/money.ts:7 null",
    "src/money.ts:7 null",
    "a.test.ts:2 null",
  ]);
  expect(result.uses[2]).toMatchObject({ column: 16, text: 'log("😀 round", round(round(1)));' });
  expect(await find("round", { uses: false, glob: "*.test.ts" })).toMatchObject({ definitions: [{}], uses: [] });
});

test("a model gets each file, caller and line once, and the definitions only on the first page", async () => {
  const { server } = symbols(SHOP);
  const text = await server.text("find_symbol", { symbol: "round", path: "src" });
  expect(text).toStartWith("1 definition, 4 uses\nsrc/money.ts:2-6 | round\n2\t// Rounds\n");
  expect(text).toEndWith(
    'Uses:\nsrc/cart.ts\n1:import { round } from "./money";\n@@ Cart.add\n5:return round(price); // round it\nsrc/money.ts\n7:log("😀 round", round(round(1)));',
  );
  expect(await server.text("find_symbol", { symbol: "round", offset: 4 })).toBe(
    "1 use\na.test.ts\n2:round(new Cart().add(2));",
  );
});

test.each(["Cart.add", "Cart::add", "(*Cart).add", "Cart.add()", "Cart.add#1"])("%s is one method", async (symbol) => {
  const { find, places } = symbols(SHOP);
  const { definitions, uses, notes } = await find(symbol);
  expect(places(definitions)).toEqual(["src/cart.ts:3 Cart.add"]);
  expect(places(uses)).toEqual(["src/order.ts:2 buy", "a.test.ts:2 null"]);
  expect(notes).toEqual(["Uses go by name, so some may be of Order.add."]);
});

test.each([
  ["a.go", "package a\nfunc (s *Set) Has() {}\nfunc f() { s.Has() }\n", "Has", ["2 Set.Has"], ["3 f"]],
  [
    "a.cpp",
    "struct S { int has(); };\nint S::has() {\n  return has();\n}\n",
    "has",
    ["2 S.has", "1 S.has#1"],
    ["3 S.has"],
  ],
  ["a.rs", "struct S;\nimpl S {\n  fn new() -> S { todo!() }\n}\n", "S", ["1 S"], ["2 S#2", "3 S.new"]],
  ["A.java", "class A {\n  A() {}\n}\n", "A", ["1 A"], ["2 A.A"]],
  ["a.py", "@cache\ndef f():\n    '''f'''\nclass B:\n    x = f'{f()}'\n", "f", ["1 f"], ["5 B.x"]],
  ["a.rb", "def ok?\nend\nok?\nok\n", "ok?", ["1 ok?"], ["3 null"]],
])("in %s", async (name, text, symbol, definitions, uses) => {
  const { find, places } = symbols({ [name]: text });
  const result = await find(symbol);
  expect(places(result.definitions)).toEqual(definitions.map((each) => `${name}:${each}`));
  expect(places(result.uses)).toEqual(uses.map((each) => `${name}:${each}`));
});

test("a definition that is too long comes as its outline", async () => {
  const body = "    step();\n".repeat(300);
  const { find } = symbols({ "a.ts": `class Big {\n  one() {\n${body}  }\n  two() {}\n}\nnew Big();\n` });
  const result = await find("Big", { max_output_bytes: 2000 });
  expect(result.definitions[0]).toMatchObject({
    end_line: 305,
    content: expect.stringMatching(/^1\tclass Big.*\n2\t.*one.*\n304\t.*two/),
  });
  expect(result.uses).toHaveLength(1);
  expect(result.notes.join()).toContain("only outlined: Big");
});

test("a name in many files has its definition found and its uses paged, with or without the index", async () => {
  const callers = Array.from({ length: 60 }, (_, n) => [
    `c${n + 10}.go`,
    `package a\nfunc c${n}() { Shared(x.Field) }\n`,
  ]);
  const last = "package a\nfunc Shared() {}\ntype T struct {\n\tField int\n}\n";
  const { server, find, places } = symbols({ ...Object.fromEntries(callers), "z.go": last }, [], { env: TRACE });
  const first = await find("Shared", { head_limit: 5 });
  expect(first).toMatchObject({ truncated: true, next_offset: 5, notes: [] });
  expect(places(first.definitions)).toEqual(["z.go:2 Shared"]);
  await warm(server);
  expect(await find("Shared", { head_limit: 5 })).toEqual(first);
  expect(places((await find("Field", { uses: false })).definitions)).toEqual(["z.go:4 T.Field"]);
  const lines = [];
  for (let offset = 0; offset !== undefined; ) {
    const page = await find("Shared", { offset, head_limit: 0, max_output_bytes: 3000 });
    expect(JSON.stringify(page).length).toBeLessThanOrEqual(3000);
    lines.push(...page.uses.map(({ symbol }) => symbol));
    offset = page.next_offset;
  }
  expect(lines).toEqual(callers.map((_, n) => `c${n}`));
});

test("a file that does not parse gives what does, and one with no grammar gives whole words", async () => {
  const { find, places } = symbols({ "a.js": "function go() {}\nlet a = = go;\n", "b.hs": "main = go -- going\n" });
  const { definitions, uses, notes } = await find("go");
  expect(places([...definitions, ...uses])).toEqual(["a.js:1 go", "a.js:2 a", "b.hs:1 null"]);
  expect(notes).toEqual([expect.stringContaining("is a use: b.hs"), expect.stringContaining("a.js:2")]);
});

test("an unknown name has suggestions, and what is no name is refused", async () => {
  const { server, find, places } = symbols(SHOP, ["--deny", "order.ts"]);
  const failure = (symbol, more) => server.fail("find_symbol", { symbol, ...more });
  expect(await failure("ruond")).toMatchObject({ code: "no_match" });
  expect(await failure("rounds")).toMatchObject({ code: "no_match", suggestions: ["Rounds", "round"] });
  expect(await failure("Shop.add", { uses: false })).toMatchObject({ code: "no_match" });
  expect((await failure("cents")).message).toContain("is in 1 file");
  expect((await failure("buy")).code).toBe("no_match");
  for (const symbol of ["", " ", "Cart.", "word ".repeat(5000)])
    expect((await failure(symbol)).code).toBe("invalid_arguments");
  expect(places((await find("Onboarding")).uses)).toEqual(["README.md:1 null"]);
});

test("what it shows can be edited, but not overwritten", async () => {
  const { server, find } = symbols(SHOP);
  await find("round", { head_limit: 1 });
  await server.call("edit_file", { file_path: "src/money.ts", old_str: "return n", new_str: "return +n" });
  await server.call("edit_file", { file_path: "src/cart.ts", old_str: "./money", new_str: "./cash" });
  expect((await server.fail("write_file", { file_path: "src/cart.ts", content: "" })).code).toBe("not_read");
});

test("a folder's outline names each source file's top-level declarations, source first, in pages", async () => {
  const { server } = symbols({
    ...SHOP,
    "src/N.cs": "namespace Shop {\n  class Till { void Open() {} }\n}\n",
    "empty/a.txt": "",
  });
  const rows = [
    "src/N.cs: Till",
    "src/cart.ts: Cart",
    "src/money.ts: a, round",
    "src/order.ts: Order, buy",
    "a.test.ts: round",
  ];
  const outline = (more) => server.call("read_file", { file_path: ".", mode: "outline", ...more });
  expect(await outline()).toMatchObject({ kind: "outline", content: rows.join("\n"), next_offset: null, notes: [] });
  expect(await outline({ offset: 2, limit: 2 })).toMatchObject({
    content: rows.slice(1, 3).join("\n"),
    next_offset: 4,
  });
  expect(await outline({ max_output_bytes: 60 })).toMatchObject({ truncated: true, next_offset: 4 });
  expect((await server.call("read_file", { file_path: "src:outline" })).total_lines).toBe(4);
  expect((await outline({ file_path: "empty" })).notes.join()).toContain("No file here");
  expect((await server.fail("edit_file", { file_path: "src/cart.ts", old_str: "Cart", new_str: "C" })).code).toBe(
    "not_read",
  );
});

test("with no uses to count, head_limit counts definitions", async () => {
  const { find } = symbols({
    "a.py": Array.from({ length: 20 }, (_, n) => `class C${n}:\n    def run(): pass\n`).join(""),
  });
  const { definitions, notes } = await find("run");
  expect(definitions).toHaveLength(12);
  expect(notes.join()).toContain("Also defined: C12.run in a.py");
  expect((await find("run", { uses: false })).definitions).toHaveLength(20);
});

test("a name that no code defines may be a key, a title or a heading", async () => {
  const { find, places } = symbols({
    "package.json": '{\n  "scripts": {\n    "lint": "biome"\n  }\n}\n',
    "ci.yml": "jobs:\n  build:\n    steps:\n      - run: a\n      - run: b\n    retries: 1\n",
    "a.toml": "[tool.ruff]\nwidth = 1\n",
    "a.test.js": "function add() {}\ndescribe('add', () => {\n  it('sums up', () => {});\n});\n",
    "README.md": "# Shop\n\n## Getting started\n\nRun it.\n",
  });
  for (const [symbol, place] of Object.entries({
    "scripts.lint": "package.json:3 scripts.lint",
    "jobs.build.steps.1": "ci.yml:5 jobs.build.steps.1",
    "steps.0.run": "ci.yml:4 jobs.build.steps.0.run",
    "ruff.width": "a.toml:2 tool.ruff.width",
    "sums up": "a.test.js:3 add.sums up",
    add: "a.test.js:1 add",
    "add#2": "a.test.js:2 add#2",
    "Getting started": "README.md:3 Shop.Getting started",
  })) {
    const { definitions, uses, notes } = await find(symbol);
    expect([places(definitions), uses, notes]).toEqual([[place], [], []]);
  }
});

test("a number that no one file reaches gives every definition, with a note", async () => {
  const { find, places } = symbols(SHOP);
  const { definitions, notes } = await find("round#2");
  expect(places(definitions)).toEqual(["src/money.ts:2 round", "a.test.ts:1 round"]);
  expect(notes.join()).toContain("No one file has a #2");
});

test.each([
  ["größe", "z.py", "def größe(): pass\n"],
  ["大小", "z.go", "package a\ntype T struct {\n\t大小 int\n}\n"],
  ["hook", "z.rs", 'pub extern "C" fn hook() {}\n'],
  ["hook", "z.c", "static inline void hook(void) { }\n"],
])("%s in %s is found among many files that use it", async (symbol, file, text) => {
  const users = Array.from({ length: 45 }, (_, n) => [`a${n}.js`, `f(${symbol});\n`]);
  const { find } = symbols({ ...Object.fromEntries(users), [file]: text });
  expect((await find(symbol, { uses: false })).definitions.map(({ path }) => path)).toEqual([
    expect.stringContaining(file),
  ]);
});
