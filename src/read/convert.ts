// Turns whatever was located into text: follows the suffix into containers, and converts what it ends at.
import { ToolError } from "../errors.ts";
import { hasReliableSignature } from "../files/revision.ts";
import type { Figure, Format, Kind, PagesRequest, Region, Resource } from "../formats/format.ts";
import { detectOptionalFormat, EMAIL, formatToRead, HTML, IMAGE, PDF, TABLE } from "../formats/registry.ts";
import { BOM_DECIDES, binaryFileError, type Codec, codecFor, HEAD_BYTES, UTF8 } from "../text/encoding.ts";
import { memorySource } from "../text/source.ts";
import { LineIndex, TextSource } from "../text/text-source.ts";
import { parseSelector, type Selector, selectorIn } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import type { PdfView } from "../workspace/session/session.ts";
import { perWorkspace } from "../workspace/workspace.ts";
import type { Located } from "./schemes.ts";

/** Whatever was asked for, as text. */
export interface Content {
  /** The innermost resource: the member, for a path into an archive. */
  resource: Resource;
  kind: Kind;
  text: TextSource;
  selector: Selector;
  /** The real path or address of the outermost file. */
  origin: string;
  /** The part of the suffix that named a member or a table. */
  inner: string;
  figures?: Figure[];
  /** Whether this is a text file that `mode: document` has converted. */
  asDocument?: boolean;
  notes: string[];
}

export interface ContentOptions {
  /** Missing when the read continues the last file. */
  file_path?: string;
  encoding?: string;
  pages?: string;
  region?: number[];
  mode?: string;
}

export const SELECTOR_DECIDES = "the path's selector decides";
const MAX_LINE_INDEXES = 32;

const lineIndexesOf = perWorkspace(async () => {
  const { LRUCache } = await import("lru-cache");
  return new LRUCache<string, LineIndex>({ max: MAX_LINE_INDEXES });
});

/** A read that names neither a file nor pages reuses the last page range. */
function pdfView({ path }: Resource, { file_path, pages, mode }: ContentOptions, call: Call): PdfView {
  const { session } = call;
  const goesOn = file_path === undefined && pages === undefined && session.lastPdf?.path === path;
  const before = goesOn ? session.lastPdf : undefined;
  const view = { pages: pages ?? before?.pages, asPictures: mode ? mode === "image" : !!before?.asPictures };
  call.remember(() => {
    session.lastPdf = { path, ...view };
  });
  return view;
}

function regionOf({ region }: ContentOptions): Region | undefined {
  if (!region?.length) return undefined;
  if (region.length === 4) return region as Region;
  throw new ToolError("invalid_arguments", "region takes four numbers: [left, top, width, height].");
}

/** Other formats get none of these, since they are part of the key under which a conversion is cached. */
function pagesRequest(
  format: Format | undefined,
  { resource, suffix }: Pick<Located, "resource" | "suffix">,
  options: ContentOptions,
  call: Call,
): PagesRequest {
  const selector = format === PDF && selectorIn(suffix);
  if (selector) {
    if ((selector.mode ?? options.mode) !== "outline") {
      return { ...pdfView(resource, options, call), region: regionOf(options) };
    }
    call.ignore(["pages", "region"], "an outline is of the whole PDF");
    return { pages: undefined, asPictures: false, asOutline: true };
  }
  if (format === IMAGE) return { pages: options.pages, asPictures: false, region: regionOf(options) };
  return { pages: undefined, asPictures: false };
}

function ignoreOtherFormatsOptions(kind: Kind, isPaged: boolean, { mode }: ContentOptions, call: Call): void {
  if (kind === "pdf" || kind === "outline" || isPaged) return;
  call.ignore(mode === "image" && kind !== "image" ? ["pages", "mode"] : ["pages"], "only for PDFs");
  if (kind !== "image") call.ignore(["region"], "only for images and PDFs");
}

/** Merge conflicts are in the file's own lines, so looking for them reads it unconverted, as `:raw` does. */
function staysUnconverted({ isText }: Format, suffix: string, { mode }: ContentOptions): boolean {
  const selector = isText && selectorIn(suffix);
  return !!selector && (selector.raw || (selector.mode ?? mode) === "conflicts");
}

