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
import type { ParseError } from "../parse-error.ts";
import { blank, SourceLines } from "../source-lines.ts";
import type { DataFile, DataFormat, Key } from "./format.ts";

/** Helm's, Jinja's and ERB's. GitHub's `${{ }}` is plain YAML. */
const TEMPLATE_TAG = /(?<!\$)\{\{(?:(?!\{\{).)*?\}\}|\{%(?:(?!\{%).)*?%\}|<%(?:(?!<%).)*?%>/gs;
/** Stands for a tag until it is known whether the tag shares its lines. */
const MARK = "\0";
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

function commentsIn(text: string): Span[] {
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

function keysIn(node: ParsedNode | null, lines: SourceLines, errors: ParseError[]): Key[] {
  if (!isMap(node) && !isSeq(node)) return [];
  const hasCommas = node.flow;
  const keyOf = (name: string, start: number, keyEnd: number, value: ParsedNode | null): Key => {
    const children = keysIn(value, lines, errors);
    // A block's own range takes in the comments after it.
    const isBlock = (isMap(value) || isSeq(value)) && !value.flow;
    const { end } = lines.trimEnd({ start, end: (isBlock ? children.at(-1)?.end : value?.range[1]) ?? keyEnd });
    const hasText = value && !isBlock && value.range[0] < end;
    return { start, end, name, children, hasCommas, value: hasText ? { start: value.range[0], end } : undefined };
  };
  if (isSeq(node)) {
    const source = node.srcToken?.type === "block-seq" ? node.srcToken.items : [];
    const dashes = source.flatMap(({ start }) => start.filter(({ type }) => type === "seq-item-ind"));
    return node.items.map((item, index) => {
      const start = dashes[index]?.offset ?? item.range[0];
      return { ...keyOf(String(index), start, start, item), isItem: true };
    });
  }
  const seen = new Set<unknown>();
  return node.items.map(({ key, value }) => {
    const [start, end] = key.range;
    const source = lines.original.slice(start, end);
    const name = isScalar(key) && key.type !== "PLAIN" ? String(key.value) : source;
    if (seen.has(source) && name !== "<<") errors.push({ start, end, message: `the key ${source} is repeated` });
    seen.add(source);
    return keyOf(name, start, end, value);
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
    return [...marker, ...keysIn(document.contents, lines, errors)];
  });
  errors.sort((a, b) => a.start - b.start);
  return { keys, errors, referenceErrors: () => documents.flatMap(aliasesWithoutAnchor) };
}

/** A block may go on in a line of tags that follows it. */
function markUncertainEnds(keys: Key[], lines: SourceLines): void {
  const { text, original } = lines;
  const nextLine = /.*\n\s*(?=\S)/y;
  for (const key of keys) {
    nextLine.lastIndex = key.end;
    const isBeforeTag = nextLine.test(original) && text[nextLine.lastIndex] === " ";
    const isScalarLine = key.value && !/^[|>]/.test(text.charAt(key.value.start));
    key.isEndUncertain = isBeforeTag && !isScalarLine;
    markUncertainEnds(key.children, lines);
  }
}

function read(text: string): DataFile {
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
  read,
  commentsIn: (text) => commentsIn(withoutTags(text)),
  isValue(text) {
    const { contents, errors } = parseDocument(text, OPTIONS);
    return errors.length === 0 && contents !== null && !((isMap(contents) || isSeq(contents)) && !contents.flow);
  },
};
