import { expect, test } from "bun:test";
import { epub, lines, odf, reader } from "./support.ts";

const converted = async (bytes) => (await reader({ file: bytes }).text("file")).split("\n").filter(Boolean);

test("ODT headings, lists, tables and notes, without deleted text", async () => {
  const styles = `<style:style style:name="T"><style:text-properties fo:font-weight="bold"/></style:style>
    <text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="a" style:num-suffix=")"/></text:list-style>`;
  const cell = (text) => `<table:table-cell><text:p>${text}</text:p></table:table-cell>`;
  const body = `<text:tracked-changes><text:changed-region><text:deletion><text:p>gone</text:p></text:deletion></text:changed-region></text:tracked-changes>
    <text:h text:outline-level="2">Top</text:h>
    <text:section><text:p>a<text:s text:c="2"/><text:span text:style-name="T">b</text:span><text:note><text:note-citation>*</text:note-citation><text:note-body><text:p>note</text:p></text:note-body></text:note></text:p></text:section>
    <text:list text:style-name="L"><text:list-item><text:p>one</text:p><text:list><text:list-item><text:p>in</text:p></text:list-item></text:list></text:list-item><text:list-item><text:p>two</text:p></text:list-item></text:list>
    <table:table><table:table-header-rows><table:table-row>${cell("x")}${cell("y")}</table:table-row></table:table-header-rows></table:table>
    <text:p>so <draw:frame><draw:object xlink:href="./Object 1"/></draw:frame></text:p>`;
  const parts = { "Object 1/content.xml": "<math><msup><mi>x</mi><mn>2</mn></msup></math>" };
  expect(await converted(odf("text", body, styles, parts))).toEqual([
    ...[
      "## Top",
      "a  **b**[^1]",
      "a) one",
      "    - in",
      "b) two",
      "| x | y |",
      "| --- | --- |",
      "so $x^2$",
      "[^1]: note",
    ],
  ]);
});

test("ODS with repeated cells, and ODP with notes", async () => {
  const sheet = `<table:table table:name="S"><table:table-row table:number-rows-repeated="2"><table:table-cell table:number-columns-repeated="2"/>
    <table:table-cell office:value-type="date" office:date-value="2024-01-01"><text:p>1/1/24</text:p></table:table-cell></table:table-row>
    <table:table-row table:number-rows-repeated="1048574"><table:table-cell table:number-columns-repeated="16384"/></table:table-row></table:table>`;
  const frame = (type, text) =>
    `<draw:frame presentation:class="${type}"><draw:text-box><text:p>${text}</text:p></draw:text-box></draw:frame>`;
  const page = `<draw:page>${frame("outline", "point")}${frame("title", "Plan")}<presentation:notes>${frame("notes", "say")}</presentation:notes></draw:page>`;
  const row = "|  |  | 2024-01-01 |";
  expect(await converted(odf("spreadsheet", sheet))).toEqual(["## S", "Cells A1:C2.", row, "| --- | --- | --- |", row]);
  expect(await converted(odf("presentation", page))).toEqual(["## Slide 1: Plan", "point", "### Speaker notes", "say"]);
});

test("EPUB chapters come in spine order, even when they are loose HTML", async () => {
  const book = epub({
    "z one.xhtml":
      "<h2>One</h2><p>caf&eacute;\n <em>au</em> lait<br/>next<script/><p>open<ol start=3><li>x<ul><li>y</ul></ol>",
    "a.xhtml":
      '<pre>if a:\n  b</pre><blockquote>said</blockquote><table><tr><th rowspan="2">h</th><th>i</th></tr><tr><td>j</td></tr></table>',
  });
  expect(await converted(book)).toEqual([
    ...["# Book", "## One", "café *au* lait", "next", "open", "3. x", "    - y"],
    ...["```", "if a:", "  b", "```", "> said", "| h | i |", "| --- | --- |", "|  | j |"],
  ]);
});

test("encrypted ODT and EPUB are password-protected, but obfuscated fonts are not", async () => {
  const encrypted = (uri) => ({
    "META-INF/encryption.xml": `<encryption><CipherReference URI="${uri}"/></encryption>`,
  });
  const { fail, text } = reader({
    "a.odt": odf("text", "", "", { "META-INF/manifest.xml": "<m:manifest><m:encryption-data/></m:manifest>" }),
    "a.epub": epub({ "1.html": "x" }, encrypted("b/1.html")),
    "fonts.epub": epub({ "1.html": "open" }, encrypted("b/font.otf")),
  });
  for (const name of ["a.odt", "a.epub"])
    expect(await fail(name)).toMatchObject({ code: "unreadable", reason: "password" });
  expect(await text("fonts.epub")).toContain("open");
});

test("RTF code pages, by document and by font, and Unicode escapes", async () => {
  const rtf = String.raw`{\rtf1\ansi\ansicpg1250{\fonttbl{\f0 Arial;}{\f1\fcharset128 Mincho;}{\f2\fcharset204 Cyr;}}
\'bf {\f1 \'93\'fa\'83\\} {\f2 \'e4\'e0} \u8364? \uc2\u-10179??\u-8704\'3f\'3f \{x\}{\upr{?}{\*\ud{\uc0\u960}}}\par}`;
  expect(await converted(rtf)).toEqual(["ż 日ソ да € 😀 {x}π"]);
});

test("RTF structure, without deleted text or embedded data", async () => {
  const rtf = String.raw`{\rtf1{\stylesheet{\s1\b heading 1;}}{\info{\author Nobody}}{\*\generator Gen;}
\pard\s1 Top\par\pard A {\b bold}{\deleted gone}{\footnote note} {\field{\*\fldinst HYPERLINK "https://example.com"}{\fldrslt link}}{\pict\bin3 }}}}\par
{\listtext 1.\tab}\ls1 one\par{\listtext\'b7\tab}\ilvl1 in\par
\pard\intbl a\cell b\cell\row\intbl c\par d\cell e\cell\row\pard end}`;
  expect(await converted(rtf)).toEqual([
    ...["# Top", "A **bold**[^1] [link](https://example.com)", "1. one", "    - in"],
    ...["| a | b |", "| --- | --- |", "| c<br>d | e |", "end", "[^1]: note"],
  ]);
});

test("RTF characters in a symbol font", async () => {
  const fonts = String.raw`{\fonttbl{\f0 Arial;}{\f1\fcharset2{\*\panose 05}Symbol{\*\falt Arial};}}`;
  const field = String.raw`{\field{\*\fldinst SYMBOL 177 \\f "Symbol" \\s 12}{\fldrslt\f1}}`;
  const { text } = reader({ "a.rtf": String.raw`{\rtf1${fonts}{\f1\'a3}5 {\f1 m}g ${field}{\f1\u${-3999}?} m}` });
  expect(await text("a.rtf")).toBe("≤5 μg ±α m\n");
});

test("RTF is text with :raw, and unreadable when cut short", async () => {
  const { read, fail } = reader({ "a.rtf": lines(String.raw`{\rtf1\ansi some te`) });
  expect(await read("a.rtf:raw")).toMatchObject({ kind: "text", content: expect.stringContaining("\\ansi") });
  expect((await fail("a.rtf")).code).toBe("unreadable");
});
