import { ToolError } from "../errors.ts";
import { isAscii } from "../text/characters.ts";
import { type Encoder, requireWellFormed, unknownEncodingError } from "../text/encoder.ts";
import { BOM, type Codec } from "../text/encoding.ts";

export const LINE_ENDINGS = ["keep", "lf", "crlf"] as const;
export type LineEndings = (typeof LINE_ENDINGS)[number];

/** Judged by this many lines, so that a long file is not split to find out. */
const SAMPLE_LINES = 200;

/** Refuses content pasted from a read in visible style. Gives a note for plain style, which real data can look like. */
export function checkForPastedRead(content: string): string[] {
  const lines = content.trimEnd().split(/\r?\n/, SAMPLE_LINES);
  if (/ \| (sha256|stat):\w+ \| lines /.test(lines[0] ?? "")) lines.shift();
  if (lines.length < 2) return [];
  if (lines.every((line) => /^ *-?\d+\t.*\$$/s.test(line))) {
    throw new ToolError(
      "invalid_arguments",
      "content is a read's display, not the file's text. Drop each line's number, the tab after it and the final $, and write a real tab for ^I.",
    );
  }
  const numbers = lines.map((line) => Number(/^ *(\d+)(\t|$)/.exec(line)?.[1]));
  if (!content.includes("\t") || !numbers.every((number, index) => number === (numbers[0] ?? 0) + index)) return [];
  return [
    "Each line starts with its number and a tab, as in a read. It was written as given; if that was a slip, write it again without them.",
  ];
}

function isAllCrlf(text: string): boolean {
  return text.includes("\r\n") && !/(^|[^\r])\n/.test(text);
}

/** The bytes of `content`, with the BOM and the line endings of the `existing` bytes that it replaces. */
export function encodeWholeFile(
  content: string,
  lineEndings: LineEndings,
  { existing, codec, encode }: { existing: Buffer; codec: Codec; encode: Encoder },
): Buffer {
  requireWellFormed(content, "content");
  if (!isAscii(content) && codec.isAssumedWrongly(existing)) throw unknownEncodingError();
  const crlf = lineEndings === "crlf" || (lineEndings === "keep" && isAllCrlf(codec.decode(existing)));
  let text = crlf || lineEndings === "lf" ? content.replaceAll("\r\n", "\n") : content;
  if (crlf) text = text.replaceAll("\n", "\r\n");
  return encode(codec.bomLength > 0 && !text.startsWith(BOM) ? BOM + text : text);
}
