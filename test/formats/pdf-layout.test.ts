import { expect, test } from "bun:test";
import fc from "fast-check";
import { layOut } from "../../src/formats/pdf/layout.ts";
import { pdf, textAt } from "../support/samples/pdf.ts";
import { reader } from "./support.ts";

/** Text in a 10-point font whose characters are all 5 points wide. */
const span = (left, y, text) => ({ text, left, right: left + 5 * text.length, y, size: 10, spaced: false });
const stack = (left, top, texts) => texts.map((text, index) => span(left, top + 12 * index, text));
const linesOf = (spans) => layOut(spans).split("\n").filter(Boolean);

const LEDGER = [
  ["Date", "Payee", "Debit", "Credit", "Balance"],
  ["01/03", "Corner Bakery", "4.50", "", "95.50"],
  ["02/03", "Salary", "", "2,000.00", "2,095.50"],
  ["", "Interest", "", "0.12", "2,095.62"],
  ["09/03", "Rent", "800.00", "", ""],
];
const PROSE = [
  "This column of text runs on and on for",
  "several lines, each of which is about as",
  "wide as the others, and none of which is",
  "a part of any table that stands nearby,",
  "however level their baselines may be.",
];

test("a table keeps its rows and empty cells, whether it is drawn by rows or by columns", async () => {
  const cell = (row, column) =>
    LEDGER[row][column] ? textAt(72 + 90 * column, 700 - 13 * row, LEDGER[row][column]) : "";
  const indexes = [0, 1, 2, 3, 4];
  const { text } = reader({
    "rows.pdf": pdf([indexes.flatMap((row) => indexes.map((column) => cell(row, column))).join("")]),
    "columns.pdf": pdf([indexes.flatMap((column) => indexes.map((row) => cell(row, column))).join("")]),
  });
  for (const name of ["rows.pdf", "columns.pdf"]) {
    expect((await text(name)).split("\n").slice(1, -1)).toEqual(LEDGER.map((row) => row.join("\t")));
  }
});

