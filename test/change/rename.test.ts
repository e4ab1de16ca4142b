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
fn f(total: u8, c: Cart) { let Cart { «total→sum: total» } = Cart { «total→sum: total» }; c.«total» + c.total(); }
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
