import { expect, test } from "bun:test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { realPath } from "../src/files/lookup.ts";
import { afterTest } from "./support/cleanup.ts";
import { scratch } from "./support/scratch.ts";

// The moment that matters is a few microseconds long, so this calls the function and not the binary.
test("a file that another program keeps saving by rename resolves to its own name", async () => {
  const folder = scratch({ a: "", b: "", f: "" });
  symlinkSync("f", folder.path("link"));
  const save = `const fs = require("node:fs"); console.log();
    for (;;) for (const name of "ab") { fs.linkSync(name, "new"); fs.renameSync("new", "f"); }`;
  const saver = spawn(process.execPath, ["-e", save], { cwd: folder.root });
  const exited = once(saver, "exit");
  afterTest(() => saver.kill() && exited);
  await once(saver.stdout, "data");
  const names = Array.from({ length: 20_000 }, (_, index) => (index % 2 ? "f" : "link"));
  expect(new Set(names.map((name) => realPath(folder.path(name))))).toEqual(new Set([folder.path("f")]));
});

test.each(["there", "missing"])(
  "`..` in a link to a file that is %s climbs from where the links before it lead",
  (name) => {
    const folder = scratch({ "deep/inner/a": "", "deep/there": "", there: "" });
    symlinkSync("deep/inner", folder.path("short"));
    symlinkSync(`short/../${name}`, folder.path("link"));
    expect(realPath(folder.path("link"))).toBe(folder.path(`deep/${name}`));
  },
);
