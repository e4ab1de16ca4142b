import { createScanner, type JSONScanner, type JSONVisitor, printParseErrorCode, visit } from "jsonc-parser";
import type { Span } from "../../text/line-map.ts";
import { isStrictJson } from "../languages.ts";
import { limitGarbage } from "../parse/memory.ts";
import type { ParseError } from "../parse/source-lines.ts";
import type { DataFile, DataFormat, Key } from "./format.ts";

/** The programs that read these files accept comments and trailing commas. */
const RELAXED_NAME =
  /\.jsonc$|(^|[/\\])(\.vscode[/\\][^/\\]*|([tj]sconfig|\.?devcontainer|\.eslintrc|deno|tslint|typedoc)[^/\\]*)\.json$/i;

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

/** The columns of a `KeyTable`. `NEXT` is the row after those of the key's descendants. */
const [START, VALUE_START, END, NEXT, COLUMNS] = [0, 1, 2, 3, 4];

/** A row of numbers for each key, in file order. A file can have millions, which as objects take ten times its size. */
class KeyTable {
  #cells = new Int32Array(16 * COLUMNS);
  /** Row 0 is the file's own value. */
  rowCount = 0;
  readonly #scanner: JSONScanner;

  constructor(text: string) {
    this.#scanner = createScanner(text);
  }

  get(row: number, column: number): number {
    return this.#cells[row * COLUMNS + column] as number;
  }

  set(row: number, column: number, value: number): void {
    this.#cells[row * COLUMNS + column] = value;
  }

  /** Returns the row of the new key, which has no value yet. */
  add(start: number): number {
    if (this.rowCount * COLUMNS === this.#cells.length)
      this.#cells = new Int32Array(this.#cells.buffer.transfer(2 * this.#cells.byteLength));
    this.set(this.rowCount, START, start);
    this.set(this.rowCount, VALUE_START, -1);
    return this.rowCount++;
  }

  stringAt(index: number): string {
    this.#scanner.setPosition(index);
    this.#scanner.scan();
    return this.#scanner.getTokenValue();
  }

  keysIn(parent: number): Key[] {
    limitGarbage();
    const keys: Key[] = [];
    for (let row = parent + 1; row < this.get(parent, NEXT); row = this.get(row, NEXT))
      keys.push(new JsonKey(this, row, keys.length));
    return keys;
  }
}

/** Its children are made anew whenever they are asked for, so that none outlives its use. */
class JsonKey implements Key {
  readonly hasCommas = true;

  constructor(
    private readonly table: KeyTable,
    private readonly row: number,
    private readonly index: number,
  ) {}

  get start(): number {
    return this.table.get(this.row, START);
  }

  get end(): number {
    return this.table.get(this.row, END);
  }

  get value(): Span | undefined {
    const start = this.table.get(this.row, VALUE_START);
    return start < 0 ? undefined : { start, end: this.end };
  }

  get isItem(): boolean {
    return this.value?.start === this.start;
  }

  get name(): string {
    return this.isItem ? String(this.index) : this.table.stringAt(this.start);
  }

  get children(): Key[] {
    return this.table.keysIn(this.row);
  }
}

function readJson(text: string): DataFile {
  const table = new KeyTable(text);
  const comments: Span[] = [];
  /** The rows of the keys that have not ended, from the outermost. */
  const open = [table.add(0)];
  const innermost = (): number => open.at(-1) ?? 0;
  const awaitsValue = (): boolean => table.get(innermost(), VALUE_START) < 0;
  const beginValue = (start: number): void => {
    if (!awaitsValue()) open.push(table.add(start));
    table.set(innermost(), VALUE_START, start);
  };
  const endKey = (end: number): void => {
    table.set(innermost(), END, end);
    table.set(innermost(), NEXT, table.rowCount);
    open.pop();
  };
  const endContainer = (start: number, length: number): void => {
    if (awaitsValue()) endKey(start + length);
    endKey(start + length);
  };
  const errors = walkJson(text, true, {
    onObjectBegin: beginValue,
    onArrayBegin: beginValue,
    onObjectEnd: endContainer,
    onArrayEnd: endContainer,
    onObjectProperty: (_, start) => open.push(table.add(start)),
    onLiteralValue(_, start, length) {
      beginValue(start);
      endKey(start + length);
    },
    onSeparator(separator, start) {
      if (separator === "," && awaitsValue()) endKey(start);
    },
    onComment: (start, length) => comments.push({ start, end: start + length }),
  });
  return { keys: table.keysIn(0), errors, comments };
}

function jsonComments(text: string): Span[] {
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
  commentsIn: jsonComments,
  isValue: (text) => jsonErrors(text, true).length === 0,
};
