import type { ByteSource } from "../text/source.ts";
import type { Call } from "../workspace/call.ts";
import type { OpenFile } from "../workspace/open-file.ts";

export type Kind =
  | "text"
  | "directory"
  | "outline"
  | "conflicts"
  | "pdf"
  | "image"
  | "notebook"
  | "document"
  | "archive"
  | "sqlite"
  | "web";

export interface Image {
  mime_type: string;
  /** Base64. */
  data: string;
  width: number;
  height: number;
}

/** Bytes with a name: a local file, an archive's member, a download. */
export interface Resource {
  /** An absolute path or an address, with the member that it names: `/app/a.zip:dir/f.ts`. */
  path: string;
  /** For its extension, which is only ever a hint. */
  name: string;
  bytes: ByteSource;
  /** The revision of the outermost file. With `path`, it identifies the bytes. */
  revision: string;
  /** Set when the bytes are all of a local file, which a child process can then open for itself. */
  file?: OpenFile;
  /** The charset that its source declared. */
  encoding?: string;
  /** How many archives it lies in. */
  depth?: number;
}

export interface ConversionRequest {
  /** What followed the resource's name, from its `:` or `?` on. */
  suffix: string;
  pages: string | undefined;
  /** `mode: image`. */
  asPictures: boolean;
}

/** An image that a converted text refers to. */
export interface Figure {
  /** For the note that names those left out: "page 3". */
  label: string;
  /** The line of the text that stands for it. */
  line: number;
  /** Missing when there was no room for it. */
  image?: Image;
}

export interface ConvertedText {
  kind: Kind;
  /** UTF-8. */
  text: Uint8Array;
  figures?: Figure[];
  notes?: string[];
}

/** What a format makes of a resource: text to show, or a member, which is then read like any resource. */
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
  /** A binary file with such a name, and the signature of no format, is taken for a damaged one of this format. */
  extension?: RegExp;
  /** Runs on every read, so it must be quick and load nothing. */
  detect(head: Buffer, name: string): boolean;
  convert: Convert;
}
