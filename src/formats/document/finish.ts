import type { ConvertedText } from "../format.ts";
import { type Block, joinBlocks } from "../markdown.ts";

/** Soft hyphens and joiners that only guide typesetting, and that split words for a reader. */
const INVISIBLE = /[\u00ad\u2060\ufeff]/g;

export function finishDocument(blocks: Block[], notes: string[] = []): ConvertedText {
  const text = joinBlocks(blocks).replace(INVISIBLE, "").replace(/\r\n?/g, "\n") || "[The document has no text]";
  return { kind: "document", text: Buffer.from(`${text}\n`), notes };
}
