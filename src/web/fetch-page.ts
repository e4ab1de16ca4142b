import { ToolError } from "../errors.ts";
import { schemeOf } from "../files/paths.ts";
import { readByStructure } from "../read/by-structure.ts";
import { type Content, contentOf } from "../read/convert.ts";
import { withLocation } from "../read/location.ts";
import type { ReadResult } from "../read/result.ts";
import type { Located } from "../read/schemes.ts";
import { show, windowOptions } from "../read/show.ts";
import { mergeRanges } from "../text/ranges.ts";
import { quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { runTask } from "../workspace/run-task.ts";
import type { Section } from "./sections.ts";

export interface PageResult extends ReadResult {
  /** Present when `content` is the sections that match the prompt, and not one run of lines. */
  sections?: { start_line: number; end_line: number }[];
}

function addressFrom(input: string): string {
  const url = input.trim();
  const address = /^[\w-]+(\.[\w-]+)+(:\d+)?([/?]|$)/.test(url) ? `https://${url}` : url;
  if (!/^(https?|issue|pr)$/.test(schemeOf(address) ?? "")) {
    throw new ToolError("invalid_arguments", `${quoted(input)} is no http or https URL. For a file, use read_file.`);
  }
  // In a pasted URL, an ending such as John_3:16 is not a line number. A final # stops it being read as one.
  return /^http.*:\d+$/i.test(address) ? `${address}#` : address;
}

function matchingSections({ text: { bytes, codec } }: Content, prompt: string, call: Call): Promise<Section[]> {
  const text = codec.decode(bytes.read(codec.bomLength, bytes.size));
  const doing = "Matching the page to the prompt";
  return runTask(call, "web/bestSections", { text, prompt, budget: call.budget }, { doing });
}

function withSections(page: ReadResult, sections: Section[]): PageResult {
  return {
    ...page,
    start_line: sections[0]?.start ?? 0,
    end_line: sections.at(-1)?.end ?? 0,
    next_offset: null,
    next_column: undefined,
    content: sections.map(({ start, end, text }) => `[lines ${start}-${end}]\n${text.trimEnd()}\n`).join("\n"),
    sections: sections.map(({ start, end }) => ({ start_line: start, end_line: end })),
  };
}

/** Runs `web_fetch`. Returns the whole page, or the sections that best match the prompt if the page is over budget. */
export function fetchPage({ url, prompt }: { url: string; prompt?: string }, call: Call): Promise<PageResult> {
  return withLocation(addressFrom(url), call, async (located) => {
    const content = await contentOf(located as Located, {}, call).catch((error) => {
      if (!(error instanceof ToolError && error.code === "invalid_arguments")) throw error;
      throw error.within("Use read_file for this URL");
    });
    const { ranges, mode } = content.selector;
    if (ranges || mode) call.ignore(["prompt"], "the URL's selector chooses the lines");
    const structured = mode && (await readByStructure(content, { context_before: 0, context_after: 0 }, call));
    if (structured) return structured;
    const asked = ranges ? mergeRanges(ranges) : [{ start: 1, end: Number.POSITIVE_INFINITY }];
    const page = await show(content, asked, windowOptions(content, { style: "raw" }, call), call);
    if (!page.truncated || !prompt || ranges) return page;
    const sections = await matchingSections(content, prompt, call);
    if (sections.length > 0) return withSections(page, sections);
    page.notes.push("The page is over budget and no part of it matches the prompt, so this is its start.");
    return page;
  });
}
