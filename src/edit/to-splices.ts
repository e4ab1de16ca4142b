import { ToolError } from "../errors.ts";
import { isAscii } from "../text/characters.ts";
import { type Encoder, requireWellFormed, unknownEncodingError } from "../text/encoder.ts";
import type { TextDocument } from "./document.ts";
import { type Replacement, settle } from "./replacement.ts";
import { applySplices, type Splice, spliceBetween } from "./splice.ts";

/** Gives the byte offset of a string index. Indices must be asked for in rising order. */
type ByteOffsets = (index: number) => number;

const LONGEST_CHARACTER_BYTES = 4;

/** For text in which bytes were replaced or have several spellings: skips whole lines, then decodes piece by piece. */
function walkingOffsets({ text, bytes, codec }: TextDocument): ByteOffsets {
  let index = 0;
  let offset = 0;
  let newline = text.indexOf("\n");
  // A character ends where the bytes can be cut without changing how they read.
  function step(): void {
    const ahead = bytes.subarray(offset, offset + 2 * LONGEST_CHARACTER_BYTES);
    const whole = codec.decode(ahead);
    for (let size = 1; ; size++) {
      const piece = codec.decode(ahead.subarray(0, size));
      if (size < ahead.length && piece + codec.decode(ahead.subarray(size)) !== whole) continue;
      offset += size;
      index += piece.length || 1;
      return;
    }
  }
  return (target) => {
    for (; newline >= 0 && newline < target; newline = text.indexOf("\n", index)) {
      offset = bytes.indexOf(0x0a, offset) + 1;
      index = newline + 1;
    }
    while (index < target) {
      if ((bytes[offset] ?? 0) >= 0x80) step();
      else [index, offset] = [index + 1, offset + 1];
    }
    return offset;
  };
}

function byteOffsets(document: TextDocument): ByteOffsets {
  const { text, bytes, codec } = document;
  if (codec.newline.length === 2) return (index) => Math.min(2 * index, bytes.length);
  if (text.length === bytes.length) return (index) => index;
  if (codec.name !== "utf-8" || !codec.isValid(bytes)) return walkingOffsets(document);
  let reached = 0;
  let offset = 0;
  return (index) => {
    offset += Buffer.byteLength(text.slice(reached, index));
    reached = index;
    return offset;
  };
}

function textAfter({ text }: TextDocument, settled: Replacement[]): string {
  const pieces = settled.map((each, index) => text.slice(settled[index - 1]?.end ?? 0, each.start) + each.text);
  return pieces.join("") + text.slice(settled.at(-1)?.end ?? 0);
}

/** In a legacy encoding, new bytes can fuse with a stray lead byte, or land in another shift state. */
function verified(splices: Splice[], settled: Replacement[], document: TextDocument, encode: Encoder): Splice[] {
  const { bytes, codec, text } = document;
  const wanted = textAfter(document, settled);
  if (codec.decode(applySplices(bytes, splices)) === wanted) return splices;
  if (codec.isValid(bytes) && encode(text).equals(bytes)) return [spliceBetween(bytes, encode(wanted))];
  throw new ToolError(
    "encoding",
    `In ${codec.name}, this edit would change how the bytes beside it read. Check encoding, or replace those characters too.`,
  );
}

/** The splices of the original bytes that make the replacements. */
export function toSplices(replacements: Replacement[], document: TextDocument, encode: Encoder): Splice[] {
  let allAscii = true;
  for (const text of new Set(replacements.map((replacement) => replacement.text))) {
    requireWellFormed(text, "The new text");
    allAscii &&= isAscii(text);
  }
  if (!allAscii && document.hasUnknownEncoding) throw unknownEncodingError();
  const settled = settle(replacements, document);
  const rewritesInvalid = ({ start, end, text }: Replacement): boolean =>
    text.includes("\ufffd") && document.text.slice(start, end).includes("\ufffd");
  if (settled.some(rewritesInvalid) && !document.codec.isValid(document.bytes)) {
    throw new ToolError(
      "encoding",
      "The new text has \ufffd in place of invalid bytes, which would be lost. Pass the right encoding, or edit either side of them.",
    );
  }
  const offsetOf = byteOffsets(document);
  const encoded = new Map<string, Buffer>();
  const splices = settled.map(({ start, end, text }): Splice => {
    const bytes = encoded.get(text) ?? encode(text);
    encoded.set(text, bytes);
    return { start: offsetOf(start), end: offsetOf(end), bytes };
  });
  return document.codec.name.startsWith("utf-") ? splices : verified(splices, settled, document, encode);
}
