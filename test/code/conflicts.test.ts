import { expect, test } from "bun:test";
import { numberedLines } from "../support/scratch.ts";
import { serve } from "../support/server.ts";

const PLAIN = "<<<<<<< HEAD\na\nb\n=======\nc\n>>>>>>> topic\n";
const DIFF3 = "<<<<<<< HEAD\na\n||||||| 1a2b3c\n=======\nc\n>>>>>>> topic\n";

async function conflictsIn(text, more) {
  return serve({ f: text }).server.call("read_file", { file_path: "f:conflicts", ...more });
}

test.each([
  ["LF", (text) => text],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["a BOM and no final newline", (text) => `\ufeff${text.trimEnd()}`],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("each block is one line, in a file with %s", async (_, save) => {
  expect(await conflictsIn(save(`${PLAIN}between\n${DIFF3}`))).toMatchObject({
    kind: "conflicts",
    total_lines: 13,
    content:
      "1\tconflict at lines 1-6: ours 2 lines (HEAD), theirs 1 line (topic)\n" +
      "8\tconflict at lines 8-13: ours 1 line (HEAD), base 0 lines (1a2b3c), theirs 1 line (topic)\n" +
      "Read them with f:1-6,8-13",
  });
});

test("only complete blocks count", async () => {
  const strays =
    "Title\n=======\n>>>>>>> x\n<<<<<<< no middle\n>>>>>>> x\n <<<<<<< indented\n<<<<<<< no end\n=======\n";
  expect((await conflictsIn(`${strays}${PLAIN}<<<<<<< open\n=======\n`)).content).toMatch(
    /^9\tconflict at lines 9-14.*\nRead them with f:9-14$/,
  );
  expect(await conflictsIn(strays)).toMatchObject({
    content: "",
    notes: [expect.stringContaining("line 3 (>>>>>>> x), line 4")],
  });
});

test("longer markers make a block, but not inside another", async () => {
  const longer = PLAIN.replace(/^([<=>])/gm, "$1$1$1");
  const { content } = await conflictsIn(`${longer}<<<<<<<\n|||||||\n${longer}=======\n>>>>>>>\n`);
  expect(content.match(/\d+-\d+(?=:)/g)).toEqual(["1-6", "7-16"]);
});

test("conflicts are found past the line limit, and paged", async () => {
  const text = numberedLines(5000) + PLAIN.repeat(3);
  expect(await conflictsIn(text, { max_output_bytes: 210 })).toMatchObject({ next_offset: 5013, truncated: true });
  expect((await conflictsIn(text, { offset: 5013 })).content).toStartWith("5013\tconflict at lines 5013-5018");
});

test("a marker in no complete block is named, but a heading's underline is not", async () => {
  expect((await conflictsIn("a\n>>>>>>> topic\nb\n=======\n")).notes).toEqual([
    "Markers in no complete conflict: line 2 (>>>>>>> topic), line 4 (=======).",
  ]);
  expect((await conflictsIn("Example\n=======\n>>>>>>>>>>>>\n")).notes).toEqual(["The file has no merge conflicts."]);
});

test("the last line is a selector that reads every block", async () => {
  const { server } = serve({ f: `a\n${PLAIN}b\n${PLAIN}` });
  const { content } = await server.call("read_file", { file_path: "f", mode: "conflicts" });
  const blocks = await server.call("read_file", { file_path: content.split(" ").at(-1), style: "plain" });
  expect(blocks.content.match(/^\d+(?=\t)/gm).join()).toBe("2,3,4,5,6,7,9,10,11,12,13,14");
});

test("a folder's conflicts cover the files that grep sees, which can then be resolved", async () => {
  const files = {
    "d/a": PLAIN,
    "d/b.md": "Title\n=======\n",
    c: ">>>>>>> x\n",
    e: DIFF3,
    skipped: PLAIN,
    denied: PLAIN,
  };
  const { folder, server } = serve({ ...files, ".ignore": "skipped" }, ["--deny", "denied"]);
  const read = (more) => server.call("read_file", { file_path: ".", mode: "conflicts", ...more });
  const { kind, content, notes } = await read();
  expect([kind, ...notes]).toEqual(["conflicts", "The folder has 2 merge conflicts."]);
  expect(content).toMatch(/^c\nMarkers in no .*line 1.*\nd\/a:1-6\n1\tconflict at .*\ne:1-6\n1\tconflict at .*$/);
  expect(await read({ offset: 2, limit: 1 })).toMatchObject({
    content: expect.stringMatching(/^d\/a.*\n.*$/),
    next_offset: 3,
  });
  await server.call("edit_file", { file_path: "d/a", command: "resolve_conflict", take: "theirs" });
  expect(folder.text("d/a")).toBe("c\n");
  expect((await server.call("read_file", { file_path: "d:conflicts" })).notes).toEqual([
    "The folder has no merge conflicts.",
  ]);
});

function resolving(text) {
  const { folder, server } = serve({ f: text }, ["--allow-unread"]);
  const args = (more) => ({ file_path: "f", command: "resolve_conflict", take: "ours", ...more });
  return {
    folder,
    server,
    resolve: (more) => server.call("edit_file", args(more)),
    fail: (more) => server.fail("edit_file", args(more)),
  };
}

const FULL = "<<<<<<< HEAD\no\n||||||| old\nb\n=======\nt\n>>>>>>> topic\n";

test.each([
  ["ours", "o\n"],
  ["theirs", "t\n"],
  ["both", "o\nt\n"],
  ["base", "b\n"],
])("take %s resolves every block, however the file is saved", async (take, kept) => {
  for (const save of [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text.trimEnd().replaceAll("\n", "\r\n")}`),
    (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    (text) => Buffer.from(text.replace(/^o$/gm, "\xe9"), "latin1"),
  ]) {
    const { folder, resolve } = resolving(save(`${FULL}${FULL}x\n${FULL}`));
    await resolve({ take });
    expect(folder.bytes("f")).toEqual(save(`${kept}${kept}x\n${kept}`));
  }
});

test("start_line is any line of one block, and a batch takes a side for each", async () => {
  const { folder, server, resolve } = resolving(FULL + DIFF3 + FULL);
  await resolve({ start_line: 13, take: "base" });
  expect(folder.text("f")).toBe(FULL + FULL);
  await server.call("read_file", { file_path: "f" });
  const edits = [1, 9].map((start_line) => ({
    command: "resolve_conflict",
    start_line,
    take: start_line > 1 ? "ours" : "theirs",
  }));
  await server.call("edit_file", { file_path: "f", edits });
  expect(folder.text("f")).toBe("t\no\n");
});

test.each([
  ["no conflict", ">>>>>>> x\n", {}, "no_match", "line 1"],
  ["a line outside", `x\n${PLAIN}`, { start_line: 1 }, "no_match", "2-7"],
  ["no base", FULL + PLAIN, { take: "base" }, "invalid_arguments", "8-13 has no base"],
  ["no take", PLAIN, { take: undefined }, "invalid_arguments", "needs take"],
  ["two dividers", PLAIN.replace("b\n", "=======\n"), {}, "ambiguous_match", "lines 3, 4"],
])("with %s, nothing is resolved", async (_, text, more, code, cause) => {
  const { folder, fail } = resolving(text);
  expect(await fail(more)).toMatchObject({ code, message: expect.stringContaining(cause) });
  expect(folder.text("f")).toBe(text);
});
