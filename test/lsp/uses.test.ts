// What `find_symbol` keeps, confirms and drops when it has a server.
import { expect, setDefaultTimeout, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { serveProject, serveStandIn, TSCONFIG, usesOf } from "./support.ts";

setDefaultTimeout(300_000);

const TOTAL = "export function total() {}\n";

test("a use through a package's built copy stays", async () => {
  const project = serveProject({
    ".git/HEAD": "ref: refs/heads/main\n",
    ".gitignore": "dist\nnode_modules\n",
    "shop/package.json": '{"name": "shop", "types": "dist/index.d.ts"}',
    "shop/tsconfig.json": TSCONFIG,
    "shop/src/index.ts": `${TOTAL}total();\n`,
    "shop/dist/index.d.ts": "export declare function total(): void;\n",
    "till/tsconfig.json": TSCONFIG,
    "till/main.ts": 'import { total } from "shop";\ntotal();\n',
  });
  mkdirSync(project.folder.path("node_modules"));
  symlinkSync("../shop", project.folder.path("node_modules/shop"));
  expect(await usesOf("total", project)).toEqual({
    exact: false,
    uses: ["shop/src/index.ts:2", "till/main.ts:1?", "till/main.ts:2?"],
  });
});

test("a use on an untyped value stays, and one on another type goes", async () => {
  const project = serveProject({
    "cart.py": "class Cart:\n    def pop(self): ...\n\nCart().pop()\n",
    "till.py": "def pay(cart):\n    cart.pop()\n    [1].pop()\n",
  });
  expect(await usesOf("Cart.pop", project)).toEqual({ exact: false, uses: ["cart.py:4", "till.py:2?"] });
  project.folder.write("till.py", "[1].pop()\n");
  expect(await usesOf("Cart.pop", project)).toEqual({ exact: true, uses: ["cart.py:4"] });
});

test("a use in a file that the server does not take stays", async () => {
  const project = serveProject({
    "tsconfig.json": TSCONFIG,
    "a.ts": TOTAL,
    "App.vue": '<script setup lang="ts">\nimport { total } from "./a";\ntotal();\n</script>\n',
  });
  expect(await usesOf("total", project)).toEqual({ exact: false, uses: ["App.vue:2?", "App.vue:3?"] });
});

test("a use through an import that the server cannot follow stays", async () => {
  const project = serveProject({
    "tsconfig.json": TSCONFIG,
    "a.ts": TOTAL,
    "b.ts": 'import { total } from "@/a";\ntotal();\n',
  });
  expect(await usesOf("total", project)).toEqual({ exact: false, uses: ["b.ts:1?", "b.ts:2?"] });
});

test("a use in another project is confirmed by that project's server", async () => {
  const project = serveProject({
    "api/pyproject.toml": "",
    "api/src/prices.py": "def total(): ...\n",
    "till/pyrightconfig.json": JSON.stringify({ extraPaths: ["../api/src"] }),
    "till/main.py": "from prices import total\ntotal()\n",
  });
  expect(await usesOf("total", project)).toEqual({ exact: true, uses: ["till/main.py:1", "till/main.py:2"] });
});

test("a reference that is not on the name confirms nothing", async () => {
  const project = serveStandIn({ "a.py": 'def f(): ...\ns = "\u2028"\nf()\nother()\n' });
  const at = (line, character) => ({
    uri: pathToFileURL(project.folder.path("a.py")).href,
    range: { start: { line, character }, end: { line, character: character + 1 } },
  });
  project.script({ answers: { "textDocument/references": [at(0, 4), at(3, 0)] } });
  expect(await usesOf("f", project)).toEqual({ exact: false, uses: ["a.py:3?"] });
});

test("a server's rename names the use that it leaves, and the local that takes the new name", async () => {
  const { server } = serveProject({
    "cart.py": "def total(): ...\ndef f():\n    sum = 2\n    return sum + total()\n",
    "till.py": "def pay(module):\n    module.total()\n",
  });
  const { notes } = await server.call("rename_symbol", { file_path: "cart.py", symbol: "total", new_name: "sum" });
  expect(notes.slice(0, 2)).toEqual(["Code still has total at till.py:2.", "sum was already bound at cart.py:3."]);
});
