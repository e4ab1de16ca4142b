import { expect, test } from "bun:test";
import { CFB } from "@e965/xlsx";
import { unzipSync, zipSync } from "fflate";
import { compoundFile, doc, ppt, workbook } from "../support/samples/legacy.ts";
import { lines, reader } from "./support.ts";

test("a .doc and a .ppt give their text, and count the objects that they do not show", async () => {
  const { text, read } = reader({
    "a.doc": doc(["Größe 日本", "Second"], { "ObjectPool/_1/Workbook": "x" }),
    "a.ppt": ppt("Title", "Body", 2),
  });
  expect((await read("a.doc")).kind).toBe("document");
  expect(await text("a.doc")).toBe(lines("Größe 日本", "", "Second", "", "[Not shown: 1 embedded object]"));
  expect(await text("a.ppt")).toMatch(/Title\n+Body\n+\[Not shown: 2 embedded objects\]/);
});

test("a conversion that comes out empty says so, and a file of junk is damaged", async () => {
  const { text, fail } = reader({ "a.doc": doc([""]), "junk.xls": Buffer.alloc(600) });
  expect(await text("a.doc")).toContain("No text came out");
  expect(await fail("junk.xls")).toMatchObject({ code: "unreadable", reason: "damaged" });
});

test("a file that is cut short is damaged, in words that quote no code", async () => {
  const { message } = await reader({ "a.doc": doc(["text"]).subarray(0, 600) }).fail("a.doc");
  expect(message).toBe("a.doc is damaged: its structure is broken, or it was cut short. Get a fresh copy.");
});

test.each(["xls", "xlsb"])("a .%s reads as an .xlsx does", async (type) => {
  const rows = [
    ["Größe", undefined, "日本"],
    [{ t: "n", v: 45000, z: "d.m.yy" }, { t: "n", v: 1234.5, z: '#,##0 "€"' }, true],
  ];
  const { text } = reader({ a: workbook(type, rows, { "!merges": [{ s: { r: 0, c: 0 }, e: { r: 0, c: 1 } }] }) });
  const content = await text("a");
  expect(content).toStartWith("## Data\n\nCells A1:C2.");
  expect(content).toEndWith(lines("| Größe | ← | 日本 |", "| --- | --- | --- |", "| 2023-03-15 | 1234.5 € | TRUE |"));
  expect(await text("a?q=SELECT * FROM Data")).toMatch(/\b1234\.5 \|/);
});

test("a binary workbook names the charts, pictures and text boxes that it does not show", async () => {
  const record = (type, ...fields) => Buffer.from(Uint16Array.of(type, 2 * fields.length, ...fields).buffer);
  const drawn = (kind) => record(0x5d, 0x15, 18, kind, ...Array(10).fill(0));
  const chart = [record(0x809, 0x600, 0x20, 0, 0, 0, 0, 0, 0), record(0x0a)];
  const cells = Buffer.from(CFB.find(CFB.read(workbook("xls", [[1]]), { type: "buffer" }), "/Workbook").content);
  const [sheet, end] = [cells.subarray(0, -4), cells.subarray(-4)];
  const { text } = reader({
    "a.xls": compoundFile({ Workbook: Buffer.concat([sheet, drawn(5), ...chart, drawn(8), drawn(6), drawn(6), end]) }),
    "a.xlsb": zipSync({
      ...unzipSync(workbook("xlsb", [[1]])),
      "xl/charts/chart1.xml": Buffer.from("<chartSpace><chart><title><p><t>Sales</t></p></title></chart></chartSpace>"),
      "xl/media/a.png": Buffer.from("x"),
    }),
  });
  expect(await text("a.xls")).toEndWith(
    lines("[Not shown: 1 chart]", "", "[Not shown: 1 picture]", "", "[Not shown: 2 text boxes]"),
  );
  expect(await text("a.xlsb")).toEndWith(lines("Chart: Sales", "", "![](xl/media/a.png)"));
});
