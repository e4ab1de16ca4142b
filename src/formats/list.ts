import { codecFor } from "../text/encoding.ts";
import type { Convert, Format } from "./format.ts";
import * as signatures from "./signatures.ts";
import { UNREAD } from "./unread.ts";

function lazily(load: () => Promise<Convert>): Convert {
  return async (resource, request, call) => (await load())(resource, request, call);
}

/** For a format that is all one function of tasks.ts. */
function byTask(task: "image" | "pdf" | "notebook" | "rtf" | "compoundFile"): Convert {
  return lazily(async () => (await import("./run-job.ts")).convertBy(task));
}

/** Whether the first bytes are those of an image. */
export function isImage(head: Buffer): boolean {
  return signatures.imageTypeOf(head) !== undefined;
}

export const PDF: Format = { name: "a PDF", extension: /\.pdf$/i, detect: signatures.isPdf, convert: byTask("pdf") };

const FORMATS: Format[] = [
  // First, because a tar begins with its first member's name, which can be anything.
  {
    name: "a tar archive",
    extension: /\.(tar|tgz|tar\.gz)$/i,
    detect: signatures.isTar,
    convert: lazily(async () => (await import("./archive/read.ts")).readTar),
  },
  {
    name: "a gzip archive",
    detect: signatures.isGzip,
    convert: lazily(async () => (await import("./archive/read.ts")).readTar),
  },
  {
    name: "a zip archive or a document packed as one",
    extension: /\.(zip|jar|docx|pptx|xlsx|od[tsp]|epub)$/i,
    detect: signatures.isZip,
    convert: lazily(async () => (await import("./archive/read.ts")).readZip),
  },
  { name: "an image", extension: /\.(png|jpe?g|gif|webp)$/i, detect: isImage, convert: byTask("image") },
  PDF,
  {
    name: "a SQLite database",
    extension: /\.(sqlite3?|db3?)$/i,
    detect: signatures.isSqlite,
    convert: lazily(async () => (await import("./sqlite/read.ts")).readSqlite),
  },
  { name: "a binary Office file", detect: signatures.isCompoundFile, convert: byTask("compoundFile") },
  UNREAD,
  { name: "an RTF document", isText: true, detect: signatures.isRtf, convert: byTask("rtf") },
  { name: "a notebook", isText: true, detect: signatures.isNotebook, convert: byTask("notebook") },
];

/** The format that the first bytes show, or undefined for plain text and unknown binaries. */
export function detectFormat(head: Buffer, name: string): Format | undefined {
  const shown = FORMATS.find((format) => format.detect(head, name));
  if (shown) return shown;
  const named = FORMATS.find((format) => format.extension?.test(name));
  return named && codecFor(head).isBinary(head) ? named : undefined;
}
