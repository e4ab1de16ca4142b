import { expect, test } from "bun:test";
import { pdf, stream, textAt } from "../support/samples/pdf.ts";
import { cornered, imageBytes, lines, noise, reader, redQuarters } from "./support.ts";

const numbered = (count) => pdf(Array.from({ length: count }, (_, index) => textAt(72, 700, `text ${index + 1}`)));
const column = (x, texts, font) => texts.map((text, index) => textAt(x, 700 - 12 * index, text, font));
const drawn = (matrix) => `q ${matrix} cm /Picture Do Q\n`;

test("text comes under page headings, numbered in plain style", async () => {
  const { read } = reader({ "a.pdf": numbered(2) });
  const { kind, content, images } = await read("a.pdf");
  expect([kind, images]).toEqual(["pdf", undefined]);
  expect(content).toBe("1\t## Page 1 of 2\n2\ttext 1\n3\t\n4\t## Page 2 of 2\n5\ttext 2");
});

test("pages are required above 10, and limited to 20", async () => {
  const { read, text, fail } = reader({ "ten.pdf": numbered(10), "a.pdf": numbered(30) });
  expect(await text("ten.pdf", { pages: "" })).toContain("text 10");
  for (const pages of [undefined, "1-21", "31", "0", "3-2", "x", "1,,2"]) {
    const message = expect.stringContaining("30 pages");
    expect(await fail("a.pdf", { pages })).toMatchObject({ code: "invalid_arguments", total_pages: 30, message });
  }
  expect((await text("a.pdf", { pages: "7, 2-3,3" })).match(/text \d+/g)).toEqual(["text 2", "text 3", "text 7"]);
  expect((await text("a.pdf", { pages: "29-99" })).match(/text \d+/g)).toEqual(["text 29", "text 30"]);
  await read("a.pdf", { pages: "12-13", limit: 2 });
  expect(await text(undefined, { offset: 4 })).toBe(lines("## Page 13 of 30", "text 13"));
});

test("text is in reading order, however it was drawn", async () => {
  const left = [
    "the left column has a sentence",
    "that runs on for four lines",
    "and is drawn row by row",
    "with the other one here",
  ];
  const right = left.map((line) =>
    line.replace("left", "right").replace("four", "4").replace("row by", "line by").replace("other", "first"),
  );
  const [leftOps, rightOps] = [column(72, left), column(320, right)];
  const { text } = reader({
    "backward.pdf": pdf([
      [textAt(72, 50, "footer"), ...rightOps, ...leftOps.toReversed(), textAt(72, 750, "title")].join(""),
    ]),
    "rows.pdf": pdf([leftOps.map((each, index) => each + rightOps[index]).join("")]),
    "turned.pdf": pdf([{ content: [...leftOps, ...rightOps].join(""), extra: "/Rotate 90" }]),
    "mirrored.pdf": pdf([["-1 0 0 1 612 0 cm\n", ...leftOps, ...rightOps].join("")]),
  });
  const read = async (name) => (await text(name)).split("\n").filter(Boolean).slice(1);
  expect((await read("backward.pdf")).filter((line) => line !== "footer")).toEqual(["title", ...left, ...right]);
  expect(await read("rows.pdf")).toEqual([...left, ...right]);
  expect(await read("turned.pdf")).toEqual([...left, ...right]);
  expect(await read("mirrored.pdf")).toEqual([...left, ...right]);
});

test("text whose matrix and font are both flipped is upright, alone or beside another font", async () => {
  const font = `<< /Type /Font /Subtype /Type3 /FontBBox [0 -7 4 0] /FontMatrix [0.1 0 0 -0.1 0 0] /FirstChar 97
    /LastChar 99 /Widths [5 5 5] /Encoding << /Differences [97 /a /b /c] >> /CharProcs << /a 4 0 R /b 4 0 R /c 4 0 R >> >>`;
  const flipped = (x, y, text) => `BT /T 10 Tf 1 0 0 -1 ${x} ${y} Tm (${text}) Tj ET\n`;
  const extra = "/Resources << /Font << /T 3 0 R /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>";
  const content = flipped(72, 700, "aaa") + flipped(72, 688, "bbb") + flipped(72, 676, "ccc");
  const pages = [content, content + textAt(91, 676, "x")].map((each) => ({ content: each, extra }));
  const { text } = reader({ "a.pdf": pdf(pages, { objects: [font, stream("", "5 0 d0 0 -7 4 7 re f")] }) });
  expect(await text("a.pdf")).toBe(
    lines("## Page 1 of 2", "aaa", "bbb", "ccc", "", "## Page 2 of 2", "aaa", "bbb", "ccc x"),
  );
});

