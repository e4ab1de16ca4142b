// A host's file of settings, in JSON or TOML: what it holds, and our edit by key on it.
import { parse as parseJson } from "jsonc-parser";
import { getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { structureOfData } from "../../code/data/data-structure.ts";
import type { DataFile } from "../../code/data/format.ts";
import { jsonErrors } from "../../code/data/json.ts";
import { locateMissingKey } from "../../code/data/missing-key.ts";
import { withBlanks } from "../../code/parse/source-lines.ts";
import type { Declaration, Structure } from "../../code/structure/structure.ts";
import { replaceSymbol } from "../../code/symbols/replace-symbol.ts";
import type { TextDocument } from "../../edit/document.ts";
import type { Replacement } from "../../edit/replacement.ts";
import { ToolError } from "../../errors.ts";
import { quoted } from "../../text/wording.ts";
import { isRecord } from "../../tools/core/arguments.ts";
import { asWritten, editsFor, type KeyPath, type SettingEdit, WrongType } from "./merge.ts";

/** What JSON's parsers differ on. */
export type JsonExtension = "comments" | "trailing commas" | "a byte order mark";

type Language = "JSON" | "TOML";

function languageOf(name: string): Language {
  return name.endsWith(".toml") ? "TOML" : "JSON";
}

function tomlValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  if (isRecord(value)) return `{ ${tomlFields(value).join(", ")} }`;
  // These values are written in TOML as in JSON, except that TOML requires DEL to be escaped.
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}

function tomlFields(fields: object): string[] {
  return Object.entries(fields).map(([key, value]) => `${key} = ${tomlValue(value)}`);
}

function isTables(value: unknown): boolean {
  return [value].flat().every(isRecord);
}

function tomlTables(value: unknown, path: KeyPath): string[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => tomlTables(item, [...path, index]));
  const [fields, isItem] = [value as object, typeof path.at(-1) === "number"];
  if (!isItem && Object.values(fields).every(isTables))
    return Object.entries(fields).flatMap(([key, inner]) => tomlTables(inner, [...path, key]));
  const name = path.filter((key) => typeof key === "string").join(".");
  return [[isItem ? `[[${name}]]` : `[${name}]`, ...tomlFields(fields)].join("\n")];
}

/** The text of a file that has only these settings. */
export function snippetOf(name: string, settings: object): string {
  if (languageOf(name) === "JSON") return JSON.stringify(settings, null, 2);
  return tomlTables(asWritten(settings), []).join("\n\n");
}

export class SettingsFile {
  /** Undefined for JSON that is empty, or has only comments. */
  readonly value: unknown;

  private constructor(
    private readonly name: string,
    private readonly document: TextDocument,
    private readonly structure: Structure,
  ) {
    const { text } = structure.lines;
    const [error] = (structure.data as DataFile).errors;
    if (error) throw this.#errorAt(error.start, `does not parse (${error.message})`);
    this.value =
      languageOf(name) === "TOML" ? getStaticTOMLValue(parseTOML(text, { tomlVersion: "1.1" })) : parseJson(text);
  }

  /** `name` is for messages, and tells the language. It throws if the file does not parse. */
  static async parse(name: string, document: TextDocument): Promise<SettingsFile> {
    const { codec, bytes, text, start } = document;
    if (!codec.isValid(bytes)) {
      const line = document.lineAt(Math.max(start, text.search(/\ufffd|\p{Surrogate}/u)));
      throw new ToolError("encoding", `${name}, line ${line}, is not valid ${codec.name}. Save it as UTF-8.`, { line });
    }
    return new SettingsFile(name, document, await structureOfData(languageOf(name), text.slice(start)));
  }

  /** Says where the file uses one of these, which its host does not take, and what to do. */
  misuseOf(rejected: JsonExtension[] = []): string | undefined {
    const { lines, comments } = this.structure;
    const startOf: Record<JsonExtension, () => number | undefined> = {
      "a byte order mark": () => (this.document.start > 0 ? 0 : undefined),
      comments: () => comments[0]?.start,
      "trailing commas": () => {
        const [error] = this.value === undefined ? [] : jsonErrors(withBlanks(lines.text, comments), false);
        return error && lines.text.lastIndexOf(",", error.start);
      },
    };
    for (const extension of rejected) {
      const at = startOf[extension]();
      if (at !== undefined)
        return `The host cannot read ${this.name}, since it does not take ${extension}. Remove that from line ${lines.lineAt(at)}.`;
    }
    return undefined;
  }

