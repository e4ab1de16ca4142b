// The servers that the project does not install. Each test runs where its server is on the PATH, and uses no network.
import { expect, setDefaultTimeout, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { contents, scratch } from "../support/scratch.ts";
import { placesIn, serveProject, TSCONFIG, usesOf } from "./support.ts";

setDefaultTimeout(400_000);

const OFFLINE = {
  GOPROXY: "off",
  GOTELEMETRY: "off",
  GOTOOLCHAIN: "local",
  CARGO_NET_OFFLINE: "true",
  RUSTUP_AUTO_INSTALL: "0",
};
const runs = (program, argument = "--version") =>
  spawnSync(program, [argument], { env: { ...process.env, ...OFFLINE } }).status === 0;

const SERVERS = [
  {
    name: "typescript-language-server",
    isInstalled: runs("typescript-language-server"),
    args: ["--lsp", "ts=typescript-language-server --stdio"],
    files: {
      "tsconfig.json": TSCONFIG,
      "prices.ts": "export function total(count: number) {\n  return count;\n}\n",
      "till.ts": 'import { total } from "./prices";\n"😀"; total(1);\nconst old: string = 1;\n',
    },
    edit: ["prices.ts", "count: number", "count: number, tax: number"],
    broken: "till.ts:2",
    symbol: "total",
  },
  {
    name: "gopls",
    isInstalled: runs("gopls", "version") && runs("go", "version"),
    files: {
      "go.mod": "module example.test/shop\n\ngo 1.20\n",
      "prices.go": "package shop\n\nfunc Total(count int) int { return count }\n",
      "till/till.go":
        'package till\n\nimport "example.test/shop"\n\nvar S, N = "😀", shop.Total(1)\n\nvar Old string = 1\n',
    },
    edit: ["prices.go", "count int", "count int, tax int"],
    broken: "till/till.go:5",
    symbol: "Total",
  },
  {
    name: "rust-analyzer",
    isInstalled: runs("rust-analyzer") && runs("cargo"),
    files: {
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/prices.rs": "pub fn total(count: i32) -> i32 {\n    count\n}\n",
      "src/lib.rs": 'mod prices;\npub fn f() {\n    let _ = ("😀", prices::total(1));\n    let _: bool = 1;\n}\n',
    },
    edit: ["src/prices.rs", "count: i32", "count: i32, _tax: i32"],
    broken: "src/lib.rs:3",
    symbol: "total",
  },
  {
    name: "clangd",
    isInstalled: ["clangd", "clangd-19"].some((program) => runs(program)),
    files: {
      "compile_flags.txt": "-xc\n",
      "prices.h": "int total(int count);\n",
      "shop.h": '#include "prices.h"\n',
      "till.c": '#include "shop.h"\nint f(void) { /* 😀 */ return total(1); }\nint g(void) { return old; }\n',
    },
    edit: ["prices.h", "int count", "int count, int tax"],
    broken: "till.c:2",
    symbol: "total",
  },
];

for (const { name, isInstalled, args = [], files, edit, broken, symbol } of SERVERS) {
  test.skipIf(!isInstalled)(`${name} names added errors, sees what others change, and renames`, async () => {
    const { folder, server, replace } = serveProject(files, args, { ...OFFLINE, CARGO_TARGET_DIR: scratch().root });
    const [file_path] = edit;
    expect(placesIn(await replace(...edit))).toEqual([expect.stringContaining(`${broken}:`)]);
    folder.write(file_path, files[file_path]);
    expect((await server.call("diagnostics", { file_path: broken.split(":")[0] })).diagnostics).toHaveLength(1);

    expect((await server.call("rename_symbol", { file_path, symbol, new_name: "Cost" })).notes).toEqual([]);
    const renamed = Object.entries(files).map(([path, text]) => [path, text.replaceAll(symbol, "Cost")]);
    expect(contents(folder)).toMatchObject(Object.fromEntries(renamed));
  });
}

const lacks = (name) => !SERVERS.find((server) => server.name === name).isInstalled;
const serveOffline = (files) => serveProject(files, [], { ...OFFLINE, CARGO_TARGET_DIR: scratch().root });

test.skipIf(lacks("gopls"))("gopls covers other modules and systems, and owns up to other build tags", async () => {
  const use = (tag) => `${tag}package main\n\nimport "example.test/shop"\n\nvar _ = shop.Total(1)\n`;
  const { folder, server, replace } = serveOffline({
    "shop/go.mod": "module example.test/shop\n\ngo 1.20\n",
    "shop/prices.go": "package shop\n\nfunc Total(count int) int { return count }\n",
    "shop/prices_windows.go": "package shop\n\nvar _ = Total(1)\n",
    "shop/extra.go": "//go:build extra\n\npackage shop\n\nvar _ = Total(1)\n",
    "till/go.mod":
      "module till\n\ngo 1.20\n\nrequire example.test/shop v0.0.0\n\nreplace example.test/shop => ../shop\n",
    "till/main.go": use(""),
  });
  expect(await usesOf("Total", { folder, server })).toEqual({
    exact: false,
    uses: ["shop/extra.go:5?", "shop/prices_windows.go:3", "till/main.go:5"],
  });
  const notes = await replace("shop/prices.go", "count int", "count, tax int");
  expect(placesIn(notes).map((place) => place.split(":")[0])).toEqual(["shop/prices_windows.go", "till/main.go"]);
  expect(notes).toContain("Not checked for errors. gopls could not check shop/extra.go.");
  await server.call("changes", { action: "undo" });
  const renamed = await server.call("rename_symbol", {
    file_path: "shop/prices.go",
    symbol: "Total",
    new_name: "Cost",
  });
  for (const name of ["shop/prices_windows.go", "till/main.go"]) expect(folder.text(name)).toContain("Cost(1)");
  expect(renamed.notes.join()).toContain("shop/extra.go");
});

test.skipIf(lacks("rust-analyzer"))("rust-analyzer serves a workspace far below the root", async () => {
  const manifest = (name, rest = "") => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${rest}`;
  const { folder, server } = serveOffline({
    "a/b/c/Cargo.toml": '[workspace]\nmembers = ["shop", "till"]\n',
    "a/b/c/shop/Cargo.toml": manifest("shop"),
    "a/b/c/shop/src/lib.rs": "pub struct Cart {\n    pub total: i32,\n}\n",
    "a/b/c/shop/src/stray.rs": "fn f() {}\n",
    "a/b/c/till/Cargo.toml": manifest("till", '[dependencies]\nshop = { path = "../shop" }\n'),
    "a/b/c/till/src/lib.rs": "pub fn f(total: i32) -> shop::Cart {\n    shop::Cart { total }\n}\n",
  });
  await server.call("rename_symbol", { file_path: "a/b/c/shop/src/lib.rs", symbol: "Cart.total", new_name: "cost" });
  expect(folder.text("a/b/c/till/src/lib.rs")).toContain("{ cost: total }");
  expect((await server.call("diagnostics", { file_path: "a/b/c/shop/src/stray.rs" })).checked).toBe(0);
});

test.skipIf(lacks("clangd"))("clangd has no limit on uses or on the files of a rename", async () => {
  const caller = (index) => [
    `f${index}.c`,
    `#include "prices.h"\nvoid f${index}(void) {\n${"  total(1);\n".repeat(25)}}\n`,
  ];
  const { folder, server } = serveOffline({
    "compile_flags.txt": "-xc\n",
    "prices.h": "static int total(int count) { return count; }\n",
    ...Object.fromEntries(Array.from({ length: 62 }, (_, index) => caller(index))),
  });
  const last = await server.call("find_symbol", { symbol: "total", offset: 1549 });
  expect(last).toMatchObject({ exact: true, uses: { length: 1 } });
  await server.call("rename_symbol", { file_path: "prices.h", symbol: "total", new_name: "cost" });
  expect(Object.values(contents(folder)).join()).not.toContain("total");
});

test.skipIf(lacks("clangd"))("clangd's guess in code that #if leaves out confirms nothing", async () => {
  const project = serveOffline({
    "compile_flags.txt": "-xc\n",
    "a.c": "int get_total(void) { return 1; }\nvoid f(void) {\n  get_total();\n#if 0\n  cart.get_total();\n#endif\n}\n",
  });
  expect(await usesOf("get_total", project)).toEqual({ exact: false, uses: ["a.c:3", "a.c:5?"] });
});