test("tables keep their rows, code its indentation, and a footnote mark stays out of a number", async () => {
  const table = [
    textAt(72, 700, "Oslo"),
    textAt(200, 700, "700"),
    textAt(217, 704, "1", "F", 6),
    textAt(72, 688, "Rome"),
    textAt(200, 688, "2800"),
  ];
  const code = [textAt(72, 700, "if a:", "Code"), textAt(96, 688, "b = 1", "Code")];
  const { text } = reader({ "a.pdf": pdf([table.join(""), code.join("")]) });
  expect(await text("a.pdf")).toBe(
    lines("## Page 1 of 2", "Oslo\t700¹", "Rome\t2800", "", "## Page 2 of 2", "if a:", "    b = 1"),
  );
});

test("CJK text in a font that needs a character map", async () => {
  const { text } = reader({ "a.pdf": pdf(["BT /Japanese 12 Tf 72 700 Td <93FA967B8CEA> Tj ET"]) });
  expect(await text("a.pdf")).toContain("日本語");
});

test("filled-in fields, comments and links are shown", async () => {
  const annotation = (entries) => `<< /Type /Annot /Rect [0 0 9 9] ${entries} >>`;
  const annotations = [
    annotation("/Subtype /Widget /FT /Tx /T (City) /V (Oslo)"),
    annotation("/Subtype /Text /Contents (Check this)"),
    annotation("/Subtype /Link /A << /S /URI /URI (https://example.com/a) >>"),
  ];
  const { text } = reader({
    "a.pdf": pdf([{ content: textAt(72, 700, "Form"), extra: `/Annots [${annotations.join(" ")}]` }]),
  });
  const shown = (await text("a.pdf")).split("\n");
  expect(shown).toEqual(
    expect.arrayContaining(["[Field City: Oslo]", "[Comment: Check this]", "[Link: https://example.com/a]"]),
  );
});

test("an embedded image comes once, as it stands on the page", async () => {
  const file = (...matrices) =>
    pdf(
      matrices.map((matrix) => textAt(72, 700, "text") + drawn(matrix)),
      { picture: cornered(64, 32) },
    );
  const { read } = reader({
    "twice.pdf": file("64 0 0 32 99 99", "64 0 0 32 99 99"),
    "flipped.pdf": file("64 0 0 -32 99 99"),
    "turned.pdf": file("0 64 -32 0 99 99"),
  });
  const quarters = async (name) => Promise.all((await read(name)).images.map(redQuarters));
  expect(await quarters("twice.pdf")).toEqual(["R..."]);
  expect(await quarters("flipped.pdf")).toEqual(["..R."]);
  expect(await quarters("turned.pdf")).toEqual(["..R."]);
});

test("an embedded image is upright on a turned page", async () => {
  const content = textAt(72, 700, "text") + drawn("64 0 0 32 99 99");
  const pages = [90, 180, 270].map((angle) => ({ content, extra: `/Rotate ${angle}` }));
  const { read } = reader({ "a.pdf": pdf(pages, { picture: cornered(64, 32) }) });
  const quarters = async (number) => redQuarters((await read("a.pdf", { pages: number })).images[0]);
  expect(await Promise.all(["1", "2", "3"].map(quarters))).toEqual([".R..", "...R", "..R."]);
});

