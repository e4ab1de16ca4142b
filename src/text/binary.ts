// Tells text that holds NULs, such as a log that was truncated under its writer, from binary data.
import { isUtf8 } from "node:buffer";

/** The control characters that text does not have. Bell, backspace and escape are common in logs. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const BINARY_BYTE = /[\x01-\x06\x0e-\x1a\x1c-\x1f\x7f]/;
const TAR_BLOCK = 512;

/** Whether UTF-16 or UTF-32 explains the NULs: they come with nearly every character, or with every line break. */
function isWideText(sample: string): boolean {
  const pieces = sample.split(/\0+/);
  if (pieces.join("").length < 2 * (pieces.length - 1)) return true;
  const breaks = [...sample.matchAll(/\n/g)].map(({ index }) => index);
  const pairedAt = (parity: number): boolean => breaks.every((at) => at % 2 === parity && sample[at ^ 1] === "\0");
  return breaks.length > 0 && !sample.includes("\0\0") && (pairedAt(0) || pairedAt(1));
}

/** A sample may start or end inside a character. */
function isUtf8Sample(sample: string, isCut: boolean): boolean {
  const whole = isCut ? sample.replace(/^[\x80-\xbf]{1,3}|[\xc2-\xf4][\x80-\xbf]{0,2}$/g, "") : sample;
  return isUtf8(Buffer.from(whole, "latin1"));
}

/** Whether there are no more control characters than text may have astray, such as the Ctrl-Z that ends a DOS file. */
export function isMostlyText(sample: Buffer): boolean {
  const allowed = 2 + Math.floor(sample.length / 100);
  return sample.toString("latin1").split(BINARY_BYTE, allowed + 2).length <= allowed + 1;
}

/** Whether the start of a file would be text in UTF-16 or UTF-32, in either byte order. */
export function readsAsWideText(head: Buffer): boolean {
  const units = head.subarray(0, head.length - (head.length % 2));
  return [units, Buffer.from(units).swap16()].some((bytes) => {
    // In UTF-32, every other unit is a NUL.
    const text = bytes.toString("utf16le").replace(/^\0?(?:[^\0]\0)+[^\0]?$/, (all) => all.replaceAll("\0", ""));
    if (text.includes("\0") || BINARY_BYTE.test(text)) return false;
    // The sample may end inside a character.
    return text.replace(/[\ud800-\udbff]$/, "").isWellFormed() && /[ -~]{2}|\n/.test(text);
  });
}

/**
 * The oldest tars have no magic number, so the header's checksum is tested. It is computed with its own field read as
 * spaces.
 */
export function isTar(head: Buffer): boolean {
  if (head.length < TAR_BLOCK || !head.subarray(0, TAR_BLOCK).includes(0)) return false;
  let sum = 0;
  for (let at = 0; at < TAR_BLOCK; at++) sum += at >= 148 && at < 156 ? 0x20 : (head[at] as number);
  return sum === Number.parseInt(head.toString("latin1", 148, 156), 8);
}

/** `samples` are all of a file or, with `isCut`, its start and perhaps its end. */
export function isTextWithNuls(samples: Buffer[], { isCut = false, mustBeUtf8 = true }): boolean {
  // A tar of text files would pass, and then a diff of it would show members that may be protected.
  if (samples.slice(0, 1).some(isTar)) return false;
  const texts = samples.map((sample) => sample.toString("latin1"));
  if (texts.some((text) => BINARY_BYTE.test(text))) return false;
  if (mustBeUtf8 && !texts.every((text) => isUtf8Sample(text, isCut))) return false;
  return !isWideText(texts.join(""));
}
