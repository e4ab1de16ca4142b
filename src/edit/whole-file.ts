// Prepares the content of `write_file`.
//
// With `line_endings` set to "lf" or "crlf", every line break gets that ending. With "keep", the content is written as
// given, unless every line break of the existing file is CRLF, in which case it gets CRLF too. An existing BOM is kept.

import { ToolError } from "../errors.ts";
import type { Pace } from "../pace.ts";
import { isAscii } from "../text/characters.ts";
import { BOM, type Codec, type Encoder, requireWellFormed, unknownEncodingError } from "../text/encoding.ts";
import { displayMarkNotes, SAMPLE_LINES } from "../text/styles.ts";
import { endingsIn, withEndings } from "./line-endings.ts";

export const LINE_ENDINGS = ["keep", "lf", "crlf"] as const;
type LineEndings = (typeof LINE_ENDINGS)[number];

/** Refuses content pasted from a read in visible style. Plain style gets a note, as real data can look like it. */
export function checkForPastedRead(content: string): string[] {
  const body = content.replace(/^.* \| (sha256|stat):\w+ \| lines .*\r?\n/, "");
  const lines = body.trimEnd().split(/\r?\n/, SAMPLE_LINES);
  if (lines.length > 1 && lines.every((line) => /^ *-?\d+\t.*\$$/s.test(line))) {
    throw new ToolError(
      "invalid_arguments",
      "content is a read's display, not the file's text. Drop each line's number, the tab after it and the final $, and write a real tab for ^I.",
    );
  }
  return displayMarkNotes(body);
}

/** The bytes of `content`, with the BOM and the line endings of the `existing` bytes that it replaces. */
export async function encodeWholeFile(
  content: string,
  lineEndings: LineEndings,
  { existing, codec, encode }: { existing: Buffer; codec: Codec; encode: Encoder },
  pace: Pace,
): Promise<Buffer> {
  requireWellFormed(content, "content");
  if (!isAscii(content) && codec.isAssumedWrongly(existing)) throw unknownEncodingError();
  const crlf =
    lineEndings === "crlf" || (lineEndings === "keep" && (await endingsIn(codec.decode(existing), pace)) === "\r\n");
  const text = crlf || lineEndings === "lf" ? await withEndings(content, crlf ? "\r\n" : "\n", pace) : content;
  return encode(codec.bomLength > 0 && !text.startsWith(BOM) ? BOM + text : text);
}
