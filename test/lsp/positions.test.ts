import { expect, test } from "bun:test";
import fc from "fast-check";
import { addedErrors } from "../../src/lsp/added-errors.ts";
import { Document } from "../../src/lsp/document.ts";

const SEED = { seed: 7, numRuns: 200 };

test("a position finds its character among emoji, any line endings and any BOM", () => {
  const word = fc.string({ unit: fc.constantFrom("a", "é", "😀", "\t"), minLength: 1 });
  const lines = fc.array(fc.tuple(word, fc.constantFrom("\n", "\r\n", "\r")));
  const saved = fc.constantFrom(["", "utf8"], ["\ufeff", "utf8"], ["\ufeff", "utf16le"]);
  const holds = (above, before, [bom, encoding]) => {
    const document = new Document("f", Buffer.from(`${bom}${above.flat().join("")}${before}X\r\nlast`, encoding));
    const [position, index] = [{ line: above.length, character: before.length }, document.text.indexOf("X")];
    expect(document.indexAt(position)).toBe(index);
    expect(document.positionAt(index)).toEqual(position);
    expect(document.indexAt({ ...position, character: 999 })).toBe(index + 1);
    const ourLines = document.text.slice(0, index).split("\n");
    expect(document.placeOf(position)).toMatchObject({
      line: ourLines.length,
      column: [...ourLines.at(-1)].length + 1,
    });
  };
  fc.assert(fc.property(lines, word, saved, holds), SEED);
});

test("old errors account for themselves wherever their lines have gone, and for no others", () => {
  const error = (lineText) => fc.record({ message: fc.constantFrom("x", "y"), column: fc.nat(2), lineText });
  const [old, fresh] = [fc.array(error(fc.constantFrom("p", "q"))), fc.array(error(fc.constant("new")))];
  const holds = (before, added) => {
    const moved = before.map((each) => ({ ...each, line: 99 })).toReversed();
    expect(addedErrors(before, [...added, ...moved])).toEqual(added);
  };
  fc.assert(fc.property(old, fresh, holds), SEED);
});
