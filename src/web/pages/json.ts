import { format } from "jsonc-parser";
import type { Converted } from "../tasks.ts";

/**
 * APIs answer on one line, which line selectors cannot page through. Only whitespace changes: parsing and writing it
 * again would round 64-bit ids and reorder keys.
 */
export function jsonText(source: string): Converted {
  if (source.trim().includes("\n")) return { text: source, notes: [] };
  try {
    JSON.parse(source);
  } catch {
    return { text: source, notes: ["This is not valid JSON, so it is shown as it came."] };
  }
  // The library's applyEdits copies the whole text for each edit.
  let text = "";
  let from = 0;
  for (const { offset, length, content } of format(source, undefined, { insertSpaces: true, tabSize: 2 })) {
    text += source.slice(from, offset) + content;
    from = offset + length;
  }
  return { text: `${text}${source.slice(from)}\n`, notes: [] };
}
