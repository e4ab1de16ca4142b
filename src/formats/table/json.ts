// Reads JSON Lines and JSON arrays.
import { printParseErrorCode, stripComments, visit } from "jsonc-parser";
import { ToolError } from "../../errors.ts";
import { quoted } from "../../text/wording.ts";
import { damaged } from "../job.ts";
import { type Grid, loadGrid } from "./grid.ts";
import type { TableOptions } from "./options.ts";
import { isObject, loadRecords, type Records } from "./records.ts";
import { DEFAULT_TABLE, type TableStore, toSqlValue } from "./store.ts";

/** A reviver is slow, so it is used only where an integer may have more digits than a double holds. */
const LONG_INTEGER = /(?<![\d".])\d{16}/;
/** Matches strings too, so that nothing inside one is taken for these. */
const NOT_JSON = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|Infinity|,(?=\s*[\]}])/g;
const BLANK_OR_COMMENT = /^\s*(\/\/|$)/;
const MENDED: Record<string, string> = { NaN: "null", Infinity: "9e999", ",": "" };

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? "";
  return typeof value === "number" && /^-?\d{16,}$/.test(source) ? BigInt(source) : value;
}

/** Also takes the `NaN` and `Infinity` that Python writes, and the comments and trailing commas that people do. */
function parse(text: string): unknown {
  const reviver = LONG_INTEGER.test(text) ? keepDigits : undefined;
  try {
    return JSON.parse(text, reviver);
  } catch {
    return JSON.parse(mend(text), reviver);
  }
}

function mend(text: string): string {
  return stripComments(text, " ").replace(NOT_JSON, (found) => MENDED[found] ?? found);
}

/** The runtime's own error does not say where the fault is. */
function syntaxError(text: string, firstLine: number, shown: string): ToolError {
  let cause: string | undefined;
  visit(mend(text), {
    onError(code, _offset, _length, line, column) {
      const problem = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
      cause ??= `line ${firstLine + line} is not valid JSON near column ${column + 1} (${problem.toLowerCase()})`;
    },
  });
  return damaged(shown, cause ?? `it is not valid JSON from line ${firstLine}`, "Correct it there, and query again.");
}

function* parseLines(text: string, shown: string): Generator<unknown> {
  let number = 0;
  for (const [line] of text.matchAll(/[^\r\n]*(?:\r\n?|\n|$)/g)) {
    number++;
    if (BLANK_OR_COMMENT.test(line)) continue;
    try {
      yield parse(line);
    } catch {
      throw syntaxError(line.trimEnd(), number, shown);
    }
  }
}

/** Lists of values are rows, as in a CSV file. */
function gridOf(name: string, records: Records): Grid {
  return {
    name,
    usualMark: "point",
    eachRow(visitRow) {
      let number = 0;
      for (const record of records()) {
        const cells = [record].flat().map((value) => String(toSqlValue(value) ?? ""));
        if (visitRow(cells, ++number) === false) return;
      }
    },
  };
}

function isJsonLines(text: string): boolean {
  try {
    const [, first = ""] = /^(?:\s*\/\/.*[\r\n])*\s*(\S.*)[\r\n]\s*[^\s/]/.exec(text) ?? [];
    parse(first);
    return true;
  } catch {
    return false;
  }
}

/** Returns the lists of records in a document. APIs wrap theirs in an object. */
function listsIn(document: unknown, store: TableStore): [name: string, records: unknown[]][] {
  if (Array.isArray(document)) return [[DEFAULT_TABLE, document]];
  if (!isObject(document)) {
    throw new ToolError("unreadable", `${store.shown} holds a single value, not rows. Read it without ?q=.`);
  }
  const lists = Object.entries(document).filter(
    (entry): entry is [string, unknown[]] => Array.isArray(entry[1]) && entry[1][0] instanceof Object,
  );
  const [first, second] = lists;
  if (second) return lists;
  if (first) store.assumptions.push({ note: `The rows are those under the key ${quoted(first[0])}.` });
  return [[DEFAULT_TABLE, first?.[1] ?? [document]]];
}

export function loadJson(text: string, isNamedLines: boolean, options: TableOptions, store: TableStore): void {
  const load = (name: string, records: Records): void => {
    const [first] = records();
    if (Array.isArray(first)) loadGrid(gridOf(name, records), options, store);
    else loadRecords(name, records, options, store);
  };
  if (text.trim() === "") return;
  if (isJsonLines(text)) {
    load(DEFAULT_TABLE, () => parseLines(text, store.shown));
    return;
  }
  let document: unknown;
  try {
    document = parse(text);
  } catch {
    throw syntaxError(text, 1, store.shown);
  }
  const isOneRecord = isNamedLines && isObject(document);
  for (const [name, list] of listsIn(isOneRecord ? [document] : document, store)) load(name, () => list);
}
