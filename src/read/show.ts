import { imagesWithin } from "../formats/figures.ts";
import type { Kind } from "../formats/format.ts";
import { codecFor, HEAD_BYTES } from "../text/encoding.ts";
import { formatRanges, type LineRange } from "../text/ranges.ts";
import type { Style } from "../text/styles.ts";
import type { TextSource } from "../text/text-source.ts";
import { readWindow, type TextWindow, type WindowOptions } from "../text/window.ts";
import { counted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { NO_LINES, type Sighting } from "../workspace/session/seen.ts";
import type { Content } from "./convert.ts";
import { LAYOUT, type ReadResult } from "./result.ts";
import { Whitespace } from "./whitespace.ts";

/** Room for the mark between two ranges. */
const GAP_BYTES = 4;

export function windowOptions(content: Content, asked: { style?: Style; column?: number }, call: Call): WindowOptions {
  let style = content.selector.raw ? "raw" : (asked.style ?? call.workspace.settings.style);
  // Converted text has no whitespace of the file's own to make visible.
  if (style === "visible" && content.kind !== "text") style = "plain";
  return { style, column: asked.column || 1, budget: call.budget, pace: call.pace };
}

/** A listing, a query's rows or some of a PDF's pages are not all that a file holds, even if read to their end. */
const WHOLE_CONVERSIONS: Kind[] = ["text", "notebook", "document", "image"];

/** Makes this the last file, and records what the caller has now seen of it. */
export function rememberRead(content: Content, sighting: Sighting, call: Call): void {
  const { resource, origin: path, inner, kind, text, asDocument } = content;
  const { session, workspace } = call;
  const { revision, file } = resource;
  call.remember(() => {
    session.lastFile = { path, inner, asDocument };
    // The file can be edited, but these are not its lines.
    if (asDocument || workspace.settings.singleCall) return;
    const bytes = file?.bytes.whole;
    const isOwnText = text.bytes === file?.bytes;
    const version = { revision, bytes, codec: isOwnText || !bytes ? text.codec : codecFor(bytes) };
    if (isOwnText) session.seen.add(path, version, sighting);
    else if (inner === "" && WHOLE_CONVERSIONS.includes(kind))
      session.seen.addConverted(path, version, { revision, bytes: text.bytes.whole, codec: text.codec }, sighting);
    else session.seen.add(path, version, NO_LINES);
    if (bytes && (kind === "text" || kind === "notebook")) workspace.history.hold(path, revision, bytes);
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
  if (kind === "text" && text.codec.hasEarlyNul(text.bytes.read(0, HEAD_BYTES)) && window.content.includes("^@")) {
    notes.push("^@ marks a NUL. To match one, write \\u0000.");
  }
  const { whole } = text.bytes;
  if (kind === "text" && window.content.includes("\ufffd") && !(whole && text.codec.isValid(whole))) {
    notes.push(text.codec.invalidBytesNote());
  }
  return notes;
}

/**
 * Formats the lines that fit the budget, and records that the caller has seen them. An `excerpt` has parts of the
 * same lines to show in their place, which does not count as seeing them.
 */
export async function show(
  content: Content,
  ranges: LineRange[],
  options: WindowOptions,
  call: Call,
  excerpt?: TextSource,
): Promise<ReadResult> {
  const { resource, kind, figures = [], origin, inner, selector, text } = content;
  const whitespace = call.forModel && options.style === "plain" && kind === "text" ? new Whitespace() : undefined;
  const budget = call.forModel
    ? Math.max(options.budget / 2, options.budget - GAP_BYTES * (ranges.length - 1))
    : options.budget;
  const window = await readWindow(excerpt ?? text, ranges, { ...options, budget, onLine: whitespace?.add });
  const unseen = whitespace?.describe(text.codec.decode(text.bytes.read(0, HEAD_BYTES)), window.content);
  const { shown, rest } = window;
  if (excerpt) window.totalLines = await text.totalLines(call.pace);
  rememberRead(content, excerpt ? NO_LINES : { by: "read", lines: shown, cuts: window.cuts }, call);
  // Images come with the lines that stand for them, so that paging sends each only once.
  const pictures = imagesWithin(
    figures,
    shown,
    kind === "pdf" || kind === "image" ? "Ask for those pages alone." : "Read from that line to get them.",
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
    notes: [...content.notes, ...pictures.notes, ...windowNotes(content, window), ...(unseen?.notes ?? [])],
    [LAYOUT]: { shown, traits: unseen?.traits ?? [], isComplete: rest.length === 0 },
  };
}
