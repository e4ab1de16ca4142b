// Converts the chosen pages of a PDF to text and images.

import { ToolError } from "../../errors.ts";
import { bytesPerImage, imageBytes, MAX_IMAGE_BYTES, TextWithFigures } from "../figures.ts";
import type { ConvertedText, PageOptions, Region } from "../format.ts";
import { fitPixels } from "../image/image.ts";
import { type Job, readAll } from "../job.ts";
import { choosePages, clipRegion, isUnderHalf, pagesError, requireOnePage } from "../pages.ts";
import { findAttachments } from "./attachments.ts";
import { chaptersInWords, outlineOf } from "./bookmarks.ts";
import { annotationLines, type Page, type Pdf, pageText, sizeOf, withPdf } from "./pdfjs.ts";
import { type Drawing, Pictures } from "./pictures.ts";

/** A PDF with more pages than this requires the `pages` argument. */
const MAX_PAGES_BY_DEFAULT = 10;

interface Picture {
  caption: string;
  isPhoto?: boolean;
  /** Called only if the result still has room. Undefined if it cannot be drawn. */
  draw(): Drawing | undefined | Promise<Drawing | undefined>;
}

interface PageContent {
  number: number;
  text: string;
  pictures: Picture[];
}

/**
 * A page with more images is rendered whole, since they are usually tiles of one picture, or too many to tell apart.
 */
const MAX_IMAGES_PER_PAGE = 8;
/** No picture is drawn once fewer bytes than this remain, since it would be illegible. */
const MIN_ROOM_BYTES = 50_000;

async function pagesToRead(pdf: Pdf, asked: string | undefined, shown: string): Promise<number[]> {
  const count = pdf.numPages;
  if (count < 1) throw new Error("it has no pages");
  if (asked !== undefined || count <= MAX_PAGES_BY_DEFAULT) return choosePages(asked ?? "1-", count, shown);
  const contents = await chaptersInWords(pdf);
  throw pagesError(shown, count, `Pass pages, such as "1-10" or "1-3,7": at most 20 a call.${contents}`);
}

const DAMAGED_PAGE = "[This page is damaged and cannot be read]";
const headingOf = (number: number, pdf: Pdf): string => `## Page ${number} of ${pdf.numPages}`;

/** `text` is the page's `body`, then its annotations. */
async function textOf(page: Page): Promise<{ body: string; text: string }> {
  const body = await pageText(page);
  const text = [body, ...(await annotationLines(page, body))].filter(Boolean).join("\n");
  page.cleanup();
  return { body, text };
}

class PageReader {
  readonly #seen = new Set<string>();

  constructor(
    readonly pdf: Pdf,
    readonly pictures: Pictures,
  ) {}

  drawn(number: number, caption: string, text = "", region?: Region): PageContent {
    return { number, text, pictures: [{ caption, draw: () => this.pictures.drawPage(number, region) }] };
  }

  /** Draws a page, or a region of it. The caption gives the page's size, from which the caller can choose a region. */
  async asPicture(number: number, asked: Region | undefined, shown: string): Promise<PageContent> {
    const size = sizeOf(await this.pdf.getPage(number));
    const points = `${size.width}x${size.height} points`;
    if (!asked) return this.drawn(number, `The page as an image, ${points}`);
    const region = clipRegion(asked, size, "points", `page ${number} of ${shown}`);
    return this.drawn(number, `Region [${region.join(", ")}] of ${points}`, "", region);
  }

