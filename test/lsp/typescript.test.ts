import { expect, setDefaultTimeout, test } from "bun:test";
import { rmSync } from "node:fs";
import { SCRIPT_IMPORTS } from "../../src/lsp/imports.ts";
import { contents } from "../support/scratch.ts";
import { placesIn, serveProject, TSCONFIG } from "./support.ts";

setDefaultTimeout(300_000);

const PROJECT = {
  "tsconfig.json": TSCONFIG,
  "src/cart.ts": "export class Cart {\n  add(price: number) {\n    return price;\n  }\n}\n",
  "src/shop.ts": 'import { Cart } from "./cart";\nexport const cart = new Cart();\nconst old: string = 1;\n',
  "src/till.ts":
    'import { cart } from "./shop";\nconst s = "😀"; cart.add(1);\nconst other = { add() {} };\nother.add();\n',
};

test("the first edit names the errors that it added in files never opened, and no others", async () => {
  const { server, replace } = serveProject(PROJECT);
  expect(await replace("src/cart.ts", "price: number", "price: string")).toEqual([
    "This change added 1 error:\nsrc/till.ts:2:25: Argument of type 'number' is not assignable to parameter of type 'string'.",
  ]);
  expect(await replace("src/shop.ts", "export", "// Moves the old error down.\nexport")).toEqual([]);
  expect(placesIn(await replace("src/shop.ts", "export", "const twin: string = 1;\nexport"))).toEqual([
    "src/shop.ts:3:7",
  ]);
  expect(await replace("src/cart.ts", "price: string", "price: number")).toEqual([]);

  const { diagnostics } = await server.call("diagnostics", {});
  expect(diagnostics.map(({ line, column, severity }) => [line, column, severity])).toEqual([
    [3, 7, "error"],
    [5, 7, "error"],
  ]);
  expect(await server.text("diagnostics", { file_path: "src/till.ts" })).toBe("0 diagnostics in 1 file");
});

test("an edit of a body reaches other files when the function's type is inferred from it", async () => {
  const { replace } = serveProject({
    "tsconfig.json": TSCONFIG,
    "a.ts": "export function f(g = (): number => 1) {\n  return g();\n}\n",
    "b.ts": 'import { f } from "./a";\nexport const n: number = f();\n',
  });
  expect(placesIn(await replace("a.ts", "return g()", "return String(g())"))).toEqual(["b.ts:2:14"]);
});

test("imports are followed in a project that is too large to check whole", async () => {
  const filler = Array.from({ length: 110 }, (_, index) => [`more/f${index}.ts`, "export const a: string = 1;\n"]);
  const { replace } = serveProject({
    ...PROJECT,
    ...Object.fromEntries(filler),
    "src/index.ts": 'export * from "./shop.js";\n',
    "app/main.ts": 'import {\n  cart,\n} from "../src";\ncart.add(2);\n',
  });
  const notes = await replace("src/cart.ts", "price: number", "price: string");
  expect(placesIn(notes).sort()).toEqual(["app/main.ts:4:10", "src/till.ts:2:25"]);
});

test("a change is followed through each file that exposes it, however it does", async () => {
  const filler = Array.from({ length: 110 }, (_, index) => [`more/f${index}.ts`, "export {};\n"]);
  const exposing = {
    alias: 'import { f as g } from "./a";\nexport const value = g();\n',
    inferred: 'import * as a from "./a";\nfunction get() { return a.f(); }\nexport const value = get();\n',
    typed: 'import type { f } from "./a";\nexport declare const value: ReturnType<typeof f>;\n',
    unnamed: 'export declare const value: ReturnType<typeof import("./a").f>;\n',
    later:
      'import { f } from "./a";\nimport { value as v } from "./alias";\nfunction h(): void { f(); }\nexport const value = v;\n',
  };
  const files = Object.entries(exposing).flatMap(([name, text]) => [
    [`${name}.ts`, text],
    [`use-${name}.ts`, `import { value } from "./${name}";\nexport const n: number = value;\n`],
  ]);
  const { replace } = serveProject({
    "tsconfig.json": TSCONFIG,
    "a.ts": "export function f(): number { return 1; }\n",
    ...Object.fromEntries([...filler, ...files]),
  });
  expect(placesIn(await replace("a.ts", "number { return 1", "string { return ''")).sort()).toEqual(
    Object.keys(exposing)
      .map((name) => `use-${name}.ts:2:14`)
      .sort(),
  );
});

test("an import that no public text uses is not exposed", () => {
  const exposes = (rest) =>
    SCRIPT_IMPORTS.exposes({ path: "/b.ts", text: `import { type T, f as g } from "./a";\n${rest}` }, ["/a.ts"]);
  expect(["export type U = { f: 1 };", "export let t: T;", "export { g };"].map(exposes)).toEqual([false, true, true]);
});

test("the server sees what others change, and their errors are not put down to us", async () => {
  const { folder, server, replace } = serveProject({ ...PROJECT, ".gitignore": "made.ts\n" }, ["--enable", "shell"]);
  const messages = async (file_path) =>
    (await server.call("diagnostics", { file_path })).diagnostics.map(({ message }) => message);
  expect(await messages("src/till.ts")).toEqual([]);
  await server.call("bash", { command: "sed -i s/number/string/ src/cart.ts" });
  expect(await replace("src/till.ts", "other.add();", "other.add(); // Harmless.")).toEqual([]);
  expect(await messages("src/till.ts")).toEqual([expect.stringContaining("not assignable")]);

  folder.write("src/till.ts", 'import { made } from "./made";\nmade();\n');
  expect(await messages("src/till.ts")).toEqual([expect.stringContaining("Cannot find module")]);
  folder.write("src/made.ts", "export function made() {}\n");
  expect(await messages("src/till.ts")).toEqual([]);
  rmSync(folder.path("src/made.ts"));
  expect(await messages("src/till.ts")).toEqual([expect.stringContaining("Cannot find module")]);
});

