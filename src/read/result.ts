import type { Image, Kind } from "../formats/format.ts";
import type { LineRange } from "../text/ranges.ts";
import type { Selector } from "../workspace/address.ts";

/** The documented fields of a read. */
export interface ReadResult {
  path: string;
  kind: Kind;
  /** Null for a folder. */
  revision: string | null;
  start_line: number;
  end_line: number;
  total_lines: number | null;
  next_offset: number | null;
  next_column?: number;
  /** The rest of a selector's ranges, when the budget cut them short. */
  next_ranges?: string;
  /** True when the budget, and not the range, ended the content. */
  truncated?: boolean;
  unchanged?: true;
  content: string;
  images?: Image[];
  notes: string[];
}

/** All that a read found. */
export interface Reading extends ReadResult {
  /** The one in the address. */
  selector?: Selector;
  /** The arguments that read on from a line, where `offset` is not the caller's way. */
  continueFrom?: (line: number) => string;
  layout?: Layout;
  elided?: Elided;
  /** The files' own numbered lines that `content` has. In a read of matches, each part has a heading there. */
  parts?: Part[];
}

export interface Part {
  path: string;
  content: string;
}

/** Where the lines of `content` are in the text. */
interface Layout {
  shown: LineRange[];
  /** What the style does not show, such as "CRLF". */
  traits: string[];
  /** Whether all the lines that were asked for are there. */
  isComplete: boolean;
}

/** The lines that the rows of an outline or of a list of conflicts stand for, and the address that reads them. */
export interface Elided {
  kind: "outline" | "conflicts";
  /** The file or member, as a caller would write it. */
  name: string;
  ranges: LineRange[];
  raw?: boolean;
}

/** The bytes that the caller will add to a reading's `content`, for which the budget must leave room. */
export interface Overhead {
  /** Between two ranges. */
  gap: number;
  of(elided: Elided): number;
}
