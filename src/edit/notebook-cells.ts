// Turns a cell edit into a replacement in a notebook's JSON text, so that every other cell keeps its bytes.
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { ToolError } from "../errors.ts";
import { sha256 } from "../platform/hash.ts";
import { isAscii } from "../text/characters.ts";
import { requireWellFormed } from "../text/encoding.ts";
import { splitLines } from "../text/newlines.ts";
import { counted, listed, quoted } from "../text/wording.ts";
import type { Replacement } from "./replacement.ts";

export interface CellEdit {
  edit_mode: "replace" | "insert" | "delete";
  new_source?: string;
  cell_id?: string;
  cell_number?: number;
  cell_type?: string;
}

export interface CellChange {
  replacement: Replacement;
  cell_number: number;
  cell_id: string | null;
}

const CODE_FIELDS = ["outputs", "execution_count", "input", "language", "collapsed", "prompt_number"];

function propertyOf(node: Node | undefined, name: string): Node | undefined {
  return node && findNodeAtLocation(node, [name]);
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function parseStrictly(text: string): Node | undefined {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new ToolError(
      "unreadable",
      `The notebook is damaged: it is not JSON (${(error as Error).message}). Read it with :raw, and mend it with apply_patch or write_file.`,
    );
  }
  return parseTree(text);
}

class Notebook {
  readonly cells: Node[];
  readonly style: JsonStyle;
  /** The array that receives a cell inserted at the start. Version 3 notebooks have one array for each worksheet. */
  readonly firstArray: Node;
  /** How deep a cell is in the JSON. */
  readonly depth: number;
  readonly #isV3: boolean;
  readonly #hasIds: boolean;

  constructor(private readonly text: string) {
    const root = parseStrictly(text);
    const sheets = propertyOf(root, "worksheets")?.children;
    const arrays = (sheets ?? [root]).map((holder) => propertyOf(holder, "cells"));
    this.cells = arrays.flatMap((array) => array?.children ?? []);
    if (!root || arrays[0]?.type !== "array" || this.cells.some(({ type }) => type !== "object")) {
      throw new ToolError(
        "unsupported",
        "The file is JSON, but no Jupyter notebook: it has no list of cells. Use edit_file.",
      );
    }
    this.firstArray = arrays[0];
    this.style = new JsonStyle(text, root);
    this.#isV3 = sheets !== undefined;
    this.depth = this.#isV3 ? 4 : 2;
    this.#hasIds = !this.#isV3 && propertyOf(root, "nbformat_minor")?.value >= 5;
  }

  idOf(cell: Node | undefined): string | undefined {
    return propertyOf(cell, "id")?.value;
  }

