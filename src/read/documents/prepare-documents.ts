// The way into this folder. It is loaded at every start, so the converters are imported only when needed.
import { isDocument } from "../../search/file-kinds.ts";
import type { PrepareSearch } from "../../search/search.ts";
import type { ChangeListener } from "../../workspace/workspace.ts";

export const prepareDocuments: PrepareSearch = async (search) => {
  if (!search.selection.documents && !search.scopes[0]?.isFile) return;
  await (await import("./prepare-search.ts")).prepareSearch(search);
};

/** When a tool deletes or replaces a document, its cached text goes at once. */
export const dropTextOfChanged: ChangeListener = async ({ files }, call) => {
  if (!files.some(({ oldPath, before }) => before.type === "file" && isDocument(oldPath))) return [];
  const [{ dropOutdatedText }, { TextCache }] = await Promise.all([
    import("./document-text.ts"),
    import("./text-cache.ts"),
  ]);
  try {
    await dropOutdatedText(new TextCache(call.workspace), call);
  } catch {
    // The change has been written, and the next search of documents tries again.
  }
  return [];
};
