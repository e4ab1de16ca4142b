import { MIB } from "../limits.ts";
import { countLf } from "../text/count-lf.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { Artifact, isWithinCharacter, utf8Prefix } from "./artifacts.ts";
import { TerminalCleaner } from "./terminal-cleaner.ts";

/** No result shows more than this, whatever its budget. */
const MAX_SHOWN_BYTES = 16 * MIB;
const LF = 0x0a;

/** The two ends of a long UTF-8 text, which may overlap, and the size and line count of the whole. */
interface TextEnds {
  start: Buffer;
  end: Buffer;
  size: number;
  newlines: number;
}

/** The first `maxBytes` bytes or fewer. It ends at a line break, unless that would lose half of them. */
function leadingLines(bytes: Buffer, maxBytes: number): Buffer {
  const head = utf8Prefix(bytes, maxBytes);
  const lines = head.lastIndexOf(LF) + 1;
  return bytes.length > maxBytes && lines > maxBytes / 2 ? head.subarray(0, lines) : head;
}

/** The last `maxBytes` bytes or fewer. It starts at a line, unless that would lose half of them. */
function trailingLines(bytes: Buffer, maxBytes: number): Buffer {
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
  if (room < 0) return trailingLines(end, budget).toString();
  const head = leadingLines(start, Math.floor(room / 2));
  const tail = trailingLines(end, room - head.length);
  const tailStartsLine = end[end.length - tail.length - 1] === LF;
  const last = newlines - countLf(tail) + (tailStartsLine ? 0 : 1);
  const gap = gapLine(size - head.length - tail.length, countLf(head) + 1, last, address);
  return `${head}${head.length === 0 || head.at(-1) === LF ? "" : "\n"}${gap}${tail}`;
}

export interface Excerpt {
  output: string;
  truncated?: true;
  artifact?: string;
  notes: string[];
}

/**
 * One output stream of a command, as plain text. The first and last `bufferBytes` stay in memory. Longer output is also
 * saved whole to an artifact, unless `onlyTail` is set.
 */
export class Output {
  readonly #cleaner = new TerminalCleaner();
  readonly #bufferBytes: number;
  readonly #start: Buffer[] = [];
  readonly #end: Buffer[] = [];
  #endSize = 0;
  #size = 0;
  #newlines = 0;
  #artifact: Artifact | undefined;
  #ended = false;

  constructor(
    private readonly workspace: Workspace,
    bufferBytes: number,
    private readonly options: { onlyTail?: boolean } = {},
  ) {
    this.#bufferBytes = Math.min(bufferBytes, MAX_SHOWN_BYTES);
  }

  write(chunk: Buffer): void {
    this.#add(this.#cleaner.push(chunk));
  }

  end(): void {
    if (this.#ended) return;
    this.#add(this.#cleaner.end());
    this.#ended = true;
    this.#artifact?.close();
  }

  /** Starts saving to an artifact now, without waiting for the output to outgrow the buffer. */
  save(): Artifact {
    if (this.#artifact) return this.#artifact;
    this.#artifact = new Artifact(this.workspace);
    this.#artifact.write(Buffer.concat(this.#start));
    if (this.#ended) this.#artifact.close();
    return this.#artifact;
  }

  /** The output so far, or its head and tail if it is over `budget`. */
  excerpt(budget: number): Excerpt {
    const maxBytes = Math.min(budget, this.#bufferBytes);
    const [start, end] = [Buffer.concat(this.#start), Buffer.concat(this.#end)];
    const truncated = this.#size > maxBytes || undefined;
    const { address, warning } = (truncated ? this.save() : this.#artifact) ?? {};
    const output = truncated
      ? headAndTail({ start, end, size: this.#size, newlines: this.#newlines }, maxBytes, address)
      : start.toString();
    return { output, truncated, artifact: address, notes: warning ? [warning] : [] };
  }

  tail(maxBytes: number): string {
    return trailingLines(Buffer.concat(this.#end), Math.min(maxBytes, this.#bufferBytes)).toString();
  }

  #add(text: string): void {
    if (text === "") return;
    const bytes = Buffer.from(text);
    if (this.#size + bytes.length > this.#bufferBytes && !this.options.onlyTail) this.save();
    this.#artifact?.write(bytes);
    if (this.#size <= this.#bufferBytes) this.#start.push(bytes);
    this.#size += bytes.length;
    this.#newlines += countLf(bytes);
    this.#end.push(bytes);
    this.#endSize += bytes.length;
    while (this.#endSize - (this.#end[0]?.length ?? 0) > this.#bufferBytes)
      this.#endSize -= this.#end.shift()?.length ?? 0;
  }
}
