// Finds where a key that a file lacks would belong.
import { ToolError } from "../../errors.ts";
import { quoted } from "../../text/wording.ts";
import type { DataLanguage } from "../languages.ts";
import { codeBeside } from "../parse/source-lines.ts";
import type { Structure } from "../structure/structure.ts";
import type { DataFile, Key } from "./format.ts";

/** A key with its whole path, or else a file or a YAML document. */
export interface Holder {
  key?: Key;
  /** Ends in a dot, unless it is empty. */
  prefix: string;
  children: Key[];
}

export interface MissingKey {
  path: string;
  /** The innermost key on the path that is there. */
  parent: Holder;
  /** The rest of the path. */
  name: string;
  /** The index of the bracket that opens the parent's value, if it has one. */
  open?: number;
  isItem: boolean;
  /** If not, the dots in `name` may stand for parents that are missing too. */
  hasParent: boolean;
}

/** `holder` and the keys in it whose paths start `path`. */
function holdersOf(path: string, holder: Holder): Holder[] {
  const inner = holder.children.flatMap((key) => {
    const prefix = `${holder.prefix}${key.name}.`;
    return path.startsWith(prefix) ? holdersOf(path, { key, prefix, children: key.children }) : [];
  });
  return [holder, ...inner];
}

/** The keys that have this path. In TOML, `[a.b]` and `a.b = 1` also stand for `a`. */
export function keysAt(path: string, keys: Key[]): Key[] {
  return holdersOf(path, { prefix: "", children: keys }).flatMap(({ prefix, children }) =>
    children.filter(({ name }) => `${prefix}${name}.`.startsWith(`${path}.`)),
  );
}

function documentsOf({ keys }: DataFile, language: DataLanguage): Holder[] {
  const documents: Holder[] = [];
  for (const key of keys) {
    const isMarker = language === "YAML" && key.name === "";
    if (isMarker || documents.length === 0) documents.push({ prefix: "", children: [] });
    if (!isMarker) documents.at(-1)?.children.push(key);
  }
  return documents.length > 0 ? documents : [{ prefix: "", children: [] }];
}

function bracketOf({ key, children: [first] }: Holder, language: DataLanguage, structure: Structure): number {
  if (first) return first.hasCommas ? codeBeside(first.start, -1, structure) : -1;
  if (!key) return language === "TOML" ? -1 : codeBeside(0, 1, structure);
  // A YAML value may start with a tag or an anchor.
  return key.value ? key.value.start + structure.lines.slice(key.value).search(/(?<=^([!&]\S*\s+)*)[^!&]/) : -1;
}

/** `symbol` may end in `#N`, which chooses among parents of one name. Throws if nothing there can hold the key. */
export function locateMissingKey(language: DataLanguage, structure: Structure, symbol: string): MissingKey {
  const file = structure.data as DataFile;
  const [, path = "", ordinal] = /^(.*?)(?:#(\d+))?$/s.exec(symbol.trim()) ?? [];
  const holders = documentsOf(file, language).flatMap((document) => holdersOf(path, document));
  const longest = Math.max(...holders.map(({ prefix }) => prefix.length));
  const parents = holders.filter(({ prefix }) => prefix.length === longest);
  const parent = parents[Number(ordinal ?? 1) - 1];
  const parentName = longest > 0 ? quoted(path.slice(0, longest - 1)) : "the top level";
  if (!parent || (!ordinal && parents.length > 1)) {
    const message = `The file has ${parentName} ${parents.length} times. Pass ${quoted(`${path}#N`)}, with N from 1 to ${parents.length}.`;
    throw new ToolError(parent ? "ambiguous_match" : "no_match", message);
  }
  const name = path.slice(longest);
  const at = bracketOf(parent, language, structure);
  const bracket = /[[{]/.exec(structure.lines.text.charAt(at))?.[0];
  const { key, children } = parent;
  const isScalar = key?.value ? !/^([!&]\S*\s*)+$/.test(structure.lines.slice(key.value)) : language === "JSON";
  if (name === "" || (!bracket && isScalar)) {
    const message = `${quoted(path)} cannot be added, since ${parentName} is neither a map nor a list. Replace that instead.`;
    throw new ToolError("no_match", message);
  }
  const isItem = children[0] ? children[0].isItem === true : bracket ? bracket === "[" : key && name === "0";
  if (isItem && name !== String(children.length)) {
    const next = quoted(parent.prefix + children.length);
    throw new ToolError("no_match", `${quoted(path)} cannot be added to a list, whose next item is ${next}.`);
  }
  const hasParent =
    !name.includes(".") || (language === "TOML" && keysAt(path.slice(0, path.lastIndexOf(".")), file.keys).length > 0);
  return { path, parent, name, open: bracket ? at : undefined, isItem: Boolean(isItem), hasParent };
}
