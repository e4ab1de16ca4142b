// The kinds of file whose text a plain search does not see.
import { closeSync, constants, openSync, readSync } from "node:fs";
import { basename } from "node:path";
import { detectFormat, PDF } from "../formats/registry.ts";
import { compressionOf, isCompoundFile } from "../formats/signatures.ts";
import { HEAD_BYTES } from "../text/encoding.ts";

const DOCUMENT = /\.(pdf|doc[xm]?|ppt[xm]?|xls[xmb]?|od[tsp]|epub|rtf|msg|eml|mbox)$|(?<!\.tar)\.(gz|zst|xz|bz2)$/i;

/** Whether the name is that of a document or of compressed text, which must be converted before it can be searched. */
export function isDocument(path: string): boolean {
  return DOCUMENT.test(path);
}

export function headOf(path: string): Buffer | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0));
    const head = Buffer.allocUnsafe(HEAD_BYTES);
    return head.subarray(0, readSync(descriptor, head));
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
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
