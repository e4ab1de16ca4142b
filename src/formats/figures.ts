// The images that come with converted text: their limits, their place in the text, and which of them a read returns.

import { Page } from "../text/page.ts";
import { type LineRange, rangesInclude } from "../text/ranges.ts";
import { listed } from "../text/wording.ts";
import type { ConvertedText, Figure, Image, Kind } from "./format.ts";

export const MAX_IMAGE_SIDE = 1568;
/** The limit for all the images of one result together, before base64. */
export const MAX_IMAGE_BYTES = 700_000;
/**
 * A scanned page is illegible in fewer bytes than this, so some images are omitted instead of shrinking all of them
 * further.
 */
const MIN_IMAGE_BYTES = 100_000;

/** Divides `room` bytes among `count` images. */
export function bytesPerImage(room: number, count: number): number {
  return Math.min(room, Math.max(MIN_IMAGE_BYTES, Math.floor(room / count)));
}

export function imageBytes(image: Image): number {
  return Buffer.byteLength(image.data, "base64");
}

/**
 * Returns the images whose placeholder lines are in `ranges`, as many as fit in one result, and a note that names the
 * rest.
 */
export function imagesWithin(
  figures: Figure[],
  ranges: LineRange[],
  wayToSeeMore: string,
): { images?: Image[]; notes: string[] } {
  const wanted = figures.filter(({ line }) => rangesInclude(ranges, line));
  // After one image is omitted, all later ones are too, so that the images sent match the text's placeholders in order.
  const cost = ({ image }: Figure): number => (image ? imageBytes(image) : Number.POSITIVE_INFINITY);
  const { items } = new Page({ budget: MAX_IMAGE_BYTES, cost, mayBeEmpty: true }).fill(wanted);
  const images = items.flatMap(({ image }) => image ?? []);
  const leftOut = wanted.slice(items.length).map(({ label, line }) => `${label} (line ${line})`);
  const notes = leftOut.length > 0 ? [`Images left out for lack of room: ${listed(leftOut)}. ${wayToSeeMore}`] : [];
  return { images: images.length > 0 ? images : undefined, notes };
}

/** Builds converted text line by line, and records the placeholder line of each image. */
export class TextWithFigures {
  readonly #lines: string[] = [];
  readonly #figures: Figure[] = [];

  add(text: string): void {
    for (const line of text.split("\n")) this.#lines.push(line);
  }

  /** Starts a page or a cell. */
  addHeading(heading: string): void {
    if (this.#lines.length > 0) this.#lines.push("");
    this.#lines.push(heading);
  }

  addFigure(placeholder: string, label: string, image: Image | undefined): void {
    this.#lines.push(placeholder);
    this.#figures.push({ label, line: this.#lines.length, image });
  }

  finish(kind: Kind, notes: string[] = []): ConvertedText {
    return { kind, text: Buffer.from(`${this.#lines.join("\n")}\n`), figures: this.#figures, notes };
  }
}
