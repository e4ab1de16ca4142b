import { expect, test } from "bun:test";
import { docx, officeFile, wordParagraph as p, relations, xlsx } from "../support/samples/office.ts";
import { cornered, lines, png, reader } from "./support.ts";

const run = (text, properties = "") => `<w:r><w:rPr>${properties}</w:rPr><w:t>${text}</w:t></w:r>`;
const item = (text, list, level = 0) =>
  p(text, `<w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="${list}"/></w:numPr>`);
const level = (index, format, text) =>
  `<w:lvl w:ilvl="${index}"><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;
const converted = (bytes) => reader({ file: bytes }).text("file");

test("DOCX headings, lists and tables", async () => {
  const cell = (content, properties = "") => `<w:tc><w:tcPr>${properties}</w:tcPr>${content}</w:tc>`;
  const table = `<w:tbl><w:tr>${cell(p("wide"), '<w:gridSpan w:val="2"/>')}${cell(p("a|b"))}</w:tr><w:tr>${cell(p("1") + p("2"))}${cell("")}${cell(p("3"))}</w:tr></w:tbl>`;
  const body = [
    p("Kapitel", '<w:pStyle w:val="berschrift2"/>'),
    item("one", 1),
    item("sub", 1, 1),
    item("two", 1),
    item("anew", 2),
    item("dot", 3),
    table,
  ];
  const parts = {
    "word/styles.xml": '<w:styles><w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style></w:styles>',
    "word/numbering.xml": `<w:numbering>
      <w:abstractNum w:abstractNumId="0">${level(0, "decimal", "%1.")}${level(1, "lowerRoman", "%1(%2)")}</w:abstractNum>
      <w:abstractNum w:abstractNumId="1">${level(0, "bullet", "o")}</w:abstractNum>
      <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
      <w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>
      <w:num w:numId="3"><w:abstractNumId w:val="1"/></w:num></w:numbering>`,
  };
  expect(await converted(docx(body.join(""), parts))).toBe(`## Kapitel

1. one
    1(i) sub
2. two
1. anew
- dot

