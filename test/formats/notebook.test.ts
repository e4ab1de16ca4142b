import { expect, test } from "bun:test";
import { codeCell, cornered, imageBytes, lines, noise, notebook, png, reader } from "./support.ts";

const stream = (text) => ({ output_type: "stream", name: "stdout", text });
const display = (data) => ({ output_type: "display_data", data, metadata: {} });
const plot = (picture) => display({ "image/png": png(picture).toString("base64"), "text/plain": "<Figure>" });

test("cells come under headings with their outputs", async () => {
  const error = { output_type: "error", ename: "KeyError", evalue: "1", traceback: ["\x1b[0;31mline 2\x1b[0m"] };
  const html = display({ "text/plain": "<IPython.core.display.HTML object>", "text/html": "<p>Hi <b>there</b>" });
  const outputs = [stream(["10%\r", "50%"]), stream("\r100%\n"), html, plot(cornered(8, 8)), error];
  const cells = [
    { cell_type: "markdown", id: "a1", source: ["# Title\n", "Text"] },
    { ...codeCell("run()\n", outputs), id: "b2" },
  ];
  const { read } = reader({ "a.ipynb": `\ufeff${notebook(cells).replaceAll("\n", "\r\n")}` });
  const { kind, content, images } = await read("a.ipynb", { style: "raw" });
  expect([kind, images.length]).toEqual(["notebook", 1]);
  expect(content).toBe(`# %% [markdown] cell:0 id:a1
# Title
Text

# %% [code] cell:1 id:b2
run()
[stdout]
100%
[output]
Hi **there**
[output: image 1]
[error]
line 2
KeyError: 1
`);
});

test("version 3 cells are numbered across worksheets", async () => {
  const outputs = [
    { output_type: "pyout", text: ["2"] },
    { output_type: "display_data", png: png(cornered(8, 8)).toString("base64") },
  ];
  const worksheets = [
    { cells: [{ cell_type: "heading", level: 2, source: ["Top"] }] },
    { cells: [{ cell_type: "code", input: ["1+1"], outputs }] },
  ];
  const { text } = reader({ "a.ipynb": JSON.stringify({ metadata: {}, nbformat: 3, worksheets }) });
  expect(await text("a.ipynb")).toBe(
    lines("# %% [markdown] cell:0", "## Top", "", "# %% [code] cell:1", "1+1", "[output]", "2", "[output: image 1]"),
  );
});

test("huge outputs leave every cell's code readable", async () => {
  const cells = [
    codeCell("one()", [stream("x".repeat(1 << 20))]),
    codeCell("two()", [stream(`${"y\n".repeat(1 << 19)}last`)]),
    codeCell("three()", Array(5000).fill(display({ "text/plain": "z" }))),
    codeCell("four()", [display({ "image/png": "AAAA" })]),
  ];
  const { read } = reader({ "a.ipynb": notebook(cells) });
  const { content, next_offset } = await read("a.ipynb");
  expect(next_offset).toBeNull();
  for (const part of ["one()", "two()", "last", "three()", "4988 more outputs", "four()", "damaged"])
    expect(content).toContain(part);
});

test("an error after many outputs is shown, and is not counted as left out", async () => {
  const error = { output_type: "error", ename: "KeyError", evalue: "k", traceback: [] };
  const outputs = [...Array(14).fill(display({ "text/plain": "z" })), error];
  const content = await reader({ "a.ipynb": notebook([codeCell("run()", outputs)]) }).text("a.ipynb");
  expect(content).toEndWith(lines("[error]", "KeyError: k", "[… 2 more outputs left out; :raw has them]"));
});

test("plots come with their lines, and those left out can be reached", async () => {
  const picture = (seed) => ({ width: 170, height: 170, data: noise(170 * 170 * 3, seed) });
  const cells = Array.from({ length: 10 }, (_, index) => codeCell(`plot(${index})`, [plot(picture(index))]));
  const { read } = reader({ "a.ipynb": notebook(cells) });
  const { images, notes } = await read("a.ipynb");
  expect([images.length, imageBytes(images) <= 700_000]).toEqual([8, true]);
  expect(notes).toEqual([expect.stringContaining("cell 8 (line 35), cell 9 (line 39)")]);
  const rest = await read("a.ipynb", { offset: 35 });
  expect(rest.images.map(({ data }) => data)).toEqual([8, 9].map((seed) => png(picture(seed)).toString("base64")));
  expect((await read("a.ipynb:1-2")).images).toBeUndefined();
});

test("the JSON itself is there with :raw, even when it is damaged", async () => {
  const source = notebook([codeCell("1")]);
  const conflicted = source.replace(' "nbformat": 4,', '<<<<<<< a\n "nbformat": 4,\n=======\n>>>>>>> b');
  const { read, text, fail } = reader({ "a.ipynb": source, "b.ipynb": conflicted, "empty.ipynb": notebook([]) });
  expect(await read("a.ipynb:raw")).toMatchObject({ kind: "text", content: source });
  expect(await fail("b.ipynb")).toMatchObject({ code: "unreadable", message: expect.stringContaining("b.ipynb:raw") });
  expect((await read("b.ipynb:conflicts")).kind).toBe("conflicts");
  expect(await text("empty.ipynb")).toContain("no cells");
});
