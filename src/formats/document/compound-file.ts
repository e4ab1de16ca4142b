import { ToolError } from "../../errors.ts";
import { type Job, passwordProtected, wholeOf } from "../job.ts";

const MODERN_TYPES = { WordDocument: "docx", Workbook: "xlsx", "PowerPoint Document": "pptx" };

/** Says what kind of Office file this is, from the names of its streams, and what to do instead. */
export function refuseCompoundFile({ bytes, shown }: Job): never {
  const whole = wholeOf(bytes);
  const hasStream = (name: string): boolean => whole.includes(Buffer.from(name, "utf16le"));
  if (hasStream("EncryptedPackage") || hasStream("EncryptionInfo")) throw passwordProtected(shown);
  const type = Object.entries(MODERN_TYPES).find(([stream]) => hasStream(stream))?.[1];
  if (!type && /\.(docx|xlsx|pptx)$/i.test(shown)) {
    const message = `${shown} is password-protected, or an old binary Office file under a new name. Ask for a plain copy.`;
    throw new ToolError("unreadable", message);
  }
  const message = `${shown} is in the old binary Office format, which is not read. Save it as ${type ? `.${type}` : ".docx, .xlsx or .pptx"}, or as PDF.`;
  throw new ToolError("unsupported", message);
}
