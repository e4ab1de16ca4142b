import { parser } from "@lezer/markdown";
import { SourceLines } from "./source-lines.ts";
import { type Declaration, normalizeName, type Structure } from "./structure.ts";

const FRONT_MATTER = /^(---|\+\+\+)\r?\n(?!\r?\n).*?\n\1\r?(?=\n|$)/s;

/**
 * Treats each Markdown section as a declaration whose signature is its heading. A section ends at the next heading of
 * the same or a higher level.
 */
export function structureOfMarkdown(text: string): Structure {
  const lines = new SourceLines(text);
  const declarations: Declaration[] = [];
  const open: { level: number; section: Declaration }[] = [];
  const closeDownTo = (level: number, end: number): void => {
    for (const { section } of open.splice(open.findLastIndex((each) => each.level < level) + 1)) {
      section.end = lines.trimEnd({ start: section.start, end }).end;
    }
  };
  const blocks = parser.parse(text.replace(FRONT_MATTER, (matter) => "\n".repeat(matter.length))).topNode;
  for (let block = blocks.firstChild; block; block = block.nextSibling) {
    const level = Number(/Heading(\d)$/.exec(block.name)?.[1]);
    if (!level) continue;
    const start = block.from;
    closeDownTo(level, start);
    const isUnderlined = block.name.startsWith("Setext");
    const comment =
      block.lastChild?.name === "Comment" && block.lastChild.to === block.to ? block.lastChild : undefined;
    const heading = lines.trimEnd({
      start,
      end: isUnderlined ? lines.lineSpanAt(block.to).start : (comment?.from ?? block.to),
    });
    const title = normalizeName(lines.slice(heading)).replace(/^#+ ?| #+$/g, "");
    const name = [open.at(-1)?.section.name, title].filter(Boolean).join(".");
    const section: Declaration = { ...heading, name, kind: "type", signature: [heading], nameStart: start };
    declarations.push(section);
    open.push({ level, section });
  }
  closeDownTo(1, text.length);
  return { lines, declarations, comments: [] };
}
