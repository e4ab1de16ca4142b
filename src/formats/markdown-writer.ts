// The Markdown that every converter writes. It is for a model to read, so only what would break a table is escaped.

import { LIMITS } from "../limits.ts";
import type { ConvertedText } from "./format.ts";
import { tooLarge } from "./job.ts";
import { parenthesize } from "./mathml.ts";

export interface TextStyle {
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
  superscript?: boolean;
  subscript?: boolean;
  link?: string;
}

export interface TextRun extends TextStyle {
  text: string;
}

export interface MarkdownBlock {
  text: string;
  /** Adjacent list items are joined with no blank line. Adjacent lines of code share one fence. */
  type?: "item" | "code";
  /** Set, if only to "", for code that is whole and so has a fence of its own. */
  language?: string;
}

const DELIMITERS = [
  ["strike", "~~"],
  ["bold", "**"],
  ["italic", "*"],
  ["code", "`"],
] as const;
/** In a table wider than this, short rows are not padded, since padding could multiply the size of a sparse sheet. */
const MAX_PADDED_COLUMNS = 64;
const WRAP_AT = LIMITS.line_characters - 100;

/** Groups neighbours that have the same key. */
function groupAdjacent<T>(items: T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups: [T, ...T[]][] = [];
  for (const item of items) {
    const group = groups.at(-1);
    if (group && keyOf(group[0]) === keyOf(item)) group.push(item);
    else groups.push([item]);
  }
  return groups;
}

/**
 * Writes digits and signs as superscript characters, so that 10² does not become 102. Words, such as the "th" of 4th,
 * stay as they are.
 */
