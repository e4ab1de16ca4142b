import { expect, test } from "bun:test";
import fc from "fast-check";
import picomatch from "picomatch";
import { BloomFilters, NgramSet } from "../../src/search/index/bloom-filters.ts";
import { requirementOf } from "../../src/search/index/required-text.ts";
import { globMatcher } from "../../src/search/path-matchers.ts";
import { excerptOfBytes, lineRows } from "../../src/search/ripgrep-output.ts";

const seeded = (numRuns) => ({ seed: 1, numRuns });
const joined = (pieces, maxLength) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((all) => all.join(""));

function meets(text, requirement) {
  if (typeof requirement === "string") return text.toLowerCase().includes(requirement.toLowerCase());
  const part = (each) => meets(text, each);
  return requirement.all ? requirement.all.every(part) : requirement.any.some(part);
}

test("text that a pattern matches meets its requirement", () => {
  const pieces = [
    "a",
    "b",
    "ab",
    "é",
    "\\.",
    ".",
    "?",
    "*",
    "+",
    "{0,1}",
    "{2}",
    "|",
    "(",
    "(?:",
    ")",
    "[ab]",
    "[^a]",
    "\\w",
    "\\x61",
  ];
  let narrowed = 0;
  const property = fc.property(
    joined(pieces, 7),
    fc.array(joined(["a", "b", "A", "é", "."], 6), { minLength: 10 }),
    (source, texts) => {
      let expression = /^\b$/;
      try {
        expression = new RegExp(source, "u");
      } catch {}
      const requirement = requirementOf({ source });
      const excluded = texts.filter((text) => !meets(text, requirement));
      narrowed += excluded.length;
      return !excluded.some((text) => expression.test(text));
    },
  );
  fc.assert(property, seeded(5000));
  expect(narrowed).toBeGreaterThan(5000);
});

test("filters select every file that holds a text, and none that was removed", () => {
  const property = fc.property(fc.array(fc.string({ unit: "grapheme" }), { minLength: 70, maxLength: 90 }), (texts) => {
    const [filters, grams] = [new BloomFilters({ bytes: 1e6 }), new NgramSet()];
    const files = texts.map((text) => ({ text, size: text.length }));
    for (const [index, file] of files.entries()) {
      grams.clear();
      grams.add(Buffer.from(file.text));
      const block = filters.add(file, grams.grams);
      if (index % 3 === 0) filters.remove(file, block);
    }
    return files.every(
      (file, index) => filters.select([...file.text].slice(1).join("")).includes(file) === index % 3 > 0,
    );
  });
  fc.assert(property, seeded(20));
});

test("the shortcut in front of a glob changes no answer", () => {
  const globs = joined(["a", "b", "/", "*", "**/", "?", "{a,b/a}", "[ab]", "[]a]", "\\*", ".x"], 4).filter(Boolean);
  const property = fc.property(
    globs,
    fc.array(joined(["a", "b", "/", "*", ".x"], 4), { minLength: 30, maxLength: 40 }),
    (glob, paths) => {
      fc.pre(!/\*\*\*/.test(glob));
      const [ours, plain] = [globMatcher(glob), picomatch.makeRe(glob, { dot: true })];
      return paths.every((path) => ours(path) === (plain.test(path) || path === glob));
    },
  );
  fc.assert(property, seeded(2000));
});

test("ripgrep's lines read the same however they are cut into chunks", () => {
  const half = fc
    .tuple(fc.constantFrom("a", "é😀", "\0"), fc.constantFrom(0, 5, 1500, 150_000))
    .map(([text, count]) => text.repeat(count));
  const property = fc.property(
    fc.array(fc.tuple(half, half), { maxLength: 3 }),
    fc.integer({ min: 3000, max: 70_000 }),
    (lines, size) => {
      const column = (before) => Buffer.byteLength(before) + 1;
      const output = Buffer.from(
        lines.map(([before, after]) => ["a\nb", 7, column(before), `${before}x${after}\r\n`].join("\0")).join(""),
      );
      const rows = [];
      const receive = lineRows((row) => !rows.push(row));
      for (let at = 0; at < output.length; at += size) receive(output.subarray(at, at + size));
      const whole = ([before, after]) => excerptOfBytes(Buffer.from(`${before}x${after}`), column(before) - 1);
      expect(rows).toEqual(lines.map((line) => ({ path: "a\nb", line: 7, ...whole(line) })));
    },
  );
  fc.assert(property, seeded(40));
});
