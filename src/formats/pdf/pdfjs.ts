// Opens a PDF with PDF.js, and extracts the text, annotations and forms of its pages.
import { getDocumentProxy } from "unpdf";
import { readAsset } from "../../platform/assets.ts";
import type { Size } from "../format.ts";
import { type Job, passwordProtected, readAll } from "../job.ts";
import { layOut } from "./layout.ts";
import { holdsForMost, type PdfSpan } from "./span.ts";

export type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;
type PdfPage = Awaited<ReturnType<Pdf["getPage"]>>;
export type Matrix = [a: number, b: number, c: number, d: number, e: number, f: number];

/** Applies `inner`, then `outer`. */
export function multiply(outer: ArrayLike<number>, inner: ArrayLike<number>): Matrix {
  const [a, b, c, d, e, f] = outer as Matrix;
  const [p, q, r, s, t, u] = inner as Matrix;
  return [a * p + c * q, b * p + d * q, a * r + c * s, b * r + d * s, a * t + c * u + e, b * t + d * u + f];
}

/** Gives PDF.js the character maps, without which most CJK text comes out empty. Text needs no font data. */
class EmbeddedData {
  async fetch({ kind, filename }: { kind: string; filename: string }): Promise<Uint8Array> {
    if (kind !== "cMapUrl" || !/^[\w-]+\.bcmap$/.test(filename)) throw new Error(`${filename} is not embedded`);
    return new Uint8Array(readAsset(`node_modules/pdfjs-dist/cmaps/${filename}`));
  }
}

async function openPdf(bytes: Buffer, job: Job, enableXfa = true): Promise<Pdf> {
  try {
    // PDF.js detaches the buffer that it is given, so it gets a copy.
    return await getDocumentProxy(new Uint8Array(bytes), {
      BinaryDataFactory: EmbeddedData,
      cMapPacked: true,
      enableXfa,
      useWorkerFetch: false,
      useSystemFonts: true,
      verbosity: 0,
    });
  } catch (error) {
    if ((error as Error).name === "PasswordException") throw passwordProtected(job.shown);
    // A form that cannot be laid out must not hide the file's ordinary pages.
    if (enableXfa) return openPdf(bytes, job, false);
    throw error;
  }
}

export async function withPdf<T>(job: Job, use: (pdf: Pdf, bytes: Buffer) => Promise<T>): Promise<T> {
  const bytes = readAll(job.bytes);
  const pdf = await openPdf(bytes, job);
  try {
    return await use(pdf, bytes);
  } finally {
    await pdf.loadingTask.destroy();
  }
}

/** The size of a page as it is shown, in whole points. */
export async function pageSize(pdf: Pdf, number: number): Promise<Size> {
  const page = await pdf.getPage(number);
  // PDFium, which draws the page, ignores its UserUnit.
  const { width, height } = page.getViewport({ scale: 1 / page.userUnit });
  return { width: Math.round(width), height: Math.round(height) };
}

/** These characters come from icon fonts, and from fonts with no mapping to Unicode. */
const UNMAPPED = /[\p{Cc}\p{Co}\ufffd]/gu;

type DrawnSpan = PdfSpan & { isFlipped: boolean };

/**
 * Turns mirrored text over. A flipped matrix is not proof, since a Type 3 font may flip it back, so the lines must also
 * be drawn from the bottom up.
 */
function unmirrored(spans: DrawnSpan[]): PdfSpan[] {
  if (!holdsForMost(spans, ({ isFlipped }) => isFlipped)) return spans;
  const steps = spans.slice(1).map(({ y, size }, index) => (y - (spans[index] as PdfSpan).y) / size);
  const lineSteps = steps.filter((step) => Math.abs(step) > 0.5);
  return holdsForMost(lineSteps, (step) => step < 0) ? spans.map((span) => ({ ...span, y: -span.y })) : spans;
}

/** Returns the page's text, or "" if it has none or most of its characters have no mapping to Unicode. */
async function pageBody(page: PdfPage): Promise<string> {
  if (page.isPureXfa) return xfaLines((await page.getXfa()) as XfaElement).join("\n");
  const { items, styles } = await page.getTextContent();
  const { transform } = page.getViewport({ scale: 1 });
  // Spans are grouped by their direction, in quarter turns. Each group is rotated upright and laid out separately.
  const directions = new Map<number, DrawnSpan[]>();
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
    const spans = directions.getOrInsert(turn, []);
    const pitch = fontFamily === "monospace" ? (right - left) / item.str.length : undefined;
    // The viewport itself is flipped, so ordinary text has a negative determinant.
    const isFlipped = a * d > b * c;
    spans.push({ text, left, right, spaced, pitch, isFlipped, y: f * cos - e * sin, size: Math.hypot(c, d) || 1 });
  }
  if (mapped < all / 2) return "";
  const texts = [...directions.values()].map(unmirrored).map(layOut);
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

/** Returns a line for each filled-in field, comment and link address that the page's text does not show. */
async function annotationLines(page: PdfPage, text: string): Promise<string[]> {
  const annotations: Annotation[] = await page.getAnnotations();
  const unseen = annotations.filter(({ url }) => !url || !text.includes(url.replace(/^\w+:(\/\/)?|\/$/g, "")));
  return [...new Set(unseen.map((annotation) => annotationLine(annotation).replace(/\s+/g, " ")))].filter(Boolean);
}

/** An XFA form's pages are described in XML, which PDF.js lays out as a tree of HTML elements. */
interface XfaElement {
  name: string;
  value?: string;
  attributes?: Record<string, unknown> & { class?: string[] };
  children?: (XfaElement | null)[];
}

const xfaChildren = ({ children = [] }: XfaElement): XfaElement[] => children.filter((child) => child !== null);

function controlValue(element: XfaElement): unknown {
  const { name, attributes = {} } = element;
  if (attributes.type === "checkbox" || attributes.type === "radio") return attributes.checked ? "x" : " ";
  if (name !== "select") return attributes.value ?? attributes.textContent;
  const chosen = xfaChildren(element).filter((option) => option.attributes?.selected);
  return chosen.map(({ value }) => value).join(", ");
}

function xfaText(element: XfaElement): string {
  const { name, value, attributes } = element;
  if (name === "input" || name === "textarea" || name === "select") return ` [${controlValue(element) ?? ""}] `;
  const text = (attributes?.textContent ?? value ?? "") + xfaChildren(element).map(xfaText).join("");
  return name === "span" || name === "#text" ? text : ` ${text} `;
}

/** A line for each text and each field, with the field's value in brackets. A table's row is one line. */
function xfaLines(element: XfaElement): string[] {
  const classes = element.attributes?.class ?? [];
  if (classes.includes("xfaField") || classes.includes("xfaDraw"))
    return [xfaText(element).replace(/\s+/g, " ").trim()];
  const lines = xfaChildren(element).flatMap(xfaLines);
  return classes.includes("xfaRow") ? [lines.join("\t")] : lines.filter(Boolean);
}

/** `text` is the page's `body`, then its annotations. */
export async function pageText(pdf: Pdf, number: number): Promise<{ body: string; text: string }> {
  const page = await pdf.getPage(number);
  const body = await pageBody(page);
  const text = [body, ...(await annotationLines(page, body))].filter(Boolean).join("\n");
  page.cleanup();
  return { body, text };
}
