// Counts and cuts text by character, which here means a Unicode code point, so that no surrogate pair is split.
const SURROGATE = /[\ud800-\udfff]/;

function isLeadSurrogate(unit: number): boolean {
  return unit >= 0xd800 && unit < 0xdc00;
}

/** The number of code points. */
export function countCharacters(text: string): number {
  if (!SURROGATE.test(text)) return text.length;
  let pairs = 0;
  for (let index = 0; index < text.length; index++) if (isLeadSurrogate(text.charCodeAt(index))) pairs++;
  return text.length - pairs;
}

/** The string index that follows the first `count` code points. */
export function indexAfterCharacters(text: string, count: number): number {
  if (count >= text.length) return text.length;
  let index = 0;
  for (let seen = 0; seen < count && index < text.length; seen++) {
    index += isLeadSurrogate(text.charCodeAt(index)) ? 2 : 1;
  }
  return index;
}

export function firstCharacters(text: string, count: number): string {
  return text.slice(0, indexAfterCharacters(text, count));
}

/** The longest prefix of `text` that is at most `bytes` long in UTF-8. */
export function firstBytes(text: string, bytes: number): string {
  if (text.length * 3 <= bytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes))).read);
}

/** `text`, or its first `count` characters and an ellipsis. */
export function clip(text: string, count: number): string {
  const start = firstCharacters(text, count);
  return start.length < text.length ? `${start}…` : text;
}

export function isAscii(text: string): boolean {
  return Buffer.byteLength(text) === text.length;
}
