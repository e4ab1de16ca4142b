import { expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import fc from "fast-check";
import { shrink, upright } from "../../src/formats/image/pixels.ts";
import { afterTest } from "../support/cleanup.ts";
import { scratch } from "../support/scratch.ts";
import { command } from "../support/server.ts";
import { cornered, exif, gif, imageBytes, jpeg, noise, png, pngChunk, reader, redQuarters, webp } from "./support.ts";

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

test("each orientation is undone by its inverse", () => {
  const property = fc.property(side, side, fc.integer({ min: 1, max: 8 }), (width, height, orientation) => {
    const data = new Uint8Array(noise(width * height * 4));
    const inverse = { 6: 8, 8: 6 }[orientation] ?? orientation;
    expect(upright(upright({ width, height, data }, orientation), inverse)).toEqual({ width, height, data });
  });
  fc.assert(property, { seed: 1 });
});
