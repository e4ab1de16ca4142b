// The way into this folder for a search. It is loaded at every start, so the converters are imported only when needed.
import type { PrepareSearch } from "../../search/search.ts";

export const prepareDocuments: PrepareSearch = async (search) => {
  if (!search.selection.documents && !search.scopes[0]?.isFile) return;
  await (await import("./prepare-search.ts")).prepareSearch(search);
};
