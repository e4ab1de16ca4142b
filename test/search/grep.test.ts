import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { bytes, numberedLines } from "../support/scratch.ts";
import { finding, REPOSITORY, writeMany } from "./support.ts";

const content = { output_mode: "content" };

test("gives files, lines and counts in order of path and line", async () => {
  const { folder, server, grep } = finding({ "b.txt": "hit\nno\n😀é hit hit\n", "a/.c": "hit", "none.txt": "no\n" });
  expect(await grep("hit")).toEqual(["a/.c", "b.txt"]);
  expect(await server.call("grep", { pattern: "hit", ...content })).toEqual({
    matches: [
      { path: folder.path("a/.c"), line: 1, column: 1, text: "hit" },
      { path: folder.path("b.txt"), line: 1, column: 1, text: "hit" },
      { path: folder.path("b.txt"), line: 3, column: 4, text: "😀é hit hit" },
    ],
    truncated: false,
    notes: [],
  });
  expect((await server.call("grep", { pattern: "hit", output_mode: "count" })).counts).toEqual([
    { path: folder.path("a/.c"), count: 1 },
    { path: folder.path("b.txt"), count: 2 },
  ]);
});

test("takes ripgrep's short flags, and puts the model's lines under their file's name", async () => {
  const { server } = finding({ f: "a\nb\nHIT\nc\nd\n" });
  const asked = { pattern: "hit", ...content, "-i": true };
  expect(await server.text("grep", { ...asked, "-C": 1 })).toBe("1 matching line in 1 file\nf\n2-b\n3:HIT\n4-c");
  expect(await server.text("grep", { ...asked, "-C": 2, "-B": 0, "-n": false })).toEndWith("file\nf\n:HIT\n-c\n-d");
  expect(await server.text("grep", { ...asked, "-A": "1" })).toEndWith("file\nf\n3:HIT\n4-c");
});

test("head_limit counts matches, and context comes only with its match", async () => {
  const { server, lines } = finding({ f: numberedLines(12), g: "line 3\n" });
  const asked = { context: 1, head_limit: 1 };
  expect(await lines("line [369]", asked)).toEqual(["f-2-line 2", "f:3:line 3", "f-4-line 4"]);
  expect(await lines("line [369]", { ...asked, offset: 1 })).toEqual(["f-5-line 5", "f:6:line 6", "f-7-line 7"]);
  expect(await lines("line [369]", { ...asked, offset: 3 })).toEqual(["g:1:line 3"]);
  const page = (offset) => server.call("grep", { pattern: "line [369]", ...content, ...asked, offset });
  expect(await page(2)).toMatchObject({ truncated: true, next_offset: 3 });
  expect((await page(3)).truncated).toBe(false);
  expect((await page(9)).notes).toEqual([expect.stringContaining("4 in all")]);
});

test.each(["files_with_matches", "content", "count"])("pages of %s fit the budget and miss nothing", async (mode) => {
  const { folder, server } = finding();
  writeMany(folder, "d", 700, "x é\n");
  const asked = { pattern: ".", output_mode: mode, head_limit: 0, max_output_bytes: 20_000 };
  const paths = [];
  for (let offset = 0; offset !== undefined; ) {
    const page = await server.call("grep", { ...asked, offset });
    expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThanOrEqual(20_000);
    paths.push(...(page.files ?? (page.matches ?? page.counts).map(({ path }) => path)));
    offset = page.next_offset;
  }
  expect(paths).toEqual(Array.from({ length: 700 }, (_, index) => folder.path(`d/${index}.txt`)).sort());
  const text = await server.text("grep", { ...asked, max_output_bytes: 1000 });
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1000);
  expect(text.split("\n")[0]).toContain("offset=");
});

test("more context than the budget holds still shows the match", async () => {
  const { server } = finding({ f: numberedLines(20_000) });
  const result = await server.call("grep", { pattern: "line 9000$", ...content, context: 1e9, max_output_bytes: 3000 });
  expect(result.matches.filter(({ context }) => !context).map(({ line }) => line)).toEqual([9000]);
  expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThanOrEqual(3000);
  expect(result.notes).toEqual([expect.stringContaining("context")]);
});

