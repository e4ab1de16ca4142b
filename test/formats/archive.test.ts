import { expect, test } from "bun:test";
import { readdirSync, truncateSync } from "node:fs";
import { crc32, gzipSync } from "node:zlib";
import { docx, wordParagraph, zip } from "../support/samples/office.ts";
import { pdf, textAt } from "../support/samples/pdf.ts";
import { bytes, numberedLines } from "../support/scratch.ts";
import { serve } from "../support/server.ts";
import { database, lines, noise, reader, tar } from "./support.ts";

const MEMBERS = { "./dir/f.ts": numberedLines(100), "log:3-4": "odd\n", "é/名.txt": "name\n" };
const CENTRAL_HEADER = "PK\x01\x02";

/** A zip of one member, with a change to its entry in the directory. */
function patched(files, change) {
  const archive = zip(files);
  change(archive.subarray(archive.indexOf(CENTRAL_HEADER)));
  return archive;
}

function littleEndian(...fields) {
  return Buffer.concat(fields.map(([size, value]) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer, 0, size)));
}

/** One stored member, with every size and offset in its zip64 field. */
function zip64(name, content) {
  const [length, full] = [content.length, [4, 0xffffffff]];
  const fields = [[2, 45], [8, 0], [4, crc32(content)], full, full, [2, name.length]];
  const local = Buffer.concat([bytes("PK\x03\x04"), littleEndian(...fields, [2, 0]), bytes(name + content)]);
  const central = Buffer.concat([
    bytes(CENTRAL_HEADER),
    littleEndian([2, 45], ...fields, [2, 28], [2, 0], [8, 0], full),
    bytes(name),
    littleEndian([2, 1], [2, 24], [8, length], [8, length], [8, 0]),
  ]);
  const ends = [
    [
      bytes("PK\x06\x06"),
      littleEndian([8, 44], [4, 0], [8, 0], [8, 1], [8, 1], [8, central.length], [8, local.length]),
    ],
    [bytes("PK\x06\x07"), littleEndian([4, 0], [8, local.length + central.length], [4, 1])],
    [bytes("PK\x05\x06"), littleEndian([4, 0], full, full, full, [2, 0])],
  ];
  return Buffer.concat([local, central, ...ends.flat()]);
}

/** Changes the first header of a tar, and mends its checksum. */
function withHeader(archive, change) {
  change(archive);
  const sum = archive
    .fill(" ", 148, 156)
    .subarray(0, 512)
    .reduce((total, byte) => total + byte, 0);
  archive.write(`${sum.toString(8).padStart(6, "0")}\0`, 148);
  return archive;
}

test.each(["a.zip", "a.tar", "a.tgz"])("%s lists, and its members read like files", async (name) => {
  const files = { "a.zip": zip(MEMBERS), "a.tar": await tar(MEMBERS), "a.tgz": gzipSync(await tar(MEMBERS)) };
  const { read, text, fail, folder } = reader({ [name]: files[name] });
  const listing = await read(name, { style: "raw", offset: 2 });
  expect(listing).toMatchObject({
    kind: "archive",
    content: lines("dir/f.ts\t792 B", "log:3-4\t4 B", "é/名.txt\t5 B"),
  });
  expect(await text(`${name}:3-3`)).toBe("log:3-4\t4 B\n");
  expect(await text(`${name}:dir/:2`)).toBe("dir/f.ts\t792 B\n");
  expect(await text(`${name}:log:3-4`)).toBe("odd\n");
  expect(await text(`${name}:e\u0301/名.txt`)).toBe("name\n");
  expect(await read(`${name}:dir/f.ts:50-51`)).toMatchObject({
    path: `${folder.path(name)}:dir/f.ts`,
    kind: "text",
    revision: listing.revision,
    content: "50\tline 50$\n51\tline 51$",
  });
  expect(await text(undefined, { offset: 100 })).toBe("line 100\n");
  expect(await fail(`${name}:f.ts:5`)).toMatchObject({ code: "not_found", suggestions: ["dir/f.ts"] });
  expect(readdirSync(folder.root)).toEqual([name]);
});