  /** It is not random, so that a change is the same when it is approved and when it is made. */
  newId(source: string): string | undefined {
    if (!this.#hasIds) return undefined;
    const id = sha256(Buffer.from(this.text + source)).slice(0, 8);
    return this.cells.some((cell) => this.idOf(cell) === id) ? this.newId(id) : id;
  }

  /** The JSON of a cell with this source. Fields of `old` that still apply are kept exactly as they were written. */
  cellJson(type: string, source: string, old: Node | undefined, id: string | undefined): string {
    const { style, depth, text } = this;
    const fields = new Map<string, string>();
    for (const [key, value] of old?.children?.map(({ children = [] }) => children) ?? []) {
      if (key && value) fields.set(key.value, text.slice(value.offset, endOf(value)));
    }
    const wasSorted = [...fields.keys()].every((key, index, keys) => (keys[index - 1] ?? "") <= key);
    const isCode = type === "code";
    const dropped = isCode ? ["attachments", "prompt_number", ...(this.#isV3 ? ["source"] : [])] : CODE_FIELDS;
    for (const name of [...dropped, ...(type === "heading" ? [] : ["level"])]) fields.delete(name);

    const template = old ?? this.cells[0];
    const asOneString = (propertyOf(template, "source") ?? propertyOf(template, "input"))?.type === "string";
    const lines = splitLines(source).map((line) => style.string(line));
    fields.set("cell_type", style.string(type));
    fields.set(
      isCode && this.#isV3 ? "input" : "source",
      asOneString ? style.string(source) : style.array(lines, depth + 1),
    );
    if (id !== undefined && !fields.has("id")) fields.set("id", style.string(id));
    if (!fields.has("metadata")) fields.set("metadata", "{}");
    if (isCode) fields.set("outputs", "[]");
    if (isCode && !this.#isV3) fields.set("execution_count", "null");
    if (isCode && this.#isV3 && !fields.has("language")) fields.set("language", '"python"');
    return style.object(wasSorted ? [...fields].sort(([a], [b]) => (a < b ? -1 : 1)) : [...fields], depth);
  }

  /** The index of the cell that an edit names, if it names one. */
  indexOf({ cell_id, cell_number }: Pick<CellEdit, "cell_id" | "cell_number">): number | undefined {
    const { cells } = this;
    // 0 is a filler where it cannot be the cell: in an empty notebook, and beside another cell's id.
    if (cell_number === 0 && cells.length === 0) return this.indexOf({ cell_id });
    if (cell_number !== undefined && cell_number >= cells.length) {
      throw new ToolError(
        "invalid_arguments",
        `cell_number is ${cell_number}, but the notebook has ${counted(cells.length, "cell")}, numbered from 0.`,
      );
    }
    if (cell_id === undefined) return cell_number;
    const found = cells.flatMap((cell, at) => ((this.idOf(cell) ?? `cell-${at}`) === cell_id ? at : []));
    const [index] = found;
    if (index === undefined) {
      const ids = cells.flatMap((cell) => this.idOf(cell) ?? []);
      const nextStep = ids.length > 0 ? `The ids are ${listed(ids)}.` : "Its cells have no ids; pass cell_number.";
      throw new ToolError("not_found", `The notebook has no cell with the id ${quoted(cell_id)}. ${nextStep}`);
    }
    if (cell_number !== undefined && found.includes(cell_number)) return cell_number;
    // A merge, or an editor that pastes a cell with its id, leaves two with one id.
    if (found.length > 1)
      throw new ToolError(
        "ambiguous_match",
        `Cells ${listed(found)} all have the id ${quoted(cell_id)}. Pass cell_number.`,
      );
    if (!cell_number) return index;
    throw new ToolError(
      "invalid_arguments",
      `cell_id is cell ${index}, not cell_number ${cell_number}. Pass only one of them.`,
    );
  }
}

function requireArgument<T>(value: T | undefined, what: string, mode: string): T {
  if (value === undefined) throw new ToolError("invalid_arguments", `${mode} needs ${what}.`);
  return value;
}

function insertion(notebook: Notebook, after: Node | undefined, json: string): Replacement {
  const { style, depth, firstArray } = notebook;
  if (after) return { start: endOf(after), end: endOf(after), text: style.separator(depth) + json };
  const first = firstArray.children?.[0];
  if (first) return { start: first.offset, end: first.offset, text: json + style.separator(depth) };
  return { start: firstArray.offset, end: endOf(firstArray), text: style.array([json], depth - 1) };
}

function deletion(cell: Node): Replacement {
  const array = cell.parent as Node;
  const siblings = array.children ?? [];
  const [previous, next] = [siblings[siblings.indexOf(cell) - 1], siblings[siblings.indexOf(cell) + 1]];
  if (next) return { start: cell.offset, end: next.offset, text: "" };
  if (previous) return { start: endOf(previous), end: endOf(cell), text: "" };
  return { start: array.offset, end: endOf(array), text: "[]" };
}

export function editCell({ json, edit }: { json: string; edit: CellEdit }): CellChange {
  const { edit_mode: mode, cell_type } = edit;
  // JSON allows no BOM. Putting a space in its place keeps every index the same.
  const notebook = new Notebook(json.replace(/^\ufeff/, " "));
  const index = notebook.indexOf(edit);
  const cell = notebook.cells[index ?? -1];
  const source = mode === "delete" ? "" : requireArgument(edit.new_source, "new_source", mode);
  requireWellFormed(source, "new_source");
  if (mode === "insert") {
    const id = notebook.newId(source);
    const text = notebook.cellJson(
      requireArgument(cell_type, "cell_type: code, markdown or raw", mode),
      source,
      undefined,
      id,
    );
    return { replacement: insertion(notebook, cell, text), cell_number: (index ?? -1) + 1, cell_id: id ?? null };
  }
  const target = requireArgument(cell, "cell_id or cell_number", mode);
  const identity = { cell_number: index ?? 0, cell_id: notebook.idOf(target) ?? null };
  if (mode === "delete") return { ...identity, replacement: deletion(target) };
  const text = notebook.cellJson(
    cell_type ?? String(propertyOf(target, "cell_type")?.value ?? "code"),
    source,
    target,
    undefined,
  );
  return { ...identity, replacement: { start: target.offset, end: endOf(target), text } };
}

/** Writes JSON the way that a notebook's own writer did, so that a changed cell looks like its neighbours. */
class JsonStyle {
  /** Empty in a file that is all on one line. */
  readonly #newline: string;
  readonly #indent: string;
  readonly #colon: string;
  readonly #escapesUnicode: boolean;

  constructor(text: string, root: Node) {
    const [key, value] = root.children?.[0]?.children ?? [];
    const [, newline = "", indent = ""] = /(\r?\n)([ \t]*)$/.exec(text.slice(root.offset, key?.offset)) ?? [];
    this.#newline = newline;
    this.#indent = indent;
    this.#colon = key && value ? text.slice(key.offset + key.length, value.offset) : ": ";
    this.#escapesUnicode = isAscii(text) && /(^|[^\\])\\u(?!00[0-7])[0-9a-f]{4}/i.test(text);
  }

  string(text: string): string {
    const json = JSON.stringify(text);
    if (!this.#escapesUnicode) return json;
    return json.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  }

  /** The comma and whitespace between two items at this depth. */
  separator(depth: number): string {
    return `,${this.#lineAt(depth) || (this.#colon.endsWith(" ") ? " " : "")}`;
  }

  /** `items` are JSON already, and `depth` is that of the array itself. */
  array(items: string[], depth: number): string {
    return `[${this.#inside(items, depth)}]`;
  }

  object(fields: [key: string, json: string][], depth: number): string {
    return `{${this.#inside(
      fields.map(([key, json]) => this.string(key) + this.#colon + json),
      depth,
    )}}`;
  }

  #inside(items: string[], depth: number): string {
    if (items.length === 0) return "";
    return this.#lineAt(depth + 1) + items.join(this.separator(depth + 1)) + this.#lineAt(depth);
  }

  #lineAt(depth: number): string {
    return this.#newline && this.#newline + this.#indent.repeat(depth);
  }
}
