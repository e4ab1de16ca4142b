import { DatabaseSync } from "node:sqlite";
import { crc32, deflateSync } from "node:zlib";
import jpegJs from "jpeg-js";
import { packTar } from "modern-tar";
import { GifWriter } from "omggif";
import { zip } from "../support/samples/office.ts";
import { serve } from "../support/server.ts";

export const RED = [255, 0, 0];
export const BLUE = [0, 0, 255];

/** A server on these files, with shorthands for reading them. */
export function reader(files, args, options) {
  const { server, folder } = serve(files, args, options);
  const read = (file_path, more) => server.call("read_file", { file_path, ...more });
  return {
    server,
    folder,
    read,
    text: async (file_path, more) => (await read(file_path, { style: "raw", ...more })).content,
    fail: (file_path, more) => server.fail("read_file", { file_path, ...more }),
  };
}

export const lines = (...all) => `${all.join("\n")}\n`;

/** Repeatable bytes that do not compress. */
export function noise(length, seed = 1) {
  let state = seed;
  return Buffer.alloc(length).map(() => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state >>> 24;
  });
}

/** RGB bytes: blue, with a red top left quarter. */
export function cornered(width, height) {
  const data = Buffer.alloc(width * height * 3, Buffer.from(BLUE));
  for (let y = 0; y < height / 2; y++) data.fill(Buffer.from(RED), y * width * 3, (y * width + width / 2) * 3);
  return { width, height, data };
}

export function pngChunk(name, data) {
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(name), data, Buffer.alloc(4)]);
  chunk.writeUInt32BE(data.length);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

export function png({ width, height, data }, ...chunks) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0]);
  header.writeUInt32BE(width);
  header.writeUInt32BE(height, 4);
  const rows = [];
  for (let at = 0; at < data.length; at += width * 3) rows.push(Buffer.of(0), data.subarray(at, at + width * 3));
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    pngChunk("IHDR", header),
    ...chunks,
    pngChunk("IDAT", deflateSync(Buffer.concat(rows), { level: 1 })),
    pngChunk("IEND", Buffer.alloc(0)),
  ]);
}

export const exif = (orientation) =>
  Buffer.from([0x4d, 0x4d, 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0, 0, 0, 0, 0]);

export function jpeg({ width, height, data }, orientation) {
  const rgba = Buffer.alloc(width * height * 4).map((_, at) => data[(at >> 2) * 3 + (at & 3)]);
  const exifBuffer = orientation && Buffer.concat([Buffer.from("Exif\0\0"), exif(orientation)]);
  return jpegJs.encode({ width, height, data: rgba, exifBuffer }, 90).data;
}

export function gif(width, height, frames = 1) {
  const bytes = Buffer.alloc(width * height * frames + 1024);
  const writer = new GifWriter(bytes, width, height, { palette: [0xff0000, 0x0000ff] });
  for (let frame = 0; frame < frames; frame++)
    writer.addFrame(0, 0, width, height, Buffer.alloc(width * height, frame % 2));
  return bytes.subarray(0, writer.end());
}

/** An uncompressed TIFF with a page for each picture. A picture's `tags` add to the usual ones, or replace them. */
export function tiff(...pictures) {
  const parts = [Buffer.from("II*\0\x08\0\0\0")];
  let at = 8;
  for (const [index, { width, height, data, tags }] of pictures.entries()) {
    const all = { 256: width, 257: height, 258: 8, 262: 2, 273: at + 256, 277: 3, 279: data.length, ...tags };
    const directory = Buffer.alloc(256);
    let end = directory.writeUInt16LE(Object.keys(all).length);
    for (const [tag, value] of Object.entries(all)) {
      for (const field of [Number(tag) + (4 << 16), 1, value]) end = directory.writeUInt32LE(field, end);
    }
    at += 256 + data.length;
    directory.writeUInt32LE(index < pictures.length - 1 ? at : 0, end);
    parts.push(directory, data);
  }
  return Buffer.concat(parts);
}

/** A 24-bit BMP. The width must be a multiple of 4. */
export function bmp({ width, height, data }) {
  const fields = Uint32Array.of(54 + data.length, 0, 54, 40, width, height, 1 + (24 << 16), 0, 0, 0, 0, 0, 0);
  const rows = Array.from({ length: height }, (_, y) => data.subarray(y * width * 3, (y + 1) * width * 3));
  const bgr = Buffer.concat(rows.reverse()).map((_, at, rgb) => rgb[at + 2 - 2 * (at % 3)]);
  return Buffer.concat([Buffer.from("BM"), Buffer.from(fields.buffer), bgr]);
}

