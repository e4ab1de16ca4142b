// Converts a whole HTML file to Markdown, for `mode: document`.
import sniffEncoding from "html-encoding-sniffer";
import { codecFor } from "../../text/encoding.ts";
import type { ConvertedText } from "../format.ts";
import { ALL_TARGETS, htmlBlocks } from "../html-blocks.ts";
import { type Job, readAll } from "../job.ts";
import { documentFromBlocks, oneLine, paragraph } from "../markdown-writer.ts";
import { parseHtml } from "../xml.ts";

export function convertHtml({ bytes }: Job, { encoding }: { encoding?: string }): ConvertedText {
  const source = readAll(bytes);
  const codec = codecFor(source, encoding ?? sniffEncoding(source, { defaultEncoding: null }) ?? undefined);
  const page = parseHtml(codec.decode(source.subarray(codec.bomLength)));
  const title = oneLine((page.first("head") ?? page.child("html") ?? page).child("title")?.text);
  const notes = codec.isValid(source)
    ? []
    : [`It is not valid ${codec.name}. If it has another encoding, pass encoding.`];
  return documentFromBlocks([...paragraph(title && `Title: ${title}`), ...htmlBlocks(page, ALL_TARGETS)], notes);
}
