// Parses a data file as edits by key would leave it, and refuses them unless only those keys have changed.
import { byPlace, type Replacement } from "../../edit/replacement.ts";
import { ToolError } from "../../errors.ts";
import { LineMap, partitionPoint, type Span } from "../../text/line-map.ts";
import { listed, quoted } from "../../text/wording.ts";
import type { DataLanguage } from "../languages.ts";
import type { ParseError } from "../parse/source-lines.ts";
import type { Structure } from "../structure/structure.ts";
import { type DataFile, type DataFormat, errorsOf, formatOf, type Key, keyIdentity, readDataFile } from "./format.ts";
import { ambiguousText } from "./key-text.ts";
import { keysAt, type MissingKey } from "./missing-key.ts";
import type { KeyChange } from "./replace-key.ts";

interface DataVersion {
  text: string;
  file: DataFile;
}

/** A new text, and where each replacement stands in it. */
interface AppliedText {
  text: string;
  places: Map<Replacement, Span>;
}

const AS_STRING = "If the value is a string, put it in quotes.";

/** Undefined if two replacements overlap, which the edit itself reports. */
export function applied(text: string, replacements: Replacement[]): AppliedText | undefined {
  const places = new Map<Replacement, Span>();
  let [result, from] = ["", 0];
  for (const each of replacements.toSorted(byPlace)) {
    if (each.start < from) return undefined;
    result += text.slice(from, each.start) + each.text;
    places.set(each, { start: result.length - each.text.length, end: result.length });
    from = each.end;
  }
  return { text: result + text.slice(from), places };
}

function refuseNewError(paths: string, before: DataFile, { text, file }: DataVersion): void {
  const errors = errorsOf(file);
  const old = errors.length > 0 ? errorsOf(before) : [];
  if (errors.length <= old.length) return;
  const { start, message } =
    errors.find((each) => !old.some(({ message }) => message === each.message)) ?? (errors[0] as ParseError);
  const lines = new LineMap(text);
  const line = lines.lineAt(Math.min(start, text.length - 1));
  const column = start - lines.startOfLine(line) + 1;
  const advice = `Give the key with its value, or a value alone. ${AS_STRING}`;
  const said = `With ${paths} changed, line ${line} would not parse: ${message}. Nothing was written. ${advice}`;
  throw new ToolError("syntax_error", said, { line, column });
}

/** The outermost keys that start in a span. */
function keysStartingIn(keys: Key[], span: Span): Key[] {
  const first = partitionPoint(keys, ({ end }) => end <= span.start);
  return keys
    .slice(
      first,
      partitionPoint(keys, ({ start }) => start < span.end),
    )
    .flatMap((key) => (key.start < span.start ? keysStartingIn(key.children, span) : [key]));
}

/** Refuses keys that would take the place of the named one, unless the new text can mean nothing else. */
function refuseOtherKeys(
  change: KeyChange,
  written: Key[],
  language: DataLanguage,
  before: string,
  after: string,
): void {
  const { key, path, form, newText } = change;
  if (written.length === 0) throw ambiguousText(path, "would leave no key in its place", AS_STRING);
  if (form === "value" && key.value && written.length > 1)
    throw ambiguousText(path, "holds more than a value", AS_STRING);
  const first = written[0] as Key;
  if (key.isItem || written.some((each) => unnumbered(each) === unnumbered(key))) return;
  const valueIn = (text: string, { value, headEnd = 0, end }: Key): string =>
    text.slice(value?.start ?? headEnd, end).replace(/\s+/g, " ");
  const keepsValue = valueIn(before, key) === valueIn(after, first);
  const column = key.start - before.lastIndexOf("\n", key.start) - 1;
  // `echo note: done` is more like a string than a key, and keys in the place of a `{}` may be meant to go into it.
  const mayBeValue = /\s/.test(first.name) || before[key.value?.start ?? -1] === "{";
  const isInPlace = column > 0 && newText.search(/[^ -]/) === column && !key.value === !first.value && !mayBeValue;
  // In YAML a key with its value can also be a string or a map. In TOML, so can `LEVEL=1` among keys that have spaces.
  const isBare =
    language === "TOML" && !newText.includes(" =") && key.value && before.startsWith('= "', key.value.start - 2);
  const isPlain =
    form === "keys" && (language === "YAML" ? written.length === 1 && (keepsValue || isInPlace) : !isBare);
  const isMisplaced = `.${path}.`.includes(`.${first.name}.`) || key.children.some(({ name }) => name === first.name);
  if (isPlain && !isMisplaced) return;
  const nextStep = `To keep the key, start with its name, and put a string in quotes. To replace the key, use str_replace.`;
  throw ambiguousText(path, `could be its value, or the key ${quoted(first.name)} in its place`, nextStep);
}

/** A name without the number of an item, which changes when one before it comes or goes. */
function unnumbered({ name, isItem }: Key): string {
  return isItem ? "" : name.replace(/\.\d+(?=\.|$)/g, "");
}

