// biome-ignore-all lint/suspicious/noTemplateCurlyInString: sources under test hold ${…}
import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { occurrencesIn } from "../../src/code/symbols/occurrences.ts";
import { finding } from "./support.ts";

/** In these files, `✓` stands before each use, and `✗` before each place that has the name but is none. */
async function expectUses(symbol, marked) {
  const plain = (text) => text.replace(/[✓✗]/g, "");
  const placesOf = (marks) =>
    Object.entries(marked).flatMap(([path, text]) =>
      text
        .split("\n")
        .flatMap((line, at) =>
          [...line.matchAll(marks)].map(({ index }) => `${path}:${at + 1}:${plain(line.slice(0, index)).length + 1}`),
        ),
    );
  const { server, short } = finding(Object.fromEntries(Object.entries(marked).map(([a, b]) => [a, plain(b)])));
  const find = async (more) => {
    const { uses, other_uses } = await server.call("find_symbol", { symbol, ...more });
    return [uses.map(({ path, line, column }) => `${short(path)}:${line}:${column}`).sort(), other_uses];
  };
  const others = placesOf(/✗/g).length;
  expect(await find()).toEqual([placesOf(/✓/g).sort(), others]);
  expect(await find({ same_name: true })).toEqual([placesOf(/[✓✗]/g).sort(), others]);
}

describe("JavaScript and TypeScript", () => {
  test("a nearer binding hides a function", () =>
    expectUses("total", {
      "a.ts": `export function total() { return ✓total(); }
function a(✗total: number) { return ✗total; }
function b() { if (x) { var ✗total = 1; } return ✗total; }
function c() { { let ✗total = 1; } return ✓total(); }
function d({ a: [✗total] }, e = 1) { return { ✗total }; }
const e = ({ x = ✓total }) => \`\${✓total()}\`;
for (const ✗total of list) log(✗total);
try {} catch (✗total) { ✗total; }
✗total: while (true) break ✗total;
log({ ✓total }, { ✗total: 1 }, list[0].✗total);
class A { f() { return this.✗total; } }
`,
    }));

  test("a variable does not hide a type", () =>
    expectUses("Cart", {
      "a.ts": "export interface Cart {}\nfunction f(✗Cart: number): ✓Cart {}\nfunction g<✗Cart>(a: ✗Cart) {}\n",
    }));

  test("a receiver may be a module", () =>
    expectUses("total", {
      "m.ts": "export function total() {}\n",
      "index.ts": 'export * as sums from "./m";\nexport { ✓total as sum } from "./m";\n',
      "a.ts": `import * as m from "./m";
import { sums } from "./index";
import { ✓total as ✓sum } from "./m.js";
import path from "node:path";
m.✓total(); sums.✓total(); ✓sum(); path.✗total; Math.✗total;
const later = await import("./m");
later.✓total();
import("./m").then(({ ✓total }) => ✓total());
function f(m, cart) { return m.✗total + cart.✗total; }
vi.mock("./m", () => ({ ✓total: 1 }));
`,
      "b.cjs": 'const m = require("./m");\nm.✓total();\nrequire("./m").✓total();\n',
      "c.vue": '<script setup>\nimport { ✓total } from "./m";\n</script>\n<template>{{ ✓total() }}</template>\n',
    }));

  test("a method needs a receiver", () =>
    expectUses("Cart.add", {
      "cart.ts": "export class Cart {\n  add() { this.✓add(); }\n}\nexport class Sale extends Cart { ✓add() {} }\n",
      "a.ts": `import { ✗add } from "math";
class Order { add() { this.✗add(); } }
function f(cart, order: Order) { ✗add(); cart.✓add(); cart["✓add"](); order.✗add(); const { ✓add } = cart; }
`,
    }));

  test("what a module does not export stays in it", () =>
    expectUses("total", {
      "a.ts": "export {};\nfunction total() {}\n✓total();\n",
      "b.ts": 'import { ✗total } from "./elsewhere";\n✗total();\n',
    }));

  test("an import is followed through barrels, to a function and not to an object", () =>
    expectUses("get", {
      "m.ts": "export function get() {}\n",
      "state.ts": "export const cache = new Map();\nexport default cache.size;\n",
      "all.ts": 'export * from "./m";\n',
      "none.ts": 'export * from "./state";\n',
      "a.ts": `import { ✓get } from "./all";
import size, { cache } from "./state";
import * as none from "./none";
cache.✗get(); size.✗get(); none.✗get(); none.cache.✗get();
let later;
beforeEach(async () => { later = await import("./m"); vi.spyOn(later, "✓get"); });
function f() { for (var ✗get of []) {} return ✗get; }
`,
    }));

  test("a name in a component's markup is looked up in its script", () =>
    expectUses("total", {
      "m.ts": "export const total = 1;\n",
      "a.vue": `<script setup>
import { ✓total } from "./m";
</script>
<template><List :✓total :a="{ ✗total: ✓total }">total {{ order.✗total + ✓total }}</List></template>
`,
      "b.svelte": `<script>
import { ✓total } from "./m";
$: twice = $✓total * 2;
</script>
<List {✓total} bind:✓total />
`,
      "c.svelte": '<script>\nimport { ✗total } from "node:os";\n</script>\n{✗total}\n',
    }));

  test("a script's function is a global", () =>
    expectUses("total", { "a.js": "function total() {}\n", "b.js": "✓total();\nwindow.✓total();\n" }));

  test("valid code that the grammar rejects keeps its imports", () =>
    expectUses("total", {
      "m.ts": "export function total() {}\n",
      "a.ts": 'import { ✓total } from "./m";\nexport type * from "./m";\ntype A<in out T> = T;\nexport { ✓total };\n',
      "b.ts": 'import { ✓total } from "./a";\n',
    }));
});

