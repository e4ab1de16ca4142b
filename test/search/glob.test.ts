import { expect, test } from "bun:test";
import { symlinkSync, utimesSync } from "node:fs";
import { finding, REPOSITORY } from "./support.ts";

test("gives the newest first, a page at a time", async () => {
  const { folder, server, glob } = finding({ "a.json": "", "b.json": "", "c.json": "", "d/e.json": "" });
  for (const [name, time] of Object.entries({ a: 1, b: 3, c: 2 })) utimesSync(folder.path(`${name}.json`), time, time);
  expect(await glob("*.json")).toEqual(["b.json", "c.json", "a.json"]);
  expect(await server.call("glob", { pattern: "**/*.json", head_limit: 1, offset: 1 })).toEqual({
    files: [folder.path("b.json")],
    total: 4,
    truncated: true,
    next_offset: 2,
    notes: [],
  });
});

test("understands the ways that patterns are written", async () => {
  const names = [".env", "app/(auth)/a+b.ts", "app/[id]/p.ts", "src/a.ts", "src/lib/b.tsx"];
  const { folder, glob } = finding(Object.fromEntries(names.map((name) => [name, ""])));
  const cases = [
    ["*", [0]],
    ["src/**/*.{ts,tsx}", [3, 4]],
    ["./src/?.ts", [3]],
    ["src/[!b].ts", [3]],
    ["{src,src/lib}/*", [3, 4]],
    ["app/(auth)/a+b.*", [1]],
    ["app/[id]/*.ts", [2]],
    ["app/\\[id\\]/*.ts", [2]],
    [`${folder.root}/src/**`, [3, 4]],
    [`${folder.root}/app/[id]/p.ts`, [2]],
    [`${folder.root}/*/lib/*`, [4]],
  ];
  for (const [pattern, at] of cases) {
    expect([pattern, (await glob(pattern)).sort()]).toEqual([pattern, at.map((index) => names[index])]);
  }
  expect(await glob("*.ts", { path: "src" })).toEqual(["src/a.ts"]);
  expect(await glob("../*.ts", { path: "src/lib" })).toEqual(["src/a.ts"]);
});

test("leaves ignored files out, and says so", async () => {
  const { server, glob } = finding({ ...REPOSITORY, ".gitignore": "gen/\n", "gen/a.ts": "" });
  expect((await server.call("glob", { pattern: "**/*.ts" })).notes).toEqual([expect.stringContaining("ignored")]);
  expect(await glob("**/*.ts", { include_ignored: true })).toEqual(["gen/a.ts"]);
  expect(await glob("*.ts", { path: "gen" })).toEqual(["gen/a.ts"]);
});

test("refuses patterns that lead outside or could run away", async () => {
  const { server } = finding({ ["a".repeat(200)]: "" });
  expect((await server.fail("glob", { pattern: "../*" })).code).toBe("outside_roots");
  expect((await server.fail("glob", { pattern: "/*/x" })).code).toBe("outside_roots");
  expect((await server.fail("glob", { pattern: `${"*a".repeat(12)}*[b]` })).code).toBe("invalid_arguments");
});

test("says so when the pattern is a folder, unless that is denied", async () => {
  const { server } = finding({ "src/a.ts": "", "secret/b": "" }, ["--deny", "secret/"]);
  expect((await server.call("glob", { pattern: "src" })).notes[0]).toContain("is a folder");
  expect((await server.call("glob", { pattern: "secret" })).notes.join()).not.toContain("folder");
});

test("a name with brackets or accents is found as it is written", async () => {
  const names = ["app/[...slug]/a.ts", "app/[[...all]]/b.ts", "app/[post-id]/c.ts", "{{name}}/d.ts", "cafe\u0301/e.ts"];
  const { glob, grep } = finding(Object.fromEntries(names.map((name) => [name, "x"])));
  for (const name of names) {
    const pattern = name.normalize().replace(/\w\.ts$/, "[a-e].*");
    expect([await glob(pattern), await grep("x", { glob: pattern })]).toEqual([[name], [name]]);
  }
});

test("follows a link among the leading folders, and tells of the folders that match", async () => {
  const { folder, server, glob } = finding({
    "docs/a.md": "",
    "site/b": "",
    "pkgs/one/c": "",
    "pkgs/two/d": "",
    "pkgs/e": "",
  });
  symlinkSync("../docs", folder.path("site/docs"));
  expect(await glob("site/docs/*.md")).toEqual(["docs/a.md"]);
  expect(await server.call("glob", { pattern: "pkgs/*" })).toMatchObject({
    files: [folder.path("pkgs/e")],
    notes: [expect.stringContaining("pkgs/one/, pkgs/two/ are 2 folders")],
  });
  expect((await server.call("glob", { pattern: "**/two" })).notes[0]).toContain("pkgs/two/ is");
});

test("a name that could be a pattern stands for itself alone, where it exists", async () => {
  const literal = [
    "app/[id]/p.ts",
    "app/[...slug]/p.ts",
    "app/(group)/p.ts",
    "app/{a}/p.ts",
    "app/{d,s}/p.ts",
    "pages/[id].ts",
  ];
  const others = ["app/a/p.ts", "app/d/p.ts", "app/group/p.ts", "app/s/p.ts", "app/x/p.ts", "pages/d.ts"];
  const files = Object.fromEntries([...literal, ...others, "app/[xy]/p.ts"].map((name) => [name, "x"]));
  const { server, short, glob, grep } = finding({ ...files, ".ignore": "\\[xy]\n" });
  const replaced = async (glob) =>
    (await server.call("replace_in_files", { pattern: "x", replacement: "y", glob, dry_run: true })).files.map(
      ({ path }) => short(path),
    );
  for (const name of literal) {
    for (const pattern of [name, name.replace("p.ts", "**"), name.replace(/^\w+/, "**"), name.replace("ts", "*")]) {
      const found = [await glob(pattern), await grep("x", { glob: pattern }), await replaced(pattern)];
      expect([pattern, ...found]).toEqual([pattern, [name], [name], [name]]);
      expect(await replaced(`*.ts !${pattern}`)).toEqual(
        [...literal, ...others].filter((each) => each !== name).sort(),
      );
    }
  }
  expect(await grep("x", { glob: "[id].ts" })).toEqual(["pages/[id].ts"]);
  expect(await grep("x", { glob: "app/{[id],[...slug]}/**" })).toEqual(["app/[...slug]/p.ts", "app/[id]/p.ts"]);
  expect(await grep("x", { glob: "app/[ad]/**" })).toEqual(["app/a/p.ts", "app/d/p.ts"]);
  expect(await grep("x", { glob: "app/[xy]/**" })).toEqual([]);
});