test("an image that cannot be drawn is named, and its page keeps its text", async () => {
  const picture = { width: 20_000, height: 20_000, data: Buffer.alloc(3) };
  const { read } = reader({ "a.pdf": pdf([textAt(72, 700, "text") + drawn("64 0 0 32 99 99")], { picture }) });
  const { content, images } = await read("a.pdf");
  expect(content).toMatch(/text\n.*\[Image 1, but it is damaged or too large/);
  expect(images).toBeUndefined();
});

test("a page with no text comes as an image, and mode image draws any page", async () => {
  const content = drawn("612 0 0 792 0 0");
  const { read } = reader({ "a.pdf": pdf([content, content + textAt(9, 9, "text")], { picture: cornered(8, 8) }) });
  const scan = await read("a.pdf", { pages: "1" });
  expect(scan.content).toContain("no text");
  for (const { images } of [scan, await read("a.pdf", { pages: "2", mode: "image" })]) {
    expect(images).toMatchObject([{ width: 1212, height: 1568 }]);
    expect(await redQuarters(images[0])).toBe("R...");
  }
});

test("region draws a part of one page, in points from its top left corner as shown", async () => {
  const content = drawn("612 0 0 792 0 0");
  const { read, fail } = reader({
    "a.pdf": pdf([content, { content, extra: "/Rotate 90" }], { picture: cornered(8, 8) }),
    "fine.pdf": pdf([content], { picture: cornered(3000, 8) }),
  });
  const { images, content: text } = await read("a.pdf", { pages: "1", region: [106, 0, 400, 200] });
  expect(text).toContain("[106, 0, 400, 200] of 612x792 points");
  expect([images[0].width, images[0].height, await redQuarters(images[0])]).toEqual([1568, 784, "R.R."]);
  expect(await redQuarters((await read("a.pdf", { pages: "2", region: [0, 0, 792, 200] })).images[0])).toBe(".R.R");
  expect((await fail("a.pdf", { region: [0, 0, 9, 9] })).message).toContain("one page");
  expect((await fail("a.pdf", { pages: "1", region: [700, 0, 9, 9] })).code).toBe("invalid_arguments");
  expect((await read("fine.pdf")).notes).toEqual([expect.stringContaining("region")]);
});

test("pages that do not fit are named in a note", async () => {
  const picture = { width: 160, height: 160, data: noise(160 * 160 * 3) };
  const page = { content: drawn("612 0 0 150 0 0"), extra: "/CropBox [0 0 612 150]" };
  const { read } = reader({ "a.pdf": pdf(Array(12).fill(page), { picture }) });
  const { images, notes } = await read("a.pdf", { pages: "1-12" });
  expect(imageBytes(images)).toBeLessThanOrEqual(700_000);
  expect(notes).toEqual([expect.stringContaining(`room: page ${images.length + 1} `)]);
});

test("an outline has every bookmark with its page, and the page limit points to it", async () => {
  const bookmark = (title, page, more = "") => `<< /Title (${title}) /Dest [${page - 1} /Fit] ${more} >>`;
  const objects = [bookmark("One", 1, "/First 4 0 R /Next 5 0 R"), bookmark("Inner\\npart", 7), bookmark("Two", 12)];
  const { read, text, fail } = reader({
    "a.pdf": pdf(Array(12).fill(""), { catalog: "/Outlines << /First 3 0 R >>", objects }),
    "none.pdf": numbered(1),
  });
  const outline = lines("12 pages, 3 bookmarks", "One (page 1)", "  Inner part (page 7)", "Two (page 12)");
  expect(await text("a.pdf", { mode: "outline" })).toBe(outline);
  expect(await read("a.pdf:outline", { offset: 4 })).toMatchObject({ kind: "outline", content: "4\tTwo (page 12)" });
  expect((await fail("a.pdf")).message).toContain('Two (page 12). mode "outline"');
  expect(await text("none.pdf", { mode: "outline" })).toBe("1 page, 0 bookmarks\n");
});

const fileSpec = (name, index) => `<< /F (${name}) /EF << /F ${index + 3} 0 R >> >>`;
const withAttachments = (files, page = textAt(72, 700, "cover")) => {
  const names = files.map(([name], index) => `(${index}) ${fileSpec(name, index)}`);
  const catalog = `/Names << /EmbeddedFiles << /Names [${names.join(" ")}] >> >>`;
  return pdf([page], { catalog, objects: files.map(([, data]) => stream("", data)) });
};

test("attachments are named, listed and read as members, except those that --deny hides", async () => {
  const files = [
    ["a.txt", "one\ntwo\n"],
    ["a.txt", "again"],
    ["in.pdf", numbered(12)],
    ["key.pem", "secret"],
    ["key.pem", "secret"],
  ];
  const pinned = {
    content: textAt(72, 700, "page"),
    extra: `/Annots [<< /Subtype /FileAttachment /Rect [0 0 9 9] /FS ${fileSpec("pin.txt", 0)} >>]`,
  };
  const { text, fail } = reader(
    {
      "a.pdf": withAttachments(files),
      "pinned.pdf": pdf([pinned], { objects: [stream("", "pinned")] }),
      "plain.pdf": numbered(1),
    },
    ["--deny", "*.pem"],
  );
  expect(await text("a.pdf")).toContain('[Attachments: "a.txt", "in.pdf". Read one as a.pdf:NAME');
  expect(
    (await text("a.pdf:/"))
      .split("\n")
      .slice(1, -1)
      .map((line) => line.split("\t")[0]),
  ).toEqual(["a.txt", "2/a.txt", "in.pdf"]);
  expect([await text("a.pdf:a.txt:2"), await text("a.pdf:2/a.txt")]).toEqual(["two\n", "again"]);
  expect(await text("a.pdf:in.pdf", { pages: "11" })).toContain("text 11");
  expect(await text(undefined, { offset: 2 })).toBe("text 11\n");
  for (const name of ["key.pem", "2/key.pem"]) expect((await fail(`a.pdf:${name}`)).code).toBe("denied");
  expect((await fail("a.pdf:b.txt")).code).toBe("not_found");
  expect((await fail("plain.pdf:b.txt")).code).toBe("invalid_arguments");
  expect(await text("pinned.pdf")).toContain("pin.txt");
  expect(await text("pinned.pdf:pin.txt")).toBe("pinned");
});

test("attachments count toward the depth of archives", async () => {
  const nested = (depth) => withAttachments([["a", depth > 1 ? nested(depth - 1) : "core"]]);
  const { text, fail } = reader({ 3: nested(3), 4: nested(4) });
  expect(await text("3:a:a:a")).toBe("core");
  expect((await fail("4:a:a:a:a")).code).toBe("too_large");
});

test("an XFA form shows its labels and values, and one beside ordinary pages is named", async () => {
  const field = (name, ui) =>
    `<field name="${name}" w="200pt" h="20pt"><ui><${ui}/></ui><caption><value><text>${name}</text></value></caption><items><text>1</text><text>0</text></items></field>`;
  const form = `<xdp:xdp xmlns:xdp="http://ns.adobe.com/xdp/"><template xmlns="http://www.xfa.org/schema/xfa-template/3.3/">
<subform name="form" layout="tb"><pageSet><pageArea><contentArea x="0pt" y="0pt" w="500pt" h="700pt"/><medium short="612pt" long="792pt"/></pageArea></pageSet>
<subform layout="tb"><draw w="200pt" h="20pt"><value><text>Application</text></value></draw>${field("City", "textEdit")}${field("Agreed", "checkButton")}</subform></subform></template>
<xfa:datasets xmlns:xfa="http://www.xfa.org/schema/xfa-data/1.0/"><xfa:data><form><City>Oslo</City><Agreed>1</Agreed></form></xfa:data></xfa:datasets></xdp:xdp>`;
  const file = (more, fonts = "/DR << /Font << >> >>") =>
    pdf([textAt(72, 700, "Please wait")], {
      catalog: `/AcroForm << /XFA 3 0 R ${fonts} >> ${more}`,
      objects: [stream("", form)],
    });
  const { read, fail } = reader({
    "a.pdf": file("/NeedsRendering true"),
    "both.pdf": file(""),
    "bad.pdf": file("/NeedsRendering true", ""),
  });
  expect(await read("a.pdf", { style: "raw" })).toMatchObject({
    content: lines("## Page 1 of 1", "Application", "City [Oslo]", "Agreed [x]"),
    notes: [expect.stringContaining("XFA")],
  });
  expect((await fail("a.pdf", { mode: "image" })).code).toBe("unsupported");
  for (const name of ["both.pdf", "bad.pdf"]) {
    expect(await read(name)).toMatchObject({
      content: expect.stringContaining("Please wait"),
      notes: [expect.stringContaining("not shown")],
    });
  }
});

test("damaged and password-protected files say which they are", async () => {
  const key = `<${"ab".repeat(32)}>`;
  const trailer = `/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`;
  const { fail, text } = reader({
    "locked.pdf": pdf([""], { trailer }),
    "cut.pdf": numbered(2).subarray(0, 300),
    "mailed.pdf": Buffer.concat([Buffer.from("X-Junk: 1\r\n"), numbered(1)]),
  });
  expect(await fail("locked.pdf")).toMatchObject({ code: "unreadable", message: expect.stringContaining("password") });
  expect(await fail("cut.pdf")).toMatchObject({ code: "unreadable", message: expect.stringContaining("damaged") });
  expect(await text("mailed.pdf")).toContain("text 1");
});
