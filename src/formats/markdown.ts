// The Markdown that every converter writes. It is for a model to read, so only what would break a table is escaped.
import { LIMITS } from "../limits.ts";
import { tooLarge } from "./job.ts";
import { asTerm } from "./mathml.ts";

export interface Marks {
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
  raised?: boolean;
  lowered?: boolean;
  link?: string;
}

export interface Run extends Marks {
  text: string;
}

export interface Block {
  text: string;
  /** List items follow one another with no blank line, and so do lines of code, inside one fence. */
  type?: "item" | "code";
}

const DELIMITERS = [
  ["strike", "~~"],
  ["bold", "**"],
  ["italic", "*"],
  ["code", "`"],
] as const;
/** Short rows of a wider table are not filled out, which could multiply the size of a sparse sheet. */
const MOST_PADDED_COLUMNS = 64;
const WRAP_AT = LIMITS.line_characters - 100;

/** Groups neighbours that have the same key. */
function stretches<T>(items: T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups: [T, ...T[]][] = [];
  for (const item of items) {
    const group = groups.at(-1);
    if (group && keyOf(group[0]) === keyOf(item)) group.push(item);
    else groups.push([item]);
  }
  return groups;
}

/** So that 10² does not read as 102. Raised letters, as in 4th, read well as they are. */
export function superscript(text: string): string {
  if (/\p{L}{2}|\[\^/u.test(text)) return text;
  return text.replace(/[\d+−-]/g, (sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻".charAt("0123456789+−-".indexOf(sign)));
}

/** H₂O reads well flat, and is searched for so, but 101₂ must not read as 1012, nor 2ⁿ as 2n. */
function shifted({ text, raised, lowered }: Run, previous: Run | undefined): string {
  if (!raised && !lowered) return text;
  const followsNumber = /\d/.test(previous?.text.at(-1) ?? "");
  if (lowered && followsNumber && !previous?.lowered && /^\d/.test(text)) return `_${asTerm(text)}`;
  if (!raised) return text;
  const isFormula = /^(?=.*\p{L})(?!.*\p{L}{2})[\p{L}\d+−-]{1,20}$/u.test(text);
  return isFormula && !previous?.raised ? `^${asTerm(text)}` : superscript(text);
}

/** Markdown wants blanks outside the delimiters. */
function enclose(text: string, open: string, close: string): string {
  const core = text.trim();
  if (core === "") return text;
  const start = text.length - text.trimStart().length;
  return text.slice(0, start) + open + core + close + text.slice(start + core.length);
}

function marked(runs: Run[], depth = 0): string {
  const [mark, delimiter = ""] = DELIMITERS[depth] ?? [];
  if (!mark || runs.every((run) => !run.bold && !run.italic && !run.strike && !run.code)) {
    return runs.map((run, index) => shifted(run, runs[index - 1])).join("");
  }
  return stretches(runs, (run) => !!run[mark])
    .map((group) =>
      group[0][mark] ? enclose(marked(group, depth + 1), delimiter, delimiter) : marked(group, depth + 1),
    )
    .join("");
}

export function plain(runs: Run[]): string {
  return runs.map(({ text }) => text).join("");
}

/** Word processors cut text into runs anywhere, so runs with the same marks are joined first. */
export function inline(runs: Run[]): string {
  const written = runs.filter(({ text }) => text !== "");
  const pieces = stretches(written, ({ link }) => link).map((group) => {
    const [{ link }, text] = [group[0], marked(group)];
    return link && plain(group).trim() !== link ? enclose(text, "[", `](${link})`) : text;
  });
  return pieces.join("").trim();
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function paragraph(text: string): Block[] {
  return text.trim() === "" ? [] : [{ text }];
}

export function heading(level: number, runs: Run[]): Block[] {
  const text = oneLine(inline(runs.map((run) => ({ ...run, bold: false, italic: false }))));
  return text ? [{ text: `${"#".repeat(Math.min(6, Math.max(1, level)))} ${text}` }] : [];
}

export function listItem(depth: number, marker: string, text: string): Block[] {
  if (text.trim() === "") return [];
  const indent = "    ".repeat(Math.min(depth, 12));
  return [
    { text: `${indent}${marker} ${text.replaceAll("\n", `\n${indent}    `).replace(/^ +$/gm, "")}`, type: "item" },
  ];
}

export function quote(blocks: Block[]): Block[] {
  return blocks.length > 0 ? [{ text: joinBlocks(blocks).replace(/^/gm, "> ") }] : [];
}

export function picture(description: string | undefined, path: string | undefined): string {
  const text = oneLine(description ?? "");
  return text || path ? `![${text}](${path ?? ""})` : "";
}

export function footnote(label: string, blocks: Block[]): Block {
  return { text: `[^${label}]: ${joinBlocks(blocks).trim().replace(/\n+/g, "\n    ")}`, type: "item" };
}

export function tableRow(cells: string[]): string {
  const escaped = cells.map((cell) =>
    /[|\r\n]/.test(cell) ? cell.replaceAll("|", "\\|").replace(/\r\n?|\n/g, "<br>") : cell,
  );
  return `| ${escaped.join(" | ")} |`;
}

export function tableRule(columns: number): string {
  return `|${" --- |".repeat(columns)}`;
}

export function cellText(blocks: Block[]): string {
  return blocks.map(({ text }) => text.trim()).join("\n");
}

/** The first row is the header. Rows may have holes. */
export function table(rows: Iterable<(string | undefined)[]>, columns: number): Block[] {
  const lines: string[] = [];
  let size = 0;
  for (const row of rows) {
    if (!row.some(Boolean)) continue;
    const length = lines.length === 0 || columns <= MOST_PADDED_COLUMNS ? columns : row.length;
    const line = tableRow(Array.from({ length }, (_, index) => row[index] ?? ""));
    size += line.length;
    if (size > LIMITS.document_bytes) throw tooLarge("As text, one table of the document");
    if (lines.push(line) === 1) lines.push(tableRule(columns));
  }
  return paragraph(lines.join("\n"));
}

/** For a table whose cells hold blocks. One with a single cell is only a frame around them. */
export function tableOfBlocks(rows: Block[][][]): Block[] {
  const columns = rows.reduce((most, row) => Math.max(most, row.length), 0);
  if (rows.length === 1 && columns === 1) return rows.flat(2);
  return table(
    rows.map((row) => row.map(cellText)),
    columns,
  );
}

/** The empty cells that stand for the rest of a merged one. */
export function spanned(cell: Block[], span: string | undefined): Block[][] {
  return [cell, ...Array.from({ length: Math.min(MOST_PADDED_COLUMNS, Number(span) || 1) - 1 }, () => [])];
}

/** A read cuts overlong lines, so a long paragraph is broken at a space, which Markdown reads as the same. */
function wrapped(line: string): string {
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

export function joinBlocks(blocks: Block[]): string {
  return stretches(blocks, (block) => block.type ?? block)
    .map((group) => {
      const text = group.map((block) => block.text).join("\n");
      if (group[0].type !== "code") return text.length > WRAP_AT ? text.split("\n").map(wrapped).join("\n") : text;
      const fence = text.includes("```") ? "~~~~" : "```";
      return `${fence}\n${text}\n${fence}`;
    })
    .join("\n\n");
}
