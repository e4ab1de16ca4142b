import { createScanner, type Node, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import type { Span } from "../../text/line-map.ts";
import type { ParseError } from "../parse/source-lines.ts";
import type { DataFormat, Key } from "./format.ts";

/** The programs that read these files accept comments and trailing commas. */
const RELAXED_NAME =
  /\.jsonc$|(^|[/\\])(\.vscode[/\\][^/\\]*|([tj]sconfig|\.?devcontainer|\.eslintrc|deno|tslint|typedoc)[^/\\]*)\.json$/i;

function isStrictJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function jsonErrors(text: string, relaxed: boolean): ParseError[] {
  if (isStrictJson(text)) return [];
  const errors: ParseError[] = [];
  const onError = (code: number, start: number, length: number): void => {
    const message = printParseErrorCode(code).replace(/(?<=.)[A-Z]/g, " $&");
    errors.push({ start, end: start + length, message: message.toLowerCase() });
  };
  try {
    visit(text, { onError }, { disallowComments: !relaxed, allowTrailingComma: relaxed, allowEmptyContent: relaxed });
  } catch (error) {
    // jsonc-parser is recursive, so very deep nesting overflows the stack.
    if (!(error instanceof RangeError)) throw error;
    errors.push({ start: 0, end: text.length, message: "too many open brackets" });
  }
  return errors;
}

/** Comments and trailing commas are allowed if the file's name says so, or if the file already had some. */
export function isRelaxedJson(name: string, before: string): boolean {
  if (RELAXED_NAME.test(name)) return true;
  return before.trim() !== "" && jsonErrors(before, false).length > jsonErrors(before, true).length;
}

function spanOf({ offset, length }: Node): Span {
  return { start: offset, end: offset + length };
}

function keysIn(container: Node | undefined): Key[] {
  return (container?.children ?? []).map((node, index) => {
    const isItem = node.type !== "property";
    const [key, value] = isItem ? [undefined, node] : (node.children ?? []);
    const name = String(key?.value ?? index);
    return { ...spanOf(node), name, value: value && spanOf(value), children: keysIn(value), isItem, hasCommas: true };
  });
}

function commentsIn(text: string): Span[] {
  if (isStrictJson(text)) return [];
  const comments: Span[] = [];
  const scanner = createScanner(text);
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const start = scanner.getTokenOffset();
    if (text[start] === "/") comments.push({ start, end: scanner.getPosition() });
  }
  return comments;
}

export const JSON_FORMAT: DataFormat = {
  read: (text) => ({ keys: keysIn(parseTree(text)), errors: jsonErrors(text, true) }),
  commentsIn,
  isValue: (text) => jsonErrors(text, true).length === 0,
};
