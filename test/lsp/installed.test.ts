// The servers that npm cannot install. Each test runs where its server is on the PATH, and uses no network.
import { expect, setDefaultTimeout, test } from "bun:test";
import { spawnSync } from "node:child_process";
import { contents, scratch } from "../support/scratch.ts";
import { placesIn, serveProject } from "./support.ts";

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

for (const { name, isInstalled, files, edit, broken, symbol } of SERVERS) {
  test.skipIf(!isInstalled)(`${name} names added errors, sees what others change, and renames`, async () => {
    const { folder, server, replace } = serveProject(files, [], { ...OFFLINE, CARGO_TARGET_DIR: scratch().root });
    const [file_path] = edit;
    expect(placesIn(await replace(...edit))).toEqual([expect.stringContaining(`${broken}:`)]);
    folder.write(file_path, files[file_path]);
    expect((await server.call("diagnostics", { file_path: broken.split(":")[0] })).diagnostics).toHaveLength(1);

    expect((await server.call("rename_symbol", { file_path, symbol, new_name: "Cost" })).notes).toEqual([]);
    const renamed = Object.entries(files).map(([path, text]) => [path, text.replaceAll(symbol, "Cost")]);
    expect(contents(folder)).toMatchObject(Object.fromEntries(renamed));
  });
}
