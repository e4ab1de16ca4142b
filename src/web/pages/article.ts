import { Defuddle } from "defuddle/node";
import { blocks, facts, oneLine } from "../markdown.ts";
import type { Converted } from "../tasks.ts";
import { parseDocument } from "./document.ts";
import { keepContent } from "./keep-content.ts";
import { SITE_RULES } from "./sites.ts";
import { elementMarkdown } from "./to-markdown.ts";

/** Past this, as in a whole manual on one page, the extractor would not finish within the time limit. */
const MOST_ELEMENTS = 40_000;
/** Nor would it on a page that never closes its tags: its time grows with the square of the depth. */
const TOO_DEEP = `html${" > *".repeat(200)}`;

/** Documentation sites move pages with a refresh tag in place of a redirect. */
function refreshTarget(document: Document, url: string): URL | null {
  const content = document.querySelector('meta[http-equiv="refresh" i]')?.getAttribute("content") ?? "";
  const target = /url\s*=\s*['"]?([^'"]+)/i.exec(content)?.[1];
  return target ? URL.parse(target, url) : null;
}

export async function articleText(html: string, url: string): Promise<Converted> {
  const document = parseDocument(html);
  const rule = SITE_RULES.find(({ mark }) => document.querySelector(mark));
  if (rule) return { text: `${rule.write(document, url)}\n`, notes: [] };
  if (document.querySelectorAll("*").length > MOST_ELEMENTS || document.querySelector(TOO_DEEP)) {
    const base = URL.parse(document.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
    const text = blocks([document.title && `# ${oneLine(document.title)}`, elementMarkdown(document.body, base)]);
    return {
      text: `${text}\n`,
      notes: ["The page is too large or too deep to pick its article out, so this is all of its text."],
    };
  }
  const target = refreshTarget(document, url);
  const main = document.querySelector("main, [role=main]");
  if (main) keepContent(main);
  // Blocks that are mostly links are menus, unless the page says where its content is: a reference is full of them.
  const removeLowScoring = !main;
  // Without useAsync: false, the extractor makes requests of its own, past the address rule.
  const { title, author, published, content } = await Defuddle(document, url, {
    markdown: true,
    useAsync: false,
    removeLowScoring,
  });
  const notes = target ? [`The page sends browsers on to ${target}.`] : [];
  if (!content.trim() && !target) notes.push("The page has no text; it may need JavaScript. :raw shows its source.");
  const text = blocks([title && `# ${oneLine(title)}`, facts([author, published]), content.trim()]);
  return { text: text && `${text}\n`, notes };
}
