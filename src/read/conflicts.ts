import { clip } from "../text/characters.ts";
import { readLines } from "../text/line-reader.ts";
import type { LineRange } from "../text/ranges.ts";
import { counted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Content } from "./convert.ts";
import { type DigestRow, pageOf, pageResult, rangesOf } from "./digest.ts";
import type { ReadRequest } from "./read.ts";
import type { ReadResult } from "./result.ts";

/** Git's markers are seven long, or longer by `conflict-marker-size` or in a conflict within a conflict. */
const MARKER = /^(?:(<{7,}|\|{7,}|>{7,})(?:[ \t](.*))?|(={7,})[ \t]*)$/;
const LABEL_LENGTH = 80;

interface Side {
  /** The line of the marker before it. */
  opened: number;
  label: string;
}

interface Block {
  markerLength: number;
  ours: Side;
  base?: Side;
  theirs?: Side;
}

function sideInWords(name: string, { opened, label }: Side, closed: number): string {
  return `${name} ${counted(closed - opened - 1, "line")}${label && ` (${label})`}`;
}

function blockInWords({ ours, base }: Block, theirs: Side, { start, end }: LineRange): string {
  const sides = [
    sideInWords("ours", ours, (base ?? theirs).opened),
    base && sideInWords("base", base, theirs.opened),
    sideInWords("theirs", theirs, end),
  ];
  return `conflict at lines ${start}-${end}: ${sides.filter(Boolean).join(", ")}`;
}

/** Takes a file's lines in order, and makes a row of each complete block. */
class Finder {
  readonly rows: DigestRow[] = [];
  lineCount = 0;
  #block: Block | undefined;

  add(text: string): void {
    const line = ++this.lineCount;
    const match = MARKER.exec(text);
    if (!match) return;
    const marker = match[1] ?? match[3] ?? "";
    const side = { opened: line, label: clip(match[2]?.trim() ?? "", LABEL_LENGTH) };
    const block = this.#block;
    if (marker[0] === "<" && (!block || marker.length <= block.markerLength)) {
      this.#block = { markerLength: marker.length, ours: side };
    }
    if (marker.length !== block?.markerLength) return;
    if (marker[0] === "|" && !block.theirs) block.base ??= side;
    if (marker[0] === "=") block.theirs ??= side;
    if (marker[0] !== ">") return;
    this.#block = undefined;
    if (!block.theirs) return;
    const range = { start: block.ours.opened, end: line };
    this.rows.push({ line: range.start, text: blockInWords(block, { ...block.theirs, label: side.label }, range) });
  }
}

export async function readConflicts(content: Content, asked: ReadRequest, call: Call): Promise<ReadResult> {
  const { bytes, codec } = content.text;
  const finder = new Finder();
  const options = { skip: 0, keep: 1000, measure: true, pace: call.pace };
  for await (const lines of readLines(bytes, codec, codec.bomLength, options)) {
    for (const { text } of lines) finder.add(text);
  }
  const { rows, lineCount: total } = finder;
  const page = pageOf(rows, rangesOf(content, asked, total), { total, limit: asked.limit, budget: call.budget });
  const result = await pageResult("conflicts", content, page, call);
  result.notes.push(`The file has ${rows.length > 0 ? counted(rows.length, "merge conflict") : "no merge conflicts"}.`);
  return { ...result, total_lines: total };
}
