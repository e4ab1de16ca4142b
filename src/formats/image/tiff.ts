import UTIF, { type IFD } from "utif2";
import { ToolError } from "../../errors.ts";
import type { ImageHeader } from "./image-header.ts";
import type { Pixels } from "./pixels.ts";
import type { TiffTags } from "./tiff-tags.ts";

/** None, the three of fax machines, LZW, old and new JPEG, Deflate under its two numbers, and PackBits. */
const COMPRESSIONS = [1, 2, 3, 4, 5, 6, 7, 8, 32946, 32773];
const SEPARATE_PLANES = 2;

/** utif2 logs to stdout, which carries a child's replies, and looks for a colour profile on `window`. */
function asInBrowser<T>(run: () => T): T {
  const { log } = console;
  console.log = () => {};
  Reflect.set(globalThis, "window", {});
  try {
    return run();
  } finally {
    console.log = log;
    Reflect.deleteProperty(globalThis, "window");
  }
}

/** utif2 takes missing bytes for black, so the strips or tiles are checked first. */
function requireAllData(tags: TiffTags, length: number): void {
  const [offsets, sizes] = tags.t322 ? [tags.t324, tags.t325] : [tags.t273, tags.t279];
  if (!offsets || Array.from(offsets).some((offset, index) => offset + (sizes?.[index] ?? 0) > length)) {
    throw new Error("the TIFF data ends early");
  }
}

export function decodeTiff(bytes: Buffer, { width, height, directory }: ImageHeader, shown: string): Pixels {
  const unsupported = (what: string): ToolError =>
    new ToolError("unsupported", `${shown} is a TIFF with ${what}. Convert it to PNG or JPEG with another program.`);
  const tags = directory?.all() ?? {};
  const compression = tags.t259?.[0] ?? 1;
  if (!COMPRESSIONS.includes(compression)) throw unsupported(`compression ${compression}, which is not read`);
  if (tags.t284?.[0] === SEPARATE_PLANES && (tags.t277?.[0] ?? 1) > 1) throw unsupported("a plane for each colour");
  requireAllData(tags, bytes.length);
  const data = asInBrowser(() => {
    UTIF.decodeImage(bytes, tags as unknown as IFD);
    return UTIF.toRGBA8(tags as unknown as IFD);
  });
  // utif2 leaves the pixels empty when it does not know their layout.
  if (!data.some(Boolean)) throw unsupported("no visible pixels, or a kind of colour that is not read");
  return { data, width, height };
}
