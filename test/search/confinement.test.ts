import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { scratch } from "../support/scratch.ts";
import { connect } from "../support/server.ts";
import { finding, makeFifo } from "./support.ts";

const CALLS = { grep: { pattern: "hit" }, glob: { pattern: "**" }, search_local: { query: "hit" }, list_files: {} };

async function expectRefusal(server, path, code) {
  for (const [tool, args] of Object.entries(CALLS))
    expect((await server.fail(tool, { ...args, path })).code).toBe(code);
}

test("walks pass over symlinks and FIFOs, and naming one is refused", async () => {
  const outside = scratch({ secret: "hit" });
  const { folder, server, grep, glob, found, list } = finding({ f: "hit" });
  symlinkSync(outside.root, folder.path("folder-link"));
  symlinkSync(outside.path("secret"), folder.path("file-link"));
  symlinkSync("nowhere", folder.path("dangling"));
  makeFifo(folder.path("fifo"));
  expect([await grep("hit"), await glob("**"), await found("hit")]).toEqual([["f"], ["f"], ["f:1"]]);
  expect(await glob("folder-link/*")).toEqual([]);
  expect(await list({ depth: 3 })).toEqual(["dangling", "f", "file-link", "folder-link"]);
  for (const path of ["folder-link", "file-link", outside.root]) await expectRefusal(server, path, "outside_roots");
  await expectRefusal(server, "fifo", "unsupported");
  await expectRefusal(server, "missing", "not_found");
});

test("--deny hides files from every search and listing", async () => {
  const files = { f: "hit", "d/hit.env": "hit", "keys/hit": "hit" };
  const { server, grep, glob, found, list } = finding(files, ["--deny", "*.env", "--deny", "keys/"]);
  const all = { include_ignored: true };
  expect([await grep("hit", all), await glob("**", all), await found("hit")]).toEqual([["f"], ["f"], ["f:1"]]);
  expect(await grep("hit", { glob: "*.env" })).toEqual([]);
  expect(await list({ depth: 3, ...all })).toEqual(["d", "f"]);
  expect((await server.call("read_file", { file_path: "." })).content).toBe("d/\nf\t3 B");
  for (const path of ["keys", "d/hit.env"]) await expectRefusal(server, path, "denied");
});

test("with no path, a search covers each root once, and no --allow-read folder", async () => {
  const folder = scratch({ "a/f": "hit", "a/in/g": "hit", "b/h": "hit", "c/i": "hit" });
  const server = connect(folder, ["serve", "b", "a", "a/in", "--allow-read", "c"]);
  expect((await server.call("grep", { pattern: "hit" })).files).toEqual(["a/f", "a/in/g", "b/h"].map(folder.path));
  expect((await server.call("grep", { pattern: "hit", path: "../c" })).files).toEqual([folder.path("c/i")]);
});

test("the user's ripgrep configuration has no effect", async () => {
  const config = scratch({ rc: "--ignore-case\n--glob=!f\n" }).path("rc");
  const { grep } = finding({ f: "hit", g: "HIT" }, [], { env: { RIPGREP_CONFIG_PATH: config } });
  expect(await grep("hit")).toEqual(["f"]);
});
