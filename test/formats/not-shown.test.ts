import { expect, test } from "bun:test";
import { formatterFor } from "../../src/formats/document/xlsx-numbers.ts";
import { docx, relations, xlsx } from "../support/samples/office.ts";
import { lines, odf, reader } from "./support.ts";

const cell = (reference, value) => `<c r="${reference}"><v>${value}</v></c>`;

test("embedded objects and SmartArt are named, and an object can be read", async () => {
  const { text } = reader({
    "a.docx": docx('<w:p><w:r><w:object><o:OLEObject r:id="o"/></w:object></w:r></w:p>', {
      "word/_rels/document.xml.rels": relations({ o: ["package", "embeddings/a.txt"] }),
      "word/embeddings/a.txt": "inside",
    }),
    "a.xlsx": xlsx(
      { S: "" },
      {
        "xl/_rels/sheet0.xml.rels": relations({ o: ["oleObject", "o.bin"], d: ["drawing", "drawing.xml"] }),
        "xl/_rels/drawing.xml.rels": relations({ d: ["diagramData", "data.xml"] }),
        "xl/o.bin": "x",
        "xl/drawing.xml": "<wsDr/>",
        "xl/data.xml": "<dataModel><pt><p><t>Plan</t></p></pt></dataModel>",
      },
    ),
    "a.odt": odf("text", '<draw:frame><draw:object-ole xlink:href="./Object 1"/></draw:frame>', "", {
      "Object 1": "x",
    }),
    "a.rtf": String.raw`{\rtf1 a {\object{\*\objdata 00}}}`,
  });
  expect(await text("a.docx")).toBe("[Embedded object: word/embeddings/a.txt]\n");
  expect(await text("a.docx:word/embeddings/a.txt")).toBe("inside");
  expect(await text("a.xlsx")).toEndWith(lines("[SmartArt diagram]", "", "- Plan", "", "[Embedded object: xl/o.bin]"));
  expect(await text("a.odt")).toBe("[Embedded object: Object 1]\n");
  expect(await text("a.rtf")).toBe("a [Embedded object]\n");
});

test("merged cells differ from empty ones", async () => {
  const rows = `<row>${cell("A1", 1)}${cell("D1", 2)}</row><row>${cell("D2", 3)}</row>`;
  const merges = '<mergeCells><mergeCell ref="A1:B2"/><mergeCell ref="D2:XFD1048576"/></mergeCells>';
  const odsCell = (more) => `<table:table-cell office:value-type="currency" office:value="5" ${more}/>`;
  const odsRow = `${odsCell('office:currency="USD" table:number-columns-spanned="2"')}<table:covered-table-cell/>${odsCell('office:currency="CAD"')}`;
  const { text } = reader({
    "a.xlsx": xlsx({ S: "" }, { "xl/sheet0.xml": `<worksheet><sheetData>${rows}</sheetData>${merges}</worksheet>` }),
    "a.ods": odf(
      "spreadsheet",
      `<table:table table:name="S"><table:table-row>${odsRow}</table:table-row></table:table>`,
    ),
  });
  expect(await text("a.xlsx")).toEndWith(lines("| 1 | ← |  | 2 |", "| --- | --- | --- | --- |", "| ↑ | ← |  | 3 |"));
  expect(await text("a.ods")).toContain("merged cell to the left or above.\n\n| 5 USD | ← | 5 CAD |");
});

test.each([
  ['"$"#,##0.00', "-$1234.5"],
  ['_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "-$1234.5"],
  ["#,##0.00\\ [$€-407]", "-1234.5 €"],
  ["[$£-809]#,##0;[Red]-[$£-809]#,##0", "-£1234.5"],
  ["[$$-1009]#,##0", "-CA$1234.5"],
  ["[$CHF]\\ #,##0", "-1234.5 CHF"],
  ['#,##0 "zł"', "-1234.5 zł"],
  ["#,##0\\ _€", "-1234.5"],
  ["[$-409]#,##0", "-1234.5"],
  ['#,##0,"K"', "-1234.5"],
])("the format %s shows its currency, if it has one", (pattern, shown) => {
  expect(formatterFor(pattern, false)(-1234.5)).toBe(shown);
});

test("a document says whether it has tracked changes", async () => {
  const run = "<w:r><w:t>new</w:t></w:r>";
  const { read } = reader({
    "a.docx": docx(`<w:p><w:ins>${run}</w:ins></w:p>`),
    "a.odt": odf("text", "<text:tracked-changes><text:changed-region/></text:tracked-changes><text:p>new</text:p>"),
    "a.rtf": "{\\rtf1 {\\deleted old}new}",
    "plain.docx": docx(`<w:p>${run}</w:p>`),
  });
  for (const name of ["a.docx", "a.odt", "a.rtf"]) expect((await read(name)).notes.join()).toContain("tracked changes");
  expect((await read("plain.docx")).notes).toEqual([]);
});

test("HTML keeps its ticks and its struck text", async () => {
  const { text } = reader({
    "a.html": `<p><strike>a</strike> b <span style="text-decoration:line-through">c</span>
      <input type="checkbox" checked> d <input type="checkbox"> e</p>`,
  });
  expect(await text("a.html", { mode: "document" })).toBe("~~a~~ b ~~c~~ ☒ d ☐ e\n");
});
