// Replaces a key of a JSON, YAML or TOML file. The new text is fitted to its place: the commas and the indentation stay
// right, and so does a comment at the end of the line, unless the new text has its own.
import type { Replacement } from "../../edit/replacement.ts";
import { partitionPoint, type Span } from "../../text/line-map.ts";
import type { DataLanguage } from "../languages.ts";
import type { Structure } from "../structure.ts";
import { type DataFormat, formatOf, type Key } from "./format.ts";

/** What may stand before a key that starts its line: indentation, and the dashes of the YAML items that it opens. */
const MARGIN = /^[ \t]*(- +)*$/;

/** Where a key stands among the text around it. */
interface Place {
  /** The text before it on its first line. */
  margin: string;
  /** Its end, or that of the comma which follows on the same line. */
  end: number;
  /** The rest of its last line, if that holds no more than a comment. */
  tail?: Span;
}

function indentOf(line: string): string {
  return line.slice(0, line.length - line.trimStart().length);
}

function marginOf({ start }: Span, { lines }: Structure): string {
  return lines.slice({ start: lines.lineSpanAt(start).start, end: start });
}

function placeOf(key: Key, structure: Structure): Place {
  const { lines, comments } = structure;
  const lineEnd = lines.trimEnd({ start: key.end, end: lines.lineSpanAt(key.end).end }).end;
  const comma = key.hasCommas ? /^[ \t]*,/.exec(lines.slice({ start: key.end, end: lineEnd })) : null;
  const end = key.end + (comma?.[0].length ?? 0);
  const comment = comments[partitionPoint(comments, ({ start }) => start < end)];
  const codeEnd = comment?.end === lineEnd ? comment.start : lineEnd;
  const endsLine = lines.slice({ start: end, end: codeEnd }).trim() === "";
  return {
    margin: marginOf(key, structure),
    end,
    tail: endsLine ? { start: end, end: lineEnd } : undefined,
  };
}

/** Whether a key has its lines to itself. */
export function ownsItsLines(key: Key, structure: Structure): boolean {
  const { margin, tail } = placeOf(key, structure);
  return tail !== undefined && MARGIN.test(margin);
}

/** The index of the code that is next to an index, going forwards or backwards past white space and comments. */
function codeBeside(index: number, step: 1 | -1, { lines: { text }, comments }: Structure): number {
  for (let at = step > 0 ? index : index - 1; at >= 0 && at < text.length; at += step) {
    const comment = comments[partitionPoint(comments, ({ end }) => end <= at)];
    if (comment && comment.start <= at) at = step > 0 ? comment.end - 1 : comment.start;
    else if (/\S/.test(text.charAt(at))) return at;
  }
  return -1;
}

function commaBeside(index: number, step: 1 | -1, structure: Structure): Span | undefined {
  const start = codeBeside(index, step, structure);
  return structure.lines.text[start] === "," ? { start, end: start + 1 } : undefined;
}

/** The first of the neighbouring keys that go together with this one, which is the last of them. */
function firstRemoved(key: Key, removed: Span[], structure: Structure): Span {
  const columnOf = (span: Span): number => marginOf(span, structure).length;
  let first: Span = key;
  for (const other of removed.toSorted((a, b) => b.start - a.start)) {
    if (other.end > first.start) continue;
    const gapStart = key.hasCommas ? commaBeside(other.end, 1, structure)?.end : other.end;
    const isSibling = gapStart !== undefined && (key.hasCommas || columnOf(other) === columnOf(key));
    if (!isSibling || codeBeside(gapStart, 1, structure) !== first.start) break;
    first = other;
  }
  return first;
}

/**
 * Removes a key with one of its commas. `comment` is what to leave in its place. If the keys from `first` on go too, they
 * take the commas after them, and this key is treated as if it stood in their place.
 */
function removal(key: Key, first: Span, start: number, comment: string, structure: Structure): Replacement[] {
  const { lines } = structure;
  const firstMargin = marginOf(first, structure);
  const { margin, end, tail } = placeOf(key, structure);
  const comma = key.hasCommas
    ? (commaBeside(key.end, 1, structure) ?? commaBeside(first.start, -1, structure))
    : undefined;
  const apart = comma && comma.end !== end ? [{ ...comma, text: "" }] : [];
  if (tail && (key.hasCommas ? margin : firstMargin).trim() === "") {
    const whole = { start: lines.lineSpanAt(start).start, end: lines.startOfLine(lines.lineAt(end) + 1) };
    return [...apart, { ...whole, text: comment && `${margin}${comment}\n`, wholeLines: true }];
  }
  if (tail && MARGIN.test(margin)) {
    // The next key of the same item moves up to the dash.
    const [gap = "", indent = ""] = /^\s*\n( *)/.exec(lines.text.slice(tail.end)) ?? [];
    return [{ start, end: tail.end + (indent.length === margin.length ? gap.length : 0), text: "" }];
  }
  const runStart = first === key ? start : first.start;
  // A key that starts its line removes its own indentation.
  const ownsGap = first === key || firstMargin.trim() !== "";
  if (ownsGap && comma && comma.start < start && !/\S/.test(lines.slice({ start: comma.end, end: runStart }))) {
    return [
      { start: comma.start, end: runStart, text: "" },
      { start, end, text: "" },
    ];
  }
  return [...apart, { start, end: end + (/^ */.exec(lines.text.slice(end, end + 80))?.[0].length ?? 0), text: "" }];
}

