// Reads OpenDocument text, spreadsheets and presentations, which share most of their elements.
import { passwordProtected } from "../job.ts";
import { cellText, type MarkdownBlock } from "../markdown-writer.ts";
import type { XmlElement } from "../xml.ts";
import { SheetReader } from "./odf-sheets.ts";
import { OdfText } from "./odf-text.ts";
import type { Package } from "./package.ts";
import { headersAndFooters, slideHeading, speakerNotes } from "./sections.ts";

function slideBlocks(page: XmlElement, number: number, text: OdfText): MarkdownBlock[] {
  const title = page.children("frame").find((frame) => frame.attribute("class") === "title");
  const name = cellText(text.inside(title));
  const shapes = page.children().filter((shape) => shape !== title && shape.attribute("class") !== "page-number");
  const notes = text.inside(page.child("notes"));
  return [...slideHeading(number, name), ...shapes.flatMap((shape) => text.blocks(shape)), ...speakerNotes(notes)];
}

export function readOdf(files: Package): MarkdownBlock[] {
  if (files.optionalXml("META-INF/manifest.xml")?.first("encryption-data")) throw passwordProtected(files.job.shown);
  const isSpreadsheet = files.has("mimetype") && files.bytes("mimetype").includes("spreadsheet");
  const text = new OdfText(files);
  const sheets = new SheetReader(text);
  const styles = files.optionalXml("styles.xml");
  text.addStyles(styles?.child("styles"));
  const parts: MarkdownBlock[][] = [];
  const content = files.xml("content.xml", (element, parent) => {
    files.hasTrackedChanges ||= element.name === "changed-region";
    if (element.name === "automatic-styles") text.addStyles(element);
    else if (isSpreadsheet && element.name === "table-row") sheets.addRow(element);
    else if (parent.name === "spreadsheet" && element.name === "table")
      parts.push(sheets.finish(element.attribute("name") ?? ""));
    else if (element.name === "page") parts.push(slideBlocks(element, parts.length + 1, text));
    else if (parent.name === "text") parts.push(text.blocks(element));
    else return false;
    return true;
  });
  const pageStyles = content.child("body")?.child("text") && styles?.child("master-styles");
  const margins = headersAndFooters((kind) => pageStyles?.all(kind).map((each) => cellText(text.inside(each))) ?? []);
  return [...parts.flat(), ...margins, ...text.notes];
}