describe("Python", () => {
  test("what a function assigns is its own", () =>
    expectUses("total", {
      "m.py": `def total(): pass
def a(✗total=✓total): return ✗total
def b():
    print(✗total)
    for ✗total in []: pass
def c():
    global ✓total
    ✓total = 1
d = [✗total for ✗total in ✓total()]
e = lambda *✗total: ✗total
f(✗total=✓total)
class A:
    def g(self, cart): return self.✗total, cart.✗total, f"{✓total()}"
__all__ = ["✓total", "a"]
print("total")
`,
    }));

  test("imports, forward references and patches are uses", () =>
    expectUses("Cart", {
      "shop/__init__.py": "from .cart import ✓Cart as ✓Basket\n",
      "shop/cart.py": "class Cart: pass\n",
      "a.py": `import json, shop.cart
from shop import cart as c
from shop.cart import ✓Cart
shop.cart.✓Cart(); c.✓Cart(); json.✗Cart
def f(a: "list[✓Cart]", b: Literal["Cart"]) -> Optional["c.✓Cart"]: pass
patch("shop.cart.✓Cart")
`,
      "b.py": "from shop.cart import *\n✓Cart()\n",
      "pyproject.toml": 'name = "✗Cart"\nplugin = "shop.cart:✓Cart"\n',
    }));

  test("an imported object is no module, and neither is the standard library", () =>
    expectUses("get", {
      "app/__init__.py": "from .views import *\n",
      "app/views.py": "def get(): pass\n",
      "app/state.py": "cache = {}\n",
      "app/queue.py": "",
      "app/a.py": "import app, queue\nfrom app.state import cache\napp.✓get(), cache.✗get(), queue.✗get\n",
    }));

  test("an untyped receiver stays in", () =>
    expectUses("Cart.checkout", {
      "a.py":
        "class Cart:\n    def checkout(self): self.✓checkout()\ndef f(cart, ✗checkout): cart.✓checkout(✗checkout=1)\n",
    }));

  test("an attribute that is only assigned is a member", () =>
    expectUses("Cart.total", {
      "a.py": "class Cart:\n    def __init__(self, ✗total): self.✓total = ✗total\nCart(✗total=1).✓total\n",
    }));
});

describe("Go", () => {
  test("a package's name is reached in its folder, or through its import", () =>
    expectUses("New", {
      "go.mod": "module example.com/shop\n",
      "errors/a.go": "package errors\nfunc New() {}\n",
      "errors/b.go": "package errors\nfunc f(t T) { ✓New(); t.✗New(); ✗New := ✓New; ✗New(); _ = T{✗New: 1} }\n",
      "a.go": 'package shop\nimport "errors"\nimport e "example.com/shop/errors"\nvar a, b = errors.✗New(), e.✓New\n',
      "b.go": 'package shop\nimport "example.com/shop/errors"\nfunc f() { errors := errors.✓New(); errors.✗New() }\n',
      "c.go": 'package shop\nimport . "example.com/shop/errors"\nvar c = ✓New\n',
    }));

  test("a method is no variable, field or function", () =>
    expectUses("state.trigger", {
      "a/a.go": `package a
type state struct{}
type other struct{ trigger int }
func (s *state) trigger() (✗trigger int) { ✗trigger = 1; return s.✓trigger() }
func f(o *other, ✗trigger int) { all.✓trigger(); o.✗trigger = ✗trigger; _ = other{✗trigger: 1} }
`,
      "a/a.s": "// This may ✗trigger a fault.\n",
      "a/a.tmpl": "{{ if .✓trigger }}\n",
      "b/b.go": "package b\nfunc f() { x.✗trigger() }\n",
    }));
});

