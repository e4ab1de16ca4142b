// What a Word paragraph is, from its own properties, its style and the list that it belongs to.
import type { XmlElement } from "../xml.ts";
import { Counters, numberLike } from "./numbering.ts";
import type { Part } from "./package.ts";

export interface Role {
  heading?: number;
  list?: { level: number; marker: string };
  quote?: boolean;
  code?: boolean;
}

const MOST_LEVELS = 9;
const MOST_ANCESTORS = 16;
const SAMPLES: Record<string, string> = { lowerLetter: "a", upperLetter: "A", lowerRoman: "i", upperRoman: "I" };

function byAttribute(elements: XmlElement[] | undefined, name: string): Map<string | undefined, XmlElement> {
  return new Map(elements?.map((element) => [element.attribute(name), element]));
}

export class WordStyles {
  readonly #styles: Map<string | undefined, XmlElement>;
  readonly #lists: Map<string | undefined, XmlElement>;
  readonly #definitions: Map<string | undefined, XmlElement>;
  /** Lists that share a definition go on counting from one another, unless one says where to start. */
  readonly #counters = new Map<XmlElement, Counters>();
  readonly #restarted = new Set<XmlElement>();

  constructor(main: Part) {
    const numbering = main.files.optionalXml(main.companion("numbering"));
    this.#styles = byAttribute(main.files.optionalXml(main.companion("styles"))?.children("style"), "styleId");
    this.#lists = byAttribute(numbering?.children("num"), "numId");
    this.#definitions = byAttribute(numbering?.children("abstractNum"), "abstractNumId");
  }

  /** A style and those that it is based on. */
  lineage(id: string | undefined): XmlElement[] {
    const styles: XmlElement[] = [];
    let style = id === undefined ? undefined : this.#styles.get(id);
    for (; style && styles.length < MOST_ANCESTORS; style = this.#styles.get(style.value("basedOn") ?? "")) {
      styles.push(style);
    }
    return styles;
  }

  /** Call once for each paragraph, in order: it counts list items. */
  roleOf(own: XmlElement | undefined): Role {
    const id = own?.value("pStyle");
    const styles = this.lineage(id);
    const properties = [own, ...styles.map((style) => style.child("pPr"))];
    const inherited = (read: (from: XmlElement) => string | undefined): string | undefined =>
      properties.map((each) => each && read(each)).find((value) => value !== undefined);
    // Ids are in the author's language, but the names of built-in styles are always English.
    const name = styles[0]?.value("name") ?? id ?? "";
    const outline = Number(inherited((from) => from.value("outlineLvl")) ?? MOST_LEVELS);
    const named = /^title$/i.test(name) ? 1 : Number(/^heading ?(\d)$/i.exec(name)?.[1]);
    const level = Math.min(MOST_LEVELS - 1, Number(inherited((from) => from.child("numPr")?.value("ilvl"))) || 0);
    const listId = inherited((from) => from.child("numPr")?.value("numId"));
    let marker = listId === undefined || listId === "0" ? undefined : this.#marker(listId, Math.max(0, level));
    if (listId === undefined && /^list ?bullet/i.test(name)) marker = "-";
    return {
      heading: named || (outline < MOST_LEVELS ? outline + 1 : undefined),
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
    const linked = this.lineage(definition?.value("numStyleLink"))[0]?.first("numId")?.attribute("val");
    if (linked) definition = this.#definitionOf(this.#lists.get(linked));
    if (!list || !definition) return "-";
    const at = (parent: XmlElement, name: string, index: number): XmlElement | undefined =>
      parent.children(name).find((each) => Number(each.attribute("ilvl")) === index);
    const formatAt = (index: number): XmlElement | undefined =>
      at(list, "lvlOverride", index)?.child("lvl") ?? at(definition, "lvl", index);
    const startAt = (index: number): number => Number(formatAt(index)?.value("start") ?? 1);
    const counters = this.#counters.get(definition) ?? new Counters();
    this.#counters.set(definition, counters);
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
      return numberLike(format.child("isLgl") ? "1" : SAMPLES[style], counters.numbers[index] ?? startAt(index));
    });
    return label.trim() || undefined;
  }
}
