import { Defuddle } from "defuddle/node";
import { ALL_TARGETS, htmlToMarkdown } from "../../formats/html-blocks.ts";
import { oneLine } from "../../formats/markdown-writer.ts";
import { elementMarkdown, joinFields, joinParagraphs } from "../markdown.ts";
import type { ConvertedPage } from "../tasks.ts";
import { keepContent, parseDocument } from "./prepare-html.ts";
import { SITE_RULES } from "./site-rules.ts";

/** On a page with more elements, defuddle would not finish within the time limit. */
const MAX_ELEMENTS = 40_000;
/**
 * Matches a page nested 200 deep, as when tags are never closed. defuddle's time grows with the square of the depth.
 */
const TOO_DEEP = `html${" > *".repeat(200)}`;

/** Documentation sites move pages with a refresh tag in place of a redirect. */
function refreshTarget(document: Document, url: string): URL | null {
  const content = document.querySelector('meta[http-equiv="refresh" i]')?.getAttribute("content") ?? "";
  const target = /url\s*=\s*['"]?([^'"]+)/i.exec(content)?.[1];
  return target ? URL.parse(target, url) : null;
}

/**
 * Converts a page to Markdown: by a site rule if one matches, whole if it is too large or deep for defuddle, and
 * otherwise by having defuddle extract the article.
 */
export async function articleText(html: string, url: string): Promise<ConvertedPage> {
  const document = parseDocument(html);
  const rule = SITE_RULES.find(({ selector }) => document.querySelector(selector));
  if (rule) return { text: `${rule.toMarkdown(document, url)}\n`, notes: [] };
  if (document.querySelectorAll("*").length > MAX_ELEMENTS || document.querySelector(TOO_DEEP)) {
    const base = URL.parse(document.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
    const text = joinParagraphs([
      document.title && `# ${oneLine(document.title)}`,
      elementMarkdown(document.body, base),
    ]);
    return {
      text: `${text}\n`,
      notes: ["The page is too large or too deep to pick its article out, so this is all of its text."],
    };
  }
  const target = refreshTarget(document, url);
  const main = document.querySelector("main, [role=main]");
  keepContent(main ?? document.body);
  // Blocks that are mostly links are dropped as menus. A page with a main element keeps them, as a reference needs.
  const removeLowScoring = !main;
  // Without useAsync: false, defuddle makes requests of its own, which would skip the check for private addresses.
  const { title, author, published, content } = await Defuddle(document, url, { useAsync: false, removeLowScoring });
  const article = htmlToMarkdown(content, ALL_TARGETS);
  const notes = target ? [`The page sends browsers on to ${target}.`] : [];
  if (!article && !target) notes.push("The page has no text; it may need JavaScript. :raw shows its source.");
  const text = joinParagraphs([title && `# ${oneLine(title)}`, joinFields([author, published]), article]);
  return { text: text && `${text}\n`, notes };
}
