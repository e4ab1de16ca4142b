// Reads a zip with random access, following PKWARE's APPNOTE. The libraries that can do this use kilobytes of memory
// per entry.
import { isUtf8 } from "node:buffer";
import { crc32, inflateRawSync } from "node:zlib";
import { ToolError } from "../../errors.ts";
import type { ByteSource } from "../../text/source.ts";
import { type Job, requireDocumentSize } from "../job.ts";
import { hasBytesAt } from "../signatures.ts";
import { type ArchiveEntry, memberName, requireUnpackable } from "./archive-entry.ts";

export interface ZipEntry extends ArchiveEntry {
  method: number;
  crc: number;
  packedSize: number;
  /** The position of its local header. */
  offset: number;
}

const END_BYTES = 22;
const MAX_COMMENT_BYTES = 0xffff;
const ZIP64_LOCATOR_BYTES = 20;
const ZIP64_END_BYTES = 56;
const IN_ZIP64_FIELD = 0xffffffff;
const [STORED, DEFLATED] = [0, 8];
const METHOD_NAMES: Record<number, string> = { 9: "Deflate64", 12: "bzip2", 14: "LZMA", 93: "Zstandard", 95: "xz" };
const CP437_HIGH =
  "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0";

/**
 * Returns the central directory. `shift` is the length of any data before the archive, such as a self-extractor, which
 * moves every offset.
 */
function readCentralDirectory({ bytes, shown }: Job): { directory: Buffer; shift: number } {
  const tailStart = Math.max(0, bytes.size - END_BYTES - MAX_COMMENT_BYTES - ZIP64_LOCATOR_BYTES - ZIP64_END_BYTES);
  const tail = bytes.read(tailStart, bytes.size - tailStart);
  let at = tail.length < END_BYTES ? -1 : tail.lastIndexOf("PK\x05\x06", tail.length - END_BYTES, "latin1");
  if (at < 0) throw new Error("the zip directory at its end is missing, so it may have been cut short");
  if (tail.readUInt16LE(at + 4) % 0xffff !== 0) {
    throw new ToolError("unsupported", `${shown} is one part of a split zip. Join the parts with another program.`);
  }
  let [size, offset] = [tail.readUInt32LE(at + 12), tail.readUInt32LE(at + 16)];
  if (hasBytesAt(tail, at - ZIP64_LOCATOR_BYTES, "PK\x06\x07")) {
    at = tail.lastIndexOf("PK\x06\x06", at, "latin1");
    [size, offset] = [Number(tail.readBigUInt64LE(at + 40)), Number(tail.readBigUInt64LE(at + 48))];
  }
  const start = tailStart + at - size;
  if (start < 0) throw new Error("the zip directory lies outside the file");
  requireDocumentSize(`The directory of ${shown}`, size);
  return { directory: bytes.read(start, size), shift: start - offset };
}

function extraField(extra: Buffer, id: number): Buffer | undefined {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) === id) return extra.subarray(at + 4, at + 4 + extra.readUInt16LE(at + 2));
  }
  return undefined;
}

/** Unix tools write UTF-8 names without setting the UTF-8 flag, so the flag is ignored. */
function decodeName(name: Buffer, extra: Buffer): string {
  const unicode = extraField(extra, 0x7075);
  if (unicode && unicode.length > 5 && unicode.readUInt32LE(1) === crc32(name)) return unicode.toString("utf8", 5);
  if (isUtf8(name)) return name.toString();
  return name.toString("latin1").replace(/[\x80-\xff]/g, (high) => CP437_HIGH.charAt(high.charCodeAt(0) - 0x80));
}

function parseEntry(record: Buffer, shift: number): ZipEntry {
  const nameEnd = 46 + record.readUInt16LE(28);
  const extra = record.subarray(nameEnd, nameEnd + record.readUInt16LE(30));
  const name = decodeName(record.subarray(46, nameEnd), extra).replaceAll("\\", "/");
  let wideFields = 0;
  const widened = (at: number): number => {
    const value = record.readUInt32LE(at);
    return value === IN_ZIP64_FIELD ? Number(extraField(extra, 1)?.readBigUInt64LE(8 * wideFields++) ?? value) : value;
  };
  return {
    name: memberName(name),
    type: name.endsWith("/") ? "folder" : "file",
    // These three must be read in this order, which is their order in the zip64 field.
    size: widened(24),
    packedSize: widened(20),
    offset: widened(42) + shift,
    method: record.readUInt16LE(10),
    crc: record.readUInt32LE(16),
    encrypted: (record.readUInt16LE(8) & 1) === 1,
  };
}

export function zipEntries(job: Job): ZipEntry[] {
  const { directory, shift } = readCentralDirectory(job);
  const entries: ZipEntry[] = [];
  for (let at = 0; at < directory.length; ) {
    if (!hasBytesAt(directory, at, "PK\x01\x02") || at + 46 > directory.length)
      throw new Error("its directory is corrupt");
    const length =
      46 + directory.readUInt16LE(at + 28) + directory.readUInt16LE(at + 30) + directory.readUInt16LE(at + 32);
    entries.push(parseEntry(directory.subarray(at, at + length), shift));
    at += length;
  }
  return entries;
}

function packedBytes(bytes: ByteSource, { name, offset, packedSize, size }: ZipEntry): Buffer {
  const header = bytes.read(Math.max(0, offset), 30);
  // Deflate barely expands data, so a packed size far above the unpacked size is corrupt.
  if (header.length < 30 || !hasBytesAt(header, 0, "PK\x03\x04") || packedSize > 2 * size + 65_536) {
    throw new Error(`the header of ${name} is corrupt`);
  }
  return bytes.read(offset + 30 + header.readUInt16LE(26) + header.readUInt16LE(28), packedSize);
}

export function zipMember({ bytes, shown }: Job, entry: ZipEntry): Buffer {
  const { name, size, method } = entry;
  requireUnpackable(entry, shown);
  if (method !== STORED && method !== DEFLATED) {
    if (!METHOD_NAMES[method]) throw new Error(`${name} has an unknown compression method`);
    const message = `${shown}:${name} is packed with ${METHOD_NAMES[method]}, not Deflate. Unpack it with another program.`;
    throw new ToolError("unsupported", message);
  }
  let member = packedBytes(bytes, entry);
  try {
    // Inflating into one buffer of the stated size also stops a member that is larger than it claims.
    const limits = { chunkSize: Math.max(64, size + 1), maxOutputLength: size + 1 };
    if (method === DEFLATED && member.length > 0) member = inflateRawSync(member, limits);
  } catch (error) {
    const isLarger = (error as { code?: string }).code === "ERR_BUFFER_TOO_LARGE";
    throw isLarger ? new Error(`${name} unpacks to more than its stated size`) : error;
  }
  if (member.length !== size || crc32(member) !== entry.crc) throw new Error(`${name} fails its checksum`);
  return member;
}
