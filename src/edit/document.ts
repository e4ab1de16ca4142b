import type { Codec } from "../text/encoding.ts";

/** String indices, from `start` up to `end`. */
export interface Span {
  start: number;
  end: number;
}

/** How many of the sorted `values` are below `limit`. */
function countBelow(values: readonly number[], limit: number): number {
  let low = 0;
  for (let high = values.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((values[middle] ?? 0) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

function* indicesOf(text: string, needle: string, from: number, step: number): Generator<number> {
  for (let at = text.indexOf(needle, from); at >= 0; at = text.indexOf(needle, at + step)) yield at;
}

/** A file's bytes as text, in which edits are planned. Only the changed spans are ever encoded again. */
export class TextDocument {
  /** With the BOM, if there is one, so that indices map straight to bytes. */
  readonly text: string;
  /** Where line 1 starts. */
  readonly start: number;
  #newlines: number[] | undefined;
  #withLf: { text: string; returns: number[] } | undefined;

  constructor(
    readonly bytes: Buffer,
    readonly codec: Codec,
  ) {
    this.text = codec.decode(bytes);
    this.start = codec.bomLength > 0 ? 1 : 0;
  }

  get isUnterminated(): boolean {
    return this.text.length > this.start && !this.text.endsWith("\n");
  }

  /** Bytes that are not UTF-8, and no `encoding` to say what they are. */
  get hasUnknownEncoding(): boolean {
    return this.codec.isAssumedWrongly(this.bytes);
  }

  get lineCount(): number {
    return this.#lineEnds.length + Number(this.isUnterminated);
  }

  get #lineEnds(): number[] {
    this.#newlines ??= [...indicesOf(this.text, "\n", 0, 1)];
    return this.#newlines;
  }

  /** The end of the text, for a line past the last. */
  startOfLine(line: number): number {
    return line <= 1 ? this.start : (this.#lineEnds[line - 2] ?? this.text.length - 1) + 1;
  }

  lineAt(index: number): number {
    return countBelow(this.#lineEnds, index) + 1;
  }

  /** The ending of the line at `index`, or for an unterminated line that of the one before. */
  endingAt(index: number): "\n" | "\r\n" | undefined {
    const newline = this.#lineEnds[this.lineAt(index) - 1] ?? this.#lineEnds.at(-1);
    if (newline === undefined) return undefined;
    return this.text[newline - 1] === "\r" ? "\r\n" : "\n";
  }

  /** Each place that holds `needle`, in which a line break stands for LF or CRLF. */
  *find(needle: string, { overlapping }: { overlapping: boolean }): Generator<Span> {
    if (!needle.includes("\n")) {
      for (const start of indicesOf(this.text, needle, this.start, overlapping ? 1 : needle.length)) {
        yield { start, end: start + needle.length };
      }
      return;
    }
    this.#withLf ??= {
      text: this.text.replaceAll("\r\n", "\n"),
      returns: [...indicesOf(this.text, "\r\n", 0, 2)].map((index, earlier) => index - earlier),
    };
    const { text, returns } = this.#withLf;
    const original = (index: number): number => index + countBelow(returns, index);
    // A final CR may be the first half of a CRLF, which is gone from the text being searched.
    const finalReturn = needle.endsWith("\r");
    const sought = (finalReturn ? needle.slice(0, -1) : needle).replaceAll("\r\n", "\n");
    for (const at of indicesOf(text, sought, this.start, overlapping ? 1 : sought.length)) {
      const end = original(at + sought.length);
      if (!finalReturn || this.text[end] === "\r") yield { start: original(at), end: end + Number(finalReturn) };
    }
  }
}
