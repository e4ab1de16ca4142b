// Decides whether a Word paragraph is a heading, a list item, a quote or code, from its properties, its style and its
// list.
import type { XmlElement } from "../xml.ts";
import type { OfficePart } from "./package.ts";
import { formatListNumber, ListCounters, styleChain } from "./structure.ts";

interface ParagraphRole {
  heading?: number;
  list?: { level: number; marker: string };
  quote?: boolean;
  code?: boolean;
}

const MAX_LEVELS = 9;
const NUMBER_SAMPLES: Record<string, string> = { lowerLetter: "a", upperLetter: "A", lowerRoman: "i", upperRoman: "I" };

export function byAttribute(elements: XmlElement[] | undefined, name: string): Map<string | undefined, XmlElement> {
  return new Map(elements?.map((element) => [element.attribute(name), element]));
}

export class WordStyles {
  readonly #styles: Map<string | undefined, XmlElement>;
  readonly #lists: Map<string | undefined, XmlElement>;
  readonly #definitions: Map<string | undefined, XmlElement>;
  /** Lists that share a definition continue one another's numbering, unless one overrides its start. */
  readonly #counters = new Map<XmlElement, ListCounters>();
  readonly #restarted = new Set<XmlElement>();

  constructor(main: OfficePart) {
    const numbering = main.files.optionalXml(main.companion("numbering"));
    this.#styles = byAttribute(main.files.optionalXml(main.companion("styles"))?.children("style"), "styleId");
    this.#lists = byAttribute(numbering?.children("num"), "numId");
    this.#definitions = byAttribute(numbering?.children("abstractNum"), "abstractNumId");
  }

  /** Returns a style and its ancestors, nearest first. */
  inheritanceChain(id: string | undefined): XmlElement[] {
    return styleChain(this.#styles, id, (style) => style.value("basedOn"));
  }

  /** Call once for each paragraph, in order: it counts list items. */
  roleOf(own: XmlElement | undefined): ParagraphRole {
    const id = own?.value("pStyle");
    const styles = this.inheritanceChain(id);
    const properties = [own, ...styles.map((style) => style.child("pPr"))];
    const inherited = (read: (from: XmlElement) => string | undefined): string | undefined =>
      properties.map((each) => each && read(each)).find((value) => value !== undefined);
    // Ids are in the author's language, but the names of built-in styles are always English.
    const name = styles[0]?.value("name") ?? id ?? "";
    const outline = Number(inherited((from) => from.value("outlineLvl")) ?? MAX_LEVELS);
    const named = /^title$/i.test(name) ? 1 : Number(/^heading ?(\d)$/i.exec(name)?.[1]);
    const level = Math.min(MAX_LEVELS - 1, Number(inherited((from) => from.child("numPr")?.value("ilvl"))) || 0);
    const listId = inherited((from) => from.child("numPr")?.value("numId"));
    let marker = listId === undefined || listId === "0" ? undefined : this.#marker(listId, Math.max(0, level));
    if (listId === undefined && /^list ?bullet/i.test(name)) marker = "-";
    return {
      heading: named || (outline < MAX_LEVELS ? outline + 1 : undefined),
      list: marker ? { level: Math.max(level, Number(/^list \D+(\d)$/i.exec(name)?.[1] ?? 1) - 1), marker } : undefined,
      quote: /quot(e|ations)$|^block text$/i.test(name),
      code: /^(source ?)?code$|preformatted/i.test(name),
    };
  }

  #definitionOf(list: XmlElement | undefined): XmlElement | undefined {
    return list && this.#definitions.get(list.value("abstractNumId"));
  }

  #marker(listId: string, level: number): string | undefined {
    const list = this.#lists.get(listId);
    let definition = this.#definitionOf(list);
    const linked = this.inheritanceChain(definition?.value("numStyleLink"))[0]?.first("numId")?.attribute("val");
    if (linked) definition = this.#definitionOf(this.#lists.get(linked));
    if (!list || !definition) return "-";
    const at = (parent: XmlElement, name: string, index: number): XmlElement | undefined =>
      parent.children(name).find((each) => Number(each.attribute("ilvl")) === index);
    const formatAt = (index: number): XmlElement | undefined =>
      at(list, "lvlOverride", index)?.child("lvl") ?? at(definition, "lvl", index);
    const startAt = (index: number): number => Number(formatAt(index)?.value("start") ?? 1);
    const counters = this.#counters.getOrInsertComputed(definition, () => new ListCounters());
    const override = at(list, "lvlOverride", level);
    if (override?.child("startOverride") && !this.#restarted.has(override)) {
      this.#restarted.add(override);
      counters.numbers[level] = Number(override.value("startOverride")) - 1;
    }
    counters.next(level, startAt(level));
    const format = formatAt(level);
    if (!format) return "-";
    // A blank bullet marks a further paragraph of the item before.
    if (format.value("numFmt") === "bullet") return format.value("lvlText") === " " ? undefined : "-";
    const label = (format.value("lvlText") ?? `%${level + 1}.`).replace(/%([1-9])/g, (_, digit) => {
      const index = Number(digit) - 1;
      const style = formatAt(index)?.value("numFmt") ?? "";
      if (style === "none") return "";
      const sample = format.child("isLgl") ? "1" : NUMBER_SAMPLES[style];
      return formatListNumber(sample, counters.numbers[index] ?? startAt(index));
    });
    return label.trim() || undefined;
  }
}
