// Reads Office 97-2003 files. Each is a compound file: a small file system, whose streams tell what it holds.
import { CFB } from "@e965/xlsx";
import { ToolError } from "../../errors.ts";
import { once, readAsset } from "../../platform/assets.ts";
import { counted } from "../../text/wording.ts";
import type { Message } from "../email/message.ts";
import type { ConvertedText } from "../format.ts";
import { type Job, passwordProtected, readAll } from "../job.ts";
import { documentFromBlocks, type MarkdownBlock, paragraph } from "../markdown-writer.ts";
import { isCompoundFile } from "../signatures.ts";
import { countSheetDrawings, countSlideObjects } from "./binary-records.ts";
import { readXls } from "./xls.ts";

const ANYDOC_WASM = "node_modules/@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm";
/** Word and Excel keep each embedded object in a folder of its own. */
const OBJECT_FOLDER = /^(ObjectPool\/[^/]+|MBD[0-9A-F]{8})\/$/;

const loadAnydoc = once(async () => {
  const anydoc = await import("@firecrawl/anydoc-wasm");
  anydoc.initSync({ module: readAsset(ANYDOC_WASM) });
  return anydoc;
});

function notShown(count: number, noun: string, plural?: string): MarkdownBlock[] {
  return count > 0 ? [{ text: `[Not shown: ${counted(count, noun, plural)}]` }] : [];
}

function drawingsNotShown(workbook: Buffer, objects: number): MarkdownBlock[] {
  const { charts, pictures, textBoxes } = countSheetDrawings(workbook);
  return [
    ...notShown(charts, "chart"),
    ...notShown(pictures - objects, "picture"),
    ...notShown(textBoxes, "text box", "text boxes"),
  ];
}

async function anydocBlocks({ bytes, shown }: Job, type: "doc" | "ppt"): Promise<MarkdownBlock[]> {
  const anydoc = await loadAnydoc();
  try {
    const text = anydoc.toMarkdownBytes(readAll(bytes), type).trim();
    const { assets } = anydoc.toDocument(readAll(bytes), type);
    const nothing = `[No text came out of this file. If it has some, save it as .${type}x and read that.]`;
    return [...paragraph(text || nothing), ...notShown(assets.length, "picture")];
  } catch (error) {
    const { code, message } = error as { code?: string; message: string };
    if (code === "encrypted") throw passwordProtected(shown);
    if (code === "resourceLimit")
      throw new ToolError("too_large", `${shown} is too large to convert (${message}). Split it.`);
    if (code === "unsupported")
      throw new ToolError("unsupported", `${shown} cannot be read (${message}). Save it as .${type}x.`);
    throw error;
  }
}

/** An Outlook message is a compound file too, and comes with its attachments. */
export async function convertCompoundFile(job: Job): Promise<ConvertedText | Message[]> {
  const whole = readAll(job.bytes);
  if (!isCompoundFile(whole)) throw new Error("it does not begin as an Office 97-2003 file does");
  const container = CFB.read(whole, { type: "buffer" });
  const paths = (container.FullPaths as string[]).map((path) => path.slice(path.indexOf("/") + 1));
  const has = (name: RegExp): boolean => paths.some((path) => name.test(path));
  const streamOf = (name: string): Buffer | undefined => {
    const entry = CFB.find(container, `/${name}`);
    return entry ? Buffer.from(entry.content) : undefined;
  };
  const objectFolders = paths.filter((path) => OBJECT_FOLDER.test(path)).length;
  const finish = (blocks: MarkdownBlock[], objects = objectFolders): ConvertedText =>
    documentFromBlocks([...blocks, ...notShown(objects, "embedded object")]);

  if (has(/^(EncryptedPackage|EncryptionInfo)$/)) throw passwordProtected(job.shown);
  if (has(/^__(substg1|properties_version1)/))
    return [await (await import("../email/outlook.ts")).readOutlook(whole, job)];
  if (has(/^WordDocument$/i)) return finish(await anydocBlocks(job, "doc"));
  const workbook = streamOf("Workbook") ?? streamOf("Book");
  if (workbook) return finish([...readXls(job), ...drawingsNotShown(workbook, objectFolders)]);
  const slides = streamOf("PowerPoint Document");
  if (slides) return finish(await anydocBlocks(job, "ppt"), countSlideObjects(slides));
  const message = `${job.shown} is a compound file, but not one of Word, Excel, PowerPoint or Outlook. Open it with the program that made it.`;
  throw new ToolError("unsupported", message);
}
