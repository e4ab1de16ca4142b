// What the first bytes of each format look like. A signature that is printable needs further evidence, since a note
// may well begin with "GIF89a" or "%PDF-1.7".

export type ImageType = "png" | "jpeg" | "gif" | "webp";

export function hasAt(bytes: Buffer, at: number, signature: string): boolean {
  for (let index = 0; index < signature.length; index++) {
    if (bytes[at + index] !== signature.charCodeAt(index)) return false;
  }
  return true;
}

export function imageTypeOf(head: Buffer): ImageType | undefined {
  if (hasAt(head, 0, "\x89PNG\r\n\x1a\n")) return "png";
  if (hasAt(head, 0, "\xff\xd8\xff")) return "jpeg";
  if ((hasAt(head, 0, "GIF87a") || hasAt(head, 0, "GIF89a")) && head.includes(0)) return "gif";
  if (hasAt(head, 0, "RIFF") && hasAt(head, 8, "WEBPVP8") && head.includes(0)) return "webp";
  return undefined;
}

/** Readers allow junk before the header, such as a mail gateway's. Only the name tells that from text about PDF. */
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
  return hasAt(head, 0, "PK\x03\x04") || hasAt(head, 0, "PK\x05\x06") || hasAt(head, 0, "PK\x07\x08");
}

export function isGzip(head: Buffer): boolean {
  return hasAt(head, 0, "\x1f\x8b\x08");
}

const TAR_BLOCK = 512;

/** The oldest tars have no magic, but every header has a checksum, taken with spaces in its own place. */
export function isTar(head: Buffer): boolean {
  if (head.length < TAR_BLOCK || !head.subarray(0, TAR_BLOCK).includes(0)) return false;
  let sum = 0;
  for (let at = 0; at < TAR_BLOCK; at++) sum += at >= 148 && at < 156 ? 0x20 : (head[at] as number);
  return sum === Number.parseInt(head.toString("latin1", 148, 156), 8);
}

export function isSqlite(head: Buffer): boolean {
  return hasAt(head, 0, "SQLite format 3\0");
}

/** The container of Office 97-2003 files, and of later ones that are encrypted. */
export function isCompoundFile(head: Buffer): boolean {
  return hasAt(head, 0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1");
}

/** The first bytes after a UTF-8 BOM and blank space, if they begin with a brace. */
function fromOpeningBrace(head: Buffer): string {
  let at = hasAt(head, 0, "\xef\xbb\xbf") ? 3 : 0;
  while (head[at] === 0x20 || head[at] === 0x0a || head[at] === 0x0d || head[at] === 0x09) at++;
  return head[at] === 0x7b ? head.toString("latin1", at) : "";
}

export function isRtf(head: Buffer): boolean {
  return /^\{\\rtf\d?\s*[\\{]|^\{\\rtf1 /.test(fromOpeningBrace(head));
}

/** Under another name, only JSON that opens as notebook writers open it, and has their keys, is a notebook. */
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
