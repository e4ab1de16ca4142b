// Reads a PowerPoint presentation: each slide's title, shapes, speaker notes and comments.

import type { MarkdownBlock, TextRun } from "../markdown-writer.ts";
import * as markdown from "../markdown-writer.ts";
import { ommlText } from "../mathml.ts";
import type { XmlElement } from "../xml.ts";
import { chooseAlternative, drawingText, embeddedObjects, graphicBlocks } from "./drawing.ts";
import { OfficePart } from "./package.ts";
import { formatListNumber, ListCounters, slideHeading, speakerNotes } from "./structure.ts";

const TITLES = new Set(["title", "ctrTitle"]);
/** These placeholders hold what every slide repeats, or the slide's thumbnail on a notes page. */
const SKIPPED_PLACEHOLDERS = new Set(["sldNum", "dt", "hdr", "sldImg"]);
/** The type of a numbered list begins with one of these. */
const NUMBER_SAMPLES: Record<string, string> = { alphaLc: "a", alphaUc: "A", romanLc: "i", romanUc: "I" };

/** The type of the placeholder that a shape fills, if any. */
function placeholderOf(shape: XmlElement): string | undefined {
  const placeholder = shape.child("nvSpPr")?.first("ph");
  return placeholder && (placeholder.attribute("type") ?? "obj");
}

function paragraphRuns(paragraph: XmlElement | undefined, part: OfficePart): TextRun[] {
  return (paragraph?.children() ?? []).flatMap((element): TextRun | TextRun[] => {
    if (element.name === "br") return { text: "\n" };
    if (element.name === "m") return { text: ommlText(element) };
    if (element.name === "AlternateContent") return paragraphRuns(chooseAlternative(element), part);
    const properties = element.child("rPr");
    const isOn = (name: string): boolean => /^(1|true|sngStrike|dblStrike)$/.test(properties?.attribute(name) ?? "");
    const target = part.target(properties?.child("hlinkClick")?.prefixed("id"));
    return {
      text: element.child("t")?.text ?? "",
      bold: isOn("b"),
      italic: isOn("i"),
      strike: isOn("strike"),
      superscript: Number.parseInt(properties?.attribute("baseline") ?? "0", 10) > 0,
      subscript: properties?.attribute("baseline")?.startsWith("-"),
      link: target?.includes(":") ? target : undefined,
    };
  });
}

/** Text in a body placeholder has the master's bullets unless it says otherwise. */
function textBlocks(body: XmlElement | undefined, part: OfficePart, bulleted = false): MarkdownBlock[] {
  const counters = new ListCounters();
  return (body?.children("p") ?? []).flatMap((paragraph) => {
    const text = markdown.inline(paragraphRuns(paragraph, part));
    if (text === "") return [];
    const properties = paragraph.child("pPr");
    const level = Math.min(8, Math.max(0, Number(properties?.attribute("lvl")) || 0));
    const numbering = properties?.child("buAutoNum");
    if (numbering) {
      const sample = NUMBER_SAMPLES[numbering.attribute("type")?.slice(0, 7) ?? ""];
      const number = counters.next(level, Number(numbering.attribute("startAt") ?? 1));
      return markdown.listItem(level, `${formatListNumber(sample, number)}.`, text);
    }
    counters.numbers.length = level;
    const hasBullet =
      properties?.child("buChar") ?? properties?.child("buBlip") ?? (bulleted && !properties?.child("buNone"));
    return hasBullet ? markdown.listItem(level, "-", text) : markdown.paragraph(text);
  });
}

function shapeBlocks(shape: XmlElement | undefined, part: OfficePart, isSlide: boolean): MarkdownBlock[] {
  if (!shape) return [];
  switch (shape.name) {
    case "sp": {
      const type = placeholderOf(shape) ?? "";
      if (SKIPPED_PLACEHOLDERS.has(type) || (isSlide ? TITLES.has(type) : type === "ftr")) return [];
      return textBlocks(shape.child("txBody"), part, isSlide && (type === "body" || type === "obj"));
    }
    case "pic": {
      const path = part.files.picture(part.target(shape.first("blip")?.attribute("embed")));
      return markdown.paragraph(markdown.picture(shape.first("cNvPr")?.attribute("descr"), path));
    }
    case "tbl":
      return markdown.tableOfBlocks(
        shape.children("tr").map((row) => row.children("tc").map((cell) => textBlocks(cell.child("txBody"), part))),
      );
    case "AlternateContent":
      return shapeBlocks(chooseAlternative(shape), part, isSlide);
    default: {
      const inside = shape.children().flatMap((child) => shapeBlocks(child, part, isSlide));
      return shape.name === "graphicData" ? [...graphicBlocks(shape, part), ...inside] : inside;
    }
  }
}

function slideBlocks(part: OfficePart, number: number): MarkdownBlock[] {
  const { files } = part;
  const slide = files.xml(part.name);
  const title = slide
    .all("sp")
    .filter((shape) => TITLES.has(placeholderOf(shape) ?? ""))
    .flatMap((shape) => shape.all("p").map((paragraph) => markdown.plain(paragraphRuns(paragraph, part))))
    .join(" ")
    .trim();
  const isHidden = /^(0|false)$/.test(slide.attribute("show") ?? "");
  const notes = part
    .related("notesSlide")
    .flatMap((name) => shapeBlocks(files.xml(name).child("cSld"), new OfficePart(files, name), false));
  const comments = part
    .related("comments")
    .flatMap((name) => files.xml(name).children("cm"))
    .flatMap((comment) => markdown.paragraph(`Comment: ${comment.child("text")?.text ?? drawingText(comment)}`));
  return [
    ...slideHeading(number, title, isHidden),
    ...shapeBlocks(slide.child("cSld"), part, true),
    ...embeddedObjects(part),
    ...speakerNotes(notes),
    ...comments,
  ];
}

export function readPptx(main: OfficePart): MarkdownBlock[] {
  const { files } = main;
  // This list gives the order of the slides. Their file names do not.
  const ids = files.xml(main.name).child("sldIdLst")?.children("sldId") ?? [];
  const names = ids.map((slide, index) => main.target(slide.prefixed("id")) ?? `slide ${index + 1}`);
  files.requireRoomFor(names);
  return names.flatMap((name, index) => slideBlocks(new OfficePart(files, name), index + 1));
}
