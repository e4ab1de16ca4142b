import type { Image, Kind } from "../formats/format.ts";
import type { LineRange } from "../text/ranges.ts";

/** What only a model's text needs. The key is a symbol, so JSON results leave it out. */
export const LAYOUT = Symbol("layout");

export interface Layout {
  shown: LineRange[];
  /** What the style does not show, such as "CRLF". */
  traits: string[];
  /** Whether all the lines that were asked for are there. */
  isComplete: boolean;
}

export interface ReadResult {
  [LAYOUT]?: Layout;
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
