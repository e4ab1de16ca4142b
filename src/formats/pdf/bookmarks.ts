// A PDF's bookmarks, which are its table of contents.
import { extractOutline } from "unpdf";
import { clip } from "../../text/characters.ts";
import { counted, listed } from "../../text/wording.ts";
import type { ConvertedText } from "../format.ts";
import type { Pdf } from "./pdfjs.ts";

type Bookmark = Awaited<ReturnType<typeof extractOutline>>[number];

const MAX_CHAPTERS = 40;

const titleOf = ({ title }: Bookmark): string => title.replace(/[\s\p{Cc}]+/gu, " ").trim();

function outlineLines(bookmarks: Bookmark[], indent = ""): string[] {
  return bookmarks.flatMap((bookmark) => {
    const { targetPageNumber, url, items } = bookmark;
    const target = targetPageNumber ? `page ${targetPageNumber}` : url;
    return [`${indent}${titleOf(bookmark)}${target ? ` (${target})` : ""}`, ...outlineLines(items, `${indent}  `)];
  });
}

export async function outlineOf(pdf: Pdf): Promise<ConvertedText> {
  const lines = outlineLines(await extractOutline(pdf));
  const summary = `${counted(pdf.numPages, "page")}, ${counted(lines.length, "bookmark")}`;
  const notes = lines.length > 0 ? [] : ["Read its first pages for a table of contents, or find a page with grep."];
  return { kind: "outline", text: Buffer.from(`${[summary, ...lines].join("\n")}\n`), notes };
}

/** A sentence that names the top bookmarks, to help in choosing pages. It is "" if there are none. */
export async function chaptersInWords(pdf: Pdf): Promise<string> {
  const outline = await extractOutline(pdf).catch(() => []);
  const chapters = (outline.length === 1 ? [...outline, ...(outline[0]?.items ?? [])] : outline)
    .filter(({ targetPageNumber }) => targetPageNumber)
    .map((bookmark) => `${clip(titleOf(bookmark), 60)} (page ${bookmark.targetPageNumber})`);
  const hasMore = outlineLines(outline).length > Math.min(chapters.length, MAX_CHAPTERS);
  const top = chapters.length > 0 ? ` Its bookmarks: ${listed(chapters, MAX_CHAPTERS)}.` : "";
  return top + (hasMore ? ' mode "outline" gives all its bookmarks.' : "");
}
