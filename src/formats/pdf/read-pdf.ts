// The server's side of PDFs: chooses between the pages and an attachment, and names the attachments that may be read.

import { listed, quoted } from "../../text/wording.ts";
import { isSelector, parseSelector } from "../../workspace/address.ts";
import { deniesIn, openMember, requireDepth } from "../archive/archive.ts";
import type { Convert } from "../format.ts";
import { runJob, shownName } from "../run-job.ts";

const readAttachment: Convert = async (resource, { suffix }, call) => {
  const entries = await runJob("pdfEntries", resource, undefined, call);
  // With no attachments, the suffix is likelier a mistyped selector, which this reports.
  if (entries.length === 0 && suffix !== ":/") parseSelector(suffix);
  requireDepth(resource, call);
  return openMember(resource, entries, suffix, call, (entry) => runJob("pdfMember", resource, entry, call));
};

export const readPdf: Convert = async (resource, request, call) => {
  const { suffix, ...options } = request;
  const shown = shownName(resource, call);
  if (suffix.startsWith(":") && !isSelector(suffix)) return readAttachment(resource, request, call);
  // Parse the selector now, so that a bad one is refused before the slow work.
  parseSelector(suffix);
  const { attachments, ...converted } = await runJob("pdf", resource, options, call);
  const names = [...new Set(attachments)].filter((name) => !deniesIn(resource, call)(name, false));
  if (names.length === 0) return { ...converted, suffix };
  const line = `\n[Attachments: ${listed(names.map(quoted))}. Read one as ${shown}:NAME, or list them with ${shown}:/]\n`;
  return { ...converted, text: Buffer.concat([converted.text, Buffer.from(line)]), suffix };
};
