import { type AST, parseTOML, ParseError as TomlError } from "toml-eslint-parser";
import type { Span } from "../../text/line-map.ts";
import type { ParseError } from "../parse-error.ts";
import type { DataFile, DataFormat, Key } from "./format.ts";

const STRING_OR_COMMENT = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#(?:.*\S)?/g;

function spanOf({ range: [start, end] }: { range: [number, number] }): Span {
  return { start, end };
}

function keysIn(value: AST.TOMLContentNode): Key[] {
  if (value.type === "TOMLInlineTable") return value.body.map((pair) => ({ ...keyOf(pair), hasCommas: true }));
  return (value.type === "TOMLArray" ? value.elements : []).map((item, index) => {
    const span = spanOf(item);
    return { ...span, name: String(index), value: span, children: keysIn(item), isItem: true, hasCommas: true };
  });
}

function keyOf(node: AST.TOMLKeyValue | AST.TOMLTable): Key {
  if (node.type === "TOMLTable")
    return { ...spanOf(node), name: node.resolvedKey.join("."), children: node.body.map(keyOf) };
  const name = node.key.keys.map((part) => (part.type === "TOMLBare" ? part.name : part.value)).join(".");
  return { ...spanOf(node), name, value: spanOf(node.value), children: keysIn(node.value) };
}

function parse(text: string): DataFile | ParseError {
  try {
    const { body } = parseTOML(text, { tomlVersion: "1.1" });
    return { keys: body[0].body.map(keyOf), errors: [] };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The parser stops here, so any later error is a part of this one.
    return { start: error.index, end: text.length, message: error.message };
  }
}

export const TOML_FORMAT: DataFormat = {
  /** Of a broken file, it gives the tables before the one that has the error. */
  read(text) {
    const whole = parse(text);
    if ("keys" in whole) return whole;
    const start = parse(text.slice(0, text.lastIndexOf("\n[", whole.start - 1) + 1));
    return { keys: "keys" in start ? start.keys : [], errors: [whole] };
  },
  commentsIn: (text) =>
    [...text.matchAll(STRING_OR_COMMENT)].flatMap(({ 0: token, index }) =>
      token[0] === "#" ? { start: index, end: index + token.length } : [],
    ),
  isValue: (text) => "keys" in parse(`key = ${text}`),
};
