import { linesThatMayDiffer } from "../edit/moved-lines.ts";
import { imagesWithin } from "../formats/figures.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import { formatRanges, type LineRange } from "../text/ranges.ts";
import type { Style } from "../text/styles.ts";
import { readWindow, type TextWindow, type WindowOptions } from "../text/window.ts";
import { counted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Content } from "./convert.ts";
import type { ReadResult } from "./result.ts";

export function windowOptions(content: Content, asked: { style?: Style; column?: number }, call: Call): WindowOptions {
  let style = content.selector.raw ? "raw" : (asked.style ?? call.workspace.settings.style);
  // Converted text has no whitespace of the file's own to make visible.
  if (style === "visible" && content.kind !== "text") style = "plain";
  return { style, column: asked.column || 1, budget: call.budget, pace: call.pace };
}

/** Makes this the last file, and its revision the remembered one. */
export function rememberRead(content: Content, seen: { shown: LineRange[]; whole: boolean }, call: Call): void {
  const { resource, origin: path, inner, text } = content;
  const { session, history } = call.workspace;
  const { revision, file } = resource;
  // Only a file's own lines have numbers that an edit can use.
  const shown = file && text.bytes === file.bytes ? seen.shown : [];
  call.remember(() => {
    const bytes = file?.bytes.whole;
    session.lastFile = { path, inner };
    session.saw(path, {
      revision,
      shown,
      whole: seen.whole && inner === "",
      movedSince: (older) => linesThatMayDiffer(history.contentOf(path, older), bytes, text.codec),
    });
    if (bytes && content.kind === "text") history.hold(path, revision, bytes);
  });
}

function windowNotes({ text, kind }: Content, window: TextWindow): string[] {
  const notes: string[] = [];
  if (window.shown.length === 0) {
    const total = window.totalLines;
    notes.push(total ? `That is past the end: the file has ${counted(total, "line")}.` : "The file is empty.");
  }
  if (window.totalLines === 1 && /\r[^\n]/.test(text.codec.decode(text.bytes.read(0, HEAD_BYTES)))) {
    notes.push("Its lines end in CR alone, so it counts as one line. To match across them, write \\r.");
  }
  const { whole } = text.bytes;
  if (kind === "text" && window.content.includes("\ufffd") && !(whole && text.codec.isValid(whole))) {
    notes.push(
      `Bytes that are not valid ${text.codec.name} show as \ufffd. If the file has another encoding, pass encoding, such as "windows-1252" or "shift_jis".`,
    );
  }
  return notes;
}

/** The end of every read: window, render, remember. */
export async function show(
  content: Content,
  ranges: LineRange[],
  options: WindowOptions,
  call: Call,
): Promise<ReadResult> {
  const { resource, kind, figures = [], origin, inner, selector } = content;
  const window = await readWindow(content.text, ranges, options);
  const { shown, rest } = window;
  rememberRead(content, window, call);
  // Images come with the lines that stand for them, so that paging sends each only once.
  const pictures = imagesWithin(
    figures,
    shown,
    kind === "pdf" ? "Ask for those pages alone." : "Read from that line to get them.",
  );
  return {
    path: origin + inner,
    kind,
    revision: resource.revision,
    start_line: shown[0]?.start ?? 0,
    end_line: shown.at(-1)?.end ?? 0,
    total_lines: window.totalLines,
    next_offset: window.nextOffset,
    next_column: window.nextColumn,
    next_ranges: selector.ranges && (rest[0]?.start ?? 0) > 0 ? formatRanges(rest) : undefined,
    truncated: rest.length > 0 || undefined,
    content: window.content,
    images: pictures.images,
    notes: [...content.notes, ...pictures.notes, ...windowNotes(content, window)],
  };
}
