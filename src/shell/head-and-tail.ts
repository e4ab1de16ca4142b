import { countLf } from "../text/count-lf.ts";
import { sizeInWords } from "../text/wording.ts";

const LF = 0x0a;

/** The two ends of a long UTF-8 text, which may overlap, and the size and line count of the whole. */
export interface TextEnds {
  start: Buffer;
  end: Buffer;
  size: number;
  newlines: number;
}

function isWithinCharacter(bytes: Buffer, at: number): boolean {
  return ((bytes[at] ?? 0) & 0xc0) === 0x80;
}

export function utf8Prefix(bytes: Buffer, maxBytes: number): Buffer {
  let end = maxBytes;
  while (isWithinCharacter(bytes, end)) end--;
  return bytes.subarray(0, end);
}

/** The first `maxBytes` bytes or fewer. It ends at a line break, unless that would lose half of them. */
function headOf(bytes: Buffer, maxBytes: number): Buffer {
  const head = utf8Prefix(bytes, maxBytes);
  const lines = head.lastIndexOf(LF) + 1;
  return bytes.length > maxBytes && lines > maxBytes / 2 ? head.subarray(0, lines) : head;
}

/** The last `maxBytes` bytes or fewer. It starts at a line, unless that would lose half of them. */
export function tailOf(bytes: Buffer, maxBytes: number): Buffer {
  if (bytes.length <= maxBytes) return bytes;
  let start = bytes.length - maxBytes;
  const line = bytes.indexOf(LF, start - 1) + 1;
  if (line > 0 && line - start < maxBytes / 2) return bytes.subarray(line);
  while (isWithinCharacter(bytes, start)) start++;
  return bytes.subarray(start);
}

function gapLine(size: number, first: number, last: number, address: string | undefined): string {
  return `[… ${sizeInWords(size)} left out${address ? `: read ${address}:${first}-${last}` : ""} …]\n`;
}

/** The head and tail of a text that is over `budget`, around a line that says how to read the rest at `address`. */
export function headAndTail(
  { start, end, size, newlines }: TextEnds,
  budget: number,
  address: string | undefined,
): string {
  // A size in words is never longer than "1023.9 MiB".
  const room = budget - Buffer.byteLength(`\n${gapLine(0, newlines + 1, newlines + 1, address)}1023.9 MiB`);
  if (room < 0) return tailOf(end, budget).toString();
  const head = headOf(start, Math.floor(room / 2));
  const tail = tailOf(end, room - head.length);
  const tailStartsLine = end[end.length - tail.length - 1] === LF;
  const last = newlines - countLf(tail) + (tailStartsLine ? 0 : 1);
  const gap = gapLine(size - head.length - tail.length, countLf(head) + 1, last, address);
  return `${head}${head.length === 0 || head.at(-1) === LF ? "" : "\n"}${gap}${tail}`;
}