test("a member is inherited, though another type of the heir's name has its own", async () => {
  await expectUses("Conn.Close", {
    "base/a.go": "package base\ntype Conn struct{}\nfunc (c *Conn) Close() {}\n",
    "db/a.go":
      "package db\ntype Client struct{ base.Conn }\nfunc f(c *Client, o *os.File) { c.✓Close(); o.✗Close() }\n",
    "web/a.go": "package web\ntype Client struct{}\nfunc (c *Client) Close() {}\n",
  });
  await expectUses("Base.name", {
    "Base.java": "class Base { private void name(int a) {} void name() {} }\nclass Mid extends Base {}\n",
    "Car.java": "class Car { class Builder extends Mid {} void f(Builder b, String s) { b.✓name(); s.✗name(); } }\n",
    "Dog.java": "class Dog { class Builder { void name() {} } class Pup extends Mid { void ✓name() {} } }\n",
  });
});

test("a subtype outside the files searched still has the member", async () => {
  const { server } = finding({
    "db/conn.go": "package db\ntype Conn struct{}\nfunc (c *Conn) Close() {}\n",
    "db/client.go": "package db\ntype Client struct{ Conn }\n",
    "db/stop.go": "package db\nfunc Stop(c *Client) { c.Close() }\n",
  });
  const { uses } = await server.call("find_symbol", { symbol: "Conn.Close", glob: "!client.go" });
  expect(uses.map(({ symbol }) => symbol)).toEqual(["Stop"]);
});

describe("Rust", () => {
  test("a local is in force after its declaration, and hides no path", () =>
    expectUses("total", {
      "src/lib.rs": "mod a;\nmod m;\n",
      "src/m.rs":
        "pub fn total() {}\n#[cfg(✗total)]\nmod tests { use super::*; fn t() { assert!(✓total() > a.✗total); } }\n",
      "src/a.rs": `use crate::m::{self, ✓total};
fn f(c: Cart) {
    let ✗total = ✓total();
    println!("{✗total} {}", m::✓total());
    Cart::✗total(c.✗total, std::mem::✗total);
}
fn g() {
    if let Some(✗total) = ✓total() { ✗total } else { ✓total() }
    match x { Cart { ✗total } => ✗total, _ => |✗total| ✗total }
}
`,
    }));

  test("a method is no field, and belongs to its type", () =>
    expectUses("Cart.len", {
      "src/a.rs": `pub struct Cart { pub len: usize }
pub type Basket = Cart;
pub type Shared =
    Arc<Basket>;
`,
      "src/b.rs": `use crate::a::*;
fn f(a: Vec<u8>, b: Box<Cart>, c: &Basket, d: Shared) { d.✓len; assert!(d.✓len[0]); a.✗len; b.✓len; b.✗len(); c.✓len; Other { ✗len: 1 }; Basket { ✓len: 1 }; }
`,
    }));

  test("a format's width and an attribute's function are uses", () =>
    expectUses("port", {
      "src/a.rs":
        'fn port() {}\n#[serde(default = "✓port", rename = "port")]\nstruct A;\nfn f() { format!("{a:✓port$}"); }\n',
    }));

  test("a trait's method is used by those who implement it", () =>
    expectUses("Shape.area", {
      "src/a.rs":
        "trait Shape { fn area(&self); }\nimpl Shape for Dot { fn ✓area(&self) {} }\nfn f() { Dot::✓area(d); }\n",
    }));
});

describe("Java", () => {
  test("a member needs no receiver, and a variable hides no method", () =>
    expectUses("Cart.total", {
      "shop/Cart.java": `package shop;
class Cart {
  int total() { return ✓total(); }
  int a(int ✗total) { return ✗total + ✓total() + this.✓total(); }
}
class Sale extends Cart { Cart cart; void b() { ✓total(); cart.✓total(); list.map(Cart::✓total); x.✗total = 1; } }
class Order { int total() { return ✗total(); } }
`,
      "Main.kt": "fun main() { cart.✓total() }\n",
    }));

  test("a class is known by its package", () =>
    expectUses("List", {
      "shop/List.java": "package shop;\npublic class List {}\n",
      "shop/A.java": "package shop;\nclass A { ✓List a = ✓List.of(); java.util.✗List b; }\n",
      "shop/B.java": "package shop;\nimport java.util.✗List;\nclass B { ✗List a; }\n",
      "app/C.java": "package app;\nimport shop.*;\nclass C { ✓List a; shop.✓List b; }\n",
    }));
});

