import { extractOutline } from "unpdf";
import { clip } from "../../text/characters.ts";
import { listed } from "../../text/wording.ts";
import { bytesOf, MOST_IMAGE_BYTES, shareOf } from "../figures.ts";
import type { ConversionRequest, ConvertedText } from "../format.ts";
import { IllustratedText } from "../illustrated-text.ts";
import { fitPixels } from "../image/fit.ts";
import type { Pixels } from "../image/pixels.ts";
import { type Job, wholeOf } from "../job.ts";
import { openPdf, type Pdf } from "./library.ts";
import { choosePages, MOST_PAGES_UNASKED, pagesError } from "./pages.ts";
import { Pictures } from "./pictures.ts";
import { annotationLines, pageText } from "./text.ts";

type Options = Omit<ConversionRequest, "suffix">;

interface Picture {
  caption: string;
  isPhoto?: boolean;
  /** Called only if the result still has room. Undefined if it cannot be drawn. */
  draw(): Pixels | undefined | Promise<Pixels | undefined>;
}

interface PageContent {
  number: number;
  text: string;
  pictures: Picture[];
}

/** More are the tiles of one picture, or too many to tell apart, so the page is drawn instead. */
const MOST_IMAGES_A_PAGE = 8;
/** With less room than this, a picture would show nothing. */
const LEAST_ROOM_BYTES = 50_000;

async function pagesToRead(pdf: Pdf, asked: string | undefined, shown: string): Promise<number[]> {
  const count = pdf.numPages;
  if (count < 1) throw new Error("it has no pages");
  if (asked !== undefined || count <= MOST_PAGES_UNASKED) return choosePages(asked ?? "1-", count, shown);
  const outline = await extractOutline(pdf).catch(() => []);
  const chapters = (outline.length === 1 ? [...outline, ...(outline[0]?.items ?? [])] : outline)
    .filter(({ targetPageNumber }) => targetPageNumber)
    .map(({ title, targetPageNumber }) => `${clip(title.replace(/\s+/g, " ").trim(), 60)} (page ${targetPageNumber})`);
  const contents = chapters.length > 0 ? ` Its bookmarks: ${listed(chapters, 40)}.` : "";
  throw pagesError(shown, count, `Pass pages, such as "1-10" or "1-3,7": at most 20 a call.${contents}`);
}

class PageReader {
  readonly #seen = new Set<string>();

  constructor(
    readonly pdf: Pdf,
    readonly pictures: Pictures,
  ) {}

  drawn(number: number, caption: string, text = ""): PageContent {
    return { number, text, pictures: [{ caption, draw: () => this.pictures.drawPage(number) }] };
  }

  async read(number: number): Promise<PageContent> {
    const page = await this.pdf.getPage(number);
    const body = await pageText(page);
    const text = [body, ...(await annotationLines(page, body))].filter(Boolean).join("\n");
    page.cleanup();
    if (body === "") return this.drawn(number, "This page has no text, so it comes as an image", text);
    const images = await this.pictures.imagesOn(number, MOST_IMAGES_A_PAGE + 1);
    if (images.length > MOST_IMAGES_A_PAGE) {
      return this.drawn(number, `This page has over ${MOST_IMAGES_A_PAGE} images, so it comes whole as one`, text);
    }
    // A logo on every page is shown once.
    const unseen = images.filter(({ key }) => !this.#seen.has(key));
    const pictures = unseen.map((image) => ({ ...image, caption: `Image ${this.#seen.add(image.key).size}` }));
    return { number, text, pictures };
  }
}

async function compose(pages: PageContent[], count: number): Promise<ConvertedText> {
  const output = new IllustratedText();
  let picturesLeft = pages.reduce((sum, { pictures }) => sum + pictures.length, 0);
  let room = MOST_IMAGE_BYTES;
  for (const { number, text, pictures } of pages) {
    output.addHeading(`## Page ${number} of ${count}`);
    if (text) output.add(text);
    for (const { caption, isPhoto, draw } of pictures) {
      const hasRoom = room >= LEAST_ROOM_BYTES;
      const share = shareOf(room, picturesLeft--);
      const pixels = hasRoom ? await draw() : undefined;
      const image = pixels && (await fitPixels(pixels, share, isPhoto));
      room -= image ? bytesOf(image) : 0;
      if (hasRoom && !image) output.add(`[${caption}, but it is damaged or too large to draw]`);
      else output.addFigure(caption, `page ${number}`, image);
    }
  }
  return output.finish("pdf");
}

export async function convertPdf(job: Job, { pages: asked, asPictures }: Options): Promise<ConvertedText> {
  const bytes = wholeOf(job.bytes);
  const pdf = await openPdf(bytes, job);
  const reader = new PageReader(pdf, new Pictures(bytes));
  try {
    const numbers = await pagesToRead(pdf, asked, job.shown);
    const pages: PageContent[] = [];
    const failures: unknown[] = [];
    for (const number of numbers) {
      job.progress(pages.length, numbers.length);
      try {
        pages.push(asPictures ? reader.drawn(number, "The page as an image") : await reader.read(number));
      } catch (error) {
        if (failures.push(error) === numbers.length) throw error;
        pages.push({ number, text: "[This page is damaged and cannot be read]", pictures: [] });
      }
    }
    return await compose(pages, pdf.numPages);
  } finally {
    await reader.pictures.close();
    await pdf.loadingTask.destroy();
  }
}
