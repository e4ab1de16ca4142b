import { countLf } from "../text/count-lf.ts";
import { sizeInWords } from "../text/wording.ts";

const LF = 0x0a;

/** What is known of a long UTF-8 text. `start` and `end` may overlap. */
export interface Ends {
  start: Buffer;
  end: Buffer;
  size: number;
  newlines: number;
}

function isWithinCharacter(bytes: Buffer, at: number): boolean {
  return ((bytes[at] ?? 0) & 0xc0) === 0x80;
}

export function firstWholeCharacters(bytes: Buffer, most: number): Buffer {
  let end = most;
  while (isWithinCharacter(bytes, end)) end--;
  return bytes.subarray(0, end);
}

/** The first `most` bytes or fewer: whole lines, unless that would give up half of them. */
function headOf(bytes: Buffer, most: number): Buffer {
  const head = firstWholeCharacters(bytes, most);
  const lines = head.lastIndexOf(LF) + 1;
  return bytes.length > most && lines > most / 2 ? head.subarray(0, lines) : head;
}

/** As `headOf`, from the other end. */
export function tailOf(bytes: Buffer, most: number): Buffer {
  if (bytes.length <= most) return bytes;
  let start = bytes.length - most;
  const line = bytes.indexOf(LF, start - 1) + 1;
  if (line > 0 && line - start < most / 2) return bytes.subarray(line);
  while (isWithinCharacter(bytes, start)) start++;
  return bytes.subarray(start);
}

function gapLine(size: number, first: number, last: number, address: string | undefined): string {
  return `[… ${sizeInWords(size)} left out${address ? `: read ${address}:${first}-${last}` : ""} …]\n`;
}

/** The head and tail of a text that is over `budget`, around a line that says how to read the rest at `address`. */
export function headAndTail({ start, end, size, newlines }: Ends, budget: number, address: string | undefined): string {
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