/**
 * An email, an mbox or HTML is read and edited as text, and is converted only for `mode: document`. Gives the format to
 * convert from, or else the notes for reading it as it is.
 */
function optionalFormat(
  format: Format | undefined,
  suffix: string,
  { file_path, mode }: ContentOptions,
  call: Call,
): { format?: Format; notes?: string[] } {
  const selector = selectorIn(suffix);
  // Naming an attachment needs no mode.
  if (!selector) return format === EMAIL ? { format } : {};
  if (mode === "document" && (selector.raw || !format))
    call.ignore(["mode"], selector.raw ? SELECTOR_DECIDES : "only for email, mbox and HTML");
  if (!format || selector.raw || selector.mode) return {};
  if (mode) return mode === "document" ? { format } : {};
  // A read that names no file goes on in the mode of the last one.
  if (file_path === undefined && call.session.lastFile?.asDocument) return { format };
  const gives = format === EMAIL ? "it decoded, with its attachments" : "its text as Markdown";
  return { notes: [`mode: document gives ${gives}.`] };
}

/** A large file's line index is kept under its revision, so that a second visit reads almost nothing. */
async function lineIndexFor({ file }: Resource, codec: Codec, { workspace }: Call): Promise<LineIndex> {
  if (!file || file.bytes.whole || !hasReliableSignature(file.stats)) return new LineIndex();
  const indexes = await lineIndexesOf(workspace);
  const key = `${file.revision} ${codec.name}`;
  const index = indexes.get(key) ?? new LineIndex();
  indexes.set(key, index);
  return index;
}

async function plainText(
  resource: Resource,
  head: Buffer,
  { encoding }: ContentOptions,
  call: Call,
): Promise<TextSource> {
  const codec = codecFor(head, encoding ?? resource.encoding);
  if (codec.overrides(encoding)) call.ignore(["encoding"], BOM_DECIDES);
  if (codec.isBinary(resource.bytes)) throw binaryFileError(call.workspace.roots.show(resource.path));
  return new TextSource(resource.bytes, codec, await lineIndexFor(resource, codec, call));
}

export async function contentOf(located: Located, options: ContentOptions, call: Call): Promise<Content> {
  let { resource, suffix } = located;
  let isDecoded = false;
  const found = (kind: Kind, text: TextSource, notes: string[] = [], isPaged = false): Content => {
    const content = {
      resource,
      kind,
      text,
      selector: parseSelector(suffix),
      origin: located.resource.path,
      inner: located.suffix.slice(0, located.suffix.length - suffix.length),
      notes: [...located.notes, ...notes],
    };
    if (kind !== "text" && !isDecoded) call.ignore(["encoding"], "only for text files");
    ignoreOtherFormatsOptions(kind, isPaged, options, call);
    return content;
  };
  if (located.kind) return found(located.kind, new TextSource(resource.bytes, UTF8));
  while (true) {
    const head = resource.bytes.read(0, HEAD_BYTES);
    const detected = formatToRead(head, resource.name, suffix);
    const { format, notes } = detected
      ? { format: detected }
      : optionalFormat(detectOptionalFormat(head, resource.name), suffix, options, call);
    const view = pagesRequest(format, { resource, suffix }, options, call);
    isDecoded = format === TABLE || format === HTML;
    if (isDecoded && options.encoding) resource = { ...resource, encoding: options.encoding };
    const converts = format && !staysUnconverted(format, suffix, options);
    const conversion = converts && (await format.convert(resource, { suffix, ...view }, call));
    if (!conversion) return found("text", await plainText(resource, head, options, call), notes);
    suffix = conversion.suffix;
    if ("member" in conversion) resource = conversion.member;
    else {
      const text = new TextSource(memorySource(conversion.text), UTF8);
      const content = found(conversion.kind, text, conversion.notes, conversion.isPaged);
      return { ...content, figures: conversion.figures, asDocument: !detected };
    }
  }
}
