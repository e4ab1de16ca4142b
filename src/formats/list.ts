import type { Format } from "./format.ts";

const FORMATS: Format[] = [];

/** The format that the first bytes show, or undefined for plain text and unknown binaries. */
export function detectFormat(head: Buffer, name: string): Format | undefined {
  return FORMATS.find((format) => format.detect(head, name));
}

/** Whether the first bytes are those of an image. */
export function isImage(_head: Buffer): boolean {
  return false;
}
