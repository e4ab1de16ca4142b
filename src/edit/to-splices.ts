// Turns replacements of decoded text into splices of the original bytes. Only new text is encoded, because decoding and
// encoding a whole file would alter invalid bytes, and characters that an encoding can write in more than one way.

import { ToolError } from "../errors.ts";
import { isPaceDue, type Pace } from "../pace.ts";
import { isAscii } from "../text/characters.ts";
import { type Encoder, requireWellFormed, unknownEncodingError } from "../text/encoding.ts";
import type { TextDocument } from "./document.ts";
import { isTrailSurrogate, normalizeReplacements, type Replacement } from "./replacement.ts";
import { applySplices, type Splice, spliceBetween } from "./splice.ts";

/** Returns the byte offset of a string index. It must be called with indices in ascending order. */
type ByteOffsets = (index: number) => number;

const MAX_CHARACTER_BYTES = 4;
/** How many characters are measured between two pauses, on the way to a far replacement. */
const STRIDE = 1 << 17;
const MAX_ENCODED_TEXTS = 1024;

/**
 * Finds offsets in invalid UTF-8 or a legacy encoding, where the text does not tell how many bytes it came from. It
 * skips to the right line, then decodes pieces of it that cannot reach past the index, down to single characters.
 */
function offsetsByDecoding({ text, bytes, codec }: TextDocument): ByteOffsets {
  let index = 0;
  let offset = 0;
  let newline = text.indexOf("\n");
  // A character ends where the bytes can be cut without changing how they read.
  function step(characters: number): void {
    const least = Math.max(1, characters - 2 * MAX_CHARACTER_BYTES);
    const ahead = bytes.subarray(offset, offset + least - 1 + 2 * MAX_CHARACTER_BYTES);
    const whole = codec.decode(ahead);
    for (let size = least; ; size++) {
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
      if ((bytes[offset] ?? 0) >= 0x80) step(target - index);
      else [index, offset] = [index + 1, offset + 1];
    }
    return offset;
  };
}

function byteOffsets(document: TextDocument): ByteOffsets {
  const { text, bytes, codec } = document;
  if (codec.newline.length === 2) return (index) => Math.min(2 * index, bytes.length);
  if (text.length === bytes.length) return (index) => index;
  if (codec.name !== "utf-8" || !codec.isValid(bytes)) return offsetsByDecoding(document);
  let reached = 0;
  let offset = 0;
  return (index) => {
    offset += Buffer.byteLength(text.slice(reached, index));
    reached = index;
    return offset;
  };
}

async function textAfter({ text }: TextDocument, normalized: Replacement[], pace: Pace): Promise<string> {
  let after = "";
  let pieces: string[] = [];
  for (const [index, each] of normalized.entries()) {
    pieces.push(text.slice(normalized[index - 1]?.end ?? 0, each.start), each.text);
    if (!isPaceDue(index)) continue;
    after += pieces.join("");
    pieces = [];
    await pace(index, normalized.length);
  }
  return after + pieces.join("") + text.slice(normalized.at(-1)?.end ?? 0);
}

/**
 * Checks that the spliced bytes decode to the intended text. In a legacy encoding they may not: new bytes can combine
 * with a stray lead byte, or fall in another shift state. The whole text is then encoded again, if that loses nothing.
 */
async function verifySplices(
  splices: Splice[],
  normalized: Replacement[],
  document: TextDocument,
  encode: Encoder,
  pace: Pace,
): Promise<Splice[]> {
  const { bytes, codec, text } = document;
  const wanted = await textAfter(document, normalized, pace);
  await pace(0, 2);
  const spliced = await applySplices(bytes, splices, pace);
  await pace(1, 2);
  if (codec.decode(spliced) === wanted) return splices;
  if (codec.isValid(bytes) && encode(text).equals(bytes)) return [spliceBetween(bytes, encode(wanted))];
  throw new ToolError(
    "encoding",
    `In ${codec.name}, this edit would change how the bytes beside it read. Check encoding, or replace those characters too.`,
  );
}

/** The splices of the original bytes that make the replacements. */
export async function toSplices(
  replacements: Replacement[],
  document: TextDocument,
  encode: Encoder,
  pace: Pace,
): Promise<Splice[]> {
  let allAscii = true;
  for (let index = 0; index < replacements.length; index++) {
    if (isPaceDue(index)) await pace(index, replacements.length);
    const { text } = replacements[index] as Replacement;
    requireWellFormed(text, "The new text");
    allAscii &&= isAscii(text);
  }
  if (!allAscii && document.hasUnknownEncoding) throw unknownEncodingError();
  const normalized = await normalizeReplacements(replacements, document, pace);
  const rewritesInvalid = ({ start, end, text }: Replacement): boolean =>
    text.includes("\ufffd") && document.text.slice(start, end).includes("\ufffd");
  if (!allAscii && normalized.some(rewritesInvalid) && !document.codec.isValid(document.bytes)) {
    throw new ToolError(
      "encoding",
      "The new text has \ufffd in place of invalid bytes, which would be lost. Pass the right encoding, or edit either side of them.",
    );
  }
  const offsetOf = byteOffsets(document);
  const encoded = new Map<string, Buffer>();
  const splices: Splice[] = [];
  let reached = 0;
  async function strideTo(index: number): Promise<void> {
    while (index - reached > STRIDE) {
      reached += STRIDE + Number(isTrailSurrogate(document.text, reached + STRIDE));
      await pace(offsetOf(reached), document.bytes.length);
    }
  }
  for (const { start, end, text } of normalized) {
    if (isPaceDue(splices.length)) await pace(splices.length, normalized.length);
    // Most replacements repeat a few texts. Millions of different ones would only fill the map.
    if (encoded.size >= MAX_ENCODED_TEXTS) encoded.clear();
    const bytes = encoded.get(text) ?? encode(text);
    encoded.set(text, bytes);
    if (start - reached > STRIDE) await strideTo(start);
    const startOffset = offsetOf(start);
    reached = start;
    if (end - reached > STRIDE) await strideTo(end);
    splices.push({ start: startOffset, end: offsetOf(end), bytes });
    reached = end;
  }
  return document.codec.name.startsWith("utf-")
    ? splices
    : await verifySplices(splices, normalized, document, encode, pace);
}
