// What JSON, YAML and TOML have in common: a file is a tree of keys.
import { collectGarbage } from "../../platform/runtime.ts";
import type { Span } from "../../text/line-map.ts";
import type { DataLanguage } from "../languages.ts";
import type { ParseError } from "../parse/source-lines.ts";

/** A key with its value, or an item of a list. */
export interface Key extends Span {
  /** An item's name is its index. It is empty for the `---` between YAML documents. */
  name: string;
  /** The text that a new value can replace. A TOML table has none, nor has an indented YAML block. */
  value?: Span;
  /** Where the text that stays in front of any value ends: after YAML's colon or dash, or a TOML table's header. */
  headEnd?: number;
  /** The name of its value's YAML anchor. */
  anchor?: string;
  /** In JSON these are new objects each time, so keys are told apart by `keyIdentity`. */
  children: Key[];
  isItem?: boolean;
  /** Whether commas separate it from its siblings. */
  hasCommas?: boolean;
  isEndUncertain?: boolean;
}

export interface DataFile {
  keys: Key[];
  errors: ParseError[];
  /**
   * YAML aliases that have no anchor. They are kept apart from `errors`, because the file still parses, and because
   * a fragment of a file may use an anchor from elsewhere in it.
   */
  referenceErrors?: ParseError[];
  /** Set if finding them takes no further pass over the text. */
  comments?: Span[];
  /** Whether the file is a template, such as Helm's. Its errors are then only a guess at those of its output. */
  isTemplate?: boolean;
}

export interface DataFormat {
  read(text: string): DataFile;
  /** The text may be any part of a file that starts at a key or a value. */
  commentsIn(text: string): Span[];
  /** Whether a text is a value with no key. */
  isValue(text: string): boolean;
}

export function keyIdentity({ start, name }: Key): string {
  return `${start} ${name}`;
}

export function errorsOf({ errors, referenceErrors = [] }: DataFile): ParseError[] {
  return errors.concat(referenceErrors).sort((a, b) => a.start - b.start);
}

export async function formatOf(language: DataLanguage): Promise<DataFormat> {
  if (language === "JSON") return (await import("./json.ts")).JSON_FORMAT;
  return language === "YAML" ? (await import("./yaml.ts")).YAML_FORMAT : (await import("./toml.ts")).TOML_FORMAT;
}

const COLLECT_AFTER_LENGTH = 512 * 1024;

let last: { format: DataFormat; text: string; file: DataFile } | undefined;

/** Keeps the last whole file, since the text that an edit by key leaves is read again by the syntax check and the next edit. */
export function readDataFile(format: DataFormat, text: string): DataFile {
  if (last?.format === format && last.text === text) return last.file;
  // The parsers leave hundreds of bytes of garbage for each byte of YAML or TOML, which would otherwise pile up.
  if (last && last.text.length > COLLECT_AFTER_LENGTH) collectGarbage();
  last = { format, text, file: format.read(text) };
  return last.file;
}
