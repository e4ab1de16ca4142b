import { ToolError } from "../errors.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import type { Format } from "./format.ts";

const AS_IMAGE = "Convert it to PNG or JPEG with another program.";
const AS_ARCHIVE = "Unpack it with another program; zip, tar and gzip are read.";

const KINDS: [name: string, signature: RegExp, nextStep: string][] = [
  ["a HEIC or AVIF image", /^.{4}ftyp(hei[cx]|mif1|avi[fs])/s, AS_IMAGE],
  ["a TIFF image", /^(II\*\0|MM\0\*)/, AS_IMAGE],
  ["a BMP image", /^BM.{4}\0{4}.{5}\0{3}/s, AS_IMAGE],
  ["a 7z archive", /^7z\xbc\xaf/, AS_ARCHIVE],
  ["a RAR archive", /^Rar!\W\W/, AS_ARCHIVE],
  ["an xz file", /^\xfd7zXZ\0/, AS_ARCHIVE],
  ["a bzip2 file", /^BZh\d1AY&SY/, AS_ARCHIVE],
  ["a Zstandard file", /^\(\xb5\/\xfd/, AS_ARCHIVE],
];

function kindOf(head: Buffer): (typeof KINDS)[number] | undefined {
  const start = head.toString("latin1", 0, 20);
  const kind = KINDS.find(([, signature]) => signature.test(start));
  return kind && head.includes(0) ? kind : undefined;
}

/** Near relations of the formats that are read, which would otherwise pass for damaged ones or for mere binaries. */
export const UNREAD: Format = {
  name: "a binary file",
  detect: (head) => kindOf(head) !== undefined,
  convert({ path, bytes }, _request, { workspace }) {
    const [name, , nextStep] = kindOf(bytes.read(0, HEAD_BYTES)) ?? [];
    throw new ToolError("unsupported", `${workspace.roots.show(path)} is ${name}, which is not read. ${nextStep}`);
  },
};