  /** The next edit that these settings need, if any. */
  nextEdit(wanted: object): SettingEdit | undefined {
    try {
      return editsFor(this.value, wanted).next().value;
    } catch (error) {
      if (!(error instanceof WrongType)) throw error;
      const what = error.path.length > 0 ? quoted(error.path.join(".")) : "a top level";
      throw this.#errorAt(
        this.#keyAt(error.path)?.start ?? 0,
        `has ${what} that is not ${error.expected}`,
        error.nextStep,
      );
    }
  }

  /** What to replace in the document so as to make the edit. */
  async replacementsFor(edit: SettingEdit): Promise<Replacement[]> {
    const { document, structure, name } = this;
    const { text, start } = document;
    const language = languageOf(name);
    if (edit.path.length === 0) {
      const gap = /[^\n]$/.test(structure.lines.text) ? "\n" : "";
      return [{ start: text.length, end: text.length, text: `${gap}${snippetOf(name, edit.value as object)}\n` }];
    }
    const isRemoval = edit.value === undefined;
    const symbol = (isRemoval && this.#keyAt(edit.path)?.name) || edit.path.join(".");
    const newText = isRemoval ? "" : language === "TOML" ? this.#tomlFor(edit) : this.#jsonFor(edit);
    try {
      const { replacements = [] } = await replaceSymbol(structure, { language, symbol, newText, create: true });
      // A table that goes takes the blank line above it along, since one that is added brings that.
      const blank = (at: number): number =>
        (isRemoval && text[at] === "[" && /(?<=\n)\r?\n$/.exec(text.slice(0, at))?.[0].length) || 0;
      return replacements.map((each) => ({
        ...each,
        start: each.start + start - blank(each.start + start),
        end: each.end + start,
      }));
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      // The tool's own next steps are for a model.
      const [, again] = error.code === "ambiguous_match" ? this.#doubled(edit.path) : [];
      if (again) throw this.#errorAt(again.start, `has ${quoted(again.name)} a second time`);
      const message = `${name} is laid out so that ${quoted(symbol)} cannot be changed by key. Drop --write, and merge what config prints.`;
      throw new ToolError("unsupported", message);
    }
  }

  /** In TOML, `[a.b]` also stands for `a`. */
  #keyAt(path: KeyPath): Declaration | undefined {
    return this.structure.declarations.find(({ name }) => `${name}.`.startsWith(`${path.join(".")}.`));
  }

  /** The keys that share the outermost name on the path which the file repeats. */
  #doubled(path: KeyPath): Declaration[] {
    const named = (length: number): Declaration[] =>
      this.structure.declarations.filter(({ name }) => name === path.slice(0, length).join("."));
    return path.map((_, index) => named(index + 1)).find((keys) => keys.length > 1) ?? [];
  }

  /** A value is spread over lines, unless the one that it replaces or goes into is on one. */
  #jsonFor({ path, value }: SettingEdit): string {
    const { lines, declarations } = this.structure;
    const around = [path, path.slice(0, -1)].map((each) => this.#keyAt(each)).find((key) => key?.key?.children.length);
    const isOneLine = declarations.length > 0 && !(around ? lines.slice(around) : lines.text.trim()).includes("\n");
    if (!isOneLine) return JSON.stringify(value, null, /^[ \t]+(?=")/m.exec(lines.text)?.[0] ?? 2);
    return /": /.test(lines.text)
      ? JSON.stringify(value, null, " ").replace(/(,?)\n */g, (_, comma) => comma && ", ")
      : JSON.stringify(value);
  }

  /** A new server or hook gets a table of its own, where its parent is no inline one. */
  #tomlFor({ path, value }: SettingEdit): string {
    const isTable =
      isTables(value) &&
      (path.length <= 2 || typeof path.at(-1) === "number") &&
      !this.#keyAt(path) &&
      locateMissingKey("TOML", this.structure, path.join(".")).open === undefined;
    return isTable ? tomlTables(value, path).join("\n\n") : tomlValue(value);
  }

  #errorAt(index: number, fault: string, nextStep = "Mend that line."): ToolError {
    const { lines } = this.structure;
    const line = lines.lineAt(Math.min(index, lines.text.length - 1));
    return new ToolError("syntax_error", `${this.name}, line ${line}, ${fault}. ${nextStep}`, { line });
  }
}
