import { createScanner, type JSONVisitor, printParseErrorCode, visit } from "jsonc-parser";
import type { Span } from "../../text/line-map.ts";
import type { ParseError } from "../parse/source-lines.ts";
import type { DataFile, DataFormat, Key } from "./format.ts";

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

/** Goes through the text, and returns its errors. */
function walkJson(text: string, relaxed: boolean, visitor: JSONVisitor = {}): ParseError[] {
  const errors: ParseError[] = [];
  const onError = (code: number, start: number, length: number): void => {
    const message = printParseErrorCode(code).replace(/(?<=.)[A-Z]/g, " $&");
    errors.push({ start, end: start + length, message: message.toLowerCase() });
  };
  const options = { disallowComments: !relaxed, allowTrailingComma: relaxed, allowEmptyContent: relaxed };
  visit(text, { ...visitor, onError }, options);
  return errors;
}

export function jsonErrors(text: string, relaxed: boolean): ParseError[] {
  try {
    return isStrictJson(text) ? [] : walkJson(text, relaxed);
  } catch (error) {
    // jsonc-parser is recursive, so very deep nesting overflows the stack.
    if (!(error instanceof RangeError)) throw error;
    return [{ start: 0, end: text.length, message: "too many open brackets" }];
  }
}

/** Comments and trailing commas are allowed if the file's name says so, or if the file already had some. */
export function isRelaxedJson(name: string, before: string): boolean {
  if (RELAXED_NAME.test(name)) return true;
  return before.trim() !== "" && jsonErrors(before, false).length > jsonErrors(before, true).length;
}

const NO_CHILDREN: Key[] = [];

/** A file can have millions of keys, so each is one small object. */
class JsonKey implements Key {
  end = -1;
  valueStart = -1;
  children = NO_CHILDREN;

  constructor(
    readonly start: number,
    /** A property's name, or an item's index. */
    private readonly label: string | number,
  ) {}

  get name(): string {
    return String(this.label);
  }

  get isItem(): boolean {
    return typeof this.label === "number";
  }

  get value(): Span | undefined {
    return this.valueStart < 0 ? undefined : { start: this.valueStart, end: this.end };
  }

  get hasCommas(): boolean {
    return true;
  }
}

function readJson(text: string): DataFile {
  const root = new JsonKey(0, "");
  /** The keys that have not ended, from the outermost. */
  const open = [root];
  const comments: Span[] = [];
  const innermost = (): JsonKey => open.at(-1) ?? root;
  const awaitsValue = (): boolean => innermost().valueStart < 0;
  const beginKey = (start: number, label: string | number): void => {
    const key = new JsonKey(start, label);
    innermost().children.push(key);
    open.push(key);
  };
  const endKey = (end: number): void => {
    innermost().end = end;
    open.pop();
  };
  const beginValue = (start: number): void => {
    if (!awaitsValue()) beginKey(start, innermost().children.length);
    innermost().valueStart = start;
  };
  const beginContainer = (start: number): void => {
    beginValue(start);
    innermost().children = [];
  };
  const endContainer = (start: number, length: number): void => {
    if (awaitsValue()) endKey(start + length);
    endKey(start + length);
  };
  const errors = walkJson(text, true, {
    onObjectBegin: beginContainer,
    onArrayBegin: beginContainer,
    onObjectEnd: endContainer,
    onArrayEnd: endContainer,
    onObjectProperty: (name, start) => beginKey(start, name),
    onLiteralValue(_, start, length) {
      beginValue(start);
      endKey(start + length);
    },
    onSeparator(separator, start) {
      if (separator === "," && awaitsValue()) endKey(start);
    },
    onComment: (start, length) => comments.push({ start, end: start + length }),
  });
  return { keys: root.children, errors, comments };
}

function commentsIn(text: string): Span[] {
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
  read: readJson,
  commentsIn,
  isValue: (text) => jsonErrors(text, true).length === 0,
};
