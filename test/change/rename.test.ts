import { describe, expect, test } from "bun:test";
import { serve } from "../support/server.ts";

const UNREAD = ["--allow-unread"];
const symbol = (pattern, replacement = "sum") => ({ match: "symbol", pattern, replacement });

/** In these files, `«old→new»` is what the rename changes, and `«total»` is short for `«total→sum»`. */
async function expectRename(request, marked) {
  const side = (pick) =>
    Object.fromEntries(Object.entries(marked).map(([path, text]) => [path, text.replace(/«(.*?)(?:→(.*?))?»/g, pick)]));
  const { folder, server } = serve(side((_, old) => old));
  const { plan } = await server.call("replace_in_files", { ...request, dry_run: true });
  const { notes } = await server.call("replace_in_files", { ...request, plan });
  const texts = Object.fromEntries(Object.keys(marked).map((path) => [path, folder.text(path)]));
  expect(texts).toEqual(side((_, _old, fresh = "sum") => fresh));
  return notes.join("\n");
}

describe("match symbol", () => {
  test("changes the declaration and its uses, and no local, member or namesake", async () => {
    const notes = await expectRename(symbol("src/m.ts#total"), {
      "src/m.ts": "\ufeff// 😀 total\r\nexport function «total»(a: string);\r\nexport function «total»(a) {}\r\n",
      "src/index.ts": 'export { «total» } from "./m";\n',
      "src/a.ts": `import { «total», «total» as t } from ".";
log({ «total→total: sum» }, t(), (total) => total, cart.total);
`,
      "src/other.ts": "export const total = 1;\n",
      "src/b.ts": 'import { total } from "./other";\n',
      "a.py": "total = 1\n",
    });
    expect(notes).toContain("Code still has total at src/a.ts:2, src/b.ts:1, src/other.ts:1, a.py:1.");
  });

  test("follows CommonJS", () =>
    expectRename(symbol("total"), {
      "m.js": "function «total»() {}\nmodule.exports = { «total» };\n",
      "a.js": 'const { «total» } = require("./m");\n«total»();\n',
      "b.js": 'const { «total»: t } = require("./m");\nt();\n',
    }));

  test("follows an object that is exported whole, and leaves other modules' exports", () =>
    expectRename(symbol("m/index.js#total"), {
      "m/index.js": "function «total»() {}\nconst api = Object.freeze({ «total» });\nmodule.exports = api;\n",
      "m.js": "exports.total = () => 2;\n",
      "a.js": 'require("./m").total();\nrequire("./m/index").«total»();\n',
    }));

  test("takes a value and a type of one name together, and keeps the key that a variable is taken from", async () => {
    await expectRename(symbol("total"), {
      "m.ts": "export const «total» = z.number();\nexport type «total» = z.infer<typeof «total»>;\n",
      "a.ts": 'import { «total» } from "./m";\nconst a: «total» = «total».parse(1);\n',
    });
    await expectRename(symbol("total"), {
      "cart.ts": "export const cart = makeCart();\n",
      "m.ts": 'import { cart } from "./cart";\nexport const { «total→total: sum» } = cart;\n',
      "a.ts": 'import { «total» } from "./m";\n',
    });
    await expectRename(symbol("Cart.total"), {
      "m.ts": "export class Cart { «total» = 1 }\nconst { «total→sum: total» } = new Cart();\n",
    });
  });

  test("writes out a component's shorthand attributes", () =>
    expectRename(symbol("total"), {
      "m.ts": "export const «total» = 1;\n",
      "a.vue":
        '<script setup>\nimport { «total» } from "./m";\n</script>\n<template><A :«total→total="sum"» /></template>\n',
      "a.svelte":
        '<script>\nimport { «total» } from "./m";\n</script>\n<A «{total}→total={sum}» bind:«total→total={sum}» />\n',
    }));

  test("keeps a Python string that is data, and an assignment with the import that it replaces", () =>
    expectRename(symbol("m.py#total"), {
      "m.py": 'def «total»(): pass\nPrices["total"]\n',
      "a.py": "from m import «total»\n«total» = cached(«total»)\n",
    }));

  test("leaves a C file that has a function of its own", () =>
    expectRename(symbol("a.c#total"), {
      "a.c": "static int «total»(void) { return «total»(); }\n",
      "b.c": "static int total(void) { return total(); }\n",
    }));

  test("needs a plan, and names the place, where an import may be of a namesake", async () => {
    const user = 'import { total } from "$lib/total";\n';
    const declaration = "export function total() {}\n";
    const alone = serve({ "a.ts": declaration, "c.ts": user }, UNREAD);
    expect(await alone.server.call("replace_in_files", symbol("a.ts#total"))).toMatchObject({ count: 2 });
    const { server } = serve({ "a.ts": declaration, "b.ts": declaration, "c.ts": user }, UNREAD);
    expect(await server.fail("replace_in_files", symbol("a.ts#total"))).toMatchObject({
      code: "not_read",
      message: expect.stringContaining("Not traced to the declaration, so check: c.ts:1."),
    });
  });

  test("says where a subclass in another file has the new name, and numbers a field and a method", async () => {
    const files = {
      "A.java": "class A { int total; int total() { return 1; } }\n",
      "sub/B.java": "class B extends A {\n  int sum() { return 2; }\n}\n",
    };
    const { server } = serve(files, UNREAD);
    const { symbols } = await server.fail("replace_in_files", symbol("A.total"));
    expect(symbols).toEqual(["A.java#A.total#1", "A.java#A.total#2"]);
    const { notes } = await server.call("replace_in_files", { ...symbol(symbols[1]), dry_run: true });
    expect(notes).toContain("sum was already bound at sub/B.java:2.");
  });

  test("keeps a Python module that has its function's name, and mends strings that name it", () =>
    expectRename(symbol("total"), {
      "shop/total.py": '__all__ = ["«total»"]\ndef «total»(): pass\n',
      "c.py": "import shop.total\nshop.total.«total»()\n",
      "a.py": "from shop import total\ntotal.«total»()\n",
      "b.py": "from shop.total import «total»\n«total»(total=1)\n",
    }));

  test("takes a name that a file binds with no declaration", () =>
    expectRename(symbol("a.py#total"), { "a.py": "for «total» in []:\n    print(«total»)\n", "b.py": "total = 1\n" }));

  test("takes in twins under other build tags, and the field that an embedded type makes", () =>
    expectRename(symbol("Total", "Sum"), {
      "a_linux.go": "package a\ntype «Total→Sum» int\n",
      "a_windows.go": "package a\ntype «Total→Sum» uint\n",
      "b.go": "package a\ntype B struct{ «Total→Sum» }\nvar c = B{«Total→Sum»: 1}.«Total→Sum»\n",
    }));

  test("spells out a field's shorthand", () =>
    expectRename(symbol("Cart.total"), {
      "src/a.rs": `struct Cart { «total»: u8 }
fn f(total: u8, c: Cart) { let Cart { «mut total→sum: mut total» } = Cart { «total→sum: total» }; c.«total» + c.total(); }
`,
    }));

  test("renames the overrides of a method, and names the file that must follow a class", async () => {
    const files = (a, b) => ({
      "Cart.java": `public class ${a} { int ${b}() { return 0; } }\n`,
      "Sale.java": `class Sale extends ${a} { int ${b}() { return super.${b}(); } }\n`,
    });
    await expectRename(symbol("Cart#total"), files("Cart", "«total»"));
    expect(await expectRename(symbol("Cart", "Bag"), files("«Cart→Bag»", "total"))).toContain("Cart.java must be");
  });

  test("needs a plan for a member, even if the files are known", async () => {
    const files = { "a.py": "class Cart:\n    def total(self): pass\ndef f(a): a.total()\n" };
    const { folder, server } = serve(files, UNREAD);
    await server.call("read_file", { file_path: "a.py" });
    const { code, plan, message } = await server.fail("replace_in_files", symbol("Cart.total"));
    expect([code, folder.text("a.py")]).toEqual(["not_read", files["a.py"]]);
    expect(message).toContain("3:def f(a): a.sum()");
    expect(await server.call("replace_in_files", { ...symbol("Cart.total"), plan })).toMatchObject({ count: 2 });
    expect(await server.call("replace_in_files", symbol("f", "g"))).toMatchObject({ count: 1 });
  });

  test("refuses what it cannot choose or write", async () => {
    const files = {
      "a.ts": "export function total() {}\n",
      "b.ts": "class A { total() {} }\nclass B { total() {} }\n",
    };
    const { folder, server } = serve(files, UNREAD);
    const failure = (...args) => server.fail("replace_in_files", symbol(...args));
    expect(await failure("total")).toMatchObject({
      code: "ambiguous_match",
      symbols: ["a.ts#total", "b.ts#A.total", "b.ts#B.total"],
    });
    expect((await failure("b.ts#total")).code).toBe("ambiguous_match");
    expect(await failure("a.ts#A.total")).toMatchObject({ code: "no_match", suggestions: ["total"] });
    expect((await failure("missing")).code).toBe("no_match");
    expect((await failure("c.ts#total")).code).toBe("not_found");
    expect((await failure("../c.ts#total")).code).toBe("outside_roots");
    expect((await failure("a.ts#total", "a b")).code).toBe("invalid_arguments");
    expect(Object.keys(files).map(folder.text)).toEqual(Object.values(files));
  });
});

