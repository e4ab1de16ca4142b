// The documents of one search. ripgrep is given a file of each one's converted text, and results name the document.
// This file is loaded at every start, so the converters are imported only when needed.

import type { ChangeListener } from "../../workspace/workspace.ts";
import { isDocument } from "../file-kinds.ts";
import type { Row } from "../ripgrep-output.ts";
import type { Search } from "../search.ts";

interface DocumentText {
  /** The file that holds the text. */
  path: string;
  /** For a PDF, the line on which each page starts. */
  pageStarts?: number[];
  /** The mode in which `read_file` gives this text. */
  mode?: "document";
}

/** By the document's path. The value is undefined for a document whose text could not be had. */
export class Documents extends Map<string, DocumentText | undefined> {
  /** The document that each file of text stands for. */
  readonly #owners = new Map<string, string>();

  get searchable(): string[] {
    return [...this.keys()].filter((path) => this.get(path));
  }

  /** Two documents with the same bytes and name share one file of text, so each gets its own spelling of that path. */
  setText(path: string, text: DocumentText): void {
    while ((this.#owners.get(text.path) ?? path) !== path) text.path = text.path.replace(/[^/\\]*$/, "./$&");
    this.#owners.set(text.path, path);
    this.set(path, text);
  }

  /** The file that ripgrep should search for `path`. */
  fileFor(path: string): string {
    return this.get(path)?.path ?? path;
  }

  /** The reverse of `fileFor`. */
  pathOf(file: string): string {
    return this.#owners.get(file) ?? file;
  }

  /** Makes a row of ripgrep's name its document and page. Its line still counts from the top of the whole text. */
  place(row: Row): Row {
    const path = this.#owners.get(row.path);
    if (!path) return row;
    const { pageStarts, mode } = this.get(path) ?? {};
    const page = pageStarts && pageStarts.findLastIndex((start) => start <= row.line) + 1;
    return { ...row, path, page, mode };
  }

  /** A placed row's line in a read of its page alone. */
  lineInPage({ path, page, line }: Row): number {
    return page ? line + 1 - (this.get(path)?.pageStarts?.[page - 1] ?? 1) : line;
  }
}

/** Fills in the documents of a search that asks for them, or that names one. */
export async function prepareDocuments(search: Search): Promise<void> {
  if (search.selection.documents || search.namedFile) await (await import("./convert.ts")).convertDocuments(search);
}

/** When a tool deletes or replaces a document, its cached text goes at once. */
export const dropTextOfChanged: ChangeListener = async ({ files }, call) => {
  if (!files.some(({ oldPath, before }) => before.type === "file" && isDocument(oldPath))) return [];
  const { TextCache } = await import("./text-cache.ts");
  try {
    await new TextCache(call.workspace).dropOutdated(call.pace);
  } catch {
    // The change has been written, and the next search of documents tries again.
  }
  return [];
};
