// Converts the chosen pages of a PDF to text and images, or lists the bookmarks by which to choose them.
import { extractOutline } from "unpdf";
import { ToolError } from "../../errors.ts";
import { clip } from "../../text/characters.ts";
import { counted, listed } from "../../text/wording.ts";
import { bytesPerImage, imageBytes, MAX_IMAGE_BYTES, TextWithFigures } from "../figures.ts";
import type { ConvertedText, PagesRequest, Region } from "../format.ts";
import { fitPixels } from "../image/image.ts";
import type { Job } from "../job.ts";
import { choosePages, clipRegion, isUnderHalf, pagesError, requireOnePage } from "../pages.ts";
import { findAttachments } from "./attachments.ts";
import { type Pdf, pageSize, pageText, withPdf } from "./pdfjs.ts";
import { type Picture, Pictures } from "./pictures.ts";

type Bookmark = Awaited<ReturnType<typeof extractOutline>>[number];

interface PageContent {
  number: number;
  text: string;
  pictures: (Picture & { caption: string })[];
}

/** A PDF with more pages than this requires the `pages` argument. */
const MAX_PAGES_BY_DEFAULT = 10;
const MAX_CHAPTERS = 40;
/** A page with more images is drawn whole, since they are usually tiles of one picture, or too many to tell apart. */
const MAX_IMAGES_PER_PAGE = 8;
/** No picture is drawn once fewer bytes than this remain, since it would be illegible. */
const MIN_ROOM_BYTES = 50_000;
const DAMAGED_PAGE = "[This page is damaged and cannot be read]";

const pageHeading = (number: number, pdf: Pdf): string => `## Page ${number} of ${pdf.numPages}`;
const bookmarkTitle = ({ title }: Bookmark): string => title.replace(/[\s\p{Cc}]+/gu, " ").trim();

function bookmarkLines(bookmarks: Bookmark[], indent = ""): string[] {
  return bookmarks.flatMap((bookmark) => {
    const { targetPageNumber, url, items } = bookmark;
    const target = targetPageNumber ? `page ${targetPageNumber}` : url;
    return [
      `${indent}${bookmarkTitle(bookmark)}${target ? ` (${target})` : ""}`,
      ...bookmarkLines(items, `${indent}  `),
    ];
  });
}

async function bookmarkOutline(pdf: Pdf): Promise<ConvertedText> {
  const lines = bookmarkLines(await extractOutline(pdf));
  const summary = `${counted(pdf.numPages, "page")}, ${counted(lines.length, "bookmark")}`;
  const notes = lines.length > 0 ? [] : ["Read its first pages for a table of contents, or find a page with grep."];
  return { kind: "outline", text: Buffer.from(`${[summary, ...lines].join("\n")}\n`), notes };
}

/** A sentence that names the top bookmarks, to help in choosing pages. It is "" if there are none. */
async function chaptersInWords(pdf: Pdf): Promise<string> {
  const outline = await extractOutline(pdf).catch(() => []);
  const chapters = (outline.length === 1 ? [...outline, ...(outline[0]?.items ?? [])] : outline)
    .filter(({ targetPageNumber }) => targetPageNumber)
    .map((bookmark) => `${clip(bookmarkTitle(bookmark), 60)} (page ${bookmark.targetPageNumber})`);
  const hasMore = bookmarkLines(outline).length > Math.min(chapters.length, MAX_CHAPTERS);
  const top = chapters.length > 0 ? ` Its bookmarks: ${listed(chapters, MAX_CHAPTERS)}.` : "";
  return top + (hasMore ? ' mode "outline" gives all its bookmarks.' : "");
}

async function pagesToRead(pdf: Pdf, asked: string | undefined, shown: string): Promise<number[]> {
  const count = pdf.numPages;
  if (count < 1) throw new Error("it has no pages");
  if (asked !== undefined || count <= MAX_PAGES_BY_DEFAULT) return choosePages(asked ?? "1-", count, shown);
  const contents = await chaptersInWords(pdf);
  throw pagesError(shown, count, `Pass pages, such as "1-10" or "1-3,7": at most 20 a call.${contents}`);
}

class PageReader {
  readonly #seen = new Set<string>();

  constructor(
    readonly pdf: Pdf,
    readonly pictures: Pictures,
    readonly job: Job,
  ) {}