describe.each(["symbol", "identifier"])("a rename by %s", (match) => {
  const notesOf = async (files, more) => {
    const { server } = serve(files, UNREAD);
    return (await server.call("replace_in_files", { ...symbol("total"), match, ...more })).notes;
  };
  const declaration = "export const total = 1; // total\n";

  test("says nothing if nothing is left or taken", async () => {
    expect(await notesOf({ "a.ts": `${declaration}function f(sum) { return a.sum + sum; }\n` })).toEqual([]);
  });

  test("says where the new name was already bound", async () => {
    const files = { "a.ts": `${declaration}function f() {\n  const sum = 2;\n  return sum + total;\n}\n` };
    expect(await notesOf(files)).toEqual(["sum was already bound at a.ts:3."]);
    const inPackage = { "a.go": "package a\nfunc total() {}\n", "b.go": "package a\n\nfunc sum() {}\n" };
    expect(await notesOf(inPackage)).toEqual(["sum was already bound at b.go:3."]);
  });

  test("gives ten of the places that still have the old name, outside its path too", async () => {
    const [note] = await notesOf({ "src/a.ts": declaration, "b.ts": "total();\n".repeat(12) }, { path: "src" });
    expect(note).toMatch(/^Code still has total at b\.ts:1, .*b\.ts:10 and more\.$/);
  });
});
