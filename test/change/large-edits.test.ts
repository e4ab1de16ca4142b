// The shortcuts that keep large edits quick must give what the plain way gives.

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { changedBlocks, lengthOf } from "../../src/edit/changed-blocks.ts";
import { endingsIn, withEndings } from "../../src/edit/line-endings.ts";
import { applySplices, spliceBetween } from "../../src/edit/splice.ts";
import { TextSearch } from "../../src/edit/text-search.ts";
import { sortPaced } from "../../src/pace.ts";
import { Codec, UTF8 } from "../../src/text/encoding.ts";
import { numberedLines } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const pace = () => undefined;

test("an indexed search finds what indexOf does, also across segments and in repetitive text", () => {
  const text = `${numberedLines(12_000, "é€ ")}${"ab".repeat(40_000)}${numberedLines(5000)}`;
  const search = new TextSearch(text);
  for (let scan = 0; scan < 40; scan++) expect(search.indexOf("not there", 0)).toBe(-1);
  const nearSeam = fc
    .tuple(fc.nat(3), fc.nat(600))
    .map(([segment, offset]) => Math.max(0, segment * 65_280 + offset - 300));
  const place = fc.oneof(fc.nat(text.length - 1), nearSeam);
  const property = fc.property(
    place,
    fc.integer({ min: 1, max: 400 }),
    fc.oneof(fc.constant(0), place),
    (at, length, from) => {
      const needle = text.slice(at, at + length);
      for (const each of [needle, `${needle}7`]) expect(search.indexOf(each, from)).toBe(text.indexOf(each, from));
    },
  );
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

test("the blocks of a long file rebuild its new version, and hold only the changed lines", async () => {
  const lines = numberedLines(45_000).split(/(?<=\n)/);
  const size = fc.constantFrom(0, 1, 3, 300, 22_000);
  const changes = fc.array(fc.tuple(fc.nat(45_000), size, size), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(changes, fc.boolean(), async (edits, wide) => {
    let edited = lines;
    for (const [at, removed, added] of edits)
      edited = edited.toSpliced(at, removed, numberedLines(added, `new ${at} `));
    const codec = wide ? new Codec("utf-16le") : UTF8;
    const [before, after] = [lines, edited].map((each) => Buffer.from(each.join(""), wide ? "utf16le" : "utf8"));
    const blocks = [...changedBlocks(before, after, [spliceBetween(before, after, codec.newline.length)], codec)];
    const splices = blocks.map(({ start, removed, added }) => ({
      start,
      end: start + lengthOf(removed),
      bytes: Buffer.from(added.join(""), "latin1"),
    }));
    expect((await applySplices(before, splices, pace)).equals(after)).toBe(true);
    if (edits.some(([, removed, added]) => removed + added > 600)) return;
    const atMost = edits.reduce((sum, [, removed]) => sum + removed, 0);
    expect(blocks.flatMap(({ removed }) => removed).length).toBeLessThanOrEqual(atMost);
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
}, 30_000);

test("a long file that gains a first and a last line has a short stale diff, and can be rebased", async () => {
  const body = numberedLines(100_000);
  const { folder, server } = serve({ f: body });
  await server.call("read_file", { file_path: "f", limit: 1 });
  folder.write("f", `first\n${body}last\n`);
  const edit = { file_path: "f", old_str: "line 50000\n", new_str: "middle\n" };
  const { diff } = await server.fail("edit_file", edit);
  expect(diff.match(/^[-+]\w.*/gm)).toEqual(["+first", "+last"]);
  await server.call("edit_file", { ...edit, rebase: true });
  expect(folder.text("f")).toBe(`first\n${body.replace(edit.old_str, edit.new_str)}last\n`);
});

test("hundreds of hunks whose @@ text is part of a line each find their own place", async () => {
  const each = (make) => Array.from({ length: 300 }, (_, index) => make(index)).join("");
  const { folder, server } = serve({ f: each((index) => `def f${index}():\r\n  pass\r\n`) }, ["--allow-unread"]);
  const patch = each((index) => `@@ f${index}(\n-  pass\n+  return ${index}\n`);
  await server.call("edit_file", { file_path: "f", command: "patch", patch });
  expect(folder.text("f")).toBe(each((index) => `def f${index}():\r\n  return ${index}\r\n`));
});

test("a paced sort gives what toSorted does, and is as stable", async () => {
  const byKey = (a, b) => a.key - b.key;
  const property = fc.asyncProperty(fc.nat(70_000), fc.integer({ min: 1, max: 100_000 }), async (length, modulus) => {
    const items = Array.from({ length }, (_, index) => ({ key: (index * 7) % modulus }));
    const [sorted, expected] = [await sortPaced(items, byKey, pace), items.toSorted(byKey)];
    expect(sorted.length === length && sorted.every((item, index) => item === expected[index])).toBe(true);
  });
  await fc.assert(property, { seed: 7, numRuns: 20 });
});

test("line endings are found and converted wherever the parts of a long text meet", async () => {
  for (const start of ["", "a"]) {
    const text = start + "\r\n".repeat(150_000);
    expect([await endingsIn(text, pace), await endingsIn(`${text}\n`, pace)]).toEqual(["\r\n", "mixed"]);
    expect((await withEndings(text, "\n", pace)) === start + "\n".repeat(150_000)).toBe(true);
    expect((await withEndings(text, "\r\n", pace)) === text).toBe(true);
  }
});

test("a huge file with mixed endings keeps them, whether two lines are replaced or all", async () => {
  const lines = (word) =>
    Array.from({ length: 510_000 }, (_, index) => `${word}${index}${index % 3 ? "\r\n" : "\n"}`).join("");
  const { folder, server } = serve({ f: lines("é") }, ["--allow-unread"]);
  await server.call("edit_file", { file_path: "f", old_str: "é500000\né500001\n", new_str: "x\ny\n" });
  expect(folder.text("f") === lines("é").replace("é500000", "x").replace("é500001", "y")).toBe(true);
  const new_str = lines("😀").replaceAll("\r", "");
  await server.call("edit_file", {
    file_path: "f",
    command: "replace_lines",
    start_line: 1,
    end_line: 510_000,
    new_str,
  });
  expect(folder.text("f") === lines("😀")).toBe(true);
}, 60_000);

test.each([
  ["utf-8", Buffer.from("a😀")],
  ["utf-8", Buffer.from([0xff, 0xe2, 0x82, 0xc3, 0xa9])],
  ["shift_jis", Buffer.from([0x82, 0xa0, 0x83, 0x5c, 0xb1])],
])("an edit far along one line of %s finds its bytes", async (encoding, piece) => {
  const around = (middle) => Buffer.concat([...Array(200_000).fill(piece), Buffer.from(middle), piece]);
  const { folder, server } = serve({ f: around(" old ") }, ["--allow-unread"]);
  await server.call("edit_file", { file_path: "f", old_str: "old", new_str: "NEW!", encoding });
  expect(readFileSync(folder.path("f")).equals(around(" NEW! "))).toBe(true);
});

test.each(["x", "é"])("every match in a line too long for one message is replaced, after %s", async (first) => {
  const line = (make) => Array.from({ length: 30_000 }, (_, index) => `${first}${make(index)},{"match":`).join("");
  const { folder, server } = serve({ f: `${line((n) => `a${n}`)}\nb a1\n` }, ["--allow-unread"]);
  const { count } = await server.call("replace_in_files", { pattern: "a(\\d+)", replacement: "<$1>", match: "regex" });
  expect(count).toBe(30_001);
  expect(folder.text("f") === `${line((n) => `<${n}>`)}\nb <1>\n`).toBe(true);
});

test("too many edits, places in all of them, or lines of a patch are too_large", async () => {
  const { server } = serve({ f: "ab".repeat(1_000_001) }, ["--allow-unread"]);
  const { limits } = await server.call("server_info");
  const each = (old_str) => ({ old_str, new_str: "", replace_all: true });
  const errors = await Promise.all([
    server.fail("edit_file", { file_path: "f", edits: Array(limits.list_items + 1).fill(each("a")) }),
    server.fail("edit_file", { file_path: "f", edits: [each("a"), each("b")] }),
    server.fail("apply_patch", { patch: `--- f\n+++ f\n@@\n${"+\n".repeat(limits.patch_lines)}` }),
  ]);
  expect(errors).toMatchObject([
    { code: "too_large", argument: "edits" },
    { code: "too_large", edit_index: 1 },
    { code: "too_large" },
  ]);
}, 60_000);

test("a large notebook is edited, and refused, as a small one is", async () => {
  const cell = (source) => ({ cell_type: "raw", metadata: {}, source });
  const notebook = (last) =>
    `\ufeff${JSON.stringify({ cells: [cell("é😀".repeat(300_000)), cell(last)], nbformat: 4 })}`;
  const { folder, server } = serve({ "n.ipynb": notebook("old") }, ["--allow-unread"]);
  const edit = { file_path: "n.ipynb", new_source: "new" };
  expect((await server.fail("notebook_edit", { ...edit, cell_id: "none" })).code).toBe("not_found");
  await server.call("notebook_edit", { ...edit, cell_number: 1 });
  expect(readFileSync(folder.path("n.ipynb")).equals(Buffer.from(notebook("new")))).toBe(true);
});