export function toSuperscript(text: string): string {
  if (/\p{L}{2}|\[\^/u.test(text)) return text;
  return text.replace(/[\d+−-]/g, (sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻".charAt("0123456789+−-".indexOf(sign)));
}

/**
 * Writes a superscript or subscript on one line. Most subscripts become plain text, since people search for H2O. Where
 * that would change the meaning, a sign is added: 101₂ becomes 101_2, and 2ⁿ becomes 2^n.
 */
function renderScript({ text, superscript, subscript }: TextRun, previous: TextRun | undefined): string {
  if (!superscript && !subscript) return text;
  const followsNumber = /\d/.test(previous?.text.at(-1) ?? "");
  if (subscript && followsNumber && !previous?.subscript && /^\d/.test(text)) return `_${parenthesize(text)}`;
  if (!superscript) return text;
  const isFormula = /^(?=.*\p{L})(?!.*\p{L}{2})[\p{L}\d+−-]{1,20}$/u.test(text);
  return isFormula && !previous?.superscript ? `^${parenthesize(text)}` : toSuperscript(text);
}

/** Wraps text in delimiters. Leading and trailing whitespace stays outside them, as Markdown requires. */
function enclose(text: string, open: string, close: string): string {
  const core = text.trim();
  if (core === "") return text;
  const start = text.length - text.trimStart().length;
  return text.slice(0, start) + open + core + close + text.slice(start + core.length);
}

function renderStyles(runs: TextRun[], depth = 0): string {
  const [mark, delimiter = ""] = DELIMITERS[depth] ?? [];
  if (!mark) {
    return runs.map((run, index) => renderScript(run, runs[index - 1])).join("");
  }
  return groupAdjacent(runs, (run) => !!run[mark])
    .map((group) => {
      const text = renderStyles(group, depth + 1);
      if (!group[0][mark]) return text;
      return mark === "code" && text.includes("`") ? enclose(text, "`` ", " ``") : enclose(text, delimiter, delimiter);
    })
    .join("");
}

export function plain(runs: TextRun[]): string {
  return runs.map(({ text }) => text).join("");
}

/**
 * Renders runs as inline Markdown. Word processors split text into runs anywhere, so adjacent runs of one style are
 * joined first.
 */
export function inline(runs: TextRun[]): string {
  const written = runs.filter(({ text }) => text !== "");
  const pieces = groupAdjacent(written, ({ link }) => link).map((group) => {
    const [{ link }, text] = [group[0], renderStyles(group)];
    return link && plain(group).trim() !== link ? enclose(text, "[", `](${link})`) : text;
  });
  return pieces.join("").trim();
}

export function oneLine(text: string | null | undefined): string {
  return (text ?? "").replace(/\s+/g, " ").trim();
}

type Optional = string | false | null | undefined;

/** Joins paragraphs with blank lines, skipping the missing ones. */
export function joinParagraphs(parts: Optional[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Joins short fields on one line with ` | `, skipping the missing ones. */
export function joinFields(parts: Optional[]): string {
  return parts.flatMap((part) => (part ? oneLine(part) : [])).join(" | ");
}

export function paragraph(text: string): MarkdownBlock[] {
  return text.trim() === "" ? [] : [{ text }];
}

export function heading(level: number, runs: TextRun[]): MarkdownBlock[] {
  const text = oneLine(inline(runs.map((run) => ({ ...run, bold: false, italic: false }))));
  return text ? [{ text: `${"#".repeat(Math.min(6, Math.max(1, level)))} ${text}` }] : [];
}

export function listItem(depth: number, marker: string, text: string): MarkdownBlock[] {
  if (text.trim() === "") return [];
  const indent = "    ".repeat(Math.min(depth, 12));
  return [
    { text: `${indent}${marker} ${text.replaceAll("\n", `\n${indent}    `).replace(/^ +$/gm, "")}`, type: "item" },
  ];
}

export function quote(blocks: MarkdownBlock[]): MarkdownBlock[] {
  return blocks.length > 0 ? [{ text: joinBlocks(blocks).replace(/^/gm, "> ") }] : [];
}

export function picture(description: string | undefined, path: string | undefined): string {
  const text = oneLine(description);
  return text || path ? `![${text}](${path ?? ""})` : "";
}

export function footnote(label: string, blocks: MarkdownBlock[]): MarkdownBlock {
  return { text: `[^${label}]: ${joinBlocks(blocks).trim().replace(/\n+/g, "\n    ")}`, type: "item" };
}

export function tableRow(cells: string[]): string {
  const escaped = cells.map((cell) => cell.replaceAll("|", "\\|").replace(/\r\n?|\n/g, "<br>"));
  return `| ${escaped.join(" | ")} |`;
}

export function tableRule(columns: number): string {
  return `|${" --- |".repeat(columns)}`;
}

export function cellText(blocks: MarkdownBlock[]): string {
  return blocks.map(({ text }) => text.trim()).join("\n");
}

/** The first row is the header. Rows may be sparse arrays. */
export function table(rows: Iterable<(string | undefined)[]>, columns: number): MarkdownBlock[] {
  const lines: string[] = [];
  let size = 0;
  for (const row of rows) {
    if (!row.some(Boolean)) continue;
    const length = lines.length === 0 || columns <= MAX_PADDED_COLUMNS ? columns : row.length;
    const line = tableRow(Array.from({ length }, (_, index) => row[index] ?? ""));
    size += line.length;
    if (size > LIMITS.document_bytes) throw tooLarge("As text, one table of the document");
    if (lines.push(line) === 1) lines.push(tableRule(columns));
  }
  return paragraph(lines.join("\n"));
}

/**
 * Renders a table whose cells hold blocks. A table with a single cell is only a frame, so its content is returned
 * alone.
 */
export function tableOfBlocks(rows: MarkdownBlock[][][]): MarkdownBlock[] {
  const columns = rows.reduce((max, row) => Math.max(max, row.length), 0);
  if (rows.length === 1 && columns === 1) return rows.flat(2);
  return table(
    rows.map((row) => row.map(cellText)),
    columns,
  );
}

/** Returns a merged cell, followed by an empty cell for each further column that it spans. */
export function expandSpan(cell: MarkdownBlock[], span: string | undefined): MarkdownBlock[][] {
  return [cell, ...Array.from({ length: Math.min(MAX_PADDED_COLUMNS, Number(span) || 1) - 1 }, () => [])];
}

/**
 * A read truncates very long lines, so a long paragraph is wrapped at spaces. That does not change its meaning in
 * Markdown.
 */
function wrapLine(line: string): string {
  if (line.startsWith("|")) return line;
  const parts: string[] = [];
  let start = 0;
  while (line.length - start > WRAP_AT) {
    const stretch = line.slice(start, start + WRAP_AT);
    const end = Math.max(stretch.lastIndexOf(" "), stretch.lastIndexOf("。")) + 1;
    if (end === 0) break;
    parts.push(stretch.slice(0, end).trimEnd());
    start += end;
  }
  return [...parts, line.slice(start)].join("\n");
}

/** A code block whose fence is longer than any run of backticks in it. */
export function fenced(code: string, language = ""): string {
  const longest = (code.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}

/** Blocks are joined by blank lines, but `inListItem` has a nested list follow its line directly. */
export function joinBlocks(blocks: MarkdownBlock[], inListItem = false): string {
  return groupAdjacent(blocks, (block) => (block.language === undefined && block.type) || block)
    .map((group, index) => {
      const [{ type, language }] = group;
      const text = group.map((block) => block.text).join("\n");
      const gap = index === 0 ? "" : inListItem && type === "item" ? "\n" : "\n\n";
      return gap + (type === "code" ? fenced(text, language) : text.split("\n").map(wrapLine).join("\n"));
    })
    .join("");
}

/** Soft hyphens and word joiners only guide typesetting, and would split words for a model. */
const INVISIBLE = /[\u00ad\u2060\ufeff]/g;

export const HAS_TRACKED_CHANGES = "It has tracked changes, which are shown as if all had been accepted.";

/** Joins blocks into the final text of a document. */
export function documentFromBlocks(blocks: MarkdownBlock[], notes: string[] = []): ConvertedText {
  const text = joinBlocks(blocks).replace(INVISIBLE, "").replace(/\r\n?/g, "\n") || "[The document has no text]";
  return { kind: "document", text: Buffer.from(`${text}\n`), notes };
}