  async read(numbers: number[], { asPictures, region }: PagesRequest): Promise<PageContent[]> {
    const { shown, progress } = this.job;
    if (region) requireOnePage(numbers, this.pdf.numPages, shown);
    const isDrawn = asPictures || region;
    if (isDrawn && this.pdf.isPureXfa) {
      const message = `${shown} is an XFA form, which cannot be drawn. Read it without mode or region.`;
      throw new ToolError("unsupported", message);
    }
    const pages: PageContent[] = [];
    let failures = 0;
    for (const number of numbers) {
      progress(pages.length, numbers.length);
      try {
        pages.push(await (isDrawn ? this.#asPicture(number, region) : this.#asText(number)));
      } catch (error) {
        if (++failures === numbers.length) throw error;
        pages.push({ number, text: DAMAGED_PAGE, pictures: [] });
      }
    }
    return pages;
  }

  #drawn(number: number, caption: string, text = "", region?: Region): PageContent {
    return { number, text, pictures: [{ caption, draw: () => this.pictures.drawPage(number, region) }] };
  }

  /** Draws a page, or a region of it. The caption gives the page's size, from which the caller can choose a region. */
  async #asPicture(number: number, asked: Region | undefined): Promise<PageContent> {
    const size = await pageSize(this.pdf, number);
    const points = `${size.width}x${size.height} points`;
    if (!asked) return this.#drawn(number, `The page as an image, ${points}`);
    const region = clipRegion(asked, size, "points", `page ${number} of ${this.job.shown}`);
    return this.#drawn(number, `Region [${region.join(", ")}] of ${points}`, "", region);
  }

  async #asText(number: number): Promise<PageContent> {
    const { body, text } = await pageText(this.pdf, number);
    // PDFium would draw the page that stands in for the form in other viewers.
    if (this.pdf.isPureXfa) return { number, text, pictures: [] };
    if (body === "") return this.#drawn(number, "This page has no text, so it comes as an image", text);
    const images = await this.pictures.imagesOn(number, MAX_IMAGES_PER_PAGE + 1);
    if (images.size > MAX_IMAGES_PER_PAGE) {
      return this.#drawn(number, `This page has over ${MAX_IMAGES_PER_PAGE} images, so it comes whole as one`, text);
    }
    // A logo on every page is shown once.
    const unseen = [...images].filter(([key]) => !this.#seen.has(key));
    const pictures = unseen.map(([key, image]) => ({ ...image, caption: `Image ${this.#seen.add(key).size}` }));
    return { number, text, pictures };
  }
}

async function zoomNote(pdf: Pdf, number: number): Promise<string> {
  const { width, height } = await pageSize(pdf, number);
  return `A picture on page ${number} is shown at under half its size. To zoom in, pass one page and region [left, top, width, height] within ${width}x${height} points.`;
}

/** Says what is not shown of an XFA form. */
async function xfaNotes(pdf: Pdf): Promise<string[]> {
  if (pdf.isPureXfa) return ["This is an XFA form. Its fields' values are in brackets, and its scripts were not run."];
  const { info } = await pdf.getMetadata().catch(() => ({ info: {} }));
  const hasForm = "IsXFAPresent" in info && info.IsXFAPresent;
  return hasForm ? ["This PDF also holds an XFA form, which is not shown. Its ordinary pages and fields are."] : [];
}

/** Joins the pages, and draws as many of their pictures as one result has room for. */
async function joinPages(pages: PageContent[], pdf: Pdf): Promise<ConvertedText> {
  const output = new TextWithFigures();
  const notes: string[] = [];
  let picturesLeft = pages.reduce((sum, { pictures }) => sum + pictures.length, 0);
  let room = MAX_IMAGE_BYTES;
  for (const { number, text, pictures } of pages) {
    output.addHeading(pageHeading(number, pdf));
    if (text) output.add(text);
    for (const { caption, isPhoto, draw } of pictures) {
      const hasRoom = room >= MIN_ROOM_BYTES;
      const share = bytesPerImage(room, picturesLeft--);
      const drawing = hasRoom ? await draw() : undefined;
      const image = drawing && (await fitPixels(drawing.pixels, share, isPhoto));
      if (image && isUnderHalf(image, drawing.fullSide)) notes[0] ??= await zoomNote(pdf, number);
      room -= image ? imageBytes(image) : 0;
      if (hasRoom && !image) output.add(`[${caption}, but it is damaged or too large to draw]`);
      else output.addFigure(`[${caption}]`, `page ${number}`, image);
    }
  }
  return output.finish("pdf", [...notes, ...(await xfaNotes(pdf))]);
}

/** The attachments come as names, since only the server knows which of them `--deny` hides. */
export function convertPdf(job: Job, options: PagesRequest): Promise<ConvertedText & { attachments: string[] }> {
  return withPdf(job, async (pdf, bytes) => {
    const numbers = options.asOutline ? [] : await pagesToRead(pdf, options.pages, job.shown);
    const attachments = [...(await findAttachments(pdf, numbers)).values()];
    if (options.asOutline) return { ...(await bookmarkOutline(pdf)), attachments };
    const pictures = new Pictures(bytes);
    try {
      const pages = await new PageReader(pdf, pictures, job).read(numbers, options);
      return { ...(await joinPages(pages, pdf)), attachments };
    } finally {
      await pictures.close();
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
  return withPdf(job, async (pdf) => {
    const pages: string[] = [];
    let hasText = false;
    for (let number = first; number <= pdf.numPages && (number === first || Date.now() < until); number++) {
      const { text } = await pageText(pdf, number).catch(() => ({ text: DAMAGED_PAGE }));
      hasText ||= text !== "" && text !== DAMAGED_PAGE;
      pages.push(`${pageHeading(number, pdf)}\n${text && `${text}\n`}`);
    }
    return { pages, count: pdf.numPages, hasText };
  });
}
