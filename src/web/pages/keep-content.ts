// The extractor drops what looks like a page's furniture. These parts of documentation only look like it.

const HEADING = /^H[1-6]$/;
const CALLOUT = /admonition|callout|caution|danger|important|warning|\b(?:note|tip|starlight-aside)\b/i;

function lettersOf(text: string | null): string {
  return (text ?? "").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

/** Generators make a section's id from its heading, so "File menu" or "Comments" would be taken for a menu or comments. */
function dropIdsMadeFromHeadings(content: Element): void {
  for (const section of content.querySelectorAll("section[id], .section[id]")) {
    const heading = [...section.children].find(({ tagName }) => HEADING.test(tagName));
    if (heading && lettersOf(heading.textContent).includes(lettersOf(section.id))) section.removeAttribute("id");
  }
}

function quoteCallouts(content: Element): void {
  for (const aside of content.querySelectorAll("aside")) {
    if (!CALLOUT.test(`${aside.className} ${aside.getAttribute("role")}`)) continue;
    const quote = aside.ownerDocument.createElement("blockquote");
    quote.append(...aside.childNodes);
    aside.replaceWith(quote);
  }
}

function showEveryTab(content: Element): void {
  for (const panel of content.querySelectorAll('[role="tabpanel"]')) {
    for (const name of ["hidden", "aria-hidden", "class", "style"]) panel.removeAttribute(name);
  }
}

/** `content` is what the page itself marks as its main part. */
export function keepContent(content: Element): void {
  dropIdsMadeFromHeadings(content);
  quoteCallouts(content);
  showEveryTab(content);
}
