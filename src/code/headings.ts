import { parser } from "@lezer/markdown";
import { Lines } from "./lines.ts";
import { type Declaration, dotted, type Structure } from "./structure.ts";

const FRONT_MATTER = /^(---|\+\+\+)\r?\n(?!\r?\n).*?\n\1\r?(?=\n|$)/s;

/** A Markdown section is a declaration: its heading is the signature, and it runs to the next of its level or above. */
export function structureOfMarkdown(text: string): Structure {
  const lines = new Lines(text);
  const declarations: Declaration[] = [];
  const open: { level: number; section: Declaration }[] = [];
  const closeDownTo = (level: number, to: number): void => {
    for (const { section } of open.splice(open.findLastIndex((each) => each.level < level) + 1)) {
      section.to = lines.trimmed({ from: section.from, to }).to;
    }
  };
  const blocks = parser.parse(text.replace(FRONT_MATTER, (matter) => "\n".repeat(matter.length))).topNode;
  for (let block = blocks.firstChild; block; block = block.nextSibling) {
    const level = Number(/Heading(\d)$/.exec(block.name)?.[1]);
    if (!level) continue;
    const { from } = block;
    closeDownTo(level, from);
    const isUnderlined = block.name.startsWith("Setext");
    const comment =
      block.lastChild?.name === "Comment" && block.lastChild.to === block.to ? block.lastChild : undefined;
    const heading = lines.trimmed({
      from,
      to: isUnderlined ? lines.around(block.to).from : (comment?.from ?? block.to),
    });
    const title = dotted(lines.slice(heading)).replace(/^#+ ?| #+$/g, "");
    const name = [open.at(-1)?.section.name, title].filter(Boolean).join(".");
    const section: Declaration = { ...heading, name, kind: "type", signature: [heading], nameAt: from };
    declarations.push(section);
    open.push({ level, section });
  }
  closeDownTo(1, text.length);
  return { lines, declarations, comments: [] };
}
