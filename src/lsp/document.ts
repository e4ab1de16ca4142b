// A file's text as a server sees it, with no BOM, and the protocol's positions in that text.
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type Position, TextDocument } from "vscode-languageserver-textdocument";
import { ToolError } from "../errors.ts";
import { bytesOf, readEntry } from "../files/entry.ts";
import { foldersFrom, lstatIfPresent, orNothing, tryStat } from "../files/lookup.ts";
import { requireRegularFile } from "../files/open-file.ts";
import { MIB } from "../limits.ts";
import { countCharacters } from "../text/characters.ts";
import { codecFor } from "../text/encoding.ts";
import { LineMap } from "../text/line-map.ts";
import { sizeInWords } from "../text/wording.ts";
import { notFound } from "../workspace/paths/not-found.ts";
import type { Roots } from "../workspace/paths/roots.ts";

export const MAX_DOCUMENT_BYTES = 4 * MIB;

/** `#` starts a private name in JavaScript, and is part of a raw one in Rust. */
export const NAME: RegExp = /^[\p{ID_Start}_$#][\p{ID_Continue}$#]*/u;
/** Servers disagree on whether these end a line, whatever the protocol says. */
const DISPUTED_BREAK = /[\u2028\u2029]|\r(?!\n)/;

export function uriOf(path: string): string {
  return pathToFileURL(path).href;
}

/** Undefined for an address that is no local file. */
export function pathOf(uri: string): string | undefined {
  return orNothing(() => fileURLToPath(uri));
}

export class Document {
  readonly text: string;
  readonly lines: LineMap;
  /** Unlike ours, the protocol's lines also end at a lone CR. */
  readonly #protocol: TextDocument;
  #disputedFrom: number | undefined;

  constructor(
    readonly path: string,
    readonly bytes: Buffer,
  ) {
    const codec = codecFor(bytes);
    this.text = codec.decode(bytes.subarray(codec.bomLength));
    this.lines = new LineMap(this.text);
    this.#protocol = TextDocument.create(path, "", 0, this.text);
  }

  /** Undefined unless there is a regular file of a size that a server can take. */
  static read(path: string): Document | undefined {
    const stats = tryStat(path);
    const bytes = stats?.isFile() && stats.size <= MAX_DOCUMENT_BYTES && bytesOf(readEntry(path, path));
    return bytes ? new Document(path, bytes) : undefined;
  }

  positionAt(index: number): Position {
    return this.#protocol.positionAt(index);
  }

  /** A position past the end of its line means that end. Undefined if there is no such line. */
  indexAt(position: Position): number | undefined {
    const { line, character } = position;
    const lastLine = this.#protocol.lineCount - (character === 0 ? 0 : 1);
    const isValid = [line, character].every((each) => Number.isInteger(each) && each >= 0) && line <= lastLine;
    return isValid ? this.#protocol.offsetAt(position) : undefined;
  }

  /** The whole name that starts at `index`, if one does. */
  nameAt(index: number): string | undefined {
    const isInWord = /\p{ID_Continue}$/u.test(this.text.slice(Math.max(0, index - 2), index));
    return isInWord ? undefined : NAME.exec(this.text.slice(index))?.[0];
  }

  /** Whether every server counts the lines before `index` as we do. */
  hasSureLine(index: number): boolean {
    this.#disputedFrom ??= DISPUTED_BREAK.exec(this.text)?.index ?? this.text.length;
    return index <= this.#disputedFrom;
  }

  /** A position as our results give it: from 1, and in code points. */
  placeOf(position: Position): { line: number; column: number; lineText: string } {
    const index = this.indexAt(position) ?? this.text.length;
    const { start, end } = this.lines.lineSpanAt(index);
    const column = countCharacters(this.text.slice(start, index)) + 1;
    return { line: this.lines.lineAt(index), column, lineText: this.text.slice(start, end).trim() };
  }
}

/** The files in a folder, apart from installed packages. */
export function filesUnder(folder: string): string[] {
  return [...foldersFrom(folder, (each) => !each.endsWith("node_modules"))].flatMap(([parent, children]) =>
    children.filter((child) => child.isFile()).map(({ name }) => join(parent, name)),
  );
}

export function readDocuments(paths: Iterable<string>): Document[] {
  return [...paths].flatMap((path) => Document.read(path) ?? []);
}

/** The document that a caller has named. */
export function requireDocument(path: string, roots: Roots): Document {
  const document = Document.read(path);
  if (document) return document;
  const stats = lstatIfPresent(path);
  if (!stats) throw notFound(path, roots);
  requireRegularFile(stats, path, roots.show(path));
  const message = `${roots.show(path)} is over ${sizeInWords(MAX_DOCUMENT_BYTES)}, the most that a language server is given.`;
  throw new ToolError("too_large", message, { path });
}
