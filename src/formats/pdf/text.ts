import { layOut, type Span } from "./layout.ts";
import { multiply, type Page } from "./library.ts";

/** What a font with no map to Unicode yields, and icon fonts too. */
const UNMAPPED = /[\p{Cc}\p{Co}\ufffd]/gu;

/** The page's text, or "" if it has none that means anything. */
export async function pageText(page: Page): Promise<string> {
  const { items, styles } = await page.getTextContent();
  const { transform } = page.getViewport({ scale: 1 });
  // By the quarter turn that the text runs in, each in its own upright frame.
  const directions = new Map<number, Span[]>();
  let all = 0;
  let mapped = 0;
  let before = "";
  for (const item of items) {
    if (!("str" in item)) continue;
    const text = item.str.replaceAll("\t", " ").replace(UNMAPPED, "").trim();
    all += item.str.trim().length;
    mapped += text.length;
    const spaced = /\s$/.test(before) || /^\s/.test(item.str);
    before = item.str || before;
    if (text === "") continue;
    const [a, b, c, d, e, f] = multiply(transform, item.transform);
    const { vertical, fontFamily } = styles[item.fontName] ?? {};
    const turn = (Math.round(Math.atan2(b, a) / (Math.PI / 2)) + (vertical ? 5 : 4)) % 4;
    const [cos, sin] = [Math.cos((turn * Math.PI) / 2), Math.sin((turn * Math.PI) / 2)];
    const left = e * cos + f * sin;
    const right = left + (vertical ? item.height : item.width) * page.userUnit;
    const spans = directions.get(turn) ?? [];
    directions.set(turn, spans);
    const pitch = fontFamily === "monospace" ? (right - left) / item.str.length : undefined;
    spans.push({ text, left, right, spaced, pitch, y: f * cos - e * sin, size: Math.hypot(c, d) || 1 });
  }
  if (mapped < all / 2) return "";
  const texts = [...directions.values()].map(layOut);
  return texts.sort((a, b) => b.length - a.length).join("\n\n");
}

interface Annotation {
  subtype: string;
  url?: string;
  fieldName?: string;
  alternativeText?: string;
  fieldValue?: string | string[] | null;
  contentsObj?: { str: string };
}

function annotationLine({ subtype, url, fieldName, alternativeText, fieldValue, contentsObj }: Annotation): string {
  if (subtype === "Link") return url ? `[Link: ${url}]` : "";
  if (subtype === "Widget") {
    const value = [fieldValue ?? []].flat().join(", ");
    return value && value !== "Off" ? `[Field ${alternativeText || fieldName}: ${value}]` : "";
  }
  return subtype !== "Popup" && contentsObj?.str ? `[Comment: ${contentsObj.str}]` : "";
}

/** What is on the page but not in its text: filled-in fields, comments, and where links lead. */
export async function annotationLines(page: Page, text: string): Promise<string[]> {
  const annotations: Annotation[] = await page.getAnnotations();
  const unseen = annotations.filter(({ url }) => !url || !text.includes(url.replace(/^\w+:(\/\/)?|\/$/g, "")));
  return [...new Set(unseen.map((annotation) => annotationLine(annotation).replace(/\s+/g, " ")))].filter(Boolean);
}
