// `mode: document`, which converts a file that is otherwise read and edited as text: an email, an mbox or HTML.
import type { Format, Resource } from "../formats/format.ts";
import { detectOptionalFormat, EMAIL } from "../formats/registry.ts";
import { isSelector, parseSelector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";

interface ModeOptions {
  file_path?: string;
  mode?: string;
}

/** A read that names no file goes on in the mode of the last one. */
function asksForDocument({ file_path, mode }: ModeOptions, call: Call): boolean {
  return mode ? mode === "document" : file_path === undefined && !!call.session.lastFile?.asDocument;
}

/** The format to convert a text file from, or else the notes for reading it as it is. */
export function documentMode(
  { name }: Resource,
  head: Buffer,
  suffix: string,
  options: ModeOptions,
  call: Call,
): { format?: Format; notes?: string[] } {
  const format = detectOptionalFormat(head, name);
  // Naming an attachment needs no mode.
  if (!isSelector(suffix)) return format === EMAIL ? { format } : {};
  const { raw, mode } = parseSelector(suffix);
  if (options.mode === "document" && (raw || !format))
    call.ignore(["mode"], raw ? "the path's selector decides" : "only for email, mbox and HTML");
  if (!format || raw || mode) return {};
  if (asksForDocument(options, call)) return { format };
  const gives = format === EMAIL ? "it decoded, with its attachments" : "its text as Markdown";
  return options.mode ? {} : { notes: [`mode: document gives ${gives}.`] };
}
