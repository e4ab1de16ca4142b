import { ToolError } from "../errors.ts";
import { schemeOf } from "../files/paths.ts";
import { type Content, contentOf } from "../read/convert.ts";
import { requireFile, withLocation } from "../read/location.ts";
import { readContent } from "../read/read.ts";
import type { Reading } from "../read/result.ts";
import { WEB_SCHEMES } from "../read/schemes.ts";
import { type ShowOptions, showLines } from "../read/show.ts";
import { mergeRanges } from "../text/ranges.ts";
import { quoted } from "../text/wording.ts";
import { parseAddress, splitSelector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { runTask } from "../workspace/run-task.ts";
import type { Section } from "./sections.ts";

export interface PageResult extends Reading {
  /** Present when `content` is the sections that match the prompt, and not one run of lines. */
  sections?: { start_line: number; end_line: number }[];
}

function addressFrom(input: string): string {
  const url = input.trim();
  const address = /^[\w-]+(\.[\w-]+)+(:\d+)?([/?]|$)/.test(url) ? `https://${url}` : url;
  const scheme = schemeOf(address) ?? "";
  if (!WEB_SCHEMES.includes(scheme)) {
    throw new ToolError("invalid_arguments", `${quoted(input)} is no http or https URL. For a file, use read_file.`);
  }
  // In a pasted URL, an ending such as John_3:16 is not a line number. A final # stops it being read as one.
  const [, selector] = splitSelector(address);
  return scheme.startsWith("http") && /:\d+$/.test(selector) ? `${address}#` : address;
}

function matchingSections({ text: { bytes, codec } }: Content, prompt: string, call: Call): Promise<Section[]> {
  const text = codec.decode(bytes.read(codec.bomLength, bytes.size));
  const doing = "Matching the page to the prompt";
  return runTask(call, "web/bestSections", { text, prompt, budget: call.budget }, { doing });
}

function withSections(page: Reading, sections: Section[]): PageResult {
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
export function fetchPage(
  { url, prompt }: { url: string; prompt?: string },
  options: ShowOptions,
  call: Call,
): Promise<PageResult> {
  return withLocation(parseAddress(addressFrom(url), call.workspace.roots), call, async (located) => {
    const content = await contentOf(requireFile(located, call), {}, call).catch((error) => {
      if (!(error instanceof ToolError && error.code === "invalid_arguments")) throw error;
      throw error.within("Use read_file for this URL");
    });
    const { ranges, mode } = content.selector;
    if (ranges || mode) call.ignore(["prompt"], "the URL's selector chooses the lines");
    if (mode) return readContent(content, options, call);
    const asked = ranges ? mergeRanges(ranges) : [{ start: 1, end: Number.POSITIVE_INFINITY }];
    const { layout, ...page } = await showLines(content, asked, { style: "raw" }, call);
    if (!page.truncated || !prompt || ranges) return page;
    const sections = await matchingSections(content, prompt, call);
    if (sections.length > 0) return withSections(page, sections);
    page.notes.push("The page is over budget and no part of it matches the prompt, so this is its start.");
    return page;
  });
}
