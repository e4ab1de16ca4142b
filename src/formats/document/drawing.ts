// What Word, PowerPoint and Excel share: charts, diagrams, embedded objects, and content that is saved twice.
import { listItem, type MarkdownBlock, paragraph, plain, table } from "../markdown-writer.ts";
import type { XmlElement } from "../xml.ts";
import type { OfficePart } from "./package.ts";

const MAX_POINTS = 100_000;

/** Office saves a new feature twice, once as a fallback for old readers. Only one of the two may be read. */
export function chooseAlternative(alternatives: XmlElement): XmlElement | undefined {
  return alternatives.child("Choice") ?? alternatives.child("Fallback");
}

export function drawingText(element: XmlElement | undefined): string {
  const paragraphs = element?.all("p").map((each) => plain(each.all("t"))) ?? [];
  return paragraphs.join(" ").trim();
}

function chartPoints(values: XmlElement | undefined): string[] {
  const list: string[] = [];
  for (const point of values?.all("pt") ?? []) {
    const index = Number(point.attribute("idx"));
    if (index < MAX_POINTS) list[index] ??= point.child("v")?.text ?? "";
  }
  return list;
}

export function chartCaption(chart: XmlElement): MarkdownBlock[] {
  return paragraph(`Chart: ${drawingText(chart.child("chart")?.child("title"))}`.trim());
}

/** Converts a chart to a table of the values that it plots. */
function chartBlocks(chart: XmlElement): MarkdownBlock[] {
  const series = chart.all("ser");
  const categories = chartPoints(series[0]?.child("cat") ?? series[0]?.child("xVal"));
  const columns = [categories, ...series.map((each) => chartPoints(each.child("val") ?? each.child("yVal")))];
  const names = series.map((each, index) => each.child("tx")?.first("v")?.text ?? `Series ${index + 1}`);
  const length = Math.max(...columns.map((column) => column.length));
  const rows = Array.from({ length }, (_, index) => columns.map((column) => column[index]));
  return [...chartCaption(chart), ...table([["", ...names], ...rows], columns.length)];
}

/** A SmartArt diagram is its texts. Its arrangement is lost, so it is named for what it is. */
export function diagramBlocks(diagram: XmlElement): MarkdownBlock[] {
  return [
    { text: "[SmartArt diagram]" },
    ...diagram.all("pt").flatMap((point) => listItem(0, "-", drawingText(point))),
  ];
}

/** Names the files, sounds and films that a slide or a sheet holds. */
export function embeddedObjects(part: OfficePart): MarkdownBlock[] {
  const names = ["oleObject", "package", "media", "video", "audio"].flatMap((type) => part.related(type));
  return [...new Set(names)].map((name) => ({ text: part.files.embeddedObject(name) }));
}

/** The text of a chart or a SmartArt diagram, which is in a part of its own. */
export function graphicBlocks(graphic: XmlElement, part: OfficePart): MarkdownBlock[] {
  const chart = part.files.optionalXml(part.target(graphic.child("chart")?.prefixed("id")));
  if (chart) return chartBlocks(chart);
  const diagram = part.files.optionalXml(part.target(graphic.child("relIds")?.attribute("dm")));
  return diagram ? diagramBlocks(diagram) : [];
}
