import { ToolError } from "../errors.ts";
import type { ConversionRequest, Figure, Format, Kind, Resource } from "../formats/format.ts";
import { detectFormat, PDF } from "../formats/list.ts";
import { binaryFileError, codecFor, HEAD_BYTES, UTF8 } from "../text/encoding.ts";
import { isSelector, parseSelector, type Selector } from "../text/selector.ts";
import { memorySource } from "../text/source.ts";
import { TextSource } from "../text/text-source.ts";
import type { Call } from "../workspace/call.ts";
import { perWorkspace } from "../workspace/workspace.ts";
import { lineIndexFor } from "./line-indexes.ts";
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
  notes: string[];
}

export interface ContentOptions {
  /** Missing when the read goes on in the last file. */
  file_path?: string;
  encoding?: string;
  pages?: string;
  mode?: string;
}

type PdfView = Omit<ConversionRequest, "suffix">;

const lastPdfOf = perWorkspace((): { path?: string; view?: PdfView } => ({}));

/** A read that names neither a file nor pages goes on in the pages that were read last. */
function pdfView({ path }: Resource, { file_path, pages, mode }: ContentOptions, call: Call): PdfView {
  const last = lastPdfOf(call.workspace);
  const before = file_path === undefined && pages === undefined && last.path === path ? last.view : undefined;
  const view = { pages: pages ?? before?.pages, asPictures: mode ? mode === "image" : !!before?.asPictures };
  call.remember(() => Object.assign(last, { path, view }));
  return view;
}

function refusePdfOptions({ resource, kind }: Content, { pages, mode }: ContentOptions, call: Call): void {
  if (kind === "pdf") return;
  const shown = call.workspace.roots.show(resource.path);
  if (pages !== undefined) {
    throw new ToolError("invalid_arguments", `pages is for PDFs, and ${shown} is none. Use offset and limit instead.`);
  }
  if (mode === "image" && kind !== "image") {
    throw new ToolError("unsupported", `mode "image" shows PDF pages, and ${shown} is no PDF. Omit mode.`);
  }
}

/** Merge conflicts are in the file's own lines, so looking for them reads it unconverted, as `:raw` does. */
function staysUnconverted({ isText }: Format, suffix: string, { mode }: ContentOptions): boolean {
  if (!isText || !isSelector(suffix)) return false;
  const selector = parseSelector(suffix);
  return selector.raw || (selector.mode ?? mode) === "conflicts";
}

function plainText(resource: Resource, head: Buffer, { encoding }: ContentOptions, call: Call): TextSource {
  const codec = codecFor(head, encoding ?? resource.encoding);
  if (codec.isBinary(head)) throw binaryFileError(call.workspace.roots.show(resource.path));
  return new TextSource(resource.bytes, codec, lineIndexFor(resource, codec, call.workspace));
}

/** Follows the suffix into containers, and converts what it ends at unless that is text. */
export async function contentOf(located: Located, options: ContentOptions, call: Call): Promise<Content> {
  let { resource, suffix } = located;
  const found = (kind: Kind, text: TextSource, notes: string[] = []): Content => {
    const content = {
      resource,
      kind,
      text,
      selector: parseSelector(suffix),
      origin: located.resource.path,
      inner: located.suffix.slice(0, located.suffix.length - suffix.length),
      notes: [...located.notes, ...notes],
    };
    refusePdfOptions(content, options, call);
    return content;
  };
  if (located.kind) return found(located.kind, new TextSource(resource.bytes, UTF8));
  while (true) {
    const head = resource.bytes.read(0, HEAD_BYTES);
    const format = detectFormat(head, resource.name);
    const view = format === PDF ? pdfView(resource, options, call) : { pages: undefined, asPictures: false };
    const converts = format && !staysUnconverted(format, suffix, options);
    const conversion = converts && (await format.convert(resource, { suffix, ...view }, call));
    if (!conversion) return found("text", plainText(resource, head, options, call));
    suffix = conversion.suffix;
    if ("member" in conversion) resource = conversion.member;
    else {
      const text = new TextSource(memorySource(conversion.text), UTF8);
      return { ...found(conversion.kind, text, conversion.notes), figures: conversion.figures };
    }
  }
}