| wide |  | a\\|b |
| --- | --- | --- |
| 1<br>2 |  | 3 |
`);
});

test("DOCX keeps what a reader sees, once, and nothing deleted", async () => {
  const field = (type) => `<w:r><w:fldChar w:fldCharType="${type}"/></w:r>`;
  const box = `<w:txbxContent>${p("boxed")}</w:txbxContent>`;
  const body = `<w:p>${run("bo", "<w:b/>")}${run("ld ", "<w:b/>")}${run("10", '<w:b w:val="0"/>')}${run("2", '<w:vertAlign w:val="superscript"/>')}
    <w:del><w:r><w:delText>gone</w:delText><w:footnoteReference w:id="8"/></w:r></w:del><w:moveFrom>${run("moved")}</w:moveFrom>${run("hidden", "<w:vanish/>")}
    <w:ins>${run(" new ")}</w:ins><w:hyperlink r:id="link">${run("site")}</w:hyperlink><w:r><w:footnoteReference w:id="9"/></w:r></w:p>
    <w:sdt><w:sdtContent><w:p>${field("begin")}<w:r><w:instrText>HYPERLINK "https://example.org"</w:instrText></w:r>${field("separate")}${run("control")}${field("end")}</w:p></w:sdtContent></w:sdt>
    <w:p><w:r><mc:AlternateContent><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent></w:r></w:p>
    <w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>${p("row gone")}</w:tc></w:tr></w:tbl>
    <w:p><m:oMath><m:f><m:num><m:r><m:t>a+1</m:t></m:r></m:num><m:den><m:r><m:t>b</m:t></m:r></m:den></m:f></m:oMath></w:p>`;
  const parts = {
    "word/_rels/document.xml.rels": relations({
      link: ["hyperlink", "https://example.com"],
      top: ["header", "header1.xml"],
    }),
    "word/header1.xml": `<w:hdr>${p("Draft")}</w:hdr>`,
    "word/footnotes.xml": `<w:footnotes><w:footnote w:id="8">${p("orphan")}</w:footnote><w:footnote w:id="9">${p("A &amp; B")}</w:footnote></w:footnotes>`,
  };
  expect((await converted(docx(body, parts))).split("\n").filter(Boolean)).toEqual([
    "**bold** 10² new [site](https://example.com)[^1]",
    "[control](https://example.org)",
    "boxed",
    "$(a+1)/b$",
    "Header: Draft",
    "[^1]: A & B",
  ]);
});

test("DOCX symbols, emoji and the choices of a form", async () => {
  const symbol = (font, code) => `<w:r><w:sym w:font="${font}" w:char="${code}"/></w:r>`;
  const form = (data) =>
    `<w:r><w:fldChar w:fldCharType="begin"><w:ffData>${data}</w:ffData></w:fldChar><w:fldChar w:fldCharType="end"/></w:r>`;
  const body = `<w:p>${symbol("Symbol", "F0A3")}${run("5 ")}${run("m", '<w:rFonts w:ascii="Symbol"/>')}${run("g ")}${symbol("Wingdings", "F0FC")}
    <w:r><mc:AlternateContent><mc:Choice><w16se:symEx w16se:char="1F60A"/></mc:Choice><mc:Fallback><w:t>😊</w:t></mc:Fallback></mc:AlternateContent></w:r>
    ${form('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>')}${form('<w:checkBox><w:default w:val="0"/></w:checkBox>')}
    ${form('<w:ddList><w:result w:val="1"/><w:listEntry w:val="no"/><w:listEntry w:val="yes"/></w:ddList>')}</w:p>`;
  expect(await converted(docx(body))).toBe("≤5 μg ✓😊☒☐yes\n");
});

test("a document's pictures and parts can be read as members", async () => {
  const drawing =
    '<w:p><w:r><w:drawing><wp:inline><wp:docPr descr="Logo"/><a:blip r:embed="i"/></wp:inline></w:drawing></w:r></w:p>';
  const parts = {
    "word/_rels/document.xml.rels": relations({ i: ["image", "media/1.png"] }),
    "word/media/1.png": png(cornered(8, 8)),
  };
  const { read, text } = reader({ "a.docx": docx(drawing, parts) });
  expect(await text("a.docx")).toBe("![Logo](word/media/1.png)\n");
  expect((await read("a.docx:word/media/1.png")).kind).toBe("image");
  expect(await text("a.docx:/")).toContain("word/document.xml");
});

test("a document pages, follows its file, and says when it is empty or damaged", async () => {
  const { read, text, fail, folder } = reader({
    "a.docx": docx(p("one") + p("two") + p("word ".repeat(900))),
    "empty.docx": docx("<w:p/>"),
    "cut.docx": docx("", { "word/document.xml": "<w:document><w:body><w:p>" }),
  });
  const first = await read("a.docx", { limit: 1 });
  expect(first).toMatchObject({ kind: "document", content: "1\tone", next_offset: 2 });
  expect(await text(undefined, { offset: 3, limit: 1 })).toBe("two\n");
  expect((await read("a.docx:5-")).content.match(/word/g)).toHaveLength(900);
  folder.write("a.docx", docx(p("changed")));
  expect(await read("a.docx")).toMatchObject({
    content: "1\tchanged",
    revision: expect.not.stringContaining(first.revision),
  });
  expect(await text("empty.docx")).toContain("no text");
  expect((await fail("cut.docx")).code).toBe("unreadable");
});

test("XML parts in other encodings, and under a wrong declaration", async () => {
  const part = (encoding) =>
    `<?xml version="1.0" encoding="${encoding}"?><d:document><d:body>${p("café")}</d:body></d:document>`;
  const parts = [
    Buffer.from(`\ufeff${part("UTF-16")}`, "utf16le"),
    Buffer.from(part("ISO-8859-1"), "latin1"),
    part("utf-16"),
  ];
  const { text } = reader(parts.map((each) => docx("", { "word/document.xml": each })));
  for (const name of parts.keys()) expect(await text(String(name))).toBe("café\n");
});

test("PPTX slides come in their order, with notes and charts", async () => {
  const shape = (placeholder, text, properties = "") =>
    `<p:sp><p:nvSpPr><p:nvPr><p:ph ${placeholder}/></p:nvPr></p:nvSpPr><p:txBody><a:p><a:pPr ${properties}/><a:r><a:t>${text}</a:t></a:r></a:p></p:txBody></p:sp>`;
  const slide = (shapes, attributes = "") =>
    `<p:sld ${attributes}><p:cSld><p:spTree>${shapes}</p:spTree></p:cSld></p:sld>`;
  const point = (name, value) => `<c:${name}><c:pt idx="0"><c:v>${value}</c:v></c:pt></c:${name}>`;
  const file = officeFile("ppt/presentation.xml", {
    "ppt/presentation.xml":
      '<p:presentation><p:sldIdLst><p:sldId id="7" r:id="b"/><p:sldId id="8" r:id="a"/></p:sldIdLst></p:presentation>',
    "ppt/_rels/presentation.xml.rels": relations({ a: ["slide", "slides/1.xml"], b: ["slide", "slides/2.xml"] }),
    "ppt/slides/2.xml": slide(
      `<p:grpSp>${shape('idx="1"', "point")}</p:grpSp>${shape('idx="2"', "detail", 'lvl="1"')}${shape('type="title"', "Plan")}`,
    ),
    "ppt/slides/_rels/2.xml.rels": relations({ n: ["notesSlide", "../notes.xml"] }),
    "ppt/notes.xml": slide(shape('type="body"', "Speak up") + shape('type="sldNum"', "1")),
    "ppt/slides/1.xml": slide('<a:graphicData><c:chart r:id="c"/></a:graphicData>', 'show="0"'),
    "ppt/slides/_rels/1.xml.rels": relations({ c: ["chart", "../chart.xml"] }),
    "ppt/chart.xml": `<c:chartSpace><c:ser>${point("tx", "Sales")}${point("cat", "May")}${point("val", 5)}</c:ser></c:chartSpace>`,
  });
  expect((await converted(file)).split("\n").filter(Boolean)).toEqual([
    ...["## Slide 1: Plan", "- point", "    - detail", "### Speaker notes", "Speak up"],
    ...["## Slide 2 (hidden)", "Chart:", "|  | Sales |", "| --- | --- |", "| May | 5 |"],
  ]);
});

const FORMATS = [0, 14, 22, 21, 10, 46, 164, 165, 166, 45, 47, 167];
const styles = {
  "xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0 &quot;days&quot;"/><numFmt numFmtId="165" formatCode="00000"/><numFmt numFmtId="166" formatCode="[$-409]d\\-mmm\\-yy;@"/><numFmt numFmtId="167" formatCode="yyyy-mm-dd hh:mm:ss.000"/></numFmts>
    <cellXfs>${FORMATS.map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></styleSheet>`,
};