test("deleting, creating, moving and undoing are checked too", async () => {
  const { server } = serveProject(PROJECT);
  const places = async (tool, args) => placesIn((await server.call(tool, args)).notes);
  expect(await places("delete_file", { file_path: "src/cart.ts" })).toEqual(["src/shop.ts:1:22"]);
  expect(await places("changes", { action: "undo" })).toEqual([]);
  expect(await places("write_file", { file_path: "new.ts", content: "export const n: 1 = 2;\n" })).toEqual([
    "new.ts:1:14",
  ]);
  // The error that shop.ts had already moves with it.
  expect(await places("move_file", { file_path: "src/shop.ts", destination: "src/store.ts" })).toEqual([
    "src/till.ts:1:22",
  ]);
  expect(await places("move_file", { file_path: "src", destination: "lib" })).toEqual([]);
});

test("a rename is exact around emoji, CRLF and a BOM, and is one step", async () => {
  const files = {
    ...PROJECT,
    "src/bom.ts": '\ufeffimport { cart } from "./shop"; /* 😀 add */ cart.add(1);\r\n"😀😀"; cart.add(2);\r\n',
  };
  const { folder, server } = serveProject(files);
  const rename = { file_path: "src/cart.ts", symbol: "Cart.add", new_name: "put" };
  const found = await server.call("find_symbol", { symbol: "Cart.add" });
  expect(found.exact).toBe(true);
  expect(found.uses.map(({ path, line }) => `${path.slice(folder.root.length)}:${line}`).sort()).toEqual([
    "/src/bom.ts:1",
    "/src/bom.ts:2",
    "/src/till.ts:2",
  ]);
  expect(await server.text("rename_symbol", { ...rename, dry_run: true })).toContain("+  put(price");
  expect(contents(folder)).toEqual(files);

  const result = await server.call("rename_symbol", rename);
  const notes = ["Code still has add at src/till.ts:3, src/till.ts:4."];
  expect(result).toMatchObject({ step: 1, notes, files: { length: 3 } });
  const renamed = Object.entries(files).map(([name, text]) => [name, text.replace(/(cart\.|^ {2})add/gm, "$1put")]);
  expect(contents(folder)).toEqual(Object.fromEntries(renamed));
  await server.call("changes", { action: "undo" });
  expect(contents(folder)).toEqual(files);

  expect((await server.fail("rename_symbol", { ...rename, new_name: "a-b" })).code).toBe("invalid_arguments");
  expect((await server.fail("rename_symbol", { ...rename, symbol: "Cart.ad" })).code).toBe("no_match");
});

test("what fails the build under noUnusedLocals is an error", async () => {
  const { replace } = serveProject({
    "tsconfig.json": JSON.stringify({ compilerOptions: { noUnusedLocals: true, module: "preserve", lib: ["es5"] } }),
    "a.ts": "export const a = 1;\n",
    "b.ts": 'import { a } from "./a";\nexport const b = a;\n',
  });
  expect(placesIn(await replace("b.ts", "= a", "= 2"))).toEqual([expect.stringMatching(/^b.ts:1:/)]);
});

test("a rename keeps the names of shorthands and of exports", async () => {
  const { folder, server } = serveProject({
    "tsconfig.json": TSCONFIG,
    "a.ts": "export const total = 1;\nexport const cart = { total };\n",
    "b.ts": 'import { total as sum, cart } from "./a";\nexport const n = sum + cart.total;\n',
  });
  await server.call("rename_symbol", { file_path: "a.ts", symbol: "total", new_name: "cost" });
  expect(folder.text("a.ts")).toContain("{ total: cost }");
  expect(folder.text("b.ts")).toMatch(/cost as sum.*cart\.total/s);
});

test("update_imports mends the imports of a file or a folder in the same step", async () => {
  const { folder, server } = serveProject(PROJECT);
  const move = (file_path, destination) => server.call("move_file", { file_path, destination, update_imports: true });
  expect(await move("src/shop.ts", "src/a/store.ts")).toMatchObject({ action: "moved", step: 1, notes: [] });
  expect(folder.text("src/a/store.ts")).toContain('from "../cart"');
  expect(folder.text("src/till.ts")).toContain('from "./a/store"');
  expect(await move("src/a", "b")).toMatchObject({ step: 2, notes: [] });
  expect(folder.text("b/store.ts")).toContain('from "../src/cart"');
  expect(folder.text("src/till.ts")).toContain('from "../b/store"');
  await server.call("changes", { action: "undo", since: 1 });
  expect(contents(folder)).toEqual(PROJECT);
});

test("nothing is said of a denied file, and a rename that needs it is refused", async () => {
  const { folder, server, replace } = serveProject(PROJECT, ["--deny", "till.ts"]);
  const error = await server.fail("rename_symbol", { file_path: "src/cart.ts", symbol: "add", new_name: "put" });
  expect(error.code).toBe("denied");
  expect(JSON.stringify(error)).not.toContain("till");
  expect(contents(folder)).toEqual(PROJECT);
  expect(await replace("src/cart.ts", "price: number", "price: string")).toEqual([]);
  expect((await server.fail("diagnostics", { file_path: "src/till.ts" })).code).toBe("denied");
});
