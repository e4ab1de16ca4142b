// Projects below the root, their virtualenvs and their own programs.
import { expect, setDefaultTimeout, test } from "bun:test";
import { chmodSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { isRunning, scratch, until } from "../support/scratch.ts";
import { PACKAGE_PROGRAMS, placesIn, serveProject, serveStandIn, TSCONFIG } from "./support.ts";

setDefaultTimeout(300_000);

const SHOP = {
  "api/pyproject.toml": '[project]\nname = "shop"\n',
  "api/src/shop/__init__.py": "",
  "api/src/shop/prices.py": "def total(count: int) -> int:\n    return count\n",
  "api/tests/test_prices.py": "from shop.prices import total\n\ntotal(1)\n",
};
const RENAME = { file_path: "api/src/shop/prices.py", symbol: "total", new_name: "cost" };

function writeProgram(folder, name, script) {
  folder.write(name, `#!/bin/sh\n${script}\n`);
  chmodSync(folder.path(name), 0o755);
}

test("a Python project below the root is checked and renamed in, and so is another that imports it", async () => {
  const { folder, server, replace } = serveProject({
    ...SHOP,
    "till/pyrightconfig.json": JSON.stringify({ extraPaths: ["../api/src"] }),
    "till/main.py": "from shop.prices import total\n\ntotal(1)\n",
    "other/pyproject.toml": "",
    "other/main.py": "def total(): ...\n\ntotal()\n",
  });
  const notes = await replace(RENAME.file_path, "count: int", "count: int, tax: int");
  expect(placesIn(notes)).toEqual(["api/tests/test_prices.py:3:1", "till/main.py:3:1"]);
  await server.call("changes", { action: "undo" });
  await server.call("rename_symbol", RENAME);
  for (const name of ["api/tests/test_prices.py", "till/main.py"])
    expect(folder.text(name)).toBe("from shop.prices import cost\n\ncost(1)\n");
  expect(folder.text("other/main.py")).not.toContain("cost");
});

test("pyright uses a virtualenv that is not activated, also once it has new packages", async () => {
  const { folder, server } = serveProject({ ...SHOP, "api/main.py": "import kiwilib\n" });
  const errors = async () => (await server.call("diagnostics", { file_path: "api/main.py" })).diagnostics;
  const packages = "api/.venv/lib/python3.12/site-packages";
  folder.write(`${packages}/other.py`, "");
  // It answers pyright's question about its search paths, so that the test needs no Python.
  const paths = JSON.stringify({ path: [folder.path(packages)], prefix: folder.path("api/.venv") });
  writeProgram(folder, "api/.venv/bin/python", `echo '${paths}'`);
  expect(await errors()).toHaveLength(1);
  folder.write(`${packages}/kiwilib/__init__.py`, "");
  expect(await errors()).toEqual([]);
});

test("each project has its own server, and only a few run at once", async () => {
  const names = Array.from({ length: 8 }, (_, index) => `p${index}`);
  const files = names.flatMap((name) => [
    [`${name}/pyproject.toml`, ""],
    [`${name}/lib/a.py`, "BAD\n"],
  ]);
  const { folder, server, received } = serveStandIn(Object.fromEntries(files));
  const results = await Promise.all(names.map((name) => server.call("diagnostics", { file_path: `${name}/lib/a.py` })));
  expect(results.map(({ diagnostics }) => diagnostics.length)).toEqual(names.map(() => 1));
  const started = received("initialize");
  expect(started.map(({ params }) => params.rootUri).sort()).toEqual(
    names.map((name) => pathToFileURL(folder.path(name)).href),
  );
  await until(() => started.filter(({ pid }) => isRunning(pid)).length === 6);
});

const BROKEN = { "web/tsconfig.json": TSCONFIG, "web/a.ts": "export const a: string = 1;\n" };

test("the first server that works is used", async () => {
  const proxies = scratch();
  writeProgram(proxies, "tsc", "echo 'Unknown binary' >&2; exit 1");
  const PATH = [proxies.root, PACKAGE_PROGRAMS, process.env.PATH].join(delimiter);
  const { folder, server } = serveProject(
    { ...BROKEN, "node_modules/typescript/package.json": '{"version": "5.9.3"}' },
    [],
    { PATH },
  );
  writeProgram(folder, "node_modules/.bin/tsc", "exit 1");
  expect((await server.call("diagnostics", { file_path: "web/a.ts" })).diagnostics).toHaveLength(1);
});

test("a program that only fails is reported with what to install", async () => {
  const proxies = scratch();
  writeProgram(proxies, "gopls", "echo 'Unknown binary' >&2; exit 1");
  symlinkSync(Bun.which("bash"), proxies.path("bash"));
  const { server } = serveProject({ "a.go": "package a\n" }, [], { PATH: proxies.root });
  const { code, message } = await server.fail("diagnostics", { file_path: "a.go" });
  expect([code, message]).toEqual(["unsupported", expect.stringMatching(/Unknown binary.*Install gopls/)]);
});

test("a project below the root is served by its own TypeScript", async () => {
  const { folder, server } = serveProject({
    ...BROKEN,
    "web/node_modules/typescript/package.json": '{"version": "7.1.0"}',
  });
  writeProgram(folder, "web/node_modules/.bin/tsc", `echo yes >used; exec '${join(PACKAGE_PROGRAMS, "tsc")}' "$@"`);
  expect((await server.call("diagnostics", { file_path: "web/a.ts" })).diagnostics).toHaveLength(1);
  expect(folder.text("web/used")).toBe("yes\n");
});
