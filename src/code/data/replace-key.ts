// Replaces a key of a JSON, YAML or TOML file. The new text is fitted to its place: the commas and the indentation stay
// right, and so does a comment at the end of the line, unless the new text has its own.
import type { Replacement } from "../../edit/replacement.ts";
import { partitionPoint, type Span } from "../../text/line-map.ts";
import type { DataLanguage } from "../languages.ts";
import { codeBeside, commaBeside, withBlanks } from "../parse/source-lines.ts";
import type { Structure } from "../structure/structure.ts";
import { type DataFormat, formatOf, type Key } from "./format.ts";
import { type GivenText, withHead } from "./key-text.ts";

/** What may stand before a key that starts its line: indentation, and the dashes of the YAML items that it opens. */
const MARGIN = /^[ \t]*(- +)*$/;

/** Where a key stands among the text around it. */
interface KeyPlace {
  /** The text before it on its first line. */
  margin: string;
  /** Its end, or that of the comma which follows on the same line. */
  end: number;
  /** The rest of its last line, if that holds no more than a comment. */
  tail?: Span;
}

export function indentOf(line: string): string {
  return line.slice(0, line.length - line.trimStart().length);
}

function placeOf(key: Key, structure: Structure): KeyPlace {
  const { lines, comments } = structure;
  const lineEnd = lines.trimEnd({ start: key.end, end: lines.lineSpanAt(key.end).end }).end;
  const comma = key.hasCommas ? /^[ \t]*,/.exec(lines.slice({ start: key.end, end: lineEnd })) : null;
  const end = key.end + (comma?.[0].length ?? 0);
  const comment = comments[partitionPoint(comments, ({ start }) => start < end)];
  const codeEnd = comment?.end === lineEnd ? comment.start : lineEnd;
  const endsLine = lines.slice({ start: end, end: codeEnd }).trim() === "";
  return {
    margin: lines.marginAt(key.start),
    end,
    tail: endsLine ? { start: end, end: lineEnd } : undefined,
  };
}

/** Whether a key has its lines to itself. */
export function ownsItsLines(key: Key, structure: Structure): boolean {
  const { margin, tail } = placeOf(key, structure);
  return tail !== undefined && MARGIN.test(margin);
}

/** The first of the neighbouring keys that go together with this one, which is the last of them. */
function firstRemoved(key: Key, removed: Span[], structure: Structure): Span {
  const columnOf = (span: Span): number => structure.lines.marginAt(span.start).length;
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
function keyRemoval(key: Key, first: Span, start: number, comment: string, structure: Structure): Replacement[] {
  const { lines } = structure;
  const firstMargin = lines.marginAt(first.start);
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

/** Returns new text without the margin of its first line, and with its other lines indented to go after `margin`. */
export function fitted(given: string, key: Key, margin: string, language: DataLanguage, format: DataFormat): string {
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
export function splitTail(text: string, key: Key, format: DataFormat): GivenText {
  const bare = withBlanks(text, format.commentsIn(text));
  const end = bare.trimEnd().length;
  const codeEnd = key.hasCommas ? bare.slice(0, end).replace(/\s*,$/, "").length : end;
  return { code: text.slice(0, codeEnd), tail: text.slice(end) };
}

/** New text with LF endings, and without the blank lines around it. */
export function trimmedText(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(/^\s*\n/, "")
    .trimEnd();
}

/** What to write in one key's place. */
export interface KeyEdit {
  key: Key;
  /** The key's whole path. */
  path: string;
  /** The key's own start, or that of the comment above it. */
  start: number;
  newText: string;
}

export interface KeyChange extends KeyEdit {
  /** The first holds the new keys, unless the key is only removed. */
  replacements: Replacement[];
  /** What the new text was taken for. */
  form: "value" | "keys" | "removal";
}

/** A YAML block that loses its last key would be null, so it becomes `{}` or `[]`. */
function emptiedBlock(key: Key, removed: Span[], { lines, declarations }: Structure): Replacement | undefined {
  const parent = declarations.findLast((each) => each.key?.children.at(-1) === key)?.key;
  const isGone = (child: Key): boolean => child === key || removed.some(({ start }) => start === child.start);
  if (!parent?.headEnd || key.hasCommas || !parent.children.every(isGone)) return undefined;
  const properties = /^([ \t]+[!&]\S*)*/.exec(lines.slice({ start: parent.headEnd, end: parent.end }))?.[0] ?? "";
  const at = parent.headEnd + properties.length;
  return { start: at, end: at, text: key.isItem ? " []" : " {}" };
}

/** `removed` are the keys that the same batch removes. */
export async function replaceKey(
  language: DataLanguage,
  structure: Structure,
  edit: KeyEdit,
  removed: Span[],
): Promise<KeyChange> {
  const format = await formatOf(language);
  const { lines, comments } = structure;
  const { key } = edit;
  const { margin, end, tail: oldTail } = placeOf(key, structure);
  const trimmed = trimmedText(edit.newText);
  const given = splitTail(trimmed, key, format);
  const headed = withHead(given, { ...edit, margin, language, format }, structure);
  const { code, tail } = splitTail(fitted(headed ?? trimmed, key, margin, language, format), key, format);
  if (code === "") {
    const replacements = keyRemoval(key, firstRemoved(key, removed, structure), edit.start, tail, structure);
    const empty = language === "YAML" ? emptiedBlock(key, removed, structure) : undefined;
    // After a dash, the space before the key stays.
    if (empty && margin.includes("-") && lines.lineAt(empty.start) === lines.lineAt(key.start))
      Object.assign(empty, { start: key.start, end: key.start, text: empty.text.trim() });
    return { ...edit, replacements: empty ? [empty, ...replacements] : replacements, form: "removal" };
  }

  const isValue = headed !== undefined;
  // A value alone has no comment to put in the place of the one above.
  const start = isValue ? key.start : edit.start;
  const replacements: Replacement[] = [{ start, end: key.end, text: code }];
  const firstLineEnd = lines.lineSpanAt(key.start).end;
  const oldComment = oldTail ? lines.slice(oldTail) : "";
  // After a block, the comment is about the block's last key.
  const isInnerComment = key.children.at(-1)?.end === key.end && firstLineEnd < key.end;
  const moveAbove = (comment: string): void => {
    const { start: above } = lines.lineSpanAt(start);
    replacements.push({ start: above, end: above, text: `${indentOf(margin)}${comment.trim()}\n` });
  };
  const onFirstLine = comments[partitionPoint(comments, (comment) => comment.start < key.start)];
  if (isValue && onFirstLine && onFirstLine.start < Math.min(firstLineEnd, key.end)) {
    if (!code.includes(lines.slice(onFirstLine))) moveAbove(lines.slice(onFirstLine));
  }
  if (tail) replacements.push(oldTail ? { ...oldTail, text: tail } : { start: end, end, text: `${tail}\n` });
  else if (oldTail && oldComment && isInnerComment) replacements.push({ ...oldTail, text: "" });
  else if (oldTail && oldComment && language === "YAML" && code.includes("\n")) {
    // Left at the end, it could become part of a block of text.
    moveAbove(oldComment);
    replacements.push({ ...oldTail, text: "" });
  }
  return { ...edit, replacements, form: isValue ? "value" : "keys" };
}