test("documents, databases and archives inside archives, to a depth of 3", async () => {
  const inner = zip({
    "a.docx": docx(wordParagraph("deep")),
    "a.pdf": pdf([textAt(9, 9, "one"), textAt(9, 9, "two")]),
    "a.db": database("CREATE TABLE t (a); INSERT INTO t VALUES ('row')"),
    "4.zip": zip({ "a.txt": "a" }),
  });
  const { text, fail } = reader({ "1.zip": zip({ "2.tgz": gzipSync(await tar({ "3.zip": inner })) }) });
  const path = "1.zip:2.tgz:3.zip";
  expect(await text(`${path}:a.docx`)).toBe("deep\n");
  expect(await text(`${path}:a.pdf:2`, { pages: "2" })).toBe("two\n");
  expect(await text(`${path}:a.db:t:1`)).toBe("a: row\n");
  expect(await text(`${path}:a.db?q=SELECT a FROM t`)).toContain("| row |");
  expect((await fail(`${path}:4.zip:a.txt`)).code).toBe("too_large");
});

test("zips as other programs write them", async () => {
  const { text } = reader({
    "wide.zip": zip64("a.txt", "zip64\n"),
    "dos.zip": patched({ "caf?.txt": "dos\n" }, (entry) => entry.writeUInt8(0x82, 49)),
    "windows.zip": zip({ "dir\\a.txt": "slash\n", "../up.txt": "up\n", "two\nlines": "", empty: "" }),
    "stub.zip": Buffer.concat([bytes("MZ\0\0stub"), zip({ "a.txt": "stub\n" })]),
    "none.zip": zip({}),
  });
  expect(await text("wide.zip:a.txt")).toBe("zip64\n");
  expect(await text("dos.zip:café.txt")).toBe("dos\n");
  expect(await text("windows.zip:dir/a.txt")).toBe("slash\n");
  expect(await text("windows.zip:../up.txt")).toBe("up\n");
  expect(await text("windows.zip:empty")).toBe("");
  expect(await text("windows.zip")).toContain('"two\\nlines"');
  expect(await text("stub.zip:a.txt")).toBe("stub\n");
  expect(await text("none.zip")).toStartWith("0 files");
});

test("tars with long names and links, and a gzip of one file", async () => {
  const long = `${"long".repeat(70)}.txt`;
  const gnu = withHeader(await tar({ "././@LongLink": `${long}\0`, short: "gnu\n" }), (header) =>
    header.write("L", 156),
  );
  const links = {
    "d/a": "file\n",
    "d/soft": { type: "symlink", linkname: "a" },
    hard: { type: "link", linkname: "d/a" },
    out: { type: "symlink", linkname: "/etc/hostname" },
  };
  const { text, fail } = reader({
    "pax.tar": await tar({ [long]: "pax\n" }),
    "gnu.tar": gnu.subarray(0, -1024),
    "links.tar": await tar(links),
    "a.log.gz": gzipSync(numberedLines(9)),
  });
  expect(await text(`pax.tar:${long}`)).toBe("pax\n");
  expect(await text(`gnu.tar:${long}`)).toBe("gnu\n");
  expect([await text("links.tar:d/soft"), await text("links.tar:hard")]).toEqual(["file\n", "file\n"]);
  expect((await fail("links.tar:out")).code).toBe("unsupported");
  expect(await text("a.log.gz:-1")).toBe("line 9\n");
});

test("what follows the end of a tar is ignored", async () => {
  const signed = Buffer.concat([await tar({ a: "a\n", b: "b\n" }), Buffer.from("signature")]);
  const { text } = reader({ "a.tar": signed, "a.tgz": gzipSync(signed) });
  expect([await text("a.tar:b"), await text("a.tgz:b")]).toEqual(["b\n", "b\n"]);
});

