// The lines of a search as text: a file's name and a symbol are each said once, above their lines.

import type { Row } from "../search/ripgrep-output.ts";
import type { Definition } from "../search/symbols/definitions.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** A row's text, marked if it is only a part of its line. */
export function markedText({ text, column, context, cut }: Row): string {
  if (!cut) return text;
  return context ? `${text}…` : `[long line; match at column ${column}] ${text}`;
}

/** What a read needs, besides the path, for a hit's line number to hold. */
export function placeInDocument({ page, mode }: Pick<Row, "page" | "mode">): string | undefined {
  return page ? `page ${page}` : mode && `mode ${mode}`;
}

function headingOf({ heading, symbol }: Row): string | undefined {
  return (heading === undefined ? symbol : heading) ?? undefined;
}

/** The text of one row, with the headings that it needs after the row before it. */
export function hitLines(row: Row, previous: Row | undefined, roots: Roots, numbered = true): string {
  const isNewFile = row.path !== previous?.path;
  const [own, before] = [row, isNewFile ? undefined : previous].map((each) => each && headingOf(each));
  const file = isNewFile ? `${roots.show(row.path)}\n` : "";
  const symbol = own === before ? "" : `@@ ${own ?? "(top level)"}\n`;
  const place = placeInDocument(row);
  const heading = place && (isNewFile || row.page !== previous?.page) ? `@@ ${place}\n` : "";
  return `${file}${heading}${symbol}${numbered ? row.line : ""}${row.context ? "-" : ":"}${markedText(row)}`;
}

export function definitionLines(definition: Definition, { roots, settings }: Workspace): string {
  const { path, symbol, start_line, end_line, revision, content } = definition;
  // The session remembers the revision, unless it is stateless.
  const heading = [`${roots.show(path)}:${start_line}-${end_line}`, symbol, settings.stateless && revision];
  return heading.filter(Boolean).join(" | ") + (content && `\n${content}`);
}
