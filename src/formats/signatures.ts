// What the first bytes of each format look like. A signature that is printable needs further evidence, since a note
// may well begin with "GIF89a" or "%PDF-1.7".
import { isTar } from "../text/binary.ts";

export type ImageType = "png" | "jpeg" | "gif" | "webp" | "tiff" | "bmp";

export function hasBytesAt(bytes: Buffer, at: number, signature: string): boolean {
  for (let index = 0; index < signature.length; index++) {
    if (bytes[at + index] !== signature.charCodeAt(index)) return false;
  }
  return true;
}

export function imageTypeOf(head: Buffer): ImageType | undefined {
  if (hasBytesAt(head, 0, "\x89PNG\r\n\x1a\n")) return "png";
  if (hasBytesAt(head, 0, "\xff\xd8\xff")) return "jpeg";
  if ((hasBytesAt(head, 0, "GIF87a") || hasBytesAt(head, 0, "GIF89a")) && head.includes(0)) return "gif";
  if (hasBytesAt(head, 0, "RIFF") && hasBytesAt(head, 8, "WEBPVP8") && head.includes(0)) return "webp";
  if (hasBytesAt(head, 0, "II*\0") || hasBytesAt(head, 0, "MM\0*")) return "tiff";
  // A BMP's reserved field is empty, and the size of its second header fits in one byte.
  if (hasBytesAt(head, 0, "BM") && hasBytesAt(head, 6, "\0\0\0\0") && hasBytesAt(head, 15, "\0\0\0")) return "bmp";
  return undefined;
}

export function isHeif(head: Buffer): boolean {
  return /^ftyp(hei[cx]|mif1|avi[fs])/.test(head.toString("latin1", 4, 12)) && head.includes(0);
}

export function isBigTiff(head: Buffer): boolean {
  return hasBytesAt(head, 0, "II+\0") || hasBytesAt(head, 0, "MM\0+");
}

/**
 * PDF readers allow junk before the header. That is accepted only in a file named .pdf, since any other may be text
 * about PDFs.
 */
export function isPdf(head: Buffer, name: string): boolean {
  const at = head.subarray(0, 1024).indexOf("%PDF-");
  if (at < 0) return false;
  const named = /\.pdf$/i.test(name);
  if (at > 0 && !named) return false;
  const text = head.toString("latin1", at);
  const hasHeaderLine = /^%PDF-\d\.\d *[\r\n%]/.test(text);
  const hasObject = /\d\s+obj\b/.test(text);
  return named ? hasObject || (hasHeaderLine && at === 0) : hasHeaderLine && (hasObject || head.includes(0));
}

export function isZip(head: Buffer): boolean {
  return hasBytesAt(head, 0, "PK\x03\x04") || hasBytesAt(head, 0, "PK\x05\x06") || hasBytesAt(head, 0, "PK\x07\x08");
}

export type Compression = "gzip" | "zstd" | "xz" | "bzip2";

export const XZ_SIGNATURE = "\xfd7zXZ\0";

export function compressionOf(head: Buffer): Compression | undefined {
  if (hasBytesAt(head, 0, "\x1f\x8b\x08")) return "gzip";
  // pzstd begins with a frame that only says how long the next is.
  if (hasBytesAt(head, 0, "(\xb5/\xfd") || hasBytesAt(head, 0, "P*M\x18\x04\0\0\0")) return "zstd";
  if (hasBytesAt(head, 0, XZ_SIGNATURE)) return "xz";
  if (!hasBytesAt(head, 0, "BZh")) return undefined;
  // A block's mark is printable, but after its checksum comes a number whose top bits are zero.
  const hasBlock = hasBytesAt(head, 4, "1AY&SY") && (head[14] ?? 0xff) < 8;
  return hasBlock || hasBytesAt(head, 4, "\x17rE8P\x90") ? "bzip2" : undefined;
}

export function is7zOrRar(head: Buffer): boolean {
  return hasBytesAt(head, 0, "7z\xbc\xaf'\x1c") || hasBytesAt(head, 0, "Rar!\x1a\x07");
}

export const TAR_NAME = /\.(tar|(t|tar\.)(gz|zst|xz|bz2?))$/i;

export function isSqlite(head: Buffer): boolean {
  return hasBytesAt(head, 0, "SQLite format 3\0");
}

export function isParquet(head: Buffer): boolean {
  return hasBytesAt(head, 0, "PAR1") && head.includes(0);
}

/** The container of Office 97-2003 files, and of later ones that are encrypted. */
export function isCompoundFile(head: Buffer): boolean {
  return hasBytesAt(head, 0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1");
}

/** The first bytes after a UTF-8 BOM and blank space, if they begin with a brace. */
function fromOpeningBrace(head: Buffer): string {
  let at = hasBytesAt(head, 0, "\xef\xbb\xbf") ? 3 : 0;
  while (head[at] === 0x20 || head[at] === 0x0a || head[at] === 0x0d || head[at] === 0x09) at++;
  return head[at] === 0x7b ? head.toString("latin1", at) : "";
}

export function isRtf(head: Buffer): boolean {
  return /^\{\\rtf\d?\s*[\\{]|^\{\\rtf1 /.test(fromOpeningBrace(head));
}

/** A file not named .ipynb is a notebook only if it starts as notebook writers start it and has a notebook's keys. */
export function isNotebook(head: Buffer, name: string): boolean {
  const text = fromOpeningBrace(head);
  if (/\.ipynb$/i.test(name)) return /"(cells|worksheets|nbformat|metadata)"\s*:/.test(text);
  return (
    /^\{\s*"(cells|nbformat|metadata)"\s*:/.test(text) &&
    /"cells"\s*:\s*\[\s*\{/.test(text) &&
    /"cell_type"\s*:\s*"(code|markdown|raw)"/.test(text) &&
    /"source"\s*:/.test(text) &&
    /"(nbformat|execution_count)"\s*:/.test(text) &&
    !/\.(jsonl|ndjson)$/i.test(name)
  );
}

/** A patch made by git begins like an mbox, always with this date. */
export function isMbox(head: Buffer): boolean {
  if (!hasBytesAt(head, 0, "From ")) return false;
  return /^From (?!\w+ Mon Sep 17 00:00:00 2001).*\d:\d\d.*\r?\n[!-9;-~]+:/.test(head.toString("latin1", 0, 400));
}

/** Under another name than .eml, an email needs the headers that a mail program adds. */
export function isEmail(head: Buffer, name: string): boolean {
  if (/\.(eml|mbox|mht|mhtml)$/i.test(name) || isMbox(head)) return true;
  if (!/^[A-Z][\w-]*: /.test(head.toString("latin1", 0, 40))) return false;
  const [headers = ""] = head.toString("latin1").split(/\n\r?\n/, 1);
  return /^From: /m.test(headers) && /^(Message-ID|MIME-Version|Received): /im.test(headers);
}

export function isHtml(head: Buffer, name: string): boolean {
  return (
    /\.x?html?$/i.test(name) || /^(\xef\xbb\xbf)?\s*<(!doctype html|html[\s>])/i.test(head.toString("latin1", 0, 100))
  );
}

export const ARCHIVE_NAME: RegExp = /\.(zip|[jwe]ar|tar|t(gz|zst|xz|bz2?)|tar\.\w+|7z|rar)$/i;

/** Whether these are the first bytes of an archive or a compressed file. */
export function isArchive(head: Buffer): boolean {
  return isTar(head) || isZip(head) || is7zOrRar(head) || compressionOf(head) !== undefined;
}
