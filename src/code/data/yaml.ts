import {
  CST,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  type ParsedNode,
  parseAllDocuments,
  parseDocument,
  visit,
} from "yaml";
import type { Span } from "../../text/line-map.ts";
import { blank, type ParseError, SourceLines } from "../parse/source-lines.ts";
import type { DataFile, DataFormat, Key } from "./format.ts";

/** Helm's, Jinja's and ERB's. GitHub's `${{ }}` is plain YAML. */
const TEMPLATE_TAG = /(?<!\$)\{\{(?:(?!\{\{).)*?\}\}|\{%(?:(?!\{%).)*?%\}|<%(?:(?!<%).)*?%>/gs;
/** Stands for a tag until it is known whether the tag shares its lines. */
const MARK = "\0";
const MAY_HAVE_ALIAS = /(^|[\s[{,:])\*/;
/** The library's check for repeated keys takes quadratic time, so they are looked for here. */
const OPTIONS = { uniqueKeys: false, prettyErrors: false, keepSourceTokens: true };

/** Makes a template look like what it will produce: a line of only tags is blanked, and any other tag becomes a word. */
function withoutTags(text: string): string {
  return text
    .replace(TEMPLATE_TAG, (tag) =>
      tag.replace(/^[^\r\n]+/, (line) => MARK.repeat(line.length)).replace(/\n.*/s, blank),
    )
    .replace(/^[ \t]*\0[\0 \t]*$/gm, blank)
    .replaceAll(MARK, "_");
}

function yamlComments(text: string): Span[] {
  const comments: Span[] = [];
  let [start, previous] = [0, ""];
  for (const token of new Lexer().lex(text)) {
    const isScalarText = previous === CST.SCALAR;
    if (token.startsWith("#") && !isScalarText) comments.push({ start, end: start + token.trimEnd().length });
    // The lexer's own marks are not in the text.
    if (isScalarText || ![CST.DOCUMENT, CST.FLOW_END, CST.SCALAR].includes(token)) start += token.length;
    previous = token;
  }
  return comments;
}

/** The tokens that are part of the key or the value after them. */
const PREFIXES = ["seq-item-ind", "explicit-key-ind", "anchor", "tag"];

function prefixesAmong(tokens: CST.SourceToken[] = []): Span[] {
  return tokens
    .filter(({ type }) => PREFIXES.includes(type))
    .map(({ offset, source }) => ({ start: offset, end: offset + source.length }));
}

function keysInNode(node: ParsedNode | null, lines: SourceLines, errors: ParseError[]): Key[] {
  if (!isMap(node) && !isSeq(node)) return [];
  const hasCommas = node.flow;
  /** `properties` are the value's tag and anchor, which its own range leaves out. */
  const keyOf = (name: string, head: Span, properties: Span[], value: ParsedNode | null): Key => {
    const children = keysInNode(value, lines, errors);
    // A block's own range takes in the comments after it.
    const isBlock = (isMap(value) || isSeq(value)) && !value.flow;
    const [from = 0, to = 0] = value?.range ?? [];
    const last = isBlock ? children.at(-1)?.end : from < to ? to : properties.at(-1)?.end;
    const { start, end } = lines.trimEnd({ start: head.start, end: last ?? head.end });
    const text = !isBlock && last !== undefined ? { start: properties[0]?.start ?? from, end } : undefined;
    return { start, end, name, children, hasCommas, value: text, headEnd: head.end, anchor: value?.anchor };
  };
  if (isSeq(node)) {
    const sources: CST.CollectionItem[] = node.srcToken?.items ?? [];
    const prefixes = sources.map(({ start }) => prefixesAmong(start)).filter((found) => hasCommas || found.length > 0);
    return node.items.map((item, index) => {
      const before = prefixes[index] ?? [];
      const start = before[0]?.start ?? item.range[0];
      const dash = hasCommas ? undefined : before.shift();
      return { ...keyOf(String(index), dash ?? { start, end: start }, before, item), isItem: true };
    });
  }
  const seen = new Set<unknown>();
  return node.items.map(({ key, value, srcToken }) => {
    const [start, end] = key.range;
    const source = lines.original.slice(start, end);
    const name = isScalar(key) && key.type !== "PLAIN" ? String(key.value) : source;
    if (seen.has(source) && name !== "<<") errors.push({ start, end, message: `the key ${source} is repeated` });
    seen.add(source);
    const colon = srcToken?.sep?.find(({ type }) => type === "map-value-ind");
    const head = { start: prefixesAmong(srcToken?.start)[0]?.start ?? start, end: colon ? colon.offset + 1 : end };
    return keyOf(name, head, prefixesAmong(srcToken?.sep), value);
  });
}

/**
 * The usual one is a glob without its quotes, such as `*.js`. The library's parser does not report them, and its
 * `Alias.resolve` goes through the whole document for each alias.
 */
function aliasesWithoutAnchor(document: Document): ParseError[] {
  const anchors = new Set<string | undefined>();
  const errors: ParseError[] = [];
  visit(document, {
    Node(_, node) {
      const [start = 0, end = 0] = node.range ?? [];
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source))
        errors.push({ start, end, message: `the alias *${node.source} has no anchor. If it is text, quote it` });
    },
  });
  return errors;
}

function readAs(lines: SourceLines): DataFile {
  const errors: ParseError[] = [];
  const documents = parseAllDocuments(lines.text, OPTIONS);
  const keys = documents.flatMap((document) => {
    for (const { pos, message } of document.errors) errors.push({ start: pos[0], end: pos[1], message });
    const [start] = document.range;
    const marker = lines.text.startsWith("---", start) ? [{ start, end: start + 3, name: "", children: [] }] : [];
    return [...marker, ...keysInNode(document.contents, lines, errors)];
  });
  errors.sort((a, b) => a.start - b.start);
  return {
    keys,
    errors,
    referenceErrors: MAY_HAVE_ALIAS.test(lines.text) ? documents.flatMap(aliasesWithoutAnchor) : [],
  };
}

/** A block may go on in a line of tags that follows it. */
function markUncertainEnds(keys: Key[], lines: SourceLines): void {
  const { text, original } = lines;
  const nextLine = /.*\n\s*(?=\S)/y;
  for (const key of keys) {
    nextLine.lastIndex = key.end;
    const isBeforeTag = nextLine.test(original) && text[nextLine.lastIndex] === " ";
    const isScalarLine = key.value && !/^([!&]\S*\s+)*[|>]/.test(lines.slice(key.value));
    key.isEndUncertain = isBeforeTag && !isScalarLine;
    markUncertainEnds(key.children, lines);
  }
}

function readYaml(text: string): DataFile {
  const plain = readAs(new SourceLines(text));
  const lines = new SourceLines(withoutTags(text), text);
  // Outside quotes, a tag parses as a map whose key is a map.
  const hasTagAsKey = (keys: Key[]): boolean =>
    keys.some((key) => lines.text[key.start] !== text[key.start] || hasTagAsKey(key.children));
  if (lines.text === text || (plain.errors.length === 0 && !hasTagAsKey(plain.keys))) return plain;
  const template = readAs(lines);
  markUncertainEnds(template.keys, lines);
  // The branches of an `if` repeat keys. `referenceErrors` is left out, since an included file may define an anchor.
  const errors = template.errors.filter(({ message }) => !message.endsWith("is repeated"));
  return { keys: template.keys, errors, isTemplate: true };
}

export const YAML_FORMAT: DataFormat = {
  read: readYaml,
  commentsIn: (text) => yamlComments(withoutTags(text)),
  isValue(text) {
    // After a key, `---` starts no document, and a block is told from other text by its first line.
    const value = text.replace(/^(\s*#.*\n)*/, "").replaceAll("\n", "\n ");
    const { contents, errors } = parseDocument(withoutTags(`key: ${value}`), OPTIONS);
    return errors.length === 0 && isMap(contents) && contents.items.length === 1;
  },
};
