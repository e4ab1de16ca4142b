import { expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import fc from "fast-check";
import { crop, shrink, upright } from "../../src/formats/image/pixels.ts";
import { afterTest } from "../support/cleanup.ts";
import { scratch } from "../support/scratch.ts";
import { command } from "../support/server.ts";
import {
  bmp,
  cornered,
  exif,
  gif,
  imageBytes,
  jpeg,
  noise,
  png,
  pngChunk,
  reader,
  redQuarters,
  tiff,
  webp,
} from "./support.ts";

test("a small, upright image keeps its bytes", async () => {
  const picture = cornered(40, 20);
  const files = { png: png(picture), jpeg: jpeg(picture), gif: gif(40, 20, 2), webp: await webp(picture) };
  const { read } = reader(files);
  for (const [type, bytes] of Object.entries(files)) {
    const { kind, content, images } = await read(type);
    expect([kind, content]).toEqual(["image", expect.stringContaining("40x20")]);
    expect(images).toEqual([{ mime_type: `image/${type}`, data: bytes.toString("base64"), width: 40, height: 20 }]);
  }
});

test("a large image is scaled, and its original size is given", async () => {
  const picture = cornered(2000, 100);
  const files = { "a.png": png(picture), "a.jpg": jpeg(picture), "a.webp": await webp(picture) };
  const { read } = reader({ ...files, "a.gif": gif(2000, 100, 2), "thin.png": png(cornered(9000, 2)) });
  for (const name of [...Object.keys(files), "a.gif"]) {
    const { content, images } = await read(name);
    expect(content).toContain("2000x100");
    expect(images).toMatchObject([{ width: 1568, height: 78 }]);
    expect(await redQuarters(images[0])).toBe(name === "a.gif" ? "RRRR" : "R...");
  }
  expect((await read("thin.png")).images).toMatchObject([{ width: 1568, height: 1 }]);
});

test("every EXIF orientation comes out upright", async () => {
  const { read, folder } = reader({ "a.png": png(cornered(64, 32), pngChunk("eXIf", exif(6))) });
  const expected = { 2: ".R..", 3: "...R", 4: "..R.", 5: "R...", 6: ".R..", 7: "...R", 8: "..R." };
  for (const [orientation, quarters] of Object.entries(expected)) {
    folder.write("a.jpg", jpeg(cornered(64, 32), Number(orientation)));
    const [image] = (await read("a.jpg")).images;
    expect([image.width, await redQuarters(image)]).toEqual([orientation >= 5 ? 32 : 64, quarters]);
  }
  expect(await redQuarters((await read("a.png")).images[0])).toBe(".R..");
});

test("region shows a part of the upright original, and a much shrunk picture says so", async () => {
  const { read, fail } = reader({
    "tall.png": png(cornered(100, 4000)),
    "a.jpg": jpeg(cornered(64, 32), 6),
    a: "text",
  });
  expect((await read("tall.png")).notes).toEqual([expect.stringContaining("pass region")]);
  const part = await read("tall.png", { region: [0, 1900, 500, 200] });
  expect(part).toMatchObject({ notes: [], images: [{ width: 100, height: 200 }] });
  expect(part.content).toContain("region [0, 1900, 100, 200]");
  expect(await redQuarters(part.images[0])).toBe("R...");
  expect(await redQuarters((await read("a.jpg", { region: [0, 0, 32, 32] })).images[0])).toBe(".R.R");
  for (const region of [
    [100, 0, 5, 5],
    [0, 0, 0, 5],
    [1, 2, 3],
  ]) {
    expect(await fail("tall.png", { region })).toMatchObject({ code: "invalid_arguments" });
  }
  expect((await read("a", { region: [0, 0, 1, 1] })).notes).toEqual([expect.stringContaining("region")]);
});

test("TIFF and BMP come as PNG, upright", async () => {
  const picture = cornered(32, 16);
  const inks = Buffer.alloc(32 * 16 * 4, Buffer.of(0, 255, 255, 0));
  const { read } = reader({
    bmp: bmp(picture),
    tiff: tiff(picture),
    turned: tiff({ ...picture, tags: { 274: 6 } }),
    tiled: tiff({ ...picture, tags: { 322: 32, 323: 16, 324: 264, 325: picture.data.length } }),
    cmyk: tiff({ ...picture, data: inks, tags: { 262: 5, 277: 4 } }),
  });
  for (const [name, quarters] of Object.entries({
    bmp: "R...",
    tiff: "R...",
    turned: ".R..",
    tiled: "R...",
    cmyk: "RRRR",
  })) {
    const [image] = (await read(name)).images;
    expect([name, image.mime_type, await redQuarters(image)]).toEqual([name, "image/png", quarters]);
  }
});

test("pages chooses among a TIFF's pages, which do not include its thumbnail", async () => {
  const thumbnail = { ...cornered(4, 4), tags: { 254: 1 } };
  const { read } = reader({ "a.tif": tiff(cornered(8, 8), thumbnail, cornered(16, 8), cornered(24, 8)) });
  expect(await read("a.tif")).toMatchObject({
    content: expect.stringContaining("page 1 of 3"),
    notes: [expect.stringContaining("pass pages")],
  });
  expect(await read("a.tif", { pages: "2-3" })).toMatchObject({ notes: [], images: [{ width: 16 }, { width: 24 }] });
});

test("a TIFF or BMP that cannot be shown says why", async () => {
  const picture = cornered(32, 16);
  const { fail } = reader({
    "cut.tif": tiff(picture).subarray(0, 900),
    "cut.bmp": bmp(picture).subarray(0, 900),
    "huge.tif": tiff({ ...picture, width: 20_000, height: 20_000 }),
    "zstd.tif": tiff({ ...picture, tags: { 259: 50_000 } }),
    "lab.tif": tiff({ ...picture, tags: { 262: 8 } }),
  });
  const codes = {
    "cut.tif": "unreadable",
    "cut.bmp": "unreadable",
    "huge.tif": "too_large",
    "zstd.tif": "unsupported",
    "lab.tif": "unsupported",
  };
  for (const [name, code] of Object.entries(codes)) expect([name, (await fail(name)).code]).toEqual([name, code]);
});

test("an image that does not compress is brought within the byte limit, with its true type", async () => {
  const { read } = reader({ "a.png": png({ width: 1100, height: 1100, data: noise(1100 * 1100 * 3) }) });
  const { images } = await read("a.png");
  expect(imageBytes(images)).toBeLessThanOrEqual(700_000);
  const { format, width, height } = await new Bun.Image(Buffer.from(images[0].data, "base64")).metadata();
  expect(images[0]).toMatchObject({ mime_type: `image/${format}`, width, height });
});

test("an image that is cut short or junk is unreadable", async () => {
  const picture = { width: 64, height: 64, data: noise(64 * 64 * 3) };
  const whole = { png: png(picture), jpeg: jpeg(picture), gif: gif(200, 200), webp: await webp(picture) };
  const files = Object.fromEntries(
    Object.entries(whole).map(([name, all]) => [name, all.subarray(0, all.length * 0.7)]),
  );
  files.junk = Buffer.concat([whole.png.subarray(0, 8), noise(200)]);
  const { fail } = reader(files);
  for (const name of Object.keys(files))
    expect(await fail(name)).toMatchObject({ code: "unreadable", reason: "damaged" });
});

test("an image past the pixel limit is refused from its header", async () => {
  const { fail } = reader({ "a.png": png({ width: 20_000, height: 20_000, data: Buffer.alloc(0) }) });
  expect(await fail("a.png")).toMatchObject({ code: "too_large", width: 20_000 });
});

test("a GIF with damaged codes is unreadable", async () => {
  const bytes = gif(24, 16);
  const copies = Array.from({ length: 12 }, (_, index) => Buffer.from(bytes).fill(0xff, 32 + index, 34 + index));
  const { fail } = reader({ ...copies });
  for (const name of copies.keys()) expect(await fail(`${name}`)).toMatchObject({ code: "unreadable" });
});

test("a PNG that fails its checksum is not passed on", async () => {
  const bytes = png(cornered(8, 8));
  bytes[bytes.length - 13] ^= 1;
  expect(await reader({ "a.png": bytes }).fail("a.png")).toMatchObject({ code: "unreadable", reason: "damaged" });
});

test("the official MCP client gets an image block after the text", async () => {
  const bytes = png(cornered(8, 8));
  const client = new Client({ name: "test", version: "1" });
  const args = [...command.slice(1), scratch({ "a.png": bytes }).root, "--state-dir", scratch().root];
  await client.connect(new StdioClientTransport({ command: command[0], args }));
  afterTest(() => client.close());
  const { content } = await client.callTool({ name: "read_file", arguments: { file_path: "a.png" } });
  expect(content).toMatchObject([
    { type: "text" },
    { type: "image", mimeType: "image/png", data: bytes.toString("base64") },
  ]);
});

test("in the temporary folder only images can be read", async () => {
  const outside = scratch({ "shot.png": png(cornered(8, 8)), "secret.png": "text" });
  const { read, fail } = reader({});
  expect((await read(outside.path("shot.png"))).kind).toBe("image");
  expect((await fail(outside.path("secret.png"))).code).toBe("outside_roots");
});

const side = fc.integer({ min: 1, max: 40 });

test("shrinking keeps a flat colour, at any size", () => {
  const colour = fc.uint8Array({ min: 1, minLength: 4, maxLength: 4 });
  const property = fc.property(side, side, side, colour, (width, height, most, rgba) => {
    const small = shrink({ width, height, data: Buffer.alloc(width * height * 4, rgba) }, most);
    expect(Math.max(small.width, small.height)).toBe(Math.min(most, Math.max(width, height)));
    expect(Buffer.from(small.data)).toEqual(Buffer.alloc(small.width * small.height * 4, rgba));
  });
  fc.assert(property, { seed: 1 });
});

test("cropping stored pixels gives the same as cropping upright ones", () => {
  const property = fc.property(side, side, fc.integer({ min: 1, max: 8 }), (left, top, orientation) => {
    const stored = { width: 50, height: 47, data: new Uint8Array(noise(50 * 47 * 4)) };
    const region = [left, top, 7, 3];
    expect(upright(crop(stored, region, orientation), orientation)).toEqual(
      crop(upright(stored, orientation), region, 1),
    );
  });
  fc.assert(property, { seed: 1 });
});

test("each orientation is undone by its inverse", () => {
  const property = fc.property(side, side, fc.integer({ min: 1, max: 8 }), (width, height, orientation) => {
    const data = new Uint8Array(noise(width * height * 4));
    const inverse = { 6: 8, 8: 6 }[orientation] ?? orientation;
    expect(upright(upright({ width, height, data }, orientation), inverse)).toEqual({ width, height, data });
  });
  fc.assert(property, { seed: 1 });
});
