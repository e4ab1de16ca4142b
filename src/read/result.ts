import type { Image, Kind } from "../formats/format.ts";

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

export const NO_LINES = { start_line: 0, end_line: 0, next_offset: null, content: "" } as const;
