import { randomHex } from "../platform/hash.ts";

const START = 0x01;

/**
 * A report is a name and a value, such as the exit code, that the shell prints into its own output between two random
 * markers. Because it shares the stream, it arrives after all earlier output; a separate pipe would not guarantee that.
 */
export class Reports {
  readonly #nonce = randomHex(16);
  readonly #mark = Buffer.from(String.fromCharCode(START) + this.#nonce);

  /** The bash command that reports `word`. The mark is spelled as an escape, so `ps` and `set -x` never print it. */
  command(name: string, word: string): string {
    return `builtin printf '\\001${this.#nonce}${name} %s\\001${this.#nonce}' ${word}`;
  }

  /** Returns a function that takes one stream's chunks and splits them into output and reports. */
  reader(output: (bytes: Buffer) => void, report: (name: string, value: string) => void): (chunk: Buffer) => void {
    const mark = this.#mark;
    let pending: Buffer = Buffer.alloc(0);
    let inReport = false;
    return (chunk) => {
      let bytes = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
      for (let at = bytes.indexOf(mark); at >= 0; at = bytes.indexOf(mark)) {
        const space = bytes.indexOf(" ");
        if (inReport) report(bytes.toString("utf8", 0, space), bytes.toString("utf8", space + 1, at));
        else output(bytes.subarray(0, at));
        inReport = !inReport;
        bytes = bytes.subarray(at + mark.length);
      }
      const outputEnd = inReport ? 0 : bytes.length - partialMarkLength(bytes, mark);
      output(bytes.subarray(0, outputEnd));
      pending = bytes.subarray(outputEnd);
    };
  }
}

/** How many of the last bytes could be the start of a mark. */
function partialMarkLength(bytes: Buffer, mark: Buffer): number {
  const end = bytes.subarray(-mark.length);
  const start = end.lastIndexOf(START);
  return start >= 0 && mark.indexOf(end.subarray(start)) === 0 ? end.length - start : 0;
}
