// Every format that a read converts, and how a file is matched to one.
import { ToolError } from "../errors.ts";
import { isTar } from "../text/binary.ts";
import { codecFor } from "../text/encoding.ts";
import type { Convert, Format } from "./format.ts";
import type { ConverterName } from "./run-job.ts";
import * as signatures from "./signatures.ts";

function lazily(load: () => Promise<Convert>): Convert {
  return async (resource, request, call) => (await load())(resource, request, call);
}

/** Converts with the job in tasks.ts that has this name, in a child process. */
function inChild(name: ConverterName): Convert {
  return async (resource, request, call) => (await import("./run-job.ts")).runConverter(name, resource, request, call);
}

/** A format that is recognised only to be refused by name. Otherwise it would be reported as damaged or as unknown. */
function refusedImage(what: string, detect: Format["detect"]): Format {
  const convert: Convert = ({ path }, _request, { workspace }) => {
    const message = `${workspace.roots.show(path)} is ${what}, which is not read. Convert it to PNG or JPEG with another program.`;
    throw new ToolError("unsupported", message);
  };
  return { name: "a binary file", detect, convert };
}

export const IMAGE: Format = {
  name: "an image",
  extension: /\.(png|jpe?g|gif|webp|tiff?|bmp)$/i,
  detect: (head) => signatures.imageTypeOf(head) !== undefined,
  convert: inChild("image"),
};
export const PDF: Format = {
  name: "a PDF",
  extension: /\.pdf$/i,
  detect: signatures.isPdf,
  convert: lazily(async () => (await import("./pdf/read-pdf.ts")).readPdf),
};

const asTar = lazily(async () => (await import("./archive/archive.ts")).readTar);
const asTable = lazily(async () => (await import("./table/table-query.ts")).queryTable);

/** No signature marks a table. Text or a workbook is read as one when its path ends in a query. */
export const TABLE: Format = { name: "a table", detect: () => false, convert: asTable };

const FORMATS: Format[] = [
  // Tar is tried first, because a tar begins with its first member's name, which could look like any other signature.
  { name: "a tar archive", extension: signatures.TAR_NAME, detect: isTar, convert: asTar },
  { name: "a compressed file", detect: (head) => signatures.compressionOf(head) !== undefined, convert: asTar },
  {
    name: "a 7z or RAR archive",
    extension: /\.(7z|rar)$/i,
    detect: signatures.is7zOrRar,
    convert: lazily(async () => (await import("./archive/archive.ts")).read7zOrRar),
  },
  {
    name: "a zip archive or a document packed as one",
    extension: /\.(zip|jar|docx|pptx|xls[xb]|od[tsp]|epub)$/i,
    detect: signatures.isZip,
    convert: lazily(async () => (await import("./archive/archive.ts")).readZip),
  },
  IMAGE,
  PDF,
  {
    name: "a SQLite database",
    extension: /\.(sqlite3?|db3?)$/i,
    detect: signatures.isSqlite,
    convert: lazily(async () => (await import("./sqlite/sqlite.ts")).readSqlite),
  },
  { name: "a Parquet file", extension: /\.parquet$/i, detect: signatures.isParquet, convert: asTable },
  {
    name: "a binary Office file",
    extension: /\.(doc|xls|ppt|msg)$/i,
    detect: signatures.isCompoundFile,
    convert: lazily(async () => (await import("./email/email.ts")).readCompoundFile),
  },
  refusedImage("a HEIC or AVIF image", signatures.isHeif),
  refusedImage("a BigTIFF image", signatures.isBigTiff),
  { name: "an RTF document", isText: true, detect: signatures.isRtf, convert: inChild("rtf") },
  {
    name: "a notebook",
    isText: true,
    editedBy: "notebook_edit",
    detect: signatures.isNotebook,
    convert: inChild("notebook"),
  },
];

/**
 * The first format whose signature matches wins. If none does, a binary file is matched by its extension, so that the
 * converter can report the damage. Returns undefined for plain text and unknown binaries.
 */
export function detectFormat(head: Buffer, name: string): Format | undefined {
  const detected = FORMATS.find((format) => format.detect(head, name));
  if (detected) return detected;
  const named = FORMATS.find((format) => format.extension?.test(name));
  return named && codecFor(head).hasEarlyNul(head) ? named : undefined;
}

/** As `detectFormat`, for a file that is read with this suffix. A database or a compressed file keeps its format. */
export function formatToRead(head: Buffer, name: string, suffix: string): Format | undefined {
  const format = detectFormat(head, name);
  if (!suffix.startsWith("?")) return format;
  return !format || format.isText || signatures.isZip(head) || signatures.isCompoundFile(head) ? TABLE : format;
}

export const EMAIL: Format = {
  name: "an email",
  detect: signatures.isEmail,
  convert: lazily(async () => (await import("./email/email.ts")).readEmail),
};
export const HTML: Format = {
  name: "an HTML page",
  detect: signatures.isHtml,
  convert: (resource, request, call) => inChild("html")(resource, { ...request, encoding: resource.encoding }, call),
};

/** The format of a file that is read and edited as text, and is converted only for `mode: document`. */
export function detectOptionalFormat(head: Buffer, name: string): Format | undefined {
  return [EMAIL, HTML].find((format) => format.detect(head, name));
}
