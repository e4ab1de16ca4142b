import { ToolError } from "../errors.ts";
import type { Image, Kind, Resource } from "../formats/format.ts";
import { detectFormat } from "../formats/list.ts";
import { binaryFileError, codecFor, HEAD_BYTES, UTF8 } from "../text/encoding.ts";
import { isSelector, parseSelector, type Selector } from "../text/selector.ts";
import { TextSource } from "../text/text-source.ts";
import type { Call } from "../workspace/call.ts";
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
  images?: Image[];
  notes: string[];
}

export interface ContentOptions {
  encoding?: string;
  pages?: string;
  mode?: string;
}

function plainText(resource: Resource, head: Buffer, { encoding, mode }: ContentOptions, call: Call): TextSource {
  const shown = call.workspace.roots.show(resource.path);
  const codec = codecFor(head, encoding ?? resource.encoding);
  if (codec.isBinary(head)) throw binaryFileError(shown);
  if (mode === "image")
    throw new ToolError("unsupported", `mode "image" shows PDF pages, and ${shown} is text. Omit mode.`);
  return new TextSource(resource.bytes, codec, lineIndexFor(resource, codec, call.workspace));
}

/** Follows the suffix into containers, and converts what it ends at unless that is text. */
export async function contentOf(located: Located, options: ContentOptions, call: Call): Promise<Content> {
  let { resource, suffix } = located;
  const found = (kind: Kind, text: TextSource, notes: string[] = []): Content => {
    const inner = located.suffix.slice(0, located.suffix.length - suffix.length);
    const origin = located.resource.path;
    return {
      resource,
      kind,
      text,
      selector: parseSelector(suffix),
      origin,
      inner,
      notes: [...located.notes, ...notes],
    };
  };
  if (located.kind) return found(located.kind, new TextSource(resource.bytes, UTF8));
  while (true) {
    const head = resource.bytes.read(0, HEAD_BYTES);
    const format = detectFormat(head, resource.name);
    const unconverted = format?.isText && isSelector(suffix) && parseSelector(suffix).raw;
    if (!format || unconverted) return found("text", plainText(resource, head, options, call));
    const request = { suffix, pages: options.pages, asPictures: options.mode === "image" };
    const conversion = await format.convert(resource, request, call);
    suffix = conversion.suffix;
    if ("member" in conversion) resource = conversion.member;
    else
      return {
        ...found(conversion.kind, new TextSource(conversion.text, UTF8), conversion.notes),
        images: conversion.images,
      };
  }
}