/**
 * Whether the later lines of new text count their indentation from its first line, which has none. They may instead be
 * indented as they will be in the file, where the key stands at `column`.
 */
function isIndentedFromFirstLine(code: string, column: number, yaml: DataFormat | undefined): boolean {
  const least = code
    .matchAll(/\n([ \t]*)\S/g)
    .reduce((min, { 1: white = "" }) => Math.min(min, white.length), column + 1);
  if (least < column) return true;
  // In YAML the choice changes the meaning. Text that is valid as it stands keeps the meaning that it has.
  return yaml !== undefined && (least === column || code.startsWith("- ")) && yaml.read(code).errors.length === 0;
}

/** In YAML, gives a new item its dash, and a value that replaces a block its key. */
function withHead(text: string, key: Key, { lines }: Structure, yaml: DataFormat): string {
  if (key.hasCommas || !/^\s*[^\s#]/.test(text)) return text;
  const indent = indentOf(text);
  const head = key.isItem ? "-" : /^.*?:(?=\s|$)/.exec(lines.slice(key))?.[0];
  const lacksHead = key.isItem ? !/^\s*-(\s|$)/.test(text) : !key.value && yaml.isValue(text);
  return head && lacksHead ? `${indent}${head} ${text.slice(indent.length).replace(/\n(?=.)/g, "\n  ")}` : text;
}

/** Returns new text without the margin of its first line, and with its other lines indented to go after `margin`. */
function fitted(given: string, key: Key, margin: string, language: DataLanguage, format: DataFormat): string {
  const startsLine = MARGIN.test(margin);
  // The dashes before a key are shown with it, so they may come back with it.
  const dashes = startsLine ? margin.trimStart() : "";
  const repeatsDashes = given.trimStart().startsWith(key.isItem && !key.hasCommas ? `${dashes}-` : dashes);
  const own = given.length - given.trimStart().length + (repeatsDashes ? dashes.length : 0);
  const code = given.slice(own);
  const indent = startsLine ? margin.replaceAll("-", " ") : indentOf(margin);
  // TOML's indentation means nothing, except inside its strings.
  if (language === "TOML" || own === indent.length) return code;
  const yaml = language === "YAML" && startsLine ? format : undefined;
  if (own === 0 && !isIndentedFromFirstLine(code, indent.length, yaml)) return code;
  return code.replace(new RegExp(`\\n[ \\t]{0,${own}}(?=.)`, "g"), `\n${indent}`);
}

/** Splits new text into its code, without a comma at the end, and the comments after that. */
function splitTail(text: string, key: Key, format: DataFormat): { code: string; tail: string } {
  let bare = "";
  for (const { start, end } of format.commentsIn(text))
    bare += text.slice(bare.length, start).padEnd(end - bare.length);
  bare += text.slice(bare.length);
  const end = bare.trimEnd().length;
  const codeEnd = key.hasCommas ? bare.slice(0, end).replace(/\s*,$/, "").length : end;
  return { code: text.slice(0, codeEnd), tail: text.slice(end) };
}

/** `start` is the key's own, or that of the comment above it. `removed` are the keys that the same batch removes. */
export async function replaceKey(
  language: DataLanguage,
  structure: Structure,
  key: Key,
  start: number,
  newText: string,
  removed: Span[],
): Promise<Replacement[]> {
  const format = await formatOf(language);
  const { lines } = structure;
  const { margin, end, tail: oldTail } = placeOf(key, structure);
  const trimmed = newText
    .replaceAll("\r\n", "\n")
    .replace(/^\s*\n/, "")
    .trimEnd();
  const given = language === "YAML" ? withHead(trimmed, key, structure, format) : trimmed;
  const { code, tail } = splitTail(fitted(given, key, margin, language, format), key, format);
  if (code === "") return removal(key, firstRemoved(key, removed, structure), start, tail, structure);

  const value = start === key.start && format.isValue(code) ? key.value : undefined;
  const replacements: Replacement[] = [{ start: value?.start ?? start, end: key.end, text: code }];
  const oldComment = oldTail ? lines.slice(oldTail) : "";
  // After a block, the comment is about the block's last key.
  const isInnerComment = key.children.at(-1)?.end === key.end && lines.lineAt(key.start) < lines.lineAt(key.end);
  if (tail) replacements.push(oldTail ? { ...oldTail, text: tail } : { start: end, end, text: `${tail}\n` });
  else if (oldTail && oldComment && isInnerComment) replacements.push({ ...oldTail, text: "" });
  else if (oldTail && oldComment && language === "YAML" && code.includes("\n")) {
    // Left at the end, it could become part of a block of text.
    const { start: above } = lines.lineSpanAt(start);
    const line = `${indentOf(margin)}${oldComment.trim()}\n`;
    replacements.push({ start: above, end: above, text: line }, { ...oldTail, text: "" });
  }
  return replacements;
}
