// Adds a key to a JSON, YAML or TOML file, after the last one of its parent and laid out as that one is.
import type { Replacement } from "../../edit/replacement.ts";
import { ToolError } from "../../errors.ts";
import { quoted } from "../../text/wording.ts";
import type { DataLanguage } from "../languages.ts";
import { codeBeside, commaBeside, SourceLines } from "../parse/source-lines.ts";
import { describeUnparsed, type Structure } from "../structure/structure.ts";
import { startWithComment } from "../symbols/locate-symbol.ts";
import { checkAddedKey } from "./check-keys.ts";
import { type DataFile, type DataFormat, formatOf, type Key } from "./format.ts";
import { ambiguousText, type GivenText, withHead } from "./key-text.ts";
import { keysAt, type MissingKey } from "./missing-key.ts";
import { fitted, indentOf, ownsItsLines, splitTail, trimmedText } from "./replace-key.ts";

interface Addition extends MissingKey {
  language: DataLanguage;
  format: DataFormat;
  structure: Structure;
  newText: string;
}

function insertion(at: number, text: string): Replacement {
  return { start: at, end: at, text };
}

function endOfLine(index: number, { text }: SourceLines): number {
  return index + text.slice(index).search(/\r?\n|$/);
}

/** One level of the file's indentation. */
function indentUnit({ text }: SourceLines): string {
  return /^[ \t]+(?=[^\s#/*])/m.exec(text)?.[0] ?? "  ";
}

function tomlName(path: string): string {
  return path.replace(/[^.]+/g, (part) => (/^[\w-]+$/.test(part) ? part : JSON.stringify(part)));
}

/** What stands before the new key's value. */
function headOf({ language, name, isItem, parent, structure }: Addition, hasCommas: boolean): string {
  if (isItem) return hasCommas ? "" : "-";
  if (language === "YAML") return `${/^\w[\w./-]*$/.test(name) ? name : JSON.stringify(name)}:`;
  const sibling = parent.children.findLast(({ value }) => value);
  const isTight = sibling?.value && /[:=]/.test(structure.lines.text.charAt(sibling.value.start - 1));
  if (language === "JSON") return JSON.stringify(name) + (isTight ? ":" : ": ");
  return tomlName(name) + (isTight ? "=" : " = ");
}

function missingParent({ path, name, parent }: Addition): ToolError {
  const missing = quoted(parent.prefix + name.split(".", 1)[0]);
  const message = `${quoted(path)} cannot be added, since there is no ${missing}. Add that, with its contents. If ${quoted(name)} is one key, give it with its value.`;
  return new ToolError("no_match", message);
}

/** Keys that do not name the new one are its contents. A single one could as well be a slip, or a string. */
function refuseAsContents(addition: Addition, text: string): void {
  if (!addition.hasParent) throw missingParent(addition);
  if (text.includes("\n")) return;
  const nextStep = "Start with the key's own name, and put a string in quotes.";
  throw ambiguousText(addition.path, "could be its value, or another key", nextStep);
}

/** The new key with its value, for a place that has `margin` before it. */
function keyText(addition: Addition, margin: string, hasCommas: boolean): GivenText {
  const { language, format, structure, path, name, isItem, parent, newText } = addition;
  // The text is taken as if it replaced a key that has no value yet.
  const head = headOf(addition, hasCommas);
  const end = head.length;
  const children = isItem ? (parent.children.at(-1)?.children ?? []) : [];
  const value = language === "YAML" ? undefined : { start: end, end };
  const key: Key = { start: 0, end, headEnd: end, name, value, children, isItem, hasCommas };
  const target = { key, path, margin, language, format };
  const given = splitTail(newText, key, format);
  let text = withHead(given, target, { ...structure, lines: new SourceLines(head) });
  if (text !== undefined && !addition.hasParent) throw missingParent(addition);
  const keys = text === undefined && language === "YAML" && !hasCommas && !isItem ? format.read(newText).keys : [];
  if (keys.length > 0 && keys[0]?.name !== name) {
    refuseAsContents(addition, given.code);
    const unit = indentUnit(structure.lines);
    text = `${head}\n${newText.replace(new RegExp(`^ {0,${indentOf(newText).length}}(?=.)`, "gm"), unit)}`;
    return splitTail(text.replace(/\n(?=.)/g, `\n${margin}`), key, format);
  }
  return splitTail(fitted(text ?? newText, key, margin, language, format), key, format);
}

function afterComma(addition: Addition, last: Key): Replacement[] {
  const { structure } = addition;
  const { lines } = structure;
  const margin = lines.marginAt(last.start);
  const indent = indentOf(margin);
  const { code, tail } = keyText(addition, margin.trim() ? `${indent},` : indent, true);
  if (margin.trim() === "" && ownsItsLines(last, structure)) {
    const trailing = commaBeside(last.end, 1, structure);
    const added = `\n${indent}${code}${trailing ? "," : ""}${tail}`;
    const line = insertion(endOfLine(trailing?.end ?? last.end, lines), added);
    return trailing ? [line] : [insertion(last.end, ","), line];
  }
  const isTight = /,$/.test(margin) || (!last.isItem && /[:=]/.test(lines.text.charAt((last.value?.start ?? 0) - 1)));
  const gap = margin.trim() === "" ? `\n${indent}` : isTight ? "" : " ";
  return [insertion(last.end, `,${gap}${code}${tail && `${tail}\n${indent}`}`)];
}

function inEmptyBrackets(addition: Addition, open: number): Replacement[] {
  const { language, structure, parent, isItem } = addition;
  const { lines } = structure;
  const close = codeBeside(open + 1, 1, structure);
  const { end } = lines.trimEnd({ start: open, end: close });
  const outer = indentOf(lines.marginAt(open));
  const isSpread =
    lines.lineAt(open) < lines.lineAt(close) ||
    (language === "JSON" && (!parent.key || ownsItsLines(parent.key, structure)));
  const indent = isSpread ? outer + indentUnit(lines) : outer;
  const { code, tail } = keyText(addition, isSpread ? indent : `${indent},`, true);
  if (isSpread || tail) return [{ start: end, end: close, text: `\n${indent}${code}${tail}\n${outer}` }];
  const pad = isItem || language === "JSON" ? "" : " ";
  return [{ start: end, end: close, text: pad + code + pad }];
}

/** Adds lines below the one that has the index `after`, or at the end of a file that has no keys. */
function below(after: number | undefined, text: string, lines: SourceLines): Replacement {
  if (after !== undefined) return insertion(endOfLine(after, lines), `\n${text}`);
  return insertion(lines.text.length, `${/[^\n]$/.test(lines.text) ? "\n" : ""}${text}\n`);
}

function inYamlBlock(addition: Addition): Replacement[] {
  const { parent, structure, open } = addition;
  const { lines } = structure;
  const { key } = parent;
  const last = parent.children.at(-1);
  const columnOf = ({ start }: Key): string => " ".repeat(lines.marginAt(start).length);
  const indent = last ? columnOf(last) : key ? columnOf(key) + indentUnit(lines) : "";
  const { code, tail } = keyText(addition, indent, false);
  let after = (last ?? key)?.end;
  if (last) {
    // Comments that are indented under the last key are its own, and so are the blank lines after `|+`.
    const blank = /[|>]\d?\+/.test(lines.slice(last)) ? "|(?=\\r?\\n)" : "";
    const own = new RegExp(`^.*(\\r?\\n(${indent} +#.*${blank}))*`);
    after = last.end + (own.exec(lines.text.slice(last.end))?.[0].length ?? 0);
  }
  const added = below(after, indent + code + tail, lines);
  if (!key || open === undefined) return [added];
  return [{ start: lines.trimEnd({ start: key.start, end: open }).end, end: key.end, text: "" }, added];
}

function asTomlTable(addition: Addition, hasHeader: boolean): Replacement[] {
  const { path, newText, structure } = addition;
  const { keys } = structure.data as DataFile;
  if (!hasHeader) refuseAsContents(addition, newText);
  const name = tomlName(path.replace(/\.\d+(?=\.|$)/g, ""));
  const header = hasHeader ? "" : /\.\d+$/.test(path) ? `[[${name}]]\n` : `[${name}]\n`;
  const kin = keysAt(path.slice(0, Math.max(0, path.lastIndexOf("."))), keys).filter(({ value }) => !value);
  const last = kin.at(-1) ?? keys.at(-1);
  return [below(last?.end, `${last ? "\n" : ""}${header}${newText}`, structure.lines)];
}

function inTomlTable(addition: Addition): Replacement[] {
  const { format, structure, parent, name, newText } = addition;
  const { lines, declarations } = structure;
  const { keys } = format.read(newText);
  const [first] = format.isValue(newText.trimStart()) ? [] : keys;
  if (first && !(first.value && keysAt(name, [first]).length > 0)) return asTomlTable(addition, !first.value);
  const pairs = parent.children.filter(({ value }) => value);
  const group = name.slice(0, name.lastIndexOf(".") + 1);
  const last = pairs.findLast((pair) => pair.name.startsWith(group)) ?? pairs.at(-1);
  const neighbour = last ?? parent.key;
  const indent = neighbour ? indentOf(lines.marginAt(neighbour.start)) : "";
  const { code, tail } = keyText(addition, indent, false);
  const text = indent + code + tail;
  if (neighbour || !declarations[0]) return [below(last?.end ?? parent.key?.headEnd, text, lines)];
  // A key of the top level must come before the first table.
  return [insertion(lines.lineSpanAt(startWithComment(declarations[0], structure)).start, `${text}\n\n`)];
}

function layOut(addition: Addition): Replacement[] {
  const { language, parent, open, structure } = addition;
  const { key } = parent;
  const last = parent.children.at(-1);
  if (open === undefined) return language === "TOML" ? inTomlTable(addition) : inYamlBlock(addition);
  if (last) return afterComma(addition, last);
  // `{}` and `[]` are how YAML writes an empty block.
  const isEmptyBlock =
    key && !key.hasCommas && !key.isItem && structure.lines.lineAt(open) === structure.lines.lineAt(key.end - 1);
  return language === "YAML" && isEmptyBlock ? inYamlBlock(addition) : inEmptyBrackets(addition, open);
}

/** The replacements are in order, and the last of them holds the key. */
export async function addKey(
  language: DataLanguage,
  structure: Structure,
  missing: MissingKey,
  newText: string,
): Promise<Replacement[]> {
  const { path, parent } = missing;
  const { unparsed, lines } = structure;
  const uncertain = [parent.key, parent.children.at(-1)].find((key) => key?.isEndUncertain);
  if (unparsed?.isCertain || uncertain) {
    const line = uncertain ? lines.lineAt(uncertain.end) : unparsed?.line;
    const cause = unparsed?.isCertain ? describeUnparsed(unparsed) : `A block may go on past line ${line}`;
    const message = `${cause}, so the place for ${quoted(path)} is uncertain. Nothing was written. Use insert.`;
    throw new ToolError("syntax_error", message, { line, column: 1 });
  }
  const format = await formatOf(language);
  const replacements = layOut({ ...missing, language, format, structure, newText: trimmedText(newText) });
  checkAddedKey(format, structure, missing, replacements);
  return replacements;
}
