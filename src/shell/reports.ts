import { randomHex } from "../platform/hash.ts";

const START = 0x01;

/**
 * Lets a shell tell us things in the stream of its output. A report arrives after all that was written before it, which
 * no other channel could promise.
 */
export class Reports {
  readonly #nonce = randomHex(16);
  readonly #mark = Buffer.from(String.fromCharCode(START) + this.#nonce);

  /** The bash command that reports `word`. The mark is spelled as an escape, so `ps` and `set -x` never print it. */
  command(name: string, word: string): string {
    return `builtin printf '\\001${this.#nonce}${name} %s\\001${this.#nonce}' ${word}`;
  }

  /** Returns the taker of one stream's chunks, which parts them into output and reports. */
  reader(output: (bytes: Buffer) => void, report: (name: string, value: string) => void): (chunk: Buffer) => void {
    const mark = this.#mark;
    let held: Buffer = Buffer.alloc(0);
    let inReport = false;
    return (chunk) => {
      let bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
      for (let at = bytes.indexOf(mark); at >= 0; at = bytes.indexOf(mark)) {
        const space = bytes.indexOf(" ");
        if (inReport) report(bytes.toString("utf8", 0, space), bytes.toString("utf8", space + 1, at));
        else output(bytes.subarray(0, at));
        inReport = !inReport;
        bytes = bytes.subarray(at + mark.length);
      }
      const certain = inReport ? 0 : bytes.length - startOfMarkAtEnd(bytes, mark);
      output(bytes.subarray(0, certain));
      held = bytes.subarray(certain);
    };
  }
}

/** How many of the last bytes could be the start of a mark. */
function startOfMarkAtEnd(bytes: Buffer, mark: Buffer): number {
  const end = bytes.subarray(-mark.length);
  const start = end.lastIndexOf(START);
  return start >= 0 && mark.indexOf(end.subarray(start)) === 0 ? end.length - start : 0;
}
