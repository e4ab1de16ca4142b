import { expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { bytes, numberedLines } from "../support/scratch.ts";
import { finding, TRACE, warm, writeMany } from "./support.ts";

test("a hit has the file's revision, and an id that follows its line", async () => {
  const text = `${numberedLines(50)}  the Needle(1)\nend\n`;
  const { folder, server } = finding({ f: text });
  const [hit] = (await server.call("search_local", { query: "NEEDLE(" })).results;
  expect(hit).toEqual({
    path: folder.path("f"),
    match_id: expect.stringMatching(/^match-[0-9a-f]{8}$/),
    line: 51,
    revision: `sha256:${createHash("sha256").update(text).digest("hex").slice(0, 16)}`,
    snippet: "the Needle(1)",
  });
  expect((await server.fail("read_file")).code).toBe("no_last_file");
  folder.write("f", `new\n${text}`);
  const read = await server.call("read_file", { match_id: hit.match_id, context_before: 0, context_after: 0 });
  expect(read.content).toBe("52\t  the Needle(1)$");
});

test.each([
  ["z.ts", "export async function loadUser(id: string) {"],
  ["z.ts", "export const loadUser = (id) => id;"],
  ["z.ts", "  loadUser(id: string): User {"],
  ["z.js", "  loadUser: function (id) {"],
  ["z.py", "    def loadUser(self):"],
  ["z.py", "LoadUser = 3"],
  ["z.go", "func (s *Store) LoadUser(id int) error {"],
  ["z.go", "type LoadUser struct {"],
  ["z.rs", "pub(crate) fn loadUser<T>(id: T) {"],
  ["z.c", "static struct user *loadUser(int id)"],
  ["z.c", "#define LOADUSER 1"],
  ["z.java", "    public static List<User> loadUser(int id)"],
  ["z.rb", "class LoadUser"],
])("the definition in %s, %j, ranks above uses", async (name, definition) => {
  const uses = "// function loadUser(id) is below\nx = loadUser(1);\nif (loadUser(2)) {\n  return loadUser(3)\n";
  const { found } = finding({ "a.ts": uses, [`deep/${name}`]: `${uses.repeat(30)}${definition}\r\n` });
  expect(await found("loadUser")).toEqual([`deep/${name}:121`, "a.ts:2"]);
});

test("the phrase ranks above its words apart, and those above one of them", async () => {
  const { server, found, folder } = finding({
    "a-apart": "retry\nlater\nthe budget, or retry\n",
    "b-one-word": "retry\n",
    "retry/budget.png": "\0",
    "z/phrase": "x\n// Retry  budget\n",
  });
  expect(await found("retry budget")).toEqual(["z/phrase:2", "a-apart:3", "retry/budget.png", "b-one-word:1"]);
  const { results } = await server.call("search_local", { query: "budget.png" });
  expect(results).toEqual([{ path: folder.path("retry/budget.png") }]);
  expect((await server.call("search_local", { query: "retry budget", limit: 3 })).truncated).toBe(true);
  expect((await server.call("search_local", { query: "retry budget", limit: 4 })).truncated).toBe(false);
  expect(await found("retry", { glob: "z/*" })).toEqual(["z/phrase:2"]);
  expect(await found("retry", { path: "b-one-word" })).toEqual(["b-one-word:1"]);
});

test("gives hits in any encoding, and in a line of any length", async () => {
  const { server } = finding({
    long: `${"x ".repeat(400_000)}ÜBER all`,
    utf16: Buffer.from("\ufeffa\r\nüber\r\n", "utf16le"),
    latin: bytes("a\nb\n\xfcber\n"),
  });
  const search = async (more) => (await server.call("search_local", { query: "über", ...more })).results;
  expect(await search()).toMatchObject([
    { line: 2, snippet: "über" },
    { line: 1, snippet: expect.stringMatching(/x ÜBER all$/) },
  ]);
  const [{ match_id }] = await search({ encoding: "latin1", path: "latin" });
  expect((await server.call("read_file", { match_id })).content).toEndWith("3\tüber$");
});

test("an empty query is refused", async () => {
  expect((await finding().server.fail("search_local", { query: " " })).code).toBe("invalid_arguments");
});

test("a folder's path finds the files in it, but a bare folder name does not", async () => {
  const { found } = finding({ "src/lib/a.ts": "", "src/b.ts": "" });
  expect(await found("src/lib")).toEqual(["src/lib/a.ts"]);
  expect(await found("src")).toEqual([]);
});

test("words count inside identifiers and in other forms, and need not all be there", async () => {
  const { found } = finding({
    "net/jar.go": "package net\n\nfunc parseCookie(line string) {\n}\n",
    "net/server.go": "package net\n\ntype WebSocketServer struct {\n}\n",
    "net/other.go": "package net\n",
  });
  expect(await found("how are http cookies parsed")).toEqual(["net/jar.go:3"]);
  expect(await found("cookies")).toEqual(["net/jar.go:3"]);
  expect(await found("parse_cookie")).toEqual(["net/jar.go:3"]);
  expect(await found("websocket upgrade")).toEqual(["net/server.go:3"]);
  expect(await found("rseCook")).toEqual(["net/jar.go:3"]);
});

test("source ranks above tests, vendored code and prose, unless the query asks for them", async () => {
  const names = ["a/vendor/x.py", "a/x.md", "a/x_test.py", "z/x.py"];
  const { found } = finding(Object.fromEntries(names.map((name) => [name, "retry(budget)\n"])));
  expect((await found("retrying budgets"))[0]).toBe("z/x.py:1");
  expect((await found("tests of retrying budgets"))[0]).toBe("a/x_test.py:1");
});

test("Class.method finds that class's method", async () => {
  const classes = (...names) => names.map((name) => `class ${name}:\n    def add(self):\n        pass\n`).join("");
  const { found } = finding({
    "a.py": `${classes("List")}Cart.add(1)\n`,
    "b.py": classes("Bag", "Cart", "Set"),
    "c.go": "func (b *Bag) Put() {\n}\nfunc (s *Shelf) Put() {\n}\n",
  });
  expect((await found("Cart.add"))[0]).toBe("b.py:5");
  expect(await found("Shelf.Put")).toEqual(["c.go:3"]);
});

test("text in any script is found, in either Unicode form", async () => {
  const { found } = finding({
    zh: "x\n// 解析请求中的会话标识\n",
    ru: "// Разбор заголовков\n",
    fr: "// le cafe\u0301 noir\n",
  });
  expect(await found("如何解析会话")).toEqual(["zh:2"]);
  expect(await found("разбор запроса")).toEqual(["ru:1"]);
  expect(await found("caf\u00e9")).toEqual(["fr:1"]);
});

test("a word that occurs nowhere gives no results, but near names", async () => {
  const { server } = finding({ a: "function parseCookie(header) {}\n" });
  expect(await server.call("search_local", { query: "parseCokie" })).toMatchObject({
    results: [],
    notes: ["Near names: parseCookie."],
  });
  expect((await server.call("search_local", { query: "parseHeader" })).results).toEqual([]);
});

test("a query of thousands of words is cut, with a note, and one of punctuation is plain text", async () => {
  const { server, found } = finding({ a: "needle\n", b: "x => y\n" });
  for (const count of [5000, 50_000]) {
    const query = `needle ${Array.from({ length: count }, (_, at) => `w${at}`).join(" ")}`;
    const { results, notes } = await server.call("search_local", { query });
    expect([results.length, notes]).toEqual([1, [expect.stringContaining("only its start")]]);
  }
  expect(await found("=>")).toEqual(["b:1"]);
  expect(await found("a.".repeat(20_000))).toEqual([]);
});

test("a short name in thousands of files finds its declaration first, with the index and without", async () => {
  const { folder, server, found } = finding({ "z/log.c": "int err(int code) {\n}\n" }, [], { env: TRACE });
  writeMany(folder, "uses", 2100, "\terr = run();\n");
  const scanned = await found("err");
  expect(scanned[0]).toBe("z/log.c:1");
  await warm(server);
  expect(await found("err")).toEqual(scanned);
}, 30_000);

test("advises a higher limit only if the limit cut the result", async () => {
  const { folder, server } = finding({}, ["--max-output-bytes", "2000"]);
  writeMany(folder, "d", 40, `needle ${"word ".repeat(40)}\n`);
  const header = async (limit) => (await server.text("search_local", { query: "needle", limit })).split("\n")[0];
  expect(await header(2)).toBe("2 results | truncated; raise limit or narrow the query");
  expect(await header(30)).toEndWith("truncated by the output budget; narrow the query");
});