/**
 * The path of the first key that differs, leaving aside the old keys that are `edited` and the new ones `written`. The
 * keys around `places` are compared by their children, and the others by their text.
 */
function firstDifference(
  before: DataVersion,
  after: DataVersion,
  edited: Key[],
  written: Set<string>,
  places: Span[] = edited,
): string | undefined {
  const editedKeys = new Set(edited.map(keyIdentity));
  const isWritten = (key: Key): boolean => written.has(keyIdentity(key));
  const holdsEdit = ({ start, end }: Key): boolean => places.some((key) => start <= key.start && key.end <= end);
  const repeats = (keys: Key[], name: string): number => keys.filter((key) => key.name === name).length;
  const compare = (old: Key[], now: Key[], scope: string): string | undefined => {
    // Of a repeated key in JSON, the last one counts.
    const added = now.filter((key) => isWritten(key) && !key.isItem && key.name !== "");
    const repeated = added.find(({ name }) => repeats(now, name) > Math.max(1, repeats(old, name)));
    if (repeated && old[0]?.hasCommas) return scope + repeated.name;
    const [kept, others] = [
      old.filter((key) => !editedKeys.has(keyIdentity(key))),
      now.filter((key) => !isWritten(key)),
    ];
    for (const [index, key] of kept.entries()) {
      const [other, path] = [others[index], scope + key.name];
      if (!other || unnumbered(key) !== unnumbered(other)) return path;
      const isSame = before.text.slice(key.start, key.end) === after.text.slice(other.start, other.end);
      const inner = holdsEdit(key) ? compare(key.children, other.children, `${path}.`) : isSame ? undefined : path;
      if (inner !== undefined) return inner;
    }
    return others[kept.length] && scope + others[kept.length]?.name;
  };
  return compare(before.file.keys, after.file.keys, "");
}

function refuseDifference(paths: string, other: string | undefined): void {
  if (other === undefined) return;
  const message = `Changing ${paths} would also change what ${quoted(other)} holds. Nothing was written. Use str_replace or replace_lines.`;
  throw new ToolError("invalid_arguments", message);
}

/** In JSON, text that parses alone as the same key cannot affect any other, which saves parsing a large file again. */
function isSameJsonKey({ key, form, replacements: [first, more] }: KeyChange, json: DataFormat): boolean {
  if (form === "removal" || more) return false;
  const { keys, errors } = json.read(`{${first?.text}}`);
  return errors.length === 0 && keys.length === 1 && keys[0]?.name === key.name && !key.isItem;
}

export async function checkKeyChanges(
  language: DataLanguage,
  structure: Structure,
  changes: KeyChange[],
): Promise<void> {
  const format = await formatOf(language);
  if (language === "JSON" && changes.every((change) => isSameJsonKey(change, format))) return;
  const before = { text: structure.lines.text, file: structure.data as DataFile };
  const result = applied(
    before.text,
    changes.flatMap(({ replacements }) => replacements),
  );
  if (!result || result.text === before.text) return;
  const after = { text: result.text, file: readDataFile(format, result.text) };
  const paths = listed(changes.map(({ path }) => quoted(path)));
  refuseNewError(paths, before.file, after);
  const written = new Set<string>();
  for (const change of changes) {
    if (change.form === "removal") continue;
    const place = result.places.get(change.replacements[0] as Replacement) as Span;
    const keys = keysStartingIn(after.file.keys, place);
    refuseOtherKeys(change, keys, language, before.text, after.text);
    // One that runs on has taken in what follows it.
    for (const key of keys) if (key.end <= place.end) written.add(keyIdentity(key));
  }
  const other = firstDifference(
    before,
    after,
    changes.map(({ key }) => key),
    written,
  );
  refuseDifference(paths, other);
}

/** The last of the replacements must hold the key, and no key that was there may change. */
export function checkAddedKey(
  format: DataFormat,
  structure: Structure,
  { path, parent }: MissingKey,
  replacements: Replacement[],
): void {
  const before = { text: structure.lines.text, file: structure.data as DataFile };
  const { text, places } = applied(before.text, replacements) as AppliedText;
  const after = { text, file: readDataFile(format, text) };
  refuseNewError(quoted(path), before.file, after);
  const place = places.get(replacements.at(-1) as Replacement) as Span;
  const isNew = ({ start, end }: Key): boolean => place.start <= start && end <= place.end;
  if (!keysAt(path, after.file.keys).some(isNew))
    throw ambiguousText(path, "would not add that key", "Give a value alone, or start with the key's own name.");
  const keys = keysStartingIn(after.file.keys, place).filter(isNew);
  // In YAML's `{ a: b, c }`, what follows the comma is a key with no value.
  if (keys.slice(1).some(({ hasCommas, isItem, value }) => hasCommas && !isItem && !value))
    throw ambiguousText(path, "holds more than a value", AS_STRING);
  const written = new Set(keys.map(keyIdentity));
  refuseDifference(quoted(path), firstDifference(before, after, [], written, parent.key ? [parent.key] : []));
}