test("damaged and encrypted archives are unreadable", async () => {
  const members = { "./a.txt": "a\n", big: noise(50_000) };
  const cut = (archive) => archive.subarray(0, archive.length / 2);
  const { fail, text } = reader({
    "cut.tgz": cut(gzipSync(await tar(members))),
    "cut.tar": cut(await tar(members)),
    "cut.zip": cut(zip(members)),
    "end.tar": (await tar(members)).subarray(0, -1536),
    "crc.zip": patched({ "a.txt": "a\n" }, (entry) => entry.writeUInt32LE(1, 16)),
    "lying.zip": patched({ "a.txt": "a".repeat(1e6) }, (entry) => entry.writeUInt32LE(9, 24)),
    "locked.zip": patched({ "a.txt": "a\n" }, (entry) => entry.writeUInt16LE(1, 8)),
  });
  for (const name of ["cut.tgz", "cut.tar", "end.tar", "cut.zip", "crc.zip", "lying.zip"]) {
    expect(await fail(`${name}:a.txt`)).toMatchObject({ code: "unreadable", reason: "damaged" });
  }
  expect(await text("locked.zip")).toContain("encrypted");
  expect(await fail("locked.zip:a.txt")).toMatchObject({ code: "unreadable", reason: "password" });
});

test("members and documents past the size limit are too large", async () => {
  const claimsHuge = (entry) => entry.writeUInt32LE(300 << 20, 24);
  const header = withHeader(await tar({ big: "x" }), (first) =>
    first.write((299 << 20).toString(8).padStart(11, "0"), 124),
  );
  const { fail, folder } = reader({
    "a.zip": patched({ big: "x" }, claimsHuge),
    "a.docx": patched({ "word/document.xml": "x" }, claimsHuge),
    "a.gz": Buffer.concat(Array(300).fill(gzipSync(Buffer.alloc(1 << 20)))),
    "a.tgz": gzipSync(header),
    "a.pdf": pdf([""]),
  });
  truncateSync(folder.path("a.pdf"), 300 << 20);
  for (const name of ["a.zip:big", "a.docx", "a.gz", "a.tgz:big", "a.pdf"])
    expect((await fail(name)).code).toBe("too_large");
});

test("a member of a zip too large to hold in memory", async () => {
  const { read } = reader({ "a.zip": zip({ filler: Buffer.alloc(33 << 20), "a.txt": "small\n" }, 0) });
  expect(await read("a.zip:a.txt")).toMatchObject({ content: "1\tsmall$", revision: expect.stringMatching(/^stat:/) });
});

test("--deny hides members, in listings and nested archives too", async () => {
  const members = { ".env": "KEY", "app/.env": "KEY", "app/config/key": "KEY", "secret/a": "KEY", "ok.txt": "ok\n" };
  const inner = gzipSync(await tar(members));
  const files = { "backup.tgz": inner, "outer.zip": zip({ "in.tgz": inner }), ".env.gz": gzipSync("KEY") };
  const { server } = serve(files, ["--deny", ".env", "--deny", "config/key", "--deny", "secret/"]);
  for (const archive of ["backup.tgz", "outer.zip:in.tgz"]) {
    for (const member of [".env", "./.env:1-1", "app/.env", "app/config/key", "secret/a", "secret", "none/.env"]) {
      expect((await server.fail("read_file", { file_path: `${archive}:${member}` })).code).toBe("denied");
    }
    const { content } = await server.call("read_file", { file_path: archive, style: "raw" });
    expect(content).toMatch(/^1 file,.*\nok.txt\t3 B\n$/);
    expect((await server.fail("read_file", { file_path: `${archive}:.enw` })).suggestions).toEqual([]);
  }
  expect((await server.fail("read_file", { file_path: ".env.gz" })).code).toBe("denied");
});
