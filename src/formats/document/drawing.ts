// What Word, PowerPoint and Excel share: charts, diagrams, equations, and content that is saved twice.
import { listItem, type MarkdownBlock, paragraph, plain, table } from "../markdown-writer.ts";
import { fraction, joinTerms, parenthesize, root } from "../mathml.ts";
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

/** Converts an Office equation (OMML) to one line, with `^`, `_` and `/` in place of its layout. */
export function mathText(element: XmlElement): string {
  const inner = (name: string): string => element.children(name).map(mathText).join(", ");
  const part = (name: string, before: string): string => {
    const text = inner(name);
    return text && before + parenthesize(text);
  };
  const sign = (name: string, usual: string): string => element.child(`${element.name}Pr`)?.value(name) ?? usual;
  const body = (): string => inner("e");
  switch (element.name) {
    case "t":
      return element.text;
    case "del":
      return "";
    case "f":
      return fraction(inner("num"), inner("den"), sign("type", "bar") !== "noBar");
    case "sSup":
    case "sSub":
    case "sSubSup":
      return body() + part("sub", "_") + part("sup", "^");
    case "rad":
      return root(body(), inner("deg"));
    case "acc":
      return parenthesize(body()) + sign("chr", "\u0302");
    case "bar":
      return parenthesize(body()) + (sign("pos", "bot") === "top" ? "\u0305" : "\u0332");
    case "limLow":
      return body() + part("lim", "_");
    case "limUpp":
      return body() + part("lim", "^");
    case "d":
      return sign("begChr", "(") + body() + sign("endChr", ")");
    case "nary":
      return `${sign("chr", "∫")}${part("sub", "_")}${part("sup", "^")} ${body()}`;
    case "mr":
      return `[${body()}]`;
    default:
      return joinTerms(element.children().map(mathText));
  }
}
