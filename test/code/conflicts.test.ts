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
      "8\tconflict at lines 8-13: ours 1 line (HEAD), base 0 lines (1a2b3c), theirs 1 line (topic)",
  });
});

test("only complete blocks count", async () => {
  const strays =
    "Title\n=======\n>>>>>>> x\n<<<<<<< no middle\n>>>>>>> x\n <<<<<<< indented\n<<<<<<< no end\n=======\n";
  expect((await conflictsIn(`${strays}${PLAIN}<<<<<<< open\n=======\n`)).content).toMatch(
    /^9\tconflict at lines 9-14[^\n]*$/,
  );
  expect(await conflictsIn(strays)).toMatchObject({ content: "", notes: ["The file has no merge conflicts."] });
});

test("longer markers make a block, but not inside another", async () => {
  const longer = PLAIN.replace(/^([<=>])/gm, "$1$1$1");
  const { content } = await conflictsIn(`${longer}<<<<<<<\n|||||||\n${longer}=======\n>>>>>>>\n`);
  expect(content.match(/\d+-\d+/g)).toEqual(["1-6", "7-16"]);
});

test("conflicts are found past the line limit, and paged", async () => {
  const text = numberedLines(5000) + PLAIN.repeat(3);
  expect(await conflictsIn(text, { max_output_bytes: 170 })).toMatchObject({ next_offset: 5013, truncated: true });
  expect((await conflictsIn(text, { offset: 5013 })).content).toStartWith("5013\tconflict at lines 5013-5018");
});
