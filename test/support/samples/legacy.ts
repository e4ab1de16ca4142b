// Makes Office 97-2003 files, Outlook messages, emails, 7z and RAR archives for the tests and the benchmark.
import { crc32 } from "node:zlib";
import { CFB, utils, type WorkSheet, write } from "@e965/xlsx";

type Files = Record<string, string | Uint8Array>;

/** Little-endian integers of `bytes` bytes each. */
function integers(bytes: number, ...values: number[]): Buffer {
  const packed = Buffer.alloc(bytes * values.length);
  for (const [index, value] of values.entries()) packed.writeUIntLE(value, index * bytes, Math.min(bytes, 6));
  return packed;
}

const utf16 = (text: string): Buffer => Buffer.from(text, "utf16le");

export function compoundFile(streams: Files): Buffer {
  const container = CFB.utils.cfb_new();
  for (const [name, content] of Object.entries(streams)) CFB.utils.cfb_add(container, `/${name}`, Buffer.from(content));
  // CFB marks the spare entries of its sector table as used, so a strict reader wants those sectors to exist.
  return Buffer.concat([CFB.write(container, { type: "buffer" }), Buffer.alloc(128 * 512)]);
}

/** A Word 97 file, as [MS-DOC] lays it out: a header that points to a table of one piece of text. */
export function doc(paragraphs: string[], streams: Files = {}): Buffer {
  const text = paragraphs.map((paragraph) => `${paragraph}\r`).join("");
  const header = Buffer.alloc(1024);
  const piece = Buffer.concat([
    integers(4, 0, text.length),
    integers(2, 0),
    integers(4, header.length),
    integers(2, 0),
  ]);
  const table = Buffer.concat([Buffer.of(2), integers(4, piece.length), piece]);
  const fields = { 0: 0xa5ec, 2: 0xc1, 32: 14, 62: 22, 152: 93, 422: table.length };
  for (const [at, value] of Object.entries(fields)) header.writeUInt16LE(value, Number(at));
  header.writeUInt32LE(text.length, 76);
  return compoundFile({ WordDocument: Buffer.concat([header, utf16(text)]), "0Table": table, ...streams });
}

/** A PowerPoint 97 file with only the records that hold text, and one for each embedded object. */
export function ppt(title: string, body: string, objects = 0): Buffer {
  const record = (version: number, type: number, ...content: Buffer[]): Buffer =>
    Buffer.concat([integers(2, version, type), integers(4, Buffer.concat(content).length), ...content]);
  const texts = [title, body].flatMap((text, role) => [
    record(0, 3999, integers(4, role)),
    record(0, 4000, utf16(text)),
  ]);
  const slides = record(15, 1000, record(15, 4080, record(0, 1011, Buffer.alloc(20)), ...texts));
  const embedded = Array.from({ length: objects }, () => record(0, 0x1011, Buffer.alloc(8)));
  return compoundFile({ "PowerPoint Document": Buffer.concat([slides, ...embedded]) });
}

export function workbook(bookType: "xls" | "xlsb", rows: unknown[][], more: WorkSheet = {}): Buffer {
  return write(utils.book_new(Object.assign(utils.aoa_to_sheet(rows), more), "Data"), { bookType, type: "buffer" });
}

export function msg(subject: string, body: string, attachments: Files = {}): Buffer {
  const attached = Object.entries(attachments).flatMap(([name, content], index) => [
    [`__attach_version1.0_#0000000${index}/__substg1.0_3707001F`, utf16(name)],
    [`__attach_version1.0_#0000000${index}/__substg1.0_37010102`, content],
  ]);
  return compoundFile({
    "__substg1.0_0037001F": utf16(subject),
    "__substg1.0_1000001F": utf16(body),
    "__substg1.0_0C1F001F": utf16("sales@example.com"),
    ...Object.fromEntries(attached),
  });
}

/** An email whose parts are all in base64. */
export function eml(subject: string, body: string, attachments: Files = {}, type = "text/plain"): string {
  const part = (headers: string, content: string | Uint8Array): string =>
    `--cut\n${headers}\nContent-Transfer-Encoding: base64\n\n${Buffer.from(content).toString("base64")}\n`;
  return [
    "From: Sales <sales@example.com>\nTo: office@example.com\nMessage-ID: <1@example.com>\n",
    `Subject: =?utf-8?B?${Buffer.from(subject).toString("base64")}?=\nContent-Type: multipart/mixed; boundary=cut\n\n`,
    part(`Content-Type: ${type}; charset=utf-8`, body),
    ...Object.entries(attachments).map(([name, content]) =>
      part(`Content-Type: application/octet-stream\nContent-Disposition: attachment; filename="${name}"`, content),
    ),
    "--cut--\n",
  ].join("");
}

/** A 7z archive with every member stored, as 7zFormat.txt lays it out. No member may be empty. */
export function sevenZip(files: Files): Buffer {
  const contents = Object.values(files).map((content) => Buffer.from(content));
  const number = (value: number): number[] => [0xff, ...integers(8, value)];
  const sizes = contents.flatMap(({ length }) => number(length));
  const names = utf16(`${Object.keys(files).join("\0")}\0`);
  const count = contents.length;
  const packing = [6, 0, count, 9, ...sizes, 0];
  const checksums = [10, 1, ...integers(4, ...contents.map((content) => crc32(content)))];
  const coders = [7, 11, count, 0, ...contents.flatMap(() => [1, 1, 0]), 12, ...sizes, 0];
  const list = [5, count, 17, ...number(names.length + 1), 0, ...names, 0];
  const header = Buffer.from([1, 4, ...packing, ...coders, 8, ...checksums, 0, 0, ...list, 0]);
  const body = Buffer.concat(contents);
  const start = Buffer.concat([integers(8, body.length, header.length), integers(4, crc32(header))]);
  return Buffer.concat([Buffer.from("377abcaf271c0004", "hex"), integers(4, crc32(start)), start, body, header]);
}

/** A RAR 4 archive with every member stored. `flags` are those of each member's header. */
export function rar(files: Files, flags = 0): Buffer {
  const block = (type: number, blockFlags: number, ...fields: Buffer[]): Buffer => {
    const header = Buffer.concat([
      Buffer.of(type),
      integers(2, blockFlags, 7 + Buffer.concat(fields).length),
      ...fields,
    ]);
    return Buffer.concat([integers(2, crc32(header) & 0xffff), header]);
  };
  const members = Object.entries(files).flatMap(([name, given]) => {
    const content = Buffer.from(given);
    const sizes = [integers(4, content.length, content.length), Buffer.of(3), integers(4, crc32(content), 0)];
    const rest = [Buffer.of(20, 0x30), integers(2, name.length), integers(4, 0o100644), Buffer.from(name)];
    return [block(0x74, 0x8000 | flags, ...sizes, ...rest), content];
  });
  return Buffer.concat([Buffer.from("Rar!\x1a\x07\0"), block(0x73, 0, Buffer.alloc(6)), ...members, block(0x7b, 0)]);
}
