import type { Kind } from "../formats/format.ts";
import type { Located } from "../read/schemes.ts";
import { memorySource } from "../text/source.ts";
import { reviseBytes } from "../workspace/revision.ts";

/** Text that no file holds, such as a listing or a transcript, as the read path takes it. */
export function madeText(address: string, suffix: string, kind: Kind, text: string, notes: string[] = []): Located {
  const bytes = Buffer.from(text);
  const resource = { path: address, name: "", bytes: memorySource(bytes), revision: reviseBytes(bytes).revision };
  return { resource, suffix, kind, notes };
}
