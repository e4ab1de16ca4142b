import type { XmlElement } from "../xml.ts";

/** A damaged document may have styles that inherit from each other. */
const MAX_ANCESTORS = 16;

/** Returns the style called `id` and its ancestors, nearest first. */
export function styleChain(
  styles: Map<string | undefined, XmlElement>,
  id: string | undefined,
  parentOf: (style: XmlElement) => string | undefined,
): XmlElement[] {
  const chain: XmlElement[] = [];
  let style = styles.get(id ?? "");
  while (style && chain.push(style) < MAX_ANCESTORS) style = styles.get(parentOf(style) ?? "");
  return chain;
}
