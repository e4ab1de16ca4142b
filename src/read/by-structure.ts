// TEMPORARY: use readContent in read.ts, with showOptionsFor, presentRead and reportRead in tools/core/read-tools.ts
import { formatSelector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import type { Content } from "./convert.ts";
import { type ReadRequest, readContent } from "./read.ts";
import type { ReadResult } from "./result.ts";

export async function readByStructure(content: Content, request: ReadRequest, call: Call): Promise<ReadResult> {
  const { selector, layout, elided, ...result } = await readContent(content, request, call);
  if (!elided) return result;
  const words = elided.kind === "outline" ? "Read the folded lines with" : "Read them with";
  return { ...result, content: `${result.content}\n${words} ${elided.name}${formatSelector(elided)}` };
}
