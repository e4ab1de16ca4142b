import { expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { bytes, numberedLines } from "../support/scratch.ts";
import { finding } from "./support.ts";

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

test("the phrase ranks above its words apart, and those above a name", async () => {
  const { server, found, folder } = finding({
    "a-apart": "retry\nlater\nthe budget, or retry\n",
    "b-one-word": "retry\n",
    "retry/budget.png": "\0",
    "z/tests/phrase.md": "x\n// Retry  budget\n",
  });
  expect(await found("retry budget")).toEqual(["z/tests/phrase.md:2", "a-apart:3", "retry/budget.png"]);
  const { results } = await server.call("search_local", { query: "budget.png" });
  expect(results).toEqual([{ path: folder.path("retry/budget.png") }]);
  expect((await server.call("search_local", { query: "retry budget", limit: 2 })).truncated).toBe(true);
  expect((await server.call("search_local", { query: "retry budget", limit: 3 })).truncated).toBe(false);
  expect(await found("retry", { glob: "*.md" })).toEqual(["z/tests/phrase.md:2"]);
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