test("shows a long line around its match", async () => {
  const { server } = finding({
    f: `${"é".repeat(2_500_000)}NEEDLE`,
    g: `${"a".repeat(3000)}NEEDLE${"b".repeat(3000)}\n`,
  });
  const [huge, long] = (await server.call("grep", { pattern: "NEEDLE", ...content })).matches;
  expect(huge).toMatchObject({ column: 2_500_001, text: `${"é".repeat(100)}NEEDLE`, cut: true });
  expect(long).toMatchObject({ column: 3001, text: `${"a".repeat(100)}NEEDLE${"b".repeat(294)}` });
});

test("a multiline match gives each of its lines", async () => {
  const { server } = finding({ f: "zero\né one\r\ntwo one\nthree\nfour\n" });
  const { matches } = await server.call("grep", { pattern: "one\\s+t", multiline: true, after: 1, ...content });
  expect(matches.map(({ line, column, text, context }) => [line, column, text, context])).toEqual([
    [2, 3, "é one", undefined],
    [3, 5, "two one", undefined],
    [4, 1, "three", undefined],
    [5, 1, "four", true],
  ]);
});

test("finds text however it was saved", async () => {
  const { lines } = finding({
    bom: "\ufeffok\n",
    crlf: "ok\r\n",
    last: "ok",
    utf16: bytes("\xff\xfeo\0k\0\r\0\n\0"),
    latin: bytes("\xfcber\n"),
    sjis: bytes("\x93\xfa\x96\x7b\n"),
  });
  expect(await lines("^ok$")).toEqual(["bom:1:ok", "crlf:1:ok", "last:1:ok", "utf16:1:ok"]);
  expect(await lines("\\r$")).toEqual(["crlf:1:ok", "utf16:1:ok"]);
  expect(await lines("$", { path: "last" })).toEqual(["last:1:ok"]);
  expect(await lines("ber")).toEqual(["latin:1:\ufffdber"]);
  expect(await lines("日本", { encoding: "Shift_JIS" })).toEqual(["sjis:1:日本"]);
});

test("names and patterns are data", async () => {
  const { grep, lines } = finding({ "log:3-4": "--force\n", "app/[id]/p.ts": "a.b(\n", "-x\ny": "--force\n" });
  expect(await lines("--force")).toEqual(["-x\ny:1:--force", "log:3-4:1:--force"]);
  expect(await grep("--force", { path: "log:3-4" })).toEqual(["log:3-4"]);
  expect(await grep("a.b(", { literal: true, path: "app/[id]" })).toEqual(["app/[id]/p.ts"]);
});

test.skipIf(process.platform !== "linux")("searches files whose names are not UTF-8", async () => {
  const { folder, lines } = finding({ z: "hit\n" });
  mkdirSync(bytes(`${folder.root}/d\xe9`));
  writeFileSync(bytes(`${folder.root}/d\xe9/caf\xe9`), "hit\n");
  expect(await lines("hit")).toEqual(["d\ufffd/caf\ufffd:1:hit", "z:1:hit"]);
});

test("ignored and binary files are searched only when asked for", async () => {
  const ignored = { ".gitignore": "gen/\n*.log\n", "gen/a.ts": "hit\n", "b.log": "hit\n", ".git/x": "hit\n" };
  const { server, grep } = finding({ ...REPOSITORY, ...ignored, binary: "a b\0hit\n" });
  expect(await server.call("grep", { pattern: "hit" })).toMatchObject({
    files: [],
    notes: [/ignore/i, /binary/].map(expect.stringMatching),
  });
  expect(await grep("hit", { glob: "*.log" })).toEqual([]);
  expect(await grep("hit", { path: "gen" })).toEqual(["gen/a.ts"]);
  expect(await grep("hit", { path: "b.log", glob: "*.ts" })).toEqual(["b.log"]);
  expect(await grep("hit", { path: "binary" })).toEqual(["binary"]);
  expect(await grep("hit", { include_ignored: true })).toEqual(["b.log", "gen/a.ts"]);
});

