// Checks that an edit by symbol changes only what it names. `check-code.ts` runs this on real files, and a test on samples.
import { readFileSync, writeFileSync } from "node:fs";
import { type Key, keyIdentity } from "../../src/code/data/format.ts";
import { isData, type Language } from "../../src/code/languages.ts";
import type { Declaration, Structure } from "../../src/code/structure/structure.ts";
import { structureOf } from "../../src/code/structure/structure-of.ts";
import { SymbolTable } from "../../src/code/symbols/choose-symbol.ts";
import { startWithComment } from "../../src/code/symbols/locate-symbol.ts";
import type { Client, Json } from "./client.ts";

export interface Trial {
  property: "own text" | "deletion" | "new value";
  symbol: string;
  /** Why the edit was refused, if it was. */
  refusal?: string;
  /** What it changed that it should not have. */
  fault?: string;
}

/** Bun's parsers share no code with the ones that filewright uses. */
const PARSERS: Record<string, (text: string) => Json> = {
  JSON: Bun.JSONC.parse,
  YAML: Bun.YAML.parse,
  TOML: Bun.TOML.parse,
};
const NEW_VALUE = "#new: value, [1]";
/** A line that can only be an annotation of what follows it. This goes by the text, so a grammar cannot mislead it. */
const ANNOTATION =
  /^\s*(@(?!file:)[\w.:]+(\(.*\))?|#\[.*\]|\[[A-Z][\w.]*(\(.*\))?\]|@(spec|impl|doc) .*|(API|NS)_AVAILABLE\w*\(.*\))\s*$/;

/** The object that holds a key, and the key's name there. Undefined if the parser spells a name differently. */
function placeIn(data: Json, keys: Key[], wanted: Key): [Json, string] | undefined {
  const index = keys.findIndex(({ start, end }) => start <= wanted.start && wanted.end <= end);
  const key = keys[index] as Key;
  const isStream = Array.isArray(data) && !key.isItem && keys.some(({ name }) => name === "");
  let holder = isStream ? data[keys.slice(1, index).filter(({ name }) => name === "").length] : data;
  const names = Object.hasOwn(holder ?? {}, key.name) ? [key.name] : key.name.split(".");
  const name = names.pop() as string;
  for (const each of names) holder = holder?.[each];
  if (!Object.hasOwn(holder ?? {}, name)) return undefined;
  return keyIdentity(key) === keyIdentity(wanted) ? [holder, name] : placeIn(holder[name], key.children, wanted);
}

/** TOML has no empty table unless a header names it, so those are left out of a comparison. */
function printed(data: Json, language: Language): string {
  const isEmpty = (value: Json): boolean => typeof value === "object" && Object.values(value ?? [0]).every(isEmpty);
  return JSON.stringify(data ?? {}, (name, value) =>
    name && language === "TOML" && isEmpty(value) ? undefined : value,
  );
}

/** The data that a file should hold once a key has a value, or none. */
function expectedData(language: Language, { lines, data }: Structure, key: Key, value?: string): string | undefined {
  try {
    const parsed = PARSERS[language]?.(lines.text);
    const [holder, name] = placeIn(parsed, data?.keys ?? [], key) as [Json, string];
    if (value !== undefined) holder[name] = value;
    else if (Array.isArray(holder)) holder.splice(Number(name), 1);
    else delete holder[name];
    return printed(parsed, language);
  } catch {
    return undefined;
  }
}

function dataFault(language: Language, after: string, expected: string): string | undefined {
  if (
    after
      .split(JSON.stringify(NEW_VALUE), 2)
      .slice(0, -1)
      .some((head) => /\s!\S* +$/.test(head.slice(-80)))
  )
    return "the old tag is left";
  try {
    return printed(PARSERS[language]?.(after), language) === expected ? undefined : "other data changed";
  } catch {
    return "the file no longer parses";
  }
}

/** What is wrong with the file that is left when a declaration has been deleted with its comment. */
async function deletionFault(
  language: Language,
  before: Structure,
  gone: Declaration,
  text: string,
): Promise<string | undefined> {
  const { lines } = before;
  const after = await structureOf({ language, text });
  const start = startWithComment(gone, before);
  const left = new Set(after.declarations.map((each) => after.lines.slice(each)));
  // A section may gain what stood above the next heading, and the last variable of a list gains its keyword.
  const isLeft = (each: Declaration): boolean =>
    after.unparsed || language === "Markdown" || ["value", "member"].includes(each.kind)
      ? text.includes(lines.slice(each))
      : left.has(lines.slice(each));
  const others = isData(language)
    ? []
    : before.declarations.filter((each) => each.end <= gone.start || each.start >= gone.end);
  const changed = others.find((each) => !isLeft(each));
  if (changed) return `${changed.name} changed`;
  const { end } = lines.lineSpanAt(gone.end - 1);
  const comments = before.comments.filter((each) => each.end <= lines.lineSpanAt(start).start || each.end > end);
  let from = 0;
  for (const comment of comments) {
    from = text.indexOf(lines.slice(comment), from) + 1;
    if (from === 0) return `the comment at line ${lines.lineAt(comment.start)} is lost`;
  }
  const above = lines.slice({ start: 0, end: lines.lineSpanAt(start).start }).trimEnd();
  const lineAbove = above.slice(above.lastIndexOf("\n") + 1);
  const isCode =
    !isData(language) &&
    language !== "Markdown" &&
    !/^\s*@(end|optional|required|p[a-z]+c|private|protected)\b/.test(lineAbove);
  const isStranded =
    isCode && lines.marginAt(start).trim() === "" && ANNOTATION.test(lineAbove) && text.startsWith(above);
  return isStranded && !before.comments.some((each) => each.end === above.length)
    ? `${lineAbove.trim()} is left behind`
    : undefined;
}

/** Edits the declarations that `pick` chooses, one at a time. The server must be stateless and allow unread files. */
export async function* tryEdits(
  server: Client,
  file_path: string,
  language: Language,
  pick: (all: Declaration[]) => Declaration[] = (all) => all,
): AsyncGenerator<Trial> {
  const original = readFileSync(file_path);
  const text = new TextDecoder().decode(original);
  const structure = await structureOf({ language, text });
  const table = new SymbolTable(structure);
  for (const declaration of pick(structure.declarations.filter(({ name }) => name))) {
    const symbol = table.symbolOf(declaration);
    const edit = async (
      property: Trial["property"],
      new_str: string,
      judge: (after: Buffer, notes: string) => Promise<string | undefined> | string | undefined,
    ): Promise<Trial> => {
      const args = { file_path, command: "replace_symbol", symbol, new_str, with_comment: property === "deletion" };
      const { result, error } = await server.request("edit_file", args);
      const after = readFileSync(file_path);
      if (!after.equals(original)) writeFileSync(file_path, original);
      if (!error) return { property, symbol, fault: await judge(after, result.notes.join()) };
      const isRefusal = ["syntax_error", "ambiguous_match", "invalid_arguments"].includes(error.data.code);
      return { property, symbol, [isRefusal && after.equals(original) ? "refusal" : "fault"]: error.message };
    };
    const { result: view } = await server.request("read_file", {
      file_path,
      symbol,
      style: "raw",
      max_output_bytes: 8_000_000,
    });
    if (!view) {
      yield { property: "own text", symbol, fault: "it cannot be read" };
      continue;
    }
    const misread = view.start_line === structure.lines.lineAt(declaration.start) ? undefined : "other lines are read";
    yield await edit("own text", view.content, (after) => (after.equals(original) ? misread : "the file changed"));

    const { key } = declaration;
    const judge = (expected?: string) => (after: Buffer, notes: string) =>
      // A note says when an alias or a table of its own makes the data differ.
      expected && !/Each alias|table of its own/.test(notes)
        ? dataFault(language, new TextDecoder().decode(after), expected)
        : undefined;
    const judgeData = judge(key && expectedData(language, structure, key));
    yield await edit(
      "deletion",
      "",
      async (after, notes) =>
        judgeData(after, notes) ?? deletionFault(language, structure, declaration, new TextDecoder().decode(after)),
    );
    const expected = key && (key.value || language === "YAML") && expectedData(language, structure, key, NEW_VALUE);
    if (expected) yield await edit("new value", JSON.stringify(NEW_VALUE), judge(expected));
  }
}