export const webp = async (picture) => Buffer.from(await new Bun.Image(png(picture)).webp().bytes());

/** Which of a result's quarters are red, in reading order: "R..." for an upright `cornered`. */
export async function redQuarters({ data }) {
  const asJpeg = await new Bun.Image(Buffer.from(data, "base64")).jpeg().bytes();
  const { width, height, data: rgba } = jpegJs.decode(asJpeg);
  const at = (x, y) => (Math.floor(y * height) * width + Math.floor(x * width)) * 4;
  const places = [at(0.25, 0.25), at(0.75, 0.25), at(0.25, 0.75), at(0.75, 0.75)];
  return places.map((place) => (rgba[place] > 200 && rgba[place + 2] < 60 ? "R" : ".")).join("");
}

export const imageBytes = (images) => images.reduce((sum, { data }) => sum + Buffer.byteLength(data, "base64"), 0);

/** Members by name: their contents, or a header. */
export async function tar(members) {
  const entries = Object.entries(members).map(([name, body]) =>
    body.type
      ? { header: { name, size: 0, mtime: new Date(0), ...body } }
      : { header: { name, size: Buffer.byteLength(body), mtime: new Date(0) }, body },
  );
  return Buffer.from(await packTar(entries));
}

export function database(sql) {
  const connection = new DatabaseSync(":memory:");
  connection.exec(sql);
  return Buffer.from(connection.serialize());
}

export const odf = (type, body, styles = "", parts = {}) =>
  zip({
    mimetype: `application/vnd.oasis.opendocument.${type}`,
    "content.xml": `<office:document-content><office:automatic-styles>${styles}</office:automatic-styles><office:body><office:${type}>${body}</office:${type}></office:body></office:document-content>`,
    ...parts,
  });

/** Chapters by file name, in reading order. */
export function epub(chapters, parts = {}) {
  const names = Object.keys(chapters);
  const items = names.map((name, id) => `<item id="c${id}" href="${encodeURI(name)}"/>`).reverse();
  const spine = names.map((_, id) => `<itemref idref="c${id}"/>`);
  return zip({
    mimetype: "application/epub+zip",
    "META-INF/container.xml": '<container><rootfiles><rootfile full-path="b/book.opf"/></rootfiles></container>',
    "b/book.opf": `<package><metadata><dc:title>Book</dc:title></metadata><manifest>${items.join("")}</manifest><spine>${spine.join("")}</spine></package>`,
    ...Object.fromEntries(
      names.map((name) => [`b/${name}`, `<html><head><title>x</title></head><body>${chapters[name]}</body></html>`]),
    ),
    ...parts,
  });
}

export const codeCell = (source, outputs = []) => ({
  cell_type: "code",
  execution_count: 1,
  metadata: {},
  outputs,
  source,
});
export const notebook = (cells) => JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 5 }, null, 1);

// Neither runtime can pack these, so they were packed with xz and bzip2. The first two hold "one\ntwo\n".
export const XZ = Buffer.from(
  "/Td6WFoAAATm1rRGAgAhARYAAAB0L+WjAQAHb25lCnR3bwoAUauer1d1cEkAASAIuxnZux+2830BAAAAAARZWg==",
  "base64",
);
export const BZIP2 = Buffer.from("QlpoOTFBWSZTWacUK3cAAALBgAAQAgGEgCAAIYAMAjj1G4u5IpwoSFOKFbuA", "base64");
/** A tar of `f`, which holds "member\n", and of 300,000 zeros. */
export const TAR_XZ = Buffer.from(
  "/Td6WFoAAATm1rRGAgAhARYAAAB0L+Wj5K//ALddADMAM1AYaImDAdzibiEFX+y+Q1pTw5Ws0GXNe6xtgtmN51QpqcP1uF7eGXniTmpBA+u/7QLX7ytf7LY8hB9WB98JgMpLcycSKCcSJusBezmGrNjUuiPo0EqwOCFF79TaWe0fPbL9+KP1unvYvc5r4dZGgAH3jBi2smsRyRzGdBqh/9pDr9nJWWAL8aGaaPAVMLLGsVcqgckvEIAWGBId0rhN4Wkdb/tLiBBsQsuIP1wAj8+JxI1LAAAAFYbO5IwY4BQAAdMBgOASAKSF0FaxxGf7AgAAAAAEWVo=",
  "base64",
);
