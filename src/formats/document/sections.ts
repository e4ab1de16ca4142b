// The sections that documents of different formats have in common, written in one way.
import { heading, type MarkdownBlock, paragraph } from "../markdown-writer.ts";

/** `textsOf` gives the text of each header, or of each footer. One with no letters is only a page number. */
export function headersAndFooters(textsOf: (kind: "header" | "footer") => string[]): MarkdownBlock[] {
  const labelled = (label: string, texts: string[]): MarkdownBlock[] =>
    [...new Set(texts)].filter((text) => /\p{L}/u.test(text)).flatMap((text) => paragraph(`${label}: ${text}`));
  return [...labelled("Header", textsOf("header")), ...labelled("Footer", textsOf("footer"))];
}

export function slideHeading(number: number, title: string, isHidden = false): MarkdownBlock[] {
  return heading(2, [{ text: `Slide ${number}${isHidden ? " (hidden)" : ""}${title && `: ${title}`}` }]);
}

export function speakerNotes(notes: MarkdownBlock[]): MarkdownBlock[] {
  return notes.length > 0 ? [{ text: "### Speaker notes" }, ...notes] : [];
}
