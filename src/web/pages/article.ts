import { blocks, facts, oneLine } from "../markdown.ts";
import type { Converted } from "../tasks.ts";
import { extract, parseDocument } from "./extract.ts";
import { SITE_RULES } from "./sites.ts";

/** Documentation sites move pages with a refresh tag in place of a redirect. */
function refreshTarget(document: Document, url: string): URL | null {
  const content = document.querySelector('meta[http-equiv="refresh" i]')?.getAttribute("content") ?? "";
  const target = /url\s*=\s*['"]?([^'"]+)/i.exec(content)?.[1];
  return target ? URL.parse(target, url) : null;
}

export async function articleText(html: string, url: string): Promise<Converted> {
  const document = parseDocument(html);
  const rule = SITE_RULES.find(({ mark }) => document.querySelector(mark));
  if (rule) return { text: `${await rule.write(document, url)}\n`, notes: [] };
  const target = refreshTarget(document, url);
  const { title, author, published, content } = await extract(document, url);
  const notes = target ? [`The page sends browsers on to ${target}.`] : [];
  if (!content.trim() && !target) notes.push("The page has no text; it may need JavaScript. :raw shows its source.");
  const text = blocks([title && `# ${oneLine(title)}`, facts([author, published]), content.trim()]);
  return { text: text && `${text}\n`, notes };
}