  async read(number: number): Promise<PageContent> {
    const page = await this.pdf.getPage(number);
    const { body, text } = await textOf(page);
    // PDFium would draw the page that stands in for the form in other viewers.
    if (page.isPureXfa) return { number, text, pictures: [] };
    if (body === "") return this.drawn(number, "This page has no text, so it comes as an image", text);
    const images = await this.pictures.imagesOn(number, MAX_IMAGES_PER_PAGE + 1);
    if (images.length > MAX_IMAGES_PER_PAGE) {
      return this.drawn(number, `This page has over ${MAX_IMAGES_PER_PAGE} images, so it comes whole as one`, text);
    }
    // A logo on every page is shown once.
    const unseen = images.filter(({ key }) => !this.#seen.has(key));
    const pictures = unseen.map((image) => ({ ...image, caption: `Image ${this.#seen.add(image.key).size}` }));
    return { number, text, pictures };
  }
}

async function zoomNote(pdf: Pdf, number: number): Promise<string> {
  const { width, height } = sizeOf(await pdf.getPage(number));
  return `A picture on page ${number} is shown at under half its size. To zoom in, pass one page and region [left, top, width, height] within ${width}x${height} points.`;
}

async function compose(pages: PageContent[], pdf: Pdf): Promise<ConvertedText> {
  let shrunkOn: number | undefined;
  const output = new TextWithFigures();
  let picturesLeft = pages.reduce((sum, { pictures }) => sum + pictures.length, 0);
  let room = MAX_IMAGE_BYTES;
  for (const { number, text, pictures } of pages) {
    output.addHeading(headingOf(number, pdf));
    if (text) output.add(text);
    for (const { caption, isPhoto, draw } of pictures) {
      const hasRoom = room >= MIN_ROOM_BYTES;
      const share = bytesPerImage(room, picturesLeft--);
      const drawing = hasRoom ? await draw() : undefined;
      const image = drawing && (await fitPixels(drawing.pixels, share, isPhoto));
      if (image && isUnderHalf(image, drawing.fullSide)) shrunkOn ??= number;
      room -= image ? imageBytes(image) : 0;
      if (hasRoom && !image) output.add(`[${caption}, but it is damaged or too large to draw]`);
      else output.addFigure(`[${caption}]`, `page ${number}`, image);
    }
  }
  return output.finish("pdf", shrunkOn ? [await zoomNote(pdf, shrunkOn)] : []);
}

/** Says what is not shown of an XFA form. */
async function xfaNotes(pdf: Pdf): Promise<string[]> {
  if (pdf.isPureXfa) return ["This is an XFA form. Its fields' values are in brackets, and its scripts were not run."];
  const { info } = await pdf.getMetadata().catch(() => ({ info: {} }));
  const hasForm = "IsXFAPresent" in info && info.IsXFAPresent;
  return hasForm ? ["This PDF also holds an XFA form, which is not shown. Its ordinary pages and fields are."] : [];
}

async function readPages(
  reader: PageReader,
  numbers: number[],
  { asPictures, region }: PageOptions,
  job: Job,
): Promise<PageContent[]> {
  const { pdf } = reader;
  if (region) requireOnePage(numbers, pdf.numPages, job.shown);
  const isDrawn = asPictures || region;
  if (isDrawn && pdf.isPureXfa) {
    throw new ToolError(
      "unsupported",
      `${job.shown} is an XFA form, which cannot be drawn. Read it without mode or region.`,
    );
  }
  const pages: PageContent[] = [];
  const failures: unknown[] = [];
  for (const number of numbers) {
    job.progress(pages.length, numbers.length);
    try {
      pages.push(await (isDrawn ? reader.asPicture(number, region, job.shown) : reader.read(number)));
    } catch (error) {
      if (failures.push(error) === numbers.length) throw error;
      pages.push({ number, text: DAMAGED_PAGE, pictures: [] });
    }
  }
  return pages;
}

/** The attachments come as names, since only the server knows which of them `--deny` hides. */
export function convertPdf(job: Job, options: PageOptions): Promise<ConvertedText & { attachments: string[] }> {
  const bytes = readAll(job.bytes);
  return withPdf(bytes, job, async (pdf) => {
    const numbers = options.asOutline ? [] : await pagesToRead(pdf, options.pages, job.shown);
    const attachments = (await findAttachments(pdf, numbers)).map(({ name }) => name);
    if (options.asOutline) return { ...(await outlineOf(pdf)), attachments };
    const reader = new PageReader(pdf, new Pictures(bytes));
    try {
      const { notes = [], ...converted } = await compose(await readPages(reader, numbers, options, job), pdf);
      return { ...converted, notes: [...notes, ...(await xfaNotes(pdf))], attachments };
    } finally {
      await reader.pictures.close();
    }
  });
}

/**
 * For a search: each page's lines as a read of that page gives them, without its pictures. It starts at page `first`,
 * and ends early once the clock is past `until`.
 */
export function pdfPageTexts(
  job: Job,
  { first, until }: { first: number; until: number },
): Promise<{ pages: string[]; count: number; hasText: boolean }> {
  return withPdf(readAll(job.bytes), job, async (pdf) => {
    const pages: string[] = [];
    let hasText = false;
    for (let number = first; number <= pdf.numPages && (number === first || Date.now() < until); number++) {
      const { text } = await pdf
        .getPage(number)
        .then(textOf)
        .catch(() => ({ text: DAMAGED_PAGE }));
      hasText ||= text !== "" && text !== DAMAGED_PAGE;
      pages.push(`${headingOf(number, pdf)}\n${text && `${text}\n`}`);
    }
    return { pages, count: pdf.numPages, hasText };
  });
}
