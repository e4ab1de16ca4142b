import { expect, test } from "bun:test";
import { readdirSync, statSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { compoundFile, eml } from "../support/samples/legacy.ts";
import { docx, wordParagraph } from "../support/samples/office.ts";
import { pdf, textAt } from "../support/samples/pdf.ts";
import { scratch } from "../support/scratch.ts";
import { connect, serve } from "../support/server.ts";

const word = docx(wordParagraph("first") + wordParagraph("a walrus in Word"));
const FILES = {
  "a.docx": word,
  "b.pdf": pdf([textAt(72, 700, "cover"), `${textAt(72, 700, "top")} ${textAt(72, 680, "a walrus on paper")}`]),
  "c.eml": eml("Hello", "a walrus by mail"),
  "copy/a.docx": word,
  "d.log.gz": gzipSync("one\na walrus packed\n"),
  "e.txt": "a walrus in text\n",
};
const WALRUS = { pattern: "walrus", documents: true, output_mode: "content" };

test("grep finds text in documents, at the lines that a read gives, and names those it cannot open", async () => {
  const { server, folder } = serve({
    ...FILES,
    "bad.docx": word.subarray(0, 99),
    "lock.xlsx": compoundFile({ EncryptedPackage: "x" }),
  });
  const { matches, notes } = await server.call("grep", WALRUS);
  expect(matches.map(({ path }) => path)).toEqual(Object.keys(FILES).map(folder.path));
  expect(matches[1].page).toBe(2);
  expect(notes.sort()).toEqual(["Not searched, damaged: bad.docx.", "Not searched, password-protected: lock.xlsx."]);
  expect((await server.fail("edit_file", { file_path: "c.eml", old_string: "Sales", new_string: "x" })).code).toBe(
    "not_read",
  );
  for (const { path, line, page, mode, text } of matches) {
    const args = { file_path: path, offset: line, limit: 1, pages: page?.toString(), mode, style: "raw" };
    expect((await server.call("read_file", args)).content).toBe(`${text}\n`);
  }
  expect((await server.call("grep", { ...WALRUS, output_mode: "count" })).counts).toHaveLength(6);
  expect((await server.call("grep", { ...WALRUS, output_mode: "tally" })).tally).toEqual([
    { text: "walrus", count: 6 },
  ]);
  expect((await server.call("grep", { ...WALRUS, pattern: "Message-ID" })).matches).toMatchObject([{ line: 3 }]);
});

test("without the flag, a named document is searched, and an empty result points to the flag", async () => {
  const { server } = serve(FILES);
  expect((await server.call("grep", { pattern: "walrus", path: "a.docx" })).files).toHaveLength(1);
  expect((await server.call("grep", { pattern: "in Word" })).notes.join()).toMatch(/5 documents.*documents: true/);
});

test("search_local ranks documents, and a hit's match_id opens its page", async () => {
  const { server, folder } = serve(FILES);
  const [hit] = (await server.call("search_local", { query: "walrus on paper", documents: true })).results;
  expect(hit).toMatchObject({ path: folder.path("b.pdf"), page: 2 });
  const read = await server.call("read_file", { match_id: hit.match_id, context_before: 0, context_after: 0 });
  expect(read.content).toContain("on paper");
});

test("processes share the cache, which follows changes and which no tool sees", async () => {
  const folder = scratch(FILES);
  const [one, two] = [1, 2].map(() => connect(folder, ["--state-dir", folder.path("state")]));
  const cache = "state/cache/documents";
  const inodes = () => readdirSync(folder.path(cache)).map((name) => statSync(folder.path(`${cache}/${name}`)).ino);
  const first = await one.call("grep", WALRUS);
  const before = inodes();
  expect(await two.call("grep", WALRUS)).toEqual(first);
  expect([first.matches.length, inodes()]).toEqual([6, before]);
  folder.write("a.docx", docx(wordParagraph("a seal")));
  expect((await two.call("grep", WALRUS)).matches).toHaveLength(5);
  const file_path = `${cache}/${readdirSync(folder.path(cache))[0]}`;
  expect((await one.fail("read_file", { file_path })).code).toBe("denied");
  expect((await one.fail("write_file", { file_path: `${cache}/x`, content: "" })).code).toBe("denied");
});
