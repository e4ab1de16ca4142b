// Rules for the sites that defuddle, the article extractor, gets wrong. A rule recognises its site by the markup and
// not the URL, so it covers sister sites and mirrors too.
import { joinFields, joinParagraphs, oneLine } from "../../formats/markdown-writer.ts";
import { elementMarkdown } from "./dom.ts";

interface SiteRule {
  /** A selector that only this site's pages match. */
  selector: string;
  toMarkdown(document: Document, url: string): string;
}

function textAt(within: ParentNode, selector: string): string {
  return oneLine(within.querySelector(selector)?.textContent);
}

function textsAt(within: ParentNode, selector: string): string {
  return [...new Set([...within.querySelectorAll(selector)].map((each) => oneLine(each.textContent)))].join(", ");
}

function stackPost(post: Element, heading: string, url: string): string {
  const score = post.getAttribute("data-score") ?? textAt(post, ".js-vote-count");
  const author = textAt(post, '[itemprop="author"] [itemprop="name"]');
  const date = post.querySelector('time[itemprop="dateCreated"]')?.getAttribute("datetime")?.slice(0, 10);
  const comments: string[] = [];
  for (const comment of post.querySelectorAll(".comment")) {
    const text = oneLine(elementMarkdown(comment.querySelector(".comment-copy"), url));
    if (text) comments.push(`- ${textAt(comment, ".comment-user") || "Comment"}: ${text}`);
  }
  return joinParagraphs([
    `## ${joinFields([heading, score && `score ${score}`, author, date])}`,
    elementMarkdown(post.querySelector(".js-post-body"), url),
    comments.length > 0 && `Comments:\n${comments.join("\n")}`,
  ]);
}

/** defuddle runs the posts together, and loses scores and the accepted mark. */
const stackExchange: SiteRule = {
  selector: "#question .js-post-body",
  toMarkdown(document, url) {
    const tags = textsAt(document, "#question .post-tag");
    const parts = [`# ${textAt(document, "#question-header h1") || document.title}`, tags && `Tags: ${tags}`];
    for (const post of document.querySelectorAll("#question, .answer")) {
      const answer = post.classList.contains("accepted-answer") ? "Accepted answer" : "Answer";
      parts.push(stackPost(post, post.id === "question" ? "Question" : answer, url));
    }
    const next = document.querySelector('.pager-answers a[rel="next"]')?.getAttribute("href");
    return joinParagraphs([...parts, next && `More answers: ${URL.parse(next, url)}`]);
  },
};

/** defuddle keeps the boilerplate, and loses the link to the paper. */
const arxiv: SiteRule = {
  selector: "#abs blockquote.abstract",
  toMarkdown(document) {
    for (const label of document.querySelectorAll("#abs .descriptor")) label.remove();
    const pdf = document.querySelector('meta[name="citation_pdf_url"]')?.getAttribute("content");
    const details = [...document.querySelectorAll("#abs .metatable tr")].map((row) =>
      [...row.children]
        .map((cell) => oneLine(cell.textContent))
        .join(" ")
        .trim(),
    );
    return joinParagraphs([
      `# ${textAt(document, "#abs h1.title")}`,
      joinFields([textAt(document, "#abs .authors"), textAt(document, "#abs .dateline")]),
      [...details, pdf && `PDF: ${pdf}`]
        .filter(Boolean)
        .map((line) => `- ${line}`)
        .join("\n"),
      "## Abstract",
      textAt(document, "#abs blockquote.abstract"),
    ]);
  },
};

const NPM_FACTS = /^(Version|License|Repository|Homepage|Last publish)$/;

/** defuddle loses the version and licence beside the README. */
const npm: SiteRule = {
  selector: "#tabpanel-readme #readme",
  toMarkdown(document, url) {
    const readme = document.querySelector("#readme") as Element;
    readme.remove();
    const details = [...document.querySelectorAll("h3")]
      .map(({ textContent, nextElementSibling: value }) => ({
        label: oneLine(textContent),
        value: value?.querySelector('a[href^="http"]')?.getAttribute("href") ?? oneLine(value?.textContent),
      }))
      .filter(({ label }) => NPM_FACTS.test(label))
      .map(({ label, value }) => `- ${label}: ${value}`);
    return joinParagraphs([`# ${oneLine(document.title)}`, details.join("\n"), elementMarkdown(readme, url)]);
  },
};

export const SITE_RULES: SiteRule[] = [stackExchange, arxiv, npm];
