// What the tools that find files have in common.

import * as v from "valibot";
import type { Paged } from "../../search/page.ts";
import { type Cost, lineCost } from "../../text/page.ts";
import { boolean, string } from "./schema.ts";

export const pathArgument = v.optional(string("Folder or file. Default: all roots"));
export const globArgument = v.optional(string("Only these files: *.ts, src/**/*.{c,h}, !*.md"));
export const includeIgnoredArgument = v.optional(boolean());

export function withSummary(summary: string, { next_offset }: Paged, lines: string[]): string {
  return [next_offset === undefined ? summary : `${summary} | truncated; continue with offset=${next_offset}`]
    .concat(lines)
    .join("\n");
}

/** The text of one item of a list, which may depend on the item before it. */
export type ItemText<Item> = (item: Item, previous: Item | undefined) => string;

export function itemTexts<Item>(items: Item[], text: ItemText<Item>): string[] {
  return items.map((item, index) => text(item, items[index - 1]));
}

/** A model's page is measured by the text that it gets. */
export function costAs<Item>(text: ItemText<Item>): Cost<Item> {
  return (item, previous) => lineCost(text(item, previous));
}
