// Tells a value alone from a key with its value, and refuses new text that could be either.
import { ToolError } from "../../errors.ts";
import { clip } from "../../text/characters.ts";
import { quoted } from "../../text/wording.ts";
import type { DataLanguage } from "../languages.ts";
import type { Structure } from "../structure/structure.ts";
import type { DataFormat, Key } from "./format.ts";

interface TargetKey {
  key: Key;
  path: string;
  /** The text before the key on its first line. */
  margin: string;
  language: DataLanguage;
  format: DataFormat;
}

/** New text as its code and the comments after that. */
export interface GivenText {
  code: string;
  tail: string;
}

const COMMENT_LINES = /^(\s*#.*\n)*/;
/** A YAML value's tag and anchor. */
const PROPERTIES = /^([!&]\S*(\s+|$))*/;

export function ambiguousText(path: string, doubt: string, nextStep: string): ToolError {
  return new ToolError(
    "ambiguous_match",
    `The new text for ${quoted(path)} ${doubt}. Nothing was written. ${nextStep}`,
  );
}

function asString(text: string): string {
  return `If it is a string, put it in quotes: ${clip(JSON.stringify(text.trim()), 80)}.`;
}

/** `#ff0000` is a comment in YAML, and so is the end of `fix #12`. A key that is commented out is plainly meant. */
function refuseValueAsComment({ code, tail }: GivenText, target: TargetKey, { lines }: Structure): void {
  const { key, path, language, format } = target;
  if (tail === "") return;
  if (code.trim() === "") {
    const head = lines.slice({
      start: key.start,
      end: key.isItem ? key.end : (key.headEnd ?? key.value?.start ?? key.end),
    });
    if (tail.replace(/^[\s#/*]+/, "").startsWith(head.split(/\r?\n/, 1)[0] as string)) return;
    throw ambiguousText(path, "is only a comment", `${asString(tail)} To remove the key, pass "".`);
  }
  const old = lines.slice({ start: key.start, end: lines.lineSpanAt(key.end).end });
  if (language !== "YAML" || !/^ +#[^\s#]/.test(tail) || old.includes(tail)) return;
  const isValue = format.isValue(code.trimStart());
  if (!(isValue ? /[^"'\]}]$/ : /:$/).test(code)) return;
  const nextStep = `${asString(isValue ? code + tail : tail)} If it is a comment, put a space after the #.`;
  throw ambiguousText(path, "would have its end read as a comment", nextStep);
}

/** Refuses a value that YAML would read as something other than the text that it looks like. */
function refuseMisreadValue(value: string, path: string): void {
  const content = value.replace(PROPERTIES, "");
  // No tag or anchor looks like `!cancelled()` or `&&`.
  const isExpression = /[(){}]|&&|(^|\s)! /.test(value.slice(0, value.length - content.length));
  if (/^([|>][-+\d]*)?$/.test(content) || isExpression || /^#\S/.test(value))
    throw ambiguousText(path, "starts with a mark that YAML would not keep", asString(value));
  if (/^(?!\S+:\s|-\s)[^"'[{|>#].*\n/.test(content))
    throw ambiguousText(path, "would have its lines joined", 'To keep them, start with a line of "|".');
}

/** Whether YAML is a block that can only be the value of a key: a list, or keys that are indented under a map. */
function isBlockValue(code: string, { key, path, margin, format }: TargetKey, old: string): boolean {
  const bare = code.replace(COMMENT_LINES, "");
  const [first] = format.read(bare).keys;
  const [child] = key.children;
  if (first?.hasCommas) return false;
  if (!first?.isItem)
    return child !== undefined && !child.isItem && bare.search(/\S/) > margin.length && first?.name !== key.name;
  const isList = child ? child.isItem === true : !key.value || old.endsWith("]");
  // A read shows the first key of an item with the item's dash.
  const inner = margin.includes("-") ? first.children[0] : undefined;
  if (inner && (inner.name === key.name || !isList)) return false;
  if (isList || bare.includes("\n")) return true;
  throw ambiguousText(path, "could be a string or a list", `${asString(bare)} If it is a list, put it in brackets.`);
}

function indented(text: string): string {
  return text.replace(/\n(?=.)/g, "\n  ");
}

function withYamlHead({ code, tail }: GivenText, target: TargetKey, { lines }: Structure): string | undefined {
  const { key, path, margin, format } = target;
  const old = lines.slice(key).replaceAll("\r", "");
  const value = code.trimStart();
  const unindented = value.replaceAll(`\n${code.slice(0, -value.length)}`, "\n");
  const head = old.slice(0, (key.headEnd ?? key.start) - key.start);
  // Aliases need the anchor, so it stays. The tag says what the old value was, so it goes.
  const anchor = key.anchor && !PROPERTIES.exec(value)?.[0].includes("&") ? `&${key.anchor} ` : "";
  const asBlock = `${head} ${anchor}`.trimEnd() + indented(`\n${unindented}`) + tail;
  if (format.isValue(value)) {
    const start = head && head + (/^ +(?=[^\s#])/.exec(old.slice(head.length))?.[0] ?? " ");
    // The old value is already indented for its place.
    if (old === start + anchor + value) return " ".repeat(margin.length) + old + tail;
    refuseMisreadValue(value, path);
    return start + anchor + (/\n[^\s\]}]/.test(unindented) ? indented(unindented) : unindented) + tail;
  }
  if (!key.isItem) return !key.hasCommas && isBlockValue(code, target, old) ? asBlock : undefined;
  const isItems = key.hasCommas ? !/^[^"'[{]*:\s/.test(value) : /^\s*-(\s|$)/.test(value.replace(COMMENT_LINES, ""));
  if (isItems || value === old) return undefined;
  if (key.hasCommas || key.children.length === 0)
    throw ambiguousText(path, "could be a string or a map", `${asString(value)} If it is a map, put it in braces.`);
  return anchor ? asBlock : `${head} ${indented(unindented)}${tail}`;
}

/** If new text is a value alone, returns it with the key's own name, dash or header in front. */
export function withHead(text: GivenText, target: TargetKey, structure: Structure): string | undefined {
  const { key, language, format } = target;
  const { lines } = structure;
  const { code, tail } = text;
  refuseValueAsComment(text, target, structure);
  if (code.trim() === "") return undefined;
  if (language === "YAML") return withYamlHead(text, target, structure);
  if (key.value) {
    const head = lines.slice({ start: key.start, end: key.value.start });
    return format.isValue(code.trimStart()) ? code.replace(/^\s*/, (indent) => indent + head) + tail : undefined;
  }
  // Keys with no header of their own are a TOML table's value.
  const isBody = format.read(code).keys[0]?.value !== undefined;
  const header = lines.trimEnd({ start: key.start, end: Math.min(key.end, lines.lineSpanAt(key.start).end) });
  return isBody ? `${lines.slice(header)}\n${code}${tail}` : undefined;
}
