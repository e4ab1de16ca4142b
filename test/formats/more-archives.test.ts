import { expect, test } from "bun:test";
import { zstdCompressSync } from "node:zlib";
import { rar, sevenZip } from "../support/samples/legacy.ts";
import { docx, wordParagraph, zip } from "../support/samples/office.ts";
import { numberedLines } from "../support/scratch.ts";
import { BZIP2, reader, TAR_XZ, tar, XZ } from "./support.ts";

test.each([
  ["zst", zstdCompressSync("one\ntwo\n")],
  ["xz", XZ],
  ["bz2", BZIP2],
])("a .%s file reads as its content, with every stream, and is damaged if cut short", async (type, packed) => {
  const { text, fail } = reader(
    {
      [`a.log.${type}`]: packed,
      twice: Buffer.concat([packed, packed]),
      cut: packed.subarray(0, -3),
      [`secret.env.${type}`]: packed,
    },
    ["--deny", "*.env"],
  );
  expect(await text(`a.log.${type}:-1`)).toBe("two\n");
  expect(await text("twice")).toBe("one\ntwo\none\ntwo\n");
  expect(await fail("cut")).toMatchObject({ code: "unreadable", reason: "damaged" });
  expect((await fail(`secret.env.${type}`)).code).toBe("denied");
});

test("a tar is read through any compression, member after member", async () => {
  const { text } = reader({
    "a.tar.zst": zstdCompressSync(await tar({ f: "member\n" })),
    "a.txz": TAR_XZ,
    "b.txz": TAR_XZ,
  });
  for (const name of ["a.tar.zst", "a.txz", "b.txz"]) expect(await text(`${name}:f`)).toBe("member\n");
});

test("a tar's member that spans many chunks is read whole", async () => {
  const { text } = reader({ "a.tar": await tar({ f: numberedLines(400_000), g: "" }) });
  expect(await text("a.tar:f:-1")).toBe("line 400000\n");
});

test("what unpacks to more than the limit is refused", async () => {
  const { fail } = reader({ "big.zst": Buffer.concat(Array(33).fill(zstdCompressSync(Buffer.alloc(8 << 20, "a")))) });
  expect((await fail("big.zst")).code).toBe("too_large");
});

test.each([
  ["7z", sevenZip],
  ["rar", rar],
])("a .%s archive is listed and read, within --deny and the depth limit", async (_type, pack) => {
  const archive = pack({ "src/a.txt": "one\ntwo\n", ".env": "KEY=1", "b.docx": docx(wordParagraph("hello")) });
  const files = {
    a: archive,
    cut: archive.subarray(0, 45),
    deep: zip({ z: zip({ z: zip({ a: archive }) }) }),
  };
  const { read, text, fail } = reader(files, ["--deny", ".env"]);
  const { kind, content } = await read("a");
  expect([kind, content.includes("src/a.txt"), content.includes(".env")]).toEqual(["archive", true, false]);
  expect(await text("a:src/a.txt:2")).toBe("two\n");
  expect(await text("a:b.docx")).toBe("hello\n");
  expect((await fail("a:.env")).code).toBe("denied");
  expect((await fail("deep:z:z:a")).code).toBe("too_large");
  expect(await fail("cut")).toMatchObject({ code: "unreadable", reason: "damaged" });
});

test("a 7z member that fails its checksum is damaged", async () => {
  const archive = sevenZip({ f: "one\ntwo\n" });
  archive[archive.indexOf("two")] ^= 1;
  expect(await reader({ a: archive }).fail("a:f")).toMatchObject({ code: "unreadable", reason: "damaged" });
});

test("a 7z keeps names outside ASCII, and an encrypted RAR says that it is", async () => {
  const { text, fail } = reader({ "a.7z": sevenZip({ "été/日本.txt": "hi\n" }), "a.rar": rar({ f: "x" }, 4) });
  expect(await text("a.7z:été/日本.txt")).toBe("hi\n");
  expect(await fail("a.rar:f")).toMatchObject({ code: "unreadable", reason: "password" });
});