test("glob and type narrow the files", async () => {
  const names = ["a.ts", "b.go", "src/c.test.ts", "src/d.js", "src/lib/e.ts"];
  const { folder, grep } = finding(Object.fromEntries(names.map((name) => [name, "x"])));
  symlinkSync("src", folder.path("link"));
  const cases = [
    [{ glob: `${folder.root}/src/*.ts` }, [2]],
    [{ glob: `*.ts,!${folder.root}/src/lib` }, [0, 2]],
    [{ glob: "*.js, b.go" }, [1, 3]],
    [{ glob: "a.ts,b.go" }, [0, 1]],
    [{ glob: "link/*.ts", path: "link" }, [2]],
    [{ glob: "*.ts" }, [0, 2, 4]],
    [{ glob: "/*.ts" }, [0]],
    [{ glob: "*.{go,js}" }, [1, 3]],
    [{ glob: "*.go,*.js" }, [1, 3]],
    [{ glob: "*.ts !*.test.ts" }, [0, 4]],
    [{ glob: "!src" }, [0, 1]],
    [{ glob: "src/*" }, [2, 3]],
    [{ glob: "src/**" }, [2, 3, 4]],
    [{ glob: "lib/*.ts", path: "src" }, [4]],
    [{ glob: "src/lib/*.ts", path: "src" }, [4]],
    [{ type: "go" }, [1]],
    [{ type: "ts", glob: "src/**" }, [2, 4]],
  ];
  for (const [asked, at] of cases) expect([asked, await grep("x", asked)]).toEqual([asked, at.map((i) => names[i])]);
});

test.each([
  [{ pattern: "a(" }, "unclosed group"],
  [{ pattern: "a\\nb" }, "multiline: true"],
  [{ pattern: "(?<=a)b" }, "look-around"],
  [{ pattern: "a\0" }, "NUL"],
  [{ pattern: "a".repeat(200_000) }, "bytes"],
  [{ pattern: "a", type: "nope" }, "unrecognized file type"],
  [{ pattern: "a", glob: "*.{ts" }, "never closes"],
  [{ pattern: "a", encoding: "nope" }, "WHATWG"],
])("bad arguments are refused with the reason (%#)", async (asked, reason) => {
  const { server } = finding();
  expect(await server.fail("grep", asked)).toMatchObject({
    code: "invalid_arguments",
    message: expect.stringContaining(reason),
  });
});

test("a glob may be one name with spaces or commas", async () => {
  const { grep } = finding({ "Smith, J.md": "x", "final draft.md": "x", "other.md": "x" });
  expect(await grep("x", { glob: "Smith, J.md" })).toEqual(["Smith, J.md"]);
  expect(await grep("x", { glob: "final *.md" })).toEqual(["final draft.md"]);
});

test("notes name the argument that the caller lacked", async () => {
  const { server } = finding({ a: bytes("caf\xe9\n") });
  const notes = async (params) => (await server.call("grep", params)).notes.join();
  expect(await notes({ pattern: "café" })).toContain("pass encoding");
  expect(await notes({ pattern: "tea" })).not.toContain("encoding");
  expect(await notes({ pattern: "caf", context: 2 })).toContain("output_mode");
});

test("any number of globs may be separated by spaces, and an extension is a type", async () => {
  const { grep } = finding({ "a.ts": "x", "b.tsx": "x", "c.g": "x", "package.json": "x" });
  expect(await grep("x", { glob: "*.a *.b *.c *.d *.e *.f *.g package.json" })).toEqual(["c.g", "package.json"]);
  for (const type of ["tsx", ".tsx"]) expect(await grep("x", { type })).toEqual(["b.tsx"]);
  expect(await grep("x", { type: "jsx" })).toEqual([]);
});
