import { parser as commonMark } from "@lezer/markdown";
import { singleSpaced } from "../names.ts";
import { SourceLines } from "../parse/source-lines.ts";
import type { Declaration, SourceComment, Structure } from "./structure.ts";

const FRONT_MATTER = /^(---|\+\+\+)\r?\n(?!\r?\n).*?\n\1\r?(?=\n|$)/s;

/** Of what is inside a block, only a comment matters, and the code spans and escapes that may hide one. */
const parser = commonMark.configure({ remove: ["Emphasis", "Entity", "HardBreak", "Link", "Image", "LinkEnd"] });

type Block = ReturnType<typeof parser.parse>["topNode"];

/** Goes up from `last` over the blocks that pass a test, which also gets the start of what follows each. */
function startOfRunBefore(last: Block | null, end: number, passes: (block: Block, next: number) => boolean): number {
  let start = end;
  for (let block = last; block && passes(block, start); block = block.prevSibling) start = block.from;
  return start;
}

function isAnchor({ from, to }: Block, text: string): boolean {
  return /^<a (id|name)=[^>]*>(<\/a>)?\s*$/.test(text.slice(from, to));
}

/**
 * Treats each Markdown section as a declaration whose signature is its heading. A section ends at the next heading of
 * the same or a higher level.
 */
export function structureOfMarkdown(text: string): Structure {
  const lines = new SourceLines(text);
  const declarations: Declaration[] = [];
  const comments: SourceComment[] = [];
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
    // An anchor or a comment directly above a heading is no part of the section before. The anchor is the heading's own.
    const isLabel = (above: Block, next: number): boolean =>
      (above.name === "CommentBlock" || isAnchor(above, text)) && !/\n\s*\n/.test(text.slice(above.to, next));
    closeDownTo(level, startOfRunBefore(block.prevSibling, start, isLabel));
    const above = block.prevSibling;
    if (above && isAnchor(above, text)) comments.push(lines.trimEnd({ start: above.from, end: above.to }));
    const isUnderlined = block.name.startsWith("Setext");
    const comment =
      block.lastChild?.name === "Comment" && block.lastChild.to === block.to ? block.lastChild : undefined;
    const heading = lines.trimEnd({
      start,
      end: isUnderlined ? lines.lineSpanAt(block.to).start : (comment?.from ?? block.to),
    });
    const title = singleSpaced(lines.slice(heading)).replace(/^#+ ?| #+$/g, "");
    const parts = [...(open.at(-1)?.section.parts ?? []), title].filter(Boolean);
    const name = parts.join(".");
    const section: Declaration = { ...heading, name, parts, kind: "type", signature: [heading], nameStart: start };
    declarations.push(section);
    open.push({ level, section });
  }
  // The link definitions at the end serve the whole file.
  closeDownTo(
    1,
    startOfRunBefore(blocks.lastChild, text.length, ({ name }) => name === "LinkReference"),
  );
  return { lines, declarations, comments };
}
