// Converts a Jupyter notebook, of version 3 or 4, to its cells' sources and outputs.
import { stripVTControlCharacters } from "node:util";
import { firstCharacters } from "../text/characters.ts";
import { counted } from "../text/wording.ts";
import { bytesPerImage, MAX_IMAGE_BYTES, TextWithFigures } from "./figures.ts";
import type { ConvertedText } from "./format.ts";
import { htmlToMarkdown } from "./html-blocks.ts";
import { fitImage } from "./image/image.ts";
import { damaged, type Job, readAll } from "./job.ts";

type Multiline = string | string[];
/** Data by MIME type. Version 3 keeps it in the output itself, under short names. */
type MimeBundle = Record<string, unknown>;

interface StoredOutput extends MimeBundle {
  output_type?: string;
  data?: MimeBundle;
  text?: Multiline;
  name?: string;
  stream?: string;
  ename?: string;
  evalue?: string;
  traceback?: string[];
}

interface NotebookCell {
  cell_type?: string;
  id?: string;
  source?: Multiline;
  outputs?: StoredOutput[];
  attachments?: Record<string, MimeBundle>;
  /** Version 3: a code cell's source, and a heading's depth. */
  input?: Multiline;
  level?: number;
}

interface StoredNotebook {
  nbformat?: unknown;
  cells?: NotebookCell[];
  worksheets?: { cells?: NotebookCell[] }[];
}

type CellOutput = { label: string; text: string } | { label: string; base64: string };

const MAX_OUTPUT_CHARACTERS = 3000;
const MAX_OUTPUT_LINES = 60;
const MAX_TEXT_OUTPUTS = 12;
/** Every plot is decoded, so their number is limited to keep the conversion within its timeout. */
const MAX_PLOTS = 200;
const IMAGE_KEYS = ["image/png", "image/jpeg", "image/gif", "image/webp", "png", "jpeg"];

function joinLines(value: unknown): string {
  const text = Array.isArray(value) ? value.join("") : typeof value === "string" ? value : "";
  return text.replaceAll("\r\n", "\n");
}

/** Removes colour codes and control characters, and keeps only the last state of a progress bar. */
function renderTerminalText(text: string): string {
  const lines = stripVTControlCharacters(text).split("\n");
  const visible = lines.map((line) => line.split("\r").findLast(Boolean) ?? "");
  return visible
    .join("\n")
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .trimEnd();
}

/** Keeps the start and the end of a long output. The end matters because a traceback names its error there. */
function truncateMiddle(text: string): string {
  const [characters, lines] = [MAX_OUTPUT_CHARACTERS / 2, MAX_OUTPUT_LINES / 2];
  const head = firstCharacters(text, characters).split("\n").slice(0, lines).join("\n");
  const tail = text.slice(-characters).split("\n").slice(-lines).join("\n").toWellFormed();
  const omitted = text.length - head.length - tail.length;
  return omitted > 100 ? `${head}\n[… ${omitted} characters of output left out; :raw has them]\n${tail}` : text;
}

function bundleText(bundle: MimeBundle): string {
  const plain = joinLines(bundle["text/plain"] ?? bundle.text);
  // Plain text such as <IPython.core.display.HTML object> says nothing, so a richer type is used in its place.
  if (plain && !/^<[^\n]*>$/.test(plain.trim())) return plain;
  const html = joinLines(bundle["text/html"] ?? bundle.html);
  const json = bundle["application/json"];
  return (
    joinLines(bundle["text/markdown"] ?? bundle["text/latex"] ?? bundle.latex) ||
    htmlToMarkdown(html) ||
    (json === undefined ? plain : JSON.stringify(json)) ||
    `(${Object.keys(bundle).join(", ")}: not shown)`
  );
}

function bundleOutput(label: string, bundle: MimeBundle): CellOutput {
  const key = IMAGE_KEYS.find((each) => bundle[each]);
  return key ? { label, base64: joinLines(bundle[key]) } : { label, text: bundleText(bundle) };
}

