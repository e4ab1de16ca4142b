import { asShownIn } from "./symbols.ts";

/** The address of a Word field such as `HYPERLINK "https://…"`. One that leads within the document has none. */
export function linkOfField(instruction: string): string | undefined {
  return /^\s*HYPERLINK\s+"?([^"\s\\#][^"\s]*)/.exec(instruction)?.[1];
}

/** The character of a field such as `SYMBOL 109 \f "Symbol"`, which is saved with no result. */
export function symbolOfField(instruction: string): string | undefined {
  const [, place, font] = /^\s*SYMBOL\s+(\w+)(?:.*\\f\s*"([^"]*)")?/.exec(instruction) ?? [];
  return Number(place) ? asShownIn(font, String.fromCharCode(Number(place))) : undefined;
}
