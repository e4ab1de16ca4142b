import { ToolError } from "../../errors.ts";
import { htmlBlocks, WEB_LINKS_ONLY } from "../html-blocks.ts";
import { heading, type MarkdownBlock, paragraph } from "../markdown-writer.ts";
import { parseHtml, type XmlElement } from "../xml.ts";
import { type Package, resolvePart } from "./package.ts";

/**
 * Refuses a book whose chapters are encrypted. Other entries in encryption.xml are ignored, since books without DRM
 * list obfuscated fonts there.
 */
function refuseDrm(files: Package, chapters: string[]): void {
  const references = files.optionalXml("META-INF/encryption.xml")?.all("CipherReference") ?? [];
  if (!references.some((reference) => chapters.includes(resolvePart("", reference.attribute("URI") ?? "")))) return;
  const message = `${files.job.shown} is password-protected: its text is encrypted with DRM. Ask for a copy without it.`;
  throw new ToolError("unreadable", message, { reason: "password" });
}

function titleBlocks(metadata: XmlElement | undefined): MarkdownBlock[] {
  const authors = metadata?.all("creator").map(({ text }) => text.trim()) ?? [];
  const title = heading(1, [{ text: metadata?.first("title")?.text ?? "" }]);
  return [...title, ...paragraph(authors.length > 0 ? `By ${authors.join(", ")}` : "")];
}

export function readEpub(files: Package): MarkdownBlock[] {
  const name = files.xml("META-INF/container.xml").first("rootfile")?.attribute("full-path");
  if (!name) throw new Error("its container names no package");
  const book = files.xml(name);
  const hrefs = new Map(book.all("item").map((item) => [item.attribute("id"), item.attribute("href")]));
  const chapters = book.all("itemref").map((item) => resolvePart(name, hrefs.get(item.attribute("idref")) ?? ""));
  refuseDrm(files, chapters);
  files.requireRoomFor(chapters);
  if (!chapters.some((chapter) => files.has(chapter))) throw new Error("its chapters are missing");
  const text = chapters.flatMap((chapter) => {
    if (!files.has(chapter)) return paragraph(`[The part ${chapter} is missing from the book]`);
    if (/\.(png|jpe?g|gif)$/i.test(chapter)) return paragraph(`![](${files.picture(chapter)})`);
    const image = (source: string): string | undefined => files.picture(resolvePart(chapter, source));
    return htmlBlocks(parseHtml(files.bytes(chapter)), { ...WEB_LINKS_ONLY, image });
  });
  return [...titleBlocks(book.child("metadata")), ...text];
}
