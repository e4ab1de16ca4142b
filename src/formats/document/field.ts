/** The address of a Word field such as `HYPERLINK "https://…"`. One that leads within the document has none. */
export function linkOfField(instruction: string): string | undefined {
  return /^\s*HYPERLINK\s+"?([^"\s\\#][^"\s]*)/.exec(instruction)?.[1];
}
