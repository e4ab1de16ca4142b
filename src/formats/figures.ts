import type { LineRange } from "../text/ranges.ts";
import { listed } from "../text/wording.ts";
import type { Figure, Image } from "./format.ts";

export const MOST_IMAGE_SIDE = 1568;
/** For all the images of one result, before base64. */
export const MOST_IMAGE_BYTES = 700_000;
/** Below this a scanned page cannot be read, so it is better to leave some out. */
const LEAST_SHARE_BYTES = 100_000;

/** The bytes that each of so many images may take. */
export function shareOf(room: number, count: number): number {
  return Math.min(room, Math.max(LEAST_SHARE_BYTES, Math.floor(room / count)));
}

export function bytesOf(image: Image): number {
  return Buffer.byteLength(image.data, "base64");
}

/** The images that belong to these lines, as many as one result may hold, and a note on the rest. */
export function imagesWithin(
  figures: Figure[],
  ranges: LineRange[],
  wayToSeeMore: string,
): { images?: Image[]; notes: string[] } {
  const images: Image[] = [];
  const leftOut: string[] = [];
  let room = MOST_IMAGE_BYTES;
  for (const { label, line, image } of figures) {
    if (!ranges.some(({ start, end }) => line >= start && line <= end)) continue;
    // Once one is left out so are the rest, so that those sent keep the order of the text.
    if (image && bytesOf(image) <= room && leftOut.length === 0) {
      images.push(image);
      room -= bytesOf(image);
    } else leftOut.push(`${label} (line ${line})`);
  }
  const notes = leftOut.length > 0 ? [`Images left out for lack of room: ${listed(leftOut)}. ${wayToSeeMore}`] : [];
  return { images: images.length > 0 ? images : undefined, notes };
}
