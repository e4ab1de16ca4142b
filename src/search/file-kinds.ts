import { basename } from "node:path";
import { languageOf } from "../code/languages.ts";
import { headOf } from "../files/peek.ts";
import { detectFormat, PDF } from "../formats/registry.ts";
import { compressionOf, isArchive, isCompoundFile } from "../formats/signatures.ts";
import { isMostlyText, isTextWithNuls, readsAsWideText } from "../text/binary.ts";
import { codecFor, UTF8 } from "../text/encoding.ts";

const DOCUMENT = /\.(pdf|doc[xm]?|ppt[xm]?|xls[xmb]?|od[tsp]|epub|rtf|msg|eml|mbox)$|(?<!\.tar)\.(gz|zst|xz|bz2)$/i;

const MEDIA_OR_COMPILED =
  /\.(png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|mp[34]|wav|ogg|zip|tar|jar|class|pyc|wasm|[ao]|so|dylib|dll|exe|elf|syso|rlib)$/i;
const GLANCE_BYTES = 256;

/** Whether the name says that the file's bytes are no text in any encoding. */
export function isNamedAsBinary(path: string): boolean {
  return MEDIA_OR_COMPILED.test(path) || isDocument(path);
}

/** Whether the name is that of a document or of compressed text, which must be converted before it can be searched. */
export function isDocument(path: string): boolean {
  return DOCUMENT.test(path);
}

export function isArchiveFile(path: string): boolean {
  const head = headOf(path);
  return head !== undefined && isArchive(head);
}

/**
 * What a file's start says of it. "utf-16" has a BOM, so ripgrep decodes it. "wide" is UTF-16 without one, or UTF-32, which
 * it cannot search. "text" may have NULs, and may be in a legacy encoding.
 */
export function kindOf(head: Buffer, path: string): "text" | "utf-16" | "wide" | "binary" {
  const codec = codecFor(head);
  if (codec.name !== UTF8.name) return codec.hasEarlyNul(head) && readsAsWideText(head) ? "wide" : "utf-16";
  if (!head.includes(0)) return isMostlyText(head) ? "text" : "binary";
  // A search looks at every binary file, and most give themselves away at once.
  const start = head.subarray(0, head.indexOf(0) + GLANCE_BYTES);
  if (readsAsWideText(start) && readsAsWideText(head)) return "wide";
  if (!isMostlyText(start) || isArchive(head)) return "binary";
  return isTextWithNuls([head], { isCut: true }) || (isMostlyText(head) && languageOf(path)) ? "text" : "binary";
}

/**
 * Whether a walk is sure to skip the file. ripgrep first reads three bytes to look for a BOM, and searches a line that
 * ends within them before it sees any NUL.
 */
export function isBinaryToRipgrep(head: Buffer): boolean {
  return head.includes(0) && !head.subarray(0, 3).includes(0x0a) && codecFor(head) === UTF8;
}

export function isEmailName(path: string): boolean {
  return /\.(eml|mbox)(\.(gz|zst|xz|bz2))?$/i.test(path);
}

/** Plain text may be named like a document, as a Git LFS pointer is. A file that cannot be opened counts, to be named. */
export function hasConvertedText(path: string): boolean {
  const head = headOf(path);
  return !head || isEmailName(path) || detectFormat(head, basename(path)) !== undefined;
}

/** Whether searching this file's own bytes would be of no use. */
export function isBinaryDocument(path: string): boolean {
  const head = headOf(path);
  const format = head && detectFormat(head, basename(path));
  if (!head || !format || format.isText) return false;
  return isDocument(path) || format === PDF || isCompoundFile(head) || compressionOf(head) !== undefined;
}
