// The types that the read path and the formats share.

import type { OpenFile } from "../files/open-file.ts";
import type { ByteSource } from "../text/source.ts";
import type { Call } from "../workspace/call.ts";

export type Kind =
  | "text"
  | "directory"
  | "outline"
  | "conflicts"
  | "matches"
  | "pdf"
  | "image"
  | "notebook"
  | "document"
  | "archive"
  | "sqlite"
  | "web";

export interface Size {
  width: number;
  height: number;
}

/** A part of an upright picture, from its top left corner: in pixels, or in points on a PDF's page. */
export type Region = [left: number, top: number, width: number, height: number];

/** The types that a model can be sent. */
export const SENDABLE_TYPES = ["png", "jpeg", "gif", "webp"] as const;
export type SendableType = (typeof SENDABLE_TYPES)[number];

export interface Image extends Size {
  mime_type: `image/${SendableType}`;
  /** Base64. */
  data: string;
}

/** Bytes with a name: a local file, an archive's member, a download. */
export interface Resource {
  /** An absolute path or an address, with the member that it names: `/app/a.zip:dir/f.ts`. */
  path: string;
  /** The file name. Its extension is only a hint, since the content decides the format. */
  name: string;
  bytes: ByteSource;
  /** The revision of the outermost file. With `path`, it identifies the bytes. */
  revision: string;
  /** Set when the bytes are all of a local file, which a child process can then open for itself. */
  file?: OpenFile;
  /** The charset that its source declared or, for a table, that the caller gave. */
  encoding?: string;
  /** Set by a search, which has a cache of its own and must not push out what is being paged through. */
  isUncached?: boolean;
  /** How many archives it is nested in. */
  depth?: number;
  /** For a member, the `path` of the outermost archive. */
  origin?: string;
}

export interface PagesRequest {
  /** The `pages` argument, such as "1-3,7". */
  pages: string | undefined;
  /** Whether to render each page as an image (`mode: image`). */
  asPictures: boolean;
  region?: Region;
  /** Whether to give a PDF's bookmarks in place of its pages. */
  asOutline?: boolean;
}

export interface ConversionRequest extends PagesRequest {
  /** What followed the resource's name, from its `:` or `?` on. */
  suffix: string;
  /** The encoding of an HTML page, if the caller or its source gave one. */
  encoding?: string;
}

/** An image that a converted text refers to. */
export interface Figure {
  /** Names the image in the note about omitted images, such as "page 3". */
  label: string;
  /** The number of its placeholder line in the text. */
  line: number;
  /** Missing when the image did not fit in the result's byte limit. */
  image?: Image;
}

export interface ConvertedText {
  kind: Kind;
  /** UTF-8. */
  text: Uint8Array;
  figures?: Figure[];
  /** Set for an image that has several pages. */
  isPaged?: boolean;
  notes?: string[];
}

/**
 * The result of a conversion: either text to show, or an archive member, which is then read like any other resource.
 */
export type Conversion = {
  /** The end of the request's suffix that the format did not use. */
  suffix: string;
} & ({ member: Resource } | ConvertedText);

/** Gives undefined when a closer look shows the resource to be ordinary text. */
export type Convert = (resource: Resource, request: ConversionRequest, call: Call) => Promise<Conversion | undefined>;

export interface Format {
  /** For messages: "a PDF". */
  name: string;
  /** Whether the file is text itself, which `:raw` shows unconverted. */
  isText?: boolean;
  /** The tool that can change such a file, if there is one. */
  editedBy?: string;
  /** A binary file that has this extension but matches no signature is treated as a damaged file of this format. */
  extension?: RegExp;
  /** Runs on every read, so it must be quick and load nothing. */
  detect(head: Buffer, name: string): boolean;
  convert: Convert;
}
