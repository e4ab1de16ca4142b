import { ToolError } from "../errors.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import type { Format } from "./format.ts";

const IMAGE_ADVICE = "Convert it to PNG or JPEG with another program.";

const UNSUPPORTED_TYPES: [name: string, signature: RegExp, nextStep: string][] = [
  ["a HEIC or AVIF image", /^.{4}ftyp(hei[cx]|mif1|avi[fs])/s, IMAGE_ADVICE],
  ["a BigTIFF image", /^(II\+\0|MM\0\+)/, IMAGE_ADVICE],
];

function unsupportedTypeOf(head: Buffer): (typeof UNSUPPORTED_TYPES)[number] | undefined {
  const start = head.toString("latin1", 0, 20);
  const kind = UNSUPPORTED_TYPES.find(([, signature]) => signature.test(start));
  return kind && head.includes(0) ? kind : undefined;
}

/**
 * Formats that are recognised only to be refused by name. Otherwise they would be reported as damaged or as unknown
 * binaries.
 */
export const UNSUPPORTED: Format = {
  name: "a binary file",
  detect: (head) => unsupportedTypeOf(head) !== undefined,
  convert({ path, bytes }, _request, { workspace }) {
    const [name, , nextStep] = unsupportedTypeOf(bytes.read(0, HEAD_BYTES)) ?? [];
    throw new ToolError("unsupported", `${workspace.roots.show(path)} is ${name}, which is not read. ${nextStep}`);
  },
};
