import { format } from "jsonc-parser";
import type { ConvertedPage } from "../tasks.ts";

/**
 * APIs answer on one line, which line selectors cannot page through. Only whitespace changes: parsing and writing it
 * again would round 64-bit ids and reorder keys.
 */
export function jsonText(source: string): ConvertedPage {
  if (source.trim().includes("\n")) return { text: source, notes: [] };
  try {
    JSON.parse(source);
  } catch {
    return { text: source, notes: ["This is not valid JSON, so it is shown as it came."] };
  }
  // The edits are applied here, because the library's applyEdits copies the whole text for each one.
  let text = "";
  let from = 0;
  for (const { offset, length, content } of format(source, undefined, { insertSpaces: true, tabSize: 2 })) {
    text += source.slice(from, offset) + content;
    from = offset + length;
  }
  return { text: `${text}${source.slice(from)}\n`, notes: [] };
}
