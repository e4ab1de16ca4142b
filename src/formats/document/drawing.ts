// What Word, PowerPoint and Excel share: charts, diagrams, equations, and content that is saved twice.
import { type Block, listItem, paragraph, table } from "../markdown.ts";
import { asTerm, fraction, joinTerms, root } from "../mathml.ts";
import type { XmlElement } from "../xml.ts";
import type { Part } from "./package.ts";

const MOST_POINTS = 100_000;

/** New features are saved beside a fallback for old readers, and only one of the two must be read. */
export function oneAlternative(alternatives: XmlElement): XmlElement | undefined {
  return alternatives.child("Choice") ?? alternatives.child("Fallback");
}

export function drawingText(element: XmlElement | undefined): string {
  const paragraphs = element?.all("p") ?? [];
  return paragraphs
    .map((each) =>
      each
        .all("t")
        .map(({ text }) => text)
        .join(""),
    )
    .join(" ")
    .trim();
}

function points(values: XmlElement | undefined): string[] {
  const list: string[] = [];
  for (const point of values?.all("pt") ?? []) {
    const index = Number(point.attribute("idx"));
    if (index < MOST_POINTS) list[index] ??= point.child("v")?.text ?? "";
  }
  return list;
}

export function chartCaption(chart: XmlElement): Block[] {
  return paragraph(`Chart: ${drawingText(chart.child("chart")?.child("title"))}`.trim());
}

/** A chart as the table of the values that it plots. */
function chartBlocks(chart: XmlElement): Block[] {
  const series = chart.all("ser");
  const categories = points(series[0]?.child("cat") ?? series[0]?.child("xVal"));
  const columns = [categories, ...series.map((each) => points(each.child("val") ?? each.child("yVal")))];
  const names = series.map((each, index) => each.child("tx")?.first("v")?.text ?? `Series ${index + 1}`);
  const length = Math.max(...columns.map((column) => column.length));
  const rows = Array.from({ length }, (_, index) => columns.map((column) => column[index]));
  return [...chartCaption(chart), ...table([["", ...names], ...rows], columns.length)];
}

/** The text of a chart or a SmartArt diagram, which is in a part of its own. */
export function graphicBlocks(graphic: XmlElement, part: Part): Block[] {
  const chart = part.files.optionalXml(part.target(graphic.child("chart")?.prefixed("id")));
  if (chart) return chartBlocks(chart);
  const diagram = part.files.optionalXml(part.target(graphic.child("relIds")?.attribute("dm")));
  return diagram?.all("pt").flatMap((point) => listItem(0, "-", drawingText(point))) ?? [];
}

/** An equation on one line, with the signs that its layout stood for. */
export function mathText(element: XmlElement): string {
  const inner = (name: string): string => element.children(name).map(mathText).join(", ");
  const part = (name: string, before: string): string => {
    const text = inner(name);
    return text && before + asTerm(text);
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
      return asTerm(body()) + sign("chr", "\u0302");
    case "bar":
      return asTerm(body()) + (sign("pos", "bot") === "top" ? "\u0305" : "\u0332");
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
