// Reads a Word document: its body, and then its headers, footers, notes and comments.
import { cellText, footnote, type MarkdownBlock, paragraph } from "../markdown-writer.ts";
import { type Cite, Story } from "./docx-story.ts";
import { WordStyles } from "./docx-styles.ts";
import { Part } from "./package.ts";
import { headersAndFooters } from "./sections.ts";

const NOTE_PREFIXES: Record<string, string> = { footnote: "", endnote: "e", comment: "c" };
const TRACKED_CHANGES = new Set(["ins", "del", "moveFrom", "moveTo"]);

export function readDocx(main: Part): MarkdownBlock[] {
  const { files } = main;
  files.requireRoomFor([main.name]);
  const styles = new WordStyles(main);
  /**
   * Maps each note's type and id to its label. Notes are numbered in the order of their references, and unreferenced
   * notes are omitted.
   */
  const cited = new Map(Object.keys(NOTE_PREFIXES).map((type) => [type, new Map<string, string>()]));
  const cite: Cite = (type, id) => {
    const labels = cited.get(type) as Map<string, string>;
    if (!labels.has(id)) labels.set(id, `${NOTE_PREFIXES[type]}${labels.size + 1}`);
    return labels.get(id) as string;
  };
  const storyOf = (name: string): Story => new Story(new Part(files, name), styles, cite);

  const body = new Story(main, styles, cite);
  const blocks: MarkdownBlock[] = [];
  const root = files.xml(main.name, (element, parent) => {
    files.hasTrackedChanges ||= TRACKED_CHANGES.has(element.name);
    if (parent.name !== "body") return false;
    for (const block of body.blocks(element)) blocks.push(block);
    return true;
  });
  if (!root.child("body")) throw new Error(`${main.name} has no body`);

  const margins = headersAndFooters((kind) =>
    main.related(kind).map((name) => cellText(storyOf(name).blocks(files.xml(name)))),
  );

  const notes = [...cited].flatMap(([type, labels]) => {
    if (labels.size === 0) return [];
    const name = main.companion(`${type}s`);
    const story = storyOf(name);
    const byId = new Map(
      files
        .optionalXml(name)
        ?.children(type)
        .map((note) => [note.attribute("id"), note]),
    );
    return [...labels].map(([id, label]) => {
      const author = byId.get(id)?.attribute("author");
      const text = cellText(story.blocks(byId.get(id)));
      return footnote(label, paragraph(author ? `Comment by ${author}: ${text}` : text));
    });
  });
  return [...blocks, ...margins, ...notes];
}
