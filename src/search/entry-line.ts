// This is separate from listing.ts because the tools import it at startup, and listing.ts loads only on first use.
import { sizeInWords } from "../text/wording.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { ListedEntry } from "./listing.ts";

/** One line of a listing, as the model sees it. */
export function entryLine({ path, type, size, ignored }: ListedEntry, roots: Roots): string {
  const shown = roots.show(path);
  if (type === "directory") return `${shown}/${ignored ? "\tignored" : ""}`;
  if (type === "symlink") return `${shown}\tsymlink`;
  return size === null ? shown : `${shown}\t${sizeInWords(size)}`;
}
