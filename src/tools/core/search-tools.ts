// What the tools that find files have in common.
import * as v from "valibot";
import type { Paged } from "../../search/paging.ts";
import { boolean, string } from "./schema.ts";

export const pathArgument = v.optional(string("Folder or file. Default: all roots"));
export const globArgument = v.optional(string("Only these files: *.ts, src/**/*.{c,h}, !*.md"));
export const includeIgnoredArgument = v.optional(boolean());

export function withSummary(summary: string, { next_offset }: Paged, lines: string[]): string {
  return [next_offset === undefined ? summary : `${summary} | truncated; continue with offset=${next_offset}`]
    .concat(lines)
    .join("\n");
}
