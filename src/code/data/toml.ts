import { type AST, parseTOML, ParseError as TomlError } from "toml-eslint-parser";
import type { Span } from "../../text/line-map.ts";
import type { ParseError } from "../parse/source-lines.ts";
import type { DataFile, DataFormat, Key } from "./format.ts";

const STRING_OR_COMMENT = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#(?:.*\S)?/g;

function spanOfRange({ range: [start, end] }: { range: [number, number] }): Span {
  return { start, end };
}

function keysInValue(value: AST.TOMLContentNode): Key[] {
  if (value.type === "TOMLInlineTable") return value.body.map((pair) => ({ ...keyOfPair(pair), hasCommas: true }));
  return (value.type === "TOMLArray" ? value.elements : []).map((item, index) => {
    const span = spanOfRange(item);
    return { ...span, name: String(index), value: span, children: keysInValue(item), isItem: true, hasCommas: true };
  });
}

function keyOfPair(node: AST.TOMLKeyValue): Key {
  const name = node.key.keys.map((part) => (part.type === "TOMLBare" ? part.name : part.value)).join(".");
  return { ...spanOfRange(node), name, value: spanOfRange(node.value), children: keysInValue(node.value) };
}

/** The tables that follow an item of an array of tables and go on from its name are inside that item. */
function topLevelKeys(nodes: AST.TOMLTopLevelTable["body"], text: string): Key[] {
  const keys: Key[] = [];
  let items: { path: string; key: Key }[] = [];
  for (const node of nodes) {
    if (node.type !== "TOMLTable") {
      keys.push(keyOfPair(node));
      continue;
    }
    const path = node.resolvedKey.join(".");
    items = items.filter((item) => path.startsWith(`${item.path}.`));
    const around = items.at(-1);
    const name = around ? path.slice(around.path.length + 1) : path;
    const headEnd = text.indexOf("]", node.key.range[1]) + (node.kind === "array" ? 2 : 1);
    const key: Key = { ...spanOfRange(node), name, headEnd, children: node.body.map(keyOfPair) };
    (around?.key.children ?? keys).push(key);
    for (const item of items) item.key.end = key.end;
    if (node.kind === "array") items.push({ path, key });
  }
  return keys;
}

function parseKeys(text: string): DataFile | ParseError {
  try {
    const { body } = parseTOML(text, { tomlVersion: "1.1" });
    return { keys: topLevelKeys(body[0].body, text), errors: [] };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The parser stops here, so any later error is a part of this one.
    return { start: error.index, end: text.length, message: error.message };
  }
}

export const TOML_FORMAT: DataFormat = {
  /** Of a broken file, it gives the tables before the one that has the error. */
  read(text) {
    const whole = parseKeys(text);
    if ("keys" in whole) return whole;
    const start = parseKeys(text.slice(0, text.lastIndexOf("\n[", whole.start - 1) + 1));
    return { keys: "keys" in start ? start.keys : [], errors: [whole] };
  },
  commentsIn: (text) =>
    [...text.matchAll(STRING_OR_COMMENT)].flatMap(({ 0: token, index }) =>
      token[0] === "#" ? { start: index, end: index + token.length } : [],
    ),
  isValue: (text) => "keys" in parseKeys(`key = ${text}`),
};
