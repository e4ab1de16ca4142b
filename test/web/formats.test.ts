import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { zipSync } from "fflate";
import { html, json, reply, site, webServer } from "./support.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const DRAWING = "BT /F1 12 Tf 20 50 Td (Hello from a PDF) Tj ET";
const PDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Contents 4 0 R
/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length ${DRAWING.length}>> stream\n${DRAWING}\nendstream endobj
trailer <</Root 1 0 R>>
%%EOF`;

test("a PDF, an image and a notebook read as local ones do, whatever type they are served as", async () => {
  const cells = [{ cell_type: "code", source: "print(1)", metadata: {}, outputs: [], execution_count: null }];
  const { origin } = await site({
    "/paper": html(PDF),
    "/logo": reply(Buffer.from(PNG, "base64"), "application/octet-stream"),
    "/a.ipynb": json({ cells, metadata: {}, nbformat: 4, nbformat_minor: 4 }),
  });
  const { server, read } = webServer();
  expect(await read(`${origin}/paper`)).toMatchObject({
    kind: "pdf",
    content: expect.stringContaining("Hello from a PDF"),
  });
  expect((await server.call("web_fetch", { url: `${origin}/logo` })).images).toMatchObject([
    { mime_type: "image/png", data: PNG },
  ]);
  expect((await read(`${origin}/a.ipynb`)).kind).toBe("notebook");
});

test("members of an archive and tables of a database are read from one download", async () => {
  const zip = reply(zipSync({ "src/a b.txt": Buffer.from("one\ntwo\n") }), "application/zip");
  const database = new Database();
  database.run("create table t (name); insert into t values ('kept')");
  const { origin, requests } = await site({ "/a.zip": zip, "/latest": zip, "/f.db": reply(database.serialize()) });
  const { server, read, text } = webServer();
  expect(await read(`${origin}/a.zip:src/a b.txt:2`)).toMatchObject({
    path: `${origin}/a.zip:src/a b.txt`,
    content: "2\ttwo$",
  });
  expect((await server.call("tail_file", { style: "raw" })).content).toBe("one\ntwo\n");
  expect((await read(`${origin}/latest`)).kind).toBe("archive");
  expect(await text(`${origin}/latest:src/a b.txt`)).toBe("one\ntwo\n");
  for (const suffix of [":t", "?q=SELECT name FROM t"]) expect(await text(`${origin}/f.db${suffix}`)).toContain("kept");
  expect(requests.map(({ url }) => url.pathname + url.search)).toEqual(["/a.zip", "/latest", "/f.db"]);
});
