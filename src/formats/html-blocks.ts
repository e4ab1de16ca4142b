// Converts HTML to Markdown: that of web pages, feeds, local files, emails, EPUB books and notebook outputs.

import type { MarkdownBlock, TextRun, TextStyle } from "./markdown-writer.ts";
import * as markdown from "./markdown-writer.ts";
import { mathmlText } from "./mathml.ts";
import { parseHtml, type XmlElement, type XmlNode } from "./xml.ts";

/** Each gives the address to show for one that the HTML holds, or nothing if a reader could not follow it. */
interface Targets {
  link(href: string): string | undefined;
  image(source: string): string | undefined;
}

/** For HTML that is part of another file, where a relative address leads nowhere. */
export const WEB_LINKS_ONLY: Targets = {
  link: (href) => (/^(https?|mailto):/i.test(href) ? href : undefined),
  image: () => undefined,
};

/** A script is no place to go to, and a picture's own data would be pages of base64. */
const unlessInline = (address: string): string | undefined =>
  /^(data|javascript|vbscript):/i.test(address) ? undefined : address;
export const ALL_TARGETS: Targets = { link: unlessInline, image: unlessInline };

const SKIPPED_ELEMENTS = new Set(["head", "title", "script", "style", "template", "rp"]);
/** A footnote's link back, and the pictures of a formula that stand beside its MathML. */
const SKIPPED_CLASS = /\b(?:footnote-backref|katex-html|mwe-math-fallback-image)\b/;
const BLOCKS = new Set(
  "address article aside body caption center dd details div dl dt fieldset figcaption figure footer form header hgroup html legend li main nav p section summary td th".split(
    " ",
  ),
);
const EMBEDS = new Set(["audio", "iframe", "source", "video"]);
const STYLES: Record<string, TextStyle> = {
  b: { bold: true },
  strong: { bold: true },
  i: { italic: true },
  em: { italic: true },
  s: { strike: true },
  strike: { strike: true },
  del: { strike: true },
  sup: { superscript: true },
  sub: { subscript: true },
  code: { code: true },
  kbd: { code: true },
};
/** How the common highlighters name a language. */
const LANGUAGE_CLASS = /\b(?:lang-|language-|highlight-(?:source-)?|brush: ?|sourceCode )(?!none|default)([\w+#]+)/;
/** Some, such as rustdoc, give the name alone. */
const LANGUAGE_NAME =
  /(?<!\S)(bash|c|cpp|csharp|css|diff|go|haskell|html|java|javascript|js|json|kotlin|lua|perl|php|python|r|ruby|rust|scala|sh|shell|sql|swift|toml|ts|typescript|xml|yaml)(?!\S)/;

function preformatted(node: XmlNode): string {
  if (typeof node === "string") return node;
  return node.name === "br" ? "\n" : node.nodes.map(preformatted).join("");
}

function declaredLanguage({ name, attributes }: XmlElement): string | undefined {
  const stated = /[\w+#.-]+/.exec(attributes["data-lang"] || attributes["data-language"] || "")?.[0];
  const classes = attributes.class ?? "";
  const alone = name === "pre" || name === "code" ? LANGUAGE_NAME.exec(classes)?.[1] : undefined;
  return stated ?? LANGUAGE_CLASS.exec(classes)?.[1] ?? alone;
}

/** A formula's own TeX is more exact than what can be made of its MathML. */
function formulaText(math: XmlElement): string {
  const annotation = math.all("annotation").find((each) => each.attribute("encoding") === "application/x-tex");
  // These attributes may also hold the formula as it is spoken, or its bare characters.
  const stated = math.attribute("data-latex") || math.attribute("alttext") || "";
  const isTex = /[\\_^{]/.test(stated) || math.children().length === 0;
  const tex = markdown.oneLine(annotation?.text ?? (isTex ? stated : ""));
  if (!tex) return mathmlText(math);
  return math.attribute("display") === "block" ? `$$${tex}$$` : `$${tex}$`;
}

/** Markdown's plain text can show a raised or lowered number, but not such a word, as in a<sub>max</sub>. */
function needsItsTags(element: XmlElement): boolean {
  if (element.name === "sub") return /\p{L}/u.test(element.text);
  return element.name === "sup" && /^(?!(?:st|nd|rd|th)$).*\p{L}{2}/su.test(element.text);
}

/** Pages and emails are laid out with tables that hold no data. Headings and code cannot stand in a Markdown row. */
function isLayoutTable(table: XmlElement, rows: XmlElement[]): boolean {
  if (table.attribute("role") === "presentation" || table.first("table")) return true;
  const merges = rows.some((row) => row.children().some(({ attributes }) => attributes.colspan ?? attributes.rowspan));
  return merges && ["h1", "h2", "h3", "h4", "pre"].some((name) => table.first(name));
}

function withTitle(target: string | undefined, { attributes: { title } }: XmlElement): string | undefined {
  return target && title ? `${target} ${JSON.stringify(markdown.oneLine(title))}` : target;
}

class HtmlWriter {
  readonly #blocks: MarkdownBlock[] = [];
  readonly #ancestors: XmlElement[] = [];
  #runs: TextRun[] = [];

  constructor(
    readonly targets: Targets,
    /** The target of a link that goes around all that is written. */
    readonly link?: string,
  ) {}

  write(nodes: XmlNode[]): MarkdownBlock[] {
    for (const node of nodes) this.#visit(node, { link: this.link });
    this.#endParagraph();
    return this.#blocks;
  }

  #inside({ nodes }: { nodes: XmlNode[] }): MarkdownBlock[] {
    return new HtmlWriter(this.targets, this.link).write(nodes);
  }

  #endParagraph(): void {
    if (this.#runs.length === 0) return;
    const text = markdown
      .inline(this.#runs)
      .replace(/ +/g, " ")
      .replace(/ ?\n ?/g, "\n");
    this.#blocks.push(...markdown.paragraph(text));
    this.#runs = [];
  }

  #visit(node: XmlNode, style: TextStyle): void {
    if (typeof node === "string") return void this.#runs.push({ ...style, text: node.replace(/[ \t\r\n]+/g, " ") });
    if (SKIPPED_ELEMENTS.has(node.name) || SKIPPED_CLASS.test(node.attributes.class ?? "")) return;
    const text = this.#asText(node);
    if (text !== undefined) return void this.#runs.push({ text, link: style.link });
    const writer = style.link === this.link ? this : new HtmlWriter(this.targets, style.link);
    const blocks = writer.#asBlocks(node);
    if (blocks) {
      this.#endParagraph();
      for (const block of blocks) this.#blocks.push(block);
    } else if (BLOCKS.has(node.name)) {
      this.#endParagraph();
      this.#visitChildren(node, style);
      this.#endParagraph();
    } else this.#visitInline(node, style);
  }

  #visitChildren(element: XmlElement, style: TextStyle): void {
    this.#ancestors.push(element);
    for (const child of element.nodes) this.#visit(child, style);
    this.#ancestors.pop();
  }

  #visitInline(element: XmlElement, style: TextStyle): void {
    const { name, attributes } = element;
    if (name === "mark" || needsItsTags(element)) {
      this.#runs.push({ ...style, text: name === "mark" ? "==" : `<${name}>` });
      this.#visitChildren(element, style);
      this.#runs.push({ ...style, text: name === "mark" ? "==" : `</${name}>` });
      return;
    }
    if (EMBEDS.has(name)) {
      const link = this.targets.link(attributes.src ?? "");
      if (link) this.#runs.push({ text: attributes.title || name, link });
    }
    const href = name === "a" ? element.attribute("href")?.trim() : undefined;
    const link = (href && withTitle(this.targets.link(href), element)) || style.link;
    const superscript = style.superscript || /noteref/.test(element.attribute("type") ?? "");
    const strike = style.strike || !!attributes.style?.includes("line-through");
    this.#visitChildren(element, { ...style, link, superscript, strike, ...STYLES[name] });
  }

  /** Converts an element that stands for a piece of text. */
  #asText(element: XmlElement): string | undefined {
    const { name, attributes } = element;
    if (name === "br") return "\n";
    if (name === "math") return formulaText(element);
    if (name === "rt") return `(${element.text})`;
    if (name === "input" && attributes.type === "checkbox") return attributes.checked === undefined ? "☐" : "☒";
    if (name === "sup" && attributes.id?.startsWith("fnref:")) {
      const href = element.first("a")?.attribute("href");
      return `[^${href?.split("#fn:")[1] ?? attributes.id.slice("fnref:".length)}]`;
    }
    if (name !== "img" && name !== "image") return undefined;
    const source = attributes.src || attributes.srcset?.trim().split(/,?\s/)[0] || element.attribute("href");
    return markdown.picture(attributes.alt, withTitle(source && this.targets.image(source), element));
  }

  /** Converts an element that Markdown has a block for. */
  #asBlocks(element: XmlElement): MarkdownBlock[] | undefined {
    const { name, attributes } = element;
    if (/^h[1-6]$/.test(name)) return this.#heading(element);
    if (name === "ul" || name === "ol") return this.#list(element);
    if (name === "table") return this.#table(element);
    if (name === "hr") return [{ text: "---" }];
    if (name === "pre") return this.#code(element);
    const callout = attributes["data-callout"];
    if (name !== "blockquote" && !callout) return undefined;
    const blocks = this.#inside(element);
    return markdown.quote(callout ? [{ text: `[!${callout}] ${markdown.joinBlocks(blocks)}` }] : blocks);
  }

  #heading(heading: XmlElement): MarkdownBlock[] {
    // Generators link each heading to itself.
    const targets = {
      ...this.targets,
      link: (href: string) => (href[0] === "#" ? undefined : this.targets.link(href)),
    };
    const text = markdown.cellText(new HtmlWriter(targets).write(heading.nodes));
    return markdown.heading(Number(heading.name[1]), [{ text, link: this.link }]);
  }

  #code(pre: XmlElement): MarkdownBlock[] {
    const text = preformatted(pre)
      .replace(/^\r?\n/, "")
      .trimEnd();
    const nearestFirst = [...pre.children("code"), pre, ...this.#ancestors.slice(-2).reverse()];
    return text ? [{ text, type: "code", language: nearestFirst.map(declaredLanguage).find(Boolean) ?? "" }] : [];
  }

  #list(list: XmlElement): MarkdownBlock[] {
    let number = Number(/^-?\d+/.exec(list.attribute("start") ?? "")?.[0] ?? 1);
    return list.nodes.flatMap((item) => {
      // Many editors put a nested list beside its item, and not inside it.
      if (typeof item !== "string" && /^[ou]l$/.test(item.name)) {
        return this.#list(item).map((block) => ({ ...block, text: block.text.replace(/^(?=.)/gm, "    ") }));
      }
      if (typeof item === "string" || item.name !== "li") return this.#inside({ nodes: [item] });
      const blocks = this.#inside(item);
      const { id } = item.attributes;
      if (id?.startsWith("fn:")) return markdown.footnote(id.slice("fn:".length), blocks);
      return markdown.listItem(0, list.name === "ol" ? `${number++}.` : "-", markdown.joinBlocks(blocks, true));
    });
  }

  #table(table: XmlElement): MarkdownBlock[] {
    const captions = table.children("caption").flatMap((caption) => this.#inside(caption));
    const rows = table.all("tr");
    if (isLayoutTable(table, rows)) return [...captions, ...rows.flatMap((row) => this.#inside(row))];
    /** For each column, the last row that an earlier cell's `rowspan` covers. */
    const coveredTo: number[] = [];
    const grid = rows.map((row, index) => {
      const cells: MarkdownBlock[][] = [];
      for (const cell of row.children()) {
        while ((coveredTo[cells.length] ?? -1) >= index) cells.push([]);
        for (const part of markdown.expandSpan(this.#inside(cell), cell.attribute("colspan"))) {
          coveredTo[cells.push(part) - 1] = index + (Number(cell.attribute("rowspan")) || 1) - 1;
        }
      }
      return cells;
    });
    return [...captions, ...markdown.tableOfBlocks(grid)];
  }
}

export function htmlBlocks(root: XmlElement, targets: Targets = WEB_LINKS_ONLY): MarkdownBlock[] {
  return new HtmlWriter(targets).write(root.nodes);
}

export function htmlToMarkdown(html: string, targets?: Targets): string {
  return markdown.joinBlocks(htmlBlocks(parseHtml(html), targets));
}
