import { expect, test } from "bun:test";
import { createPace } from "../../src/pace.ts";
import { Delta, mergeIntoSegment, Segment } from "../../src/search/index/segment.ts";
import { TermIndex } from "../../src/search/index/term-index.ts";
import { prefixOf, stemOf, stemsOf, TermStream, termOf } from "../../src/search/index/terms.ts";
import { seeded } from "./random.ts";

const pace = createPace(new AbortController().signal);

const PIECES = [
  "parse",
  "HTTP",
  "Cookies",
  "URLs",
  "2",
  "123456",
  "_",
  " ",
  "\n",
  "é",
  "e\u0301",
  "日本語",
  "—",
  "x".repeat(40),
];

test("bytes give the terms of their text, wherever they are cut", () => {
  const random = seeded(1);
  for (let round = 0; round < 500; round++) {
    const text = random.some(12, () => random.pick(PIECES)).join("");
    const terms = [];
    const stream = new TermStream((term) => terms.push(term));
    for (let bytes = Buffer.from(text), size = 0; bytes.length > 0; bytes = bytes.subarray(size)) {
      size = 1 + random.below(9);
      stream.write(bytes.subarray(0, size));
    }
    stream.end();
    expect([text, terms]).toEqual([text, stemsOf(text).map(termOf)]);
  }
});

test("identifiers are split, and a scan's prefix finds every form of a stem", () => {
  expect(stemsOf("parseURLs max_retries")).toEqual(["pars", "url", "parseurl", "max", "retri"]);
  for (const forms of ["retry retries retried", "possible possibility", "hope hoping"]) {
    const words = forms.split(" ");
    expect(
      words.filter((word) => stemOf(word) === stemOf(words[0]) && word.startsWith(prefixOf(stemOf(word)))),
    ).toEqual(words);
  }
});

test("counts survive sealing, merging and the removal of files", async () => {
  const random = seeded(2);
  const memory = { bytes: 1e9 };
  const index = new TermIndex(memory, () => undefined, pace);
  const expected = new Map();
  const word = (number) => `q${number.toString(26).replace(/\d/g, (digit) => "qrtuvwxzkj"[digit])}x`;
  for (let file = 0; file < 120; file++) {
    const times = random.below(7) ** 3;
    const rare = Array.from({ length: 3000 }, (_, at) => word(file * 3000 + at)).join(" ");
    const writer = await index.open("f");
    await writer.write(Buffer.from(`needle ${rare} ${"needle ".repeat(times)}`));
    expected.set(writer.finish(file), times + 1);
    const gone = random.below(4 * (file + 1));
    if (expected.delete(gone)) index.remove(gone);
  }
  const counts = () => {
    const found = new Map();
    index.postingsOf(termOf("needl"), (file, count) => {
      if (index.owners[file] !== undefined) found.set(file, count + (found.get(file) ?? 0));
    });
    return found;
  };
  expect(memory.bytes).toBeLessThan(1e9);
  expect(counts()).toEqual(expected);
  await index.flush();
  expect(counts()).toEqual(expected);
});

test("a segment is whole in its bytes", async () => {
  const delta = new Delta();
  for (const file of [3, 3, 470_000]) delta.add(7, file);
  const { bytes } = await mergeIntoSegment([delta.sorted()], () => true, pace);
  const postings = [];
  new Segment(bytes.slice()).postingsOf(7, (...posting) => postings.push(posting));
  expect(postings).toEqual([
    [3, 2],
    [470_000, 1],
  ]);
});
