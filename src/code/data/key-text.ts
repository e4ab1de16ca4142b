// Tells a value alone from a key with its value, and refuses new text that could be either.
import { ToolError } from "../../errors.ts";
import { clip } from "../../text/characters.ts";
import { quoted } from "../../text/wording.ts";
import type { DataLanguage } from "../languages.ts";
import type { Structure } from "../structure.ts";
import type { DataFormat, Key } from "./format.ts";

interface Target {
  key: Key;
  path: string;
  /** The text before the key on its first line. */
  margin: string;
  language: DataLanguage;
  format: DataFormat;
}

/** New text as its code and the comments after that. */
interface NewText {
  code: string;
  tail: string;
}

const DASH = /^-(\s|$)/;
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
function refuseValueAsComment({ code, tail }: NewText, isValue: boolean, target: Target, old: string): void {
  const { key, path, language } = target;
  if (tail === "" || old.includes(tail.trim())) return;
  const uncommented = tail.replace(/^[\s#/*]+/, "");
  const isKeyAsComment = uncommented.startsWith(old.slice(0, (key.headEnd ?? key.value?.start ?? 0) - key.start));
  const endsValue = language === "YAML" && /^ +#[^\s#]/.test(tail) && (isValue ? /[^"'\]}]$/ : /:$/).test(code);
  if (code.trim() === "" ? isKeyAsComment : !endsValue) return;
  const value = isValue ? code + tail : tail;
  const nextStep = code.trim() === "" ? 'To remove the key, pass "".' : "If it is a comment, put a space after the #.";
  throw ambiguousText(path, "would have its value read as a comment", `${asString(value)} ${nextStep}`);
}

/** Whether YAML is a block that can only be the value of a key: a list, or keys that are indented under a map. */
function isBlockValue(code: string, { key, margin, format }: Target): boolean {
  const bare = code.replace(/^(\s*#.*\n)*/, "");
  if (DASH.test(bare.trimStart()))
    return !margin.includes("-") || format.read(bare).keys[0]?.children[0]?.name !== key.name;
  const isMap = key.children[0] !== undefined && !key.children[0].isItem;
  return isMap && bare.search(/\S/) > margin.length && format.read(bare).keys[0]?.name !== key.name;
}

function withYamlHead({ code, tail }: NewText, target: Target, { lines }: Structure): string | undefined {
  const { key, path, margin, format } = target;
  const value = code.trimStart();
  const indent = code.slice(0, code.length - value.length);
  const head = lines.slice({ start: key.start, end: key.headEnd ?? key.start });
  // Aliases need the anchor, so it stays. The tag says what the old value was, so it goes.
  const anchor = key.anchor && !PROPERTIES.exec(value)?.[0].includes("&") ? `&${key.anchor} ` : "";
  const under = (block: string): string =>
    `${head} ${anchor}`.trimEnd() + `\n${block}`.replace(/\n(?=.)/g, "\n  ") + tail;
  const unindented = `${value}`.replaceAll(`\n${indent}`, "\n");
  if (format.isValue(value)) {
    const content = value.replace(PROPERTIES, "");
    const isNew = !lines.slice(key).replaceAll("\r", "").endsWith(value);
    if (isNew && content === "") throw ambiguousText(path, "is a tag or an anchor with no value", asString(value));
    if (isNew && /^[^"'[{|>#].*\n/.test(content) && !/^\S+:\s|^-\s/.test(content))
      throw ambiguousText(
        path,
        "would have its lines joined",
        'To keep them, start with a line of "|" and indent them.',
      );
    const gap = key.value && /^ *$/.exec(lines.slice({ start: key.start + head.length, end: key.value.start }))?.[0];
    const spaced = head === "" ? "" : head + (gap || " ");
    // The lines of a block of text go under the key, however they were indented.
    const body = unindented.replace(/\n(?=.)/g, /\n[^\s\]}]/.test(unindented) ? "\n  " : "\n");
    return `${" ".repeat(isNew ? 0 : margin.length)}${spaced}${anchor}${isNew ? body : value}${tail}`;
  }
  if (!key.isItem) return !key.hasCommas && isBlockValue(code, target) ? under(unindented) : undefined;
  const isItems = key.hasCommas ? !/^[^"'[{]*:\s/.test(value) : /^(\s*#.*\n)*\s*-(\s|$)/.test(value);
  if (isItems || value === lines.slice(key)) return undefined;
  if (key.hasCommas || key.children.length === 0)
    throw ambiguousText(path, "could be a string or a map", `${asString(value)} If it is a map, put it in braces.`);
  return anchor ? under(unindented) : `${head} ${unindented.replace(/\n(?=.)/g, "\n  ")}${tail}`;
}

/** If new text is a value alone, returns it with the key's own name, dash or header in front. */
export function withHead(text: NewText, target: Target, structure: Structure): string | undefined {
  const { key, language, format } = target;
  const { lines } = structure;
  const { code, tail } = text;
  const isValue = code.trim() !== "" && format.isValue(code.trimStart());
  refuseValueAsComment(text, isValue, target, lines.slice({ start: key.start, end: lines.lineSpanAt(key.end).end }));
  if (code.trim() === "") return undefined;
  if (language === "YAML") return withYamlHead(text, target, structure);
  if (key.value) {
    const head = lines.slice({ start: key.start, end: key.value.start });
    return isValue ? code.replace(/^\s*/, (indent) => indent + head) + tail : undefined;
  }
  // Keys with no header of their own are a TOML table's value.
  const isBody = format.read(code).keys[0]?.value !== undefined;
  return isBody ? `${lines.slice({ start: key.start, end: key.headEnd ?? key.start })}\n${code}${tail}` : undefined;
}