test("figures stay under their headings, however the columns are aligned and drawn", () => {
  const figure = fc.option(fc.nat(9_999_999).map(String), { nil: "", freq: 4 });
  const rows = fc.array(fc.array(figure, { minLength: 4, maxLength: 4 }), { minLength: 4, maxLength: 12 });
  const alignments = fc.array(fc.constantFrom(0, 0.5, 1), { minLength: 5, maxLength: 5 });
  const property = fc.property(rows, alignments, fc.boolean(), (figures, aligned, byColumns) => {
    const body = figures.filter((row) => row.some(Boolean)).map((row, index) => [`Item ${index}`, ...row]);
    fc.pre(body.length >= 3);
    const grid = [["Name", "North", "East", "South", "West"], ...body];
    const cells = grid.flatMap((row, y) =>
      row.map((text, x) => ({ x, ...span(70 * x + aligned[x] * (50 - 5 * text.length), 13 * y, text) })),
    );
    const drawn = (byColumns ? cells.toSorted((a, b) => a.x - b.x) : cells).filter(({ text }) => text);
    expect(linesOf(drawn).map((line) => line.trimEnd())).toEqual(grid.map((row) => row.join("\t").trimEnd()));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a cell that wraps is joined into its row, and one that spans two rows goes to the first", () => {
  const wrapped = [
    ...[span(0, 0, "Name"), span(80, 0, "Meaning"), span(300, 0, "Default")],
    ...[span(0, 20, "depth"), ...stack(80, 20, ["How many levels of folders to", "walk"]), span(300, 20, "3")],
    ...[span(0, 58, "limit"), ...stack(80, 52, ["The most results that one call", "gives"]), span(300, 58, "50")],
  ];
  expect(linesOf(wrapped)).toEqual([
    "Name\tMeaning\tDefault",
    "depth\tHow many levels of folders to walk\t3",
    "limit\tThe most results that one call gives\t50",
  ]);
  const spanning = [span(0, 6, "Small"), span(80, 0, "A"), span(160, 0, "1"), span(80, 12, "B"), span(160, 12, "2")];
  expect(linesOf(spanning)).toEqual(["Small\tA\t1", "\tB\t2"]);
});

test("a large title just above a table stays out of its first row", () => {
  const title = { ...span(60, 0, "Sales"), right: 130, size: 28 };
  const rows = [
    ["City", "North", "South"],
    ["Oslo", "1", "2"],
    ["Rome", "3", "4"],
  ];
  const cells = rows.flatMap((row, y) => row.map((text, x) => span(150 * x, 18 + 13 * y, text)));
  expect(linesOf([title, ...cells])).toEqual(["Sales", ...rows.map((row) => row.join("\t"))]);
});

test("a heading over several columns comes before the table, though it is drawn after a wrapped cell", () => {
  const header = [
    ...stack(0, 0, ["Class", "of", "road"]),
    span(80, 12, "Lanes"),
    span(160, 24, "Few"),
    span(240, 24, "Many"),
  ];
  const body = [0, 1, 2].flatMap((y) => ["A", "4", "0.9", "1.1"].map((text, x) => span(80 * x, 44 + 14 * y, text)));
  const text = layOut([...header, ...body, span(165, 0, "Share of lorries")]);
  expect(text.match(/lorries|0\.9/g)).toEqual(["lorries", "0.9", "0.9", "0.9"]);
});

test("prose beside a table, and lists side by side, stay out of its rows", () => {
  const table = [...stack(0, 0, ["Oslo", "Rome", "Bern", "Riga", "Kyiv"]), ...stack(90, 0, ["1", "2", "3", "4", "5"])];
  expect(linesOf([...table, ...stack(300, 0, PROSE)])).toEqual([
    "Oslo\t1",
    "Rome\t2",
    "Bern\t3",
    "Riga\t4",
    "Kyiv\t5",
    ...PROSE,
  ]);
  expect(linesOf([0, 220, 440].flatMap((left) => stack(left, 0, PROSE)))).toEqual([...PROSE, ...PROSE, ...PROSE]);
  const [pros, cons] = [
    ["Cheap", "Quick", "Small"],
    ["Loud", "Ugly", "Frail"],
  ];
  expect(linesOf([...stack(0, 0, pros), ...stack(200, 0, cons)])).toEqual([...pros, ...cons]);
});

test("a justified line with wide gaps is no row", () => {
  expect(layOut([span(0, 0, "Composing"), span(60, 0, "music"), span(100, 0, "with")])).toBe("Composing music with");
});

test("overprinted text comes once, and a doubled letter twice", () => {
  const shifted = (spans) => spans.map((each) => ({ ...each, left: each.left + 0.3, right: each.right + 0.3 }));
  expect(linesOf([...stack(0, 0, PROSE), ...shifted(stack(0, 0, PROSE))])).toEqual(PROSE);
  expect(layOut([span(0, 0, "27"), ...shifted([span(0, 0, "27 May"), span(15, 0, "May")])])).toBe("27 May");
  expect(layOut([span(0, 0, "a"), span(5, 0, "l"), span(10, 0, "l")])).toBe("all");
});

test("right-to-left text is in logical order, in whichever direction it is drawn", () => {
  const line = [
    span(0, 0, "סוף"),
    span(18, 0, "New"),
    span(36, 0, "York"),
    span(59, 0, "בעיר"),
    span(82, 0, "1403"),
    span(102, 0, "/"),
    span(107, 0, "09"),
    span(120, 0, "תאריך"),
  ];
  for (const drawn of [line, line.toReversed()]) expect(layOut(drawn)).toBe("תאריך 1403/09 בעיר New York סוף");
  expect(layOut([span(0, 0, "He said to them"), span(78, 0, "עולם"), span(101, 0, "שלום")])).toBe(
    "He said to them שלום עולם",
  );
  const rows = [span(200, 0, "שם"), span(0, 0, "גיל"), span(195, 14, "דנה"), span(5, 14, "31")];
  expect(linesOf(rows)).toEqual(["שם\tגיל", "דנה\t31"]);
});

test("layout loses no text and repeats none, wherever it lies", () => {
  const place = fc.record({
    left: fc.nat(600),
    y: fc.nat(200),
    width: fc.nat(200),
    size: fc.integer({ min: 4, max: 30 }),
  });
  const property = fc.property(fc.array(place, { maxLength: 60 }), (places) => {
    const spans = places.map((each, index) => ({ ...each, right: each.left + each.width, text: `<word${index}>` }));
    expect((layOut(spans).match(/<word\d+>/g) ?? []).sort()).toEqual(spans.map(({ text }) => text).sort());
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
