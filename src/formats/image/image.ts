import { sizeInWords } from "../../text/wording.ts";
import { MOST_IMAGE_BYTES } from "../figures.ts";
import type { ConvertedText } from "../format.ts";
import { type Job, wholeOf } from "../job.ts";
import { fitImage } from "./fit.ts";

const TYPE_NAMES = { png: "PNG", jpeg: "JPEG", gif: "GIF", webp: "WebP" };

export async function convertImage({ bytes, shown }: Job): Promise<ConvertedText> {
  const { image, original } = await fitImage(wholeOf(bytes), MOST_IMAGE_BYTES, shown);
  const { type, width, height, animated } = original;
  const facts = [
    `${TYPE_NAMES[type]} image`,
    `${width}x${height} px`,
    sizeInWords(bytes.size),
    animated && "animated",
    (image.width !== width || image.height !== height) && `shown at ${image.width}x${image.height}`,
  ];
  const text = Buffer.from(`${facts.filter(Boolean).join(", ")}\n`);
  return { kind: "image", text, figures: [{ label: "the image", line: 1, image }] };
}
