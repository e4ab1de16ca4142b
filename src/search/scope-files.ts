// TEMPORARY: use filesIn, and listingOf(search, scope, depth), in choose.ts
import { type Listing, listingOf } from "./choose.ts";
import type { Scope, Search } from "./search.ts";

export { filesIn } from "./choose.ts";

export function walkScope(search: Search, scope: Scope, { depth }: { depth?: number }): Promise<Listing> {
  return listingOf(search, scope, depth);
}