test("a word in an unrelated language is left out, unless the symbol is made for other languages", async () => {
  const others = (mark) => ({ "a.py": `import native\nnative.${mark}total()\n`, "a.c": `int a = ${mark}total();\n` });
  await expectUses("total", { "src/lib.rs": "pub fn total() {}\n", ...others("✗") });
  await expectUses("total", { "src/lib.rs": '#[no_mangle]\npub extern "C" fn total() {}\n', ...others("✓") });
});

test("other languages, and names that nothing defines, go by name", async () => {
  await expectUses("total", { "a.c": "int total(void) {}\nint f(int ✓total) { return a.✓total; }\n" });
  await expectUses("total", { "a.js": "function f(✓total) { return a.✓total; }\n" });
});

test("pages of a name in many files hold each use once", async () => {
  const user = 'import { total } from "./m";\ntotal();\nfunction f(total) { return total; }\n';
  const users = Array.from({ length: 60 }, (_, n) => [`a${n}.ts`, user]);
  const { server } = finding({ ...Object.fromEntries(users), "m.ts": "export function total() {}\n" });
  const places = [];
  for (let offset = 0; offset !== undefined; ) {
    const page = await server.call("find_symbol", { symbol: "total", offset, head_limit: 25 });
    places.push(...page.uses.map(({ path, line }) => `${line} ${path}`));
    offset = page.next_offset;
  }
  expect([places.length, new Set(places).size, places.filter((each) => each.startsWith("3"))]).toEqual([120, 120, []]);
  expect(await server.text("find_symbol", { symbol: "total", path: "." })).toContain("same name, but not it");
});

test("a field that is found only among the uses gets its own, or a note", async () => {
  const users = Array.from({ length: 45 }, (_, n) => [`a${n}.ts`, "export const f = (c) => c.env;\n"]);
  const declarations = { "m.ts": "export function env() {}\n", "z.ts": "class Context {\n  env = {};\n}\n" };
  const { server } = finding({ ...Object.fromEntries(users), ...declarations });
  expect((await server.call("find_symbol", { symbol: "env" })).notes.join()).toContain("uses of fields");
  expect((await server.call("find_symbol", { symbol: "env", head_limit: 0 })).uses).toHaveLength(45);
});

test("a method of an alias is the aliased type's", () =>
  expectUses("Basket.new", {
    "src/a.rs": "pub type Basket = Cart<u8>;\nimpl Basket { pub fn new() {} }\nfn f() { Cart::✓new(); }\n",
  }));

test("a method that has a keyword's name is found in a macro", () =>
  expectUses("Cart.default", { "src/a.rs": "impl Cart { fn default() {} }\nfn f() { assert!(Cart::✓default()); }\n" }));

test("a function that is assigned to a field uses it", () =>
  expectUses("Cart.on", { "a.ts": "class Cart {\n  on: Handler;\n  constructor() { this.✓on = () => {}; }\n}\n" }));

test("thousands of assignments and imports in one file are all judged", async () => {
  const { server } = finding({
    "m.py": "def total(): pass\n",
    "a.py": `def f():\n${"    total = total + 1\n".repeat(5000)}`,
    "b.py": "def g():\n    from m import total as t\n    t()\n".repeat(1500),
  });
  expect((await server.call("find_symbol", { symbol: "total" })).other_uses).toBe(10_000);
});

const { block } = fc.letrec((tie) => ({
  block: fc.array(fc.oneof({ maxDepth: 4 }, fc.constantFrom("use", "bind"), tie("block")), { maxLength: 4 }),
}));

test.each([
  ["a.js", "function n() {}\nfunction f() ", "let n = 0;", true],
  ["a.go", "package a\nfunc n() {}\nfunc f() ", "n := 0;", false],
  ["a.rs", "fn n() {}\nfn f() ", "let n = 0;", false],
  ["A.java", "class A { int n;\nvoid f() ", "int n = 0;", false],
])("in %s, a name is local just where a block around it has bound it", (name, head, binder, isHoisted) =>
  fc.assert(
    fc.asyncProperty(block, async (items) => {
      const expected = [];
      const write = (list, outer) => {
        let isLocal = outer || (isHoisted && list.includes("bind"));
        const lines = list.map((item, at) => {
          if (Array.isArray(item)) return write(item, isLocal);
          const binds = item === "bind" && list.indexOf("bind") === at;
          isLocal ||= binds;
          expected.push(isLocal);
          return binds ? binder : "g(n);";
        });
        return `{\n${lines.join("\n")}\n}`;
      };
      const text = head + write(items, false) + (name.endsWith("java") ? "}" : "");
      const { uses } = await occurrencesIn({ name, text }, { symbol: "n" });
      expect(uses.map(({ meanings }) => meanings.every(({ level }) => level === "local"))).toEqual(expected);
    }),
    { seed: 1, numRuns: 60 },
  ),
);