test("XLSX keeps empty cells in their columns, and gives dates in ISO form", async () => {
  const row = '<row r="1"><c r="A1" t="inlineStr"><is><t>a</t></is></c><c r="C1" s="1"><v>45292</v></c></row>';
  const { text } = reader({
    "a.xlsx": xlsx({ "Q1 &amp; Q2": row, Blank: "" }, styles),
    "mac.xlsx": xlsx({ S: row }, styles, '<workbookPr date1904="1"/>'),
  });
  expect(await text("a.xlsx")).toBe(
    lines(
      "## Q1 & Q2",
      "",
      "Cells A1:C1.",
      "",
      "| a |  | 2024-01-01 |",
      "| --- | --- | --- |",
      "",
      "## Blank",
      "",
      "This sheet is empty.",
    ),
  );
  expect(await text("mac.xlsx")).toContain("2028-01-02");
});

test("XLSX values of every type", async () => {
  const number = (format, value) => `<c s="${FORMATS.indexOf(format)}"><v>${value}</v></c>`;
  const cells = [
    ['<c t="s"><v>0</v></c>', "東京 a<br>b"],
    ["<c><f>1+1</f><v>2</v></c>", "2"],
    ["<c><f>SUM(A1:A2)</f></c>", "=SUM(A1:A2)"],
    ['<c t="str"><f>A1</f><v>007</v></c>', "007"],
    ['<c t="b"><v>0</v></c>', "FALSE"],
    ['<c t="e"><v>#N/A</v></c>', "#N/A"],
    [number(0, "0.30000000000000004"), "0.3"],
    [number(14, 1), "1900-01-01"],
    [number(22, 45292.75), "2024-01-01T18:00:00"],
    [number(21, 0.5), "12:00:00"],
    [number(10, 0.125), "12.5%"],
    [number(46, 1.5), "36:00:00"],
    [number(45, 107 / 86_400), "00:01:47"],
    [number(47, 106.7 / 86_400), "00:01:46.7"],
    [number(167, 45292.5 + 0.123 / 86_400), "2024-01-01T12:00:00.123"],
    [number(164, 3), "3"],
    [number(165, 501), "00501"],
    [number(166, 45351), "2024-02-29"],
  ];
  const strings = "<sst><si><r><t>東京</t></r><r><t> a_x000D_b</t></r><rPh><t>トウキョウ</t></rPh></si></sst>";
  const file = xlsx(
    { S: `<row>${cells.map(([xml]) => xml).join("")}</row>` },
    { ...styles, "xl/sharedStrings.xml": strings },
  );
  expect(await converted(file)).toContain(`| ${cells.map(([, shown]) => shown).join(" | ")} |`);
});

