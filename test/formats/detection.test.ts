import { expect, test } from "bun:test";
import fc from "fast-check";
import { detectFormat } from "../../src/formats/registry.ts";
import { compoundFile } from "../support/samples/legacy.ts";
import { docx, wordParagraph, zip } from "../support/samples/office.ts";
import { pdf, textAt } from "../support/samples/pdf.ts";
import { bytes } from "../support/scratch.ts";
import { codeCell, cornered, database, jpeg, notebook, reader } from "./support.ts";

test("text that begins like a format, or is named like one, is text", async () => {
  const files = {
    "g.py": "GIFTS = 1\n",
    "gif.txt": "GIF89a is a format\n",
    "pk.txt": "PK is the primary key\n",
    "bm.txt": "BM25 ranks\n",
    "pdf.md": "%PDF-1.7\nis how a PDF begins\n",
    "grid.json": '{"cells": [{"cell_type": "code", "value": 1}]}\n',
    "other.ipynb": '{"metadata": 1}\n',
    "page.html": "<h1>Hi</h1>\n",
    "pointer.pdf": "version https://git-lfs.github.com/spec/v1\n",
    "notes.db": "not a database\n",
    "wide.docx": Buffer.from("\ufeffplain\n", "utf16le"),
  };
  const { read } = reader(files);
  for (const name of Object.keys(files)) expect([name, (await read(name)).kind]).toEqual([name, "text"]);
});

test("no printable text is taken for a format", () => {
  const starts = fc.constantFrom("", "GIF87a", "RIFF1234WEBPVP8 ", "PK", "%PDF-", "SQLite format 3", "{", "BZh91AY&SY");
  const names = fc.constantFrom("a.txt", "a.json", "a.png", "a.zip", "a.tar", "a.db");
  const property = fc.property(
    starts,
    fc.oneof(fc.string({ size: "large" }), fc.json()),
    names,
    (start, rest, name) => {
      expect(detectFormat(Buffer.from(start + rest), name)).toBeUndefined();
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("the content decides the type, whatever the name", async () => {
  const { read } = reader({
    "a.png": jpeg(cornered(16, 16)),
    "b.txt": pdf([textAt(72, 700, "hello")]),
    "c.zip": docx(wordParagraph("hello")),
    "d.pdf": zip({ "a.txt": "a" }),
    e: database("CREATE TABLE t (a)"),
    "f.doc": String.raw`{\rtf1\ansi hello}`,
    "g.json": notebook([codeCell("1")]),
  });
  expect((await read("a.png")).images[0].mime_type).toBe("image/jpeg");
  const kinds = await Promise.all(["b.txt", "c.zip", "d.pdf", "e", "f.doc", "g.json"].map((name) => read(name)));
  expect(kinds.map(({ kind }) => kind)).toEqual(["pdf", "document", "archive", "sqlite", "document", "notebook"]);
});

test("files that are not read say what they are and what to do", async () => {
  const { fail } = reader({
    "plan.vsd": compoundFile({ VisioDocument: "x" }),
    "locked.xlsx": compoundFile({ EncryptedPackage: "x" }),
    "photo.jpg": bytes("\0\0\0\x18ftypheic\0\0\0\0"),
    "junk.docx": Buffer.alloc(100),
    "junk.sqlite": Buffer.alloc(100),
  });
  const error = (code, words) => ({ code, message: expect.stringContaining(words) });
  expect(await fail("plan.vsd")).toMatchObject(error("unsupported", "not one of Word"));
  expect(await fail("locked.xlsx")).toMatchObject(error("unreadable", "password-protected"));
  expect(await fail("photo.jpg")).toMatchObject(error("unsupported", "HEIC"));
  expect(await fail("junk.docx")).toMatchObject(error("unreadable", "damaged"));
  expect(await fail("junk.sqlite")).toMatchObject(error("unreadable", "no SQLite header"));
});