function cellOutput(output: StoredOutput): CellOutput {
  const { output_type: type, ename, evalue, traceback = [] } = output;
  if (type === "stream") return { label: output.name ?? output.stream ?? "stdout", text: joinLines(output.text) };
  if (type !== "error" && type !== "pyerr") return bundleOutput("output", output.data ?? output);
  const trace = renderTerminalText(traceback.join("\n"));
  const summary = `${ename}: ${evalue}`;
  return { label: "error", text: trace.includes(summary.trim()) ? trace : `${trace}\n${summary}`.trim() };
}

function outputsOf({ outputs = [], attachments }: NotebookCell): CellOutput[] {
  const parts = Object.entries(attachments ?? {}).map(([name, bundle]) => bundleOutput(`attachment ${name}`, bundle));
  for (const output of outputs ?? []) {
    const [part, before] = [cellOutput(output), parts.at(-1)];
    // A stream is saved as one output per flush, so adjacent pieces are joined.
    const continuesStream = output.output_type === "stream" && before?.label === part.label;
    if (continuesStream && "text" in before && "text" in part) before.text += part.text;
    else parts.push(part);
  }
  return parts;
}

async function cellsText(cells: NotebookCell[]): Promise<ConvertedText> {
  const outputs = cells.map(outputsOf);
  const plotBytes = bytesPerImage(MAX_IMAGE_BYTES, outputs.flat().filter((part) => "base64" in part).length);
  const text = new TextWithFigures();
  let plots = 0;
  const addPlot = async (label: string, base64: string, cell: number): Promise<void> => {
    if (++plots > MAX_PLOTS) return text.add(`[${label}: an image, past the first ${MAX_PLOTS} shown]`);
    const image = await fitImage(Buffer.from(base64, "base64"), plotBytes, "The image").catch(() => undefined);
    if (image) text.addFigure(`[${label}: image ${plots}]`, `cell ${cell}`, image);
    else text.add(`[${label}: an image that is damaged or too large]`);
  };
  for (const [number, { cell_type, id, source, input, level }] of cells.entries()) {
    const isHeading = cell_type === "heading";
    text.addHeading(`# %% [${isHeading ? "markdown" : cell_type}] cell:${number}${id ? ` id:${id}` : ""}`);
    const code = joinLines(source ?? input).replace(/\n$/, "");
    if (code) text.add(isHeading ? `${"#".repeat(Math.min(6, level ?? 1))} ${code}` : code);
    let [texts, omitted] = [0, 0];
    for (const part of outputs[number] ?? []) {
      if ("base64" in part) await addPlot(part.label, part.base64, number);
      else if (++texts <= MAX_TEXT_OUTPUTS || part.label === "error") {
        text.add(`[${part.label}]\n${truncateMiddle(renderTerminalText(part.text))}`.trimEnd());
      } else omitted++;
    }
    if (omitted > 0) text.add(`[… ${counted(omitted, "more output")} left out; :raw has them]`);
  }
  if (cells.length === 0) text.add("[The notebook has no cells]");
  return text.finish("notebook");
}

function storedNotebook({ bytes, shown }: Job): StoredNotebook {
  try {
    return JSON.parse(new TextDecoder().decode(readAll(bytes)));
  } catch (error) {
    throw damaged(shown, `it is not valid JSON (${(error as Error).message})`, `Read ${shown}:raw to see its text.`);
  }
}

/** Returns undefined for JSON that is not a notebook. */
export async function convertNotebook(job: Job): Promise<ConvertedText | undefined> {
  const notebook = storedNotebook(job);
  const cells = notebook.cells ?? notebook.worksheets?.flatMap((sheet) => sheet.cells ?? []);
  if (!Array.isArray(cells) || (!notebook.nbformat && !/\.ipynb$/i.test(job.shown))) return undefined;
  return cellsText(cells);
}