test("XLSX links, and a thread of comments without its notice for old readers", async () => {
  const notice = "[Threaded comment]\n\nLearn more: https://go.microsoft.com/fwlink/?linkid=870924\n\nComment:\n    ";
  const parts = {
    "xl/sheet0.xml": '<worksheet><sheetData/><hyperlinks><hyperlink ref="A1" r:id="l"/></hyperlinks></worksheet>',
    "xl/_rels/sheet0.xml.rels": relations({ l: ["hyperlink", "https://example.com"], c: ["comments", "c.xml"] }),
    "xl/c.xml": `<comments><comment ref="B2"><text><t>${notice}Why?</t></text></comment></comments>`,
  };
  expect(await converted(xlsx({ S: "" }, parts))).toEndWith(
    "- Link on A1: https://example.com\n- Comment on B2: Why?\n",
  );
});

test("a sheet that holds only a chart names it", async () => {
  const parts = {
    "xl/_rels/sheet0.xml.rels": relations({ d: ["drawing", "d.xml"] }),
    "xl/d.xml": "<wsDr/>",
    "xl/_rels/d.xml.rels": relations({ c: ["chart", "c.xml"] }),
    "xl/c.xml": "<chartSpace><chart><title><p><t>Sales</t></p></title></chart></chartSpace>",
  };
  expect(await converted(xlsx({ S: "" }, parts))).toEndWith("\nChart: Sales\n");
});

test("a sheet with cells in far corners stays small", async () => {
  const rows = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>';
  expect(await converted(xlsx({ S: rows }))).toEndWith(
    lines(
      "Cells A1:XFD1048576, without the empty columns B to XFC and rows.",
      "",
      "| 1 |  |",
      "| --- | --- |",
      "|  | 2 |",
    ),
  );
});

test("DOCX equations and shifted text keep their meaning on one line", async () => {
  const m = (name, ...inner) => `<m:${name}>${inner.join("")}</m:${name}>`;
  const t = (text) => m("r", m("t", text));
  const power = (text) => m("sSup", m("e", t("e")), m("sup", t(text)));
  const equations = {
    "e^(2x)": power("2x"),
    "e^2 x": power("2") + t("x"),
    "1/(2a)": m("f", m("num", t("1")), m("den", t("2a"))),
    "x^(1/3)": m("rad", m("deg", t("3")), m("e", t("x"))),
    "n choose k": m("f", m("fPr", '<m:type m:val="noBar"/>'), m("num", t("n")), m("den", t("k"))),
    "y\u0302": m("acc", m("e", t("y"))),
  };
  const shift = (way) => (text) => run(text, `<w:vertAlign w:val="${way}script"/>`);
  const [up, down] = [shift("super"), shift("sub")];
  const text = [run("2"), up("n+1"), run(" 101"), down("2"), run(" H"), down("2"), run("O 4"), up("th")].join("");
  const body = [...Object.values(equations).map((each) => m("oMath", each)), text].map((each) => `<w:p>${each}</w:p>`);
  expect((await converted(docx(body.join("")))).split("\n").filter(Boolean)).toEqual([
    ...Object.keys(equations).map((each) => `$${each}$`),
    "2^(n+1) 101_2 H2O 4th",
  ]);
});
