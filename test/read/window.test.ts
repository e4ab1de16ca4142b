import { expect, test } from "bun:test";
import fc from "fast-check";
import { countingBuffer, countLf } from "../../src/text/count-lf.ts";
import { codecFor } from "../../src/text/encoding.ts";
import { memorySource } from "../../src/text/source.ts";
import { numberedRow } from "../../src/text/styles.ts";
import { TextSource } from "../../src/text/text-source.ts";
import { readWindow, tailRange } from "../../src/text/window.ts";

const pace = () => undefined;
const piece = fc.tuple(
  fc.constantFrom("a", "é", "😀", "\u0a0a", "\n", "\r\n", "\r", "line\n"),
  fc.constantFrom(1, 1, 3, 5461, 16383),
);
const texts = fc
  .array(piece, { maxLength: 8 })
  .map((pieces) => pieces.map(([text, times]) => text.repeat(times)).join(""));
const encodings = fc.constantFrom(
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
);
const linesOf = (text) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Without `whole`, the source behaves like a large file. */
function sourceOf(bytes, inMemory) {
  const { size, read, whole } = memorySource(bytes);
  return new TextSource({ size, read, whole: inMemory ? whole : undefined }, codecFor(bytes));
}

test("raw pages, followed to the end, add up to the text and keep the budget", async () => {
  const property = fc.asyncProperty(
    texts,
    encodings,
    fc.boolean(),
    fc.integer({ min: 5000, max: 70_000 }),
    async (text, encode, inMemory, budget) => {
      const source = sourceOf(encode(text), inMemory);
      let all = "";
      for (let start = 1, column = 1; start !== null; ) {
        const page = await readWindow(source, [{ start, end: Number.POSITIVE_INFINITY }], {
          style: "raw",
          budget,
          column,
          pace,
        });
        expect(Buffer.byteLength(page.content)).toBeLessThanOrEqual(budget);
        all += page.content;
        [start, column] = [page.nextOffset, page.nextColumn ?? 1];
      }
      expect(all === text).toBe(true);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("any line, from either end, is the one that splitting gives", async () => {
  const property = fc.asyncProperty(texts, encodings, fc.boolean(), fc.nat(), async (text, encode, inMemory, pick) => {
    const lines = linesOf(text);
    const index = pick % (lines.length + 1);
    const options = { style: "raw", budget: 1e7, column: 1, pace };
    const source = sourceOf(encode(text), inMemory);
    expect((await readWindow(source, [{ start: index + 1, end: index + 1 }], options)).content).toBe(
      lines[index] ?? "",
    );
    const tail = await readWindow(source, [await tailRange(source, index + 1, options)], options);
    expect(tail.content === lines.slice(-index - 1).join("")).toBe(true);
  });
  await fc.assert(property, { seed: 2, numRuns: 150 });
});

test("numbered pages keep the budget, and add up to the rows that the lines give one by one", async () => {
  const parts = fc.tuple(
    fc.constantFrom("a", "é", "😀", "\t", "\0", "\x1b", "\x85", "\n", "\r\n", "\r", "\tline\n"),
    fc.constantFrom(1, 1, 1, 40, 1999, 2000, 2001),
  );
  const property = fc.asyncProperty(
    fc.array(parts, { maxLength: 20 }),
    fc.constantFrom("visible", "plain"),
    fc.integer({ min: 15_000, max: 40_000 }),
    async (pieces, style, budget) => {
      const text = pieces.map(([each, times]) => each.repeat(times)).join("");
      const source = sourceOf(Buffer.from(text), true);
      const pages = [];
      for (let start = 1; start !== null; ) {
        const page = await readWindow(source, [{ start, end: start + 2500 }], { style, budget, column: 1, pace });
        expect(Buffer.byteLength(page.content)).toBeLessThanOrEqual(budget);
        pages.push(page.content);
        start = page.nextOffset;
      }
      const rows = linesOf(text).map((line, index) => {
        const ending = /\r?\n$/.exec(line)?.[0] ?? "";
        const whole = { text: line.slice(0, line.length - ending.length), ending, skipped: 0, omitted: 0 };
        return numberedRow(whole, index + 1, style).text;
      });
      expect(pages.join("\n") === rows.join("\n")).toBe(true);
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 100 });
});

test("the SIMD count agrees with a plain one at any length", () => {
  const property = fc.property(fc.uint8Array({ max: 12, minLength: 1 }), fc.nat(140_000), (pattern, length) => {
    const bytes = Buffer.alloc(length, pattern);
    const inPlace = countingBuffer().subarray(0, bytes.copy(countingBuffer(), 0, 0, length & ~63));
    for (const each of [bytes, inPlace]) expect(countLf(each)).toBe(each.filter((byte) => byte === 10).length);
  });
  fc.assert(property, { seed: 3 });
});
