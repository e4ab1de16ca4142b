// Tells another declaration of a name from what may only stand for ours: an import, a built copy, a stub or a twin.
import { dirname, join, relative, sep } from "node:path";
import { spansOf } from "../code/names.ts";
import { findEnclosingSymbols } from "../code/queries.ts";
import { isWithin } from "../files/paths.ts";
import { peekAt } from "../files/peek.ts";
import { keyOf } from "../search/symbols/confirm.ts";
import { moduleNames } from "./imports.ts";
import { foldersUpTo } from "./projects.ts";
import type { Turn } from "./turn.ts";
import type { Token } from "./uses.ts";

/** The statements that bring in a name. A server that cannot follow one gives it as the name's declaration. */
const IMPORT = new RegExp(
  [
    /\b(?:import|export)\b[\s\w$,*]*(?:\{[^{}]*\})?\s*from\s*["']/,
    /\b(?:import|const|let|var)\b[^=;]*=\s*\(?(?:await\s+)?(?:require|import)\s*\(/,
    /^[ \t]*(?:from\s+\S+\s+)?import\s+(?:\([^)]*\)|(?:\\\r?\n|.)*)/,
    /^[ \t]*(?:pub\S*\s+)?(?:use|using)\s[^;=]*;/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gm",
);
const INSTALLED = /[\\/](node_modules|site-packages|vendor)[\\/]/;
const STUB = /\.(d\.[cm]?ts|pyi)$/;
const BUILD_FOLDER = /^(dist|build|out)$/;

export function isInImport({ document, index }: Token): boolean {
  return spansOf(IMPORT, document.text).some(({ start, end }) => start <= index && index < end);
}

/** Whether the name stands alone in braces, as in `const { total } = cart`, where it is both a member and a variable. */
export function isShorthand({ document: { path, text }, index, name }: Token): boolean {
  const before = text.slice(text.lastIndexOf("{", index) + 1, index);
  const startsItem = /(^|,)\s*$/.test(before) && before.split("(").length === before.split(")").length;
  return (
    /\.([cm]?[jt]sx?|rs)$/.test(path) && startsItem && /^\s*([,}]|=(?![=>]))/.test(text.slice(index + name.length))
  );
}

/** The folder that the npm package of a file has where it is installed. */
function installedFolderOf(path: string, root: string): string | undefined {
  const manifests = foldersUpTo(root, path).map((folder) => peekAt(join(folder, "package.json"))?.toString());
  const name = /"name":\s*"([^"]+)"/.exec(manifests.find(Boolean) ?? "")?.[1];
  return name && join(sep, "node_modules", name, sep);
}

/** Makes a test of whether the place that a server gives as a declaration is surely not `declared`. */
export async function otherDeclarationTest(declared: Token, turn: Turn): Promise<(target: Token) => Promise<boolean>> {
  const { path } = declared.document;
  const { workspace } = turn.call;
  const { root, language } = turn.server;
  const sources = new Set(await turn.sourcesMatching({ source: declared.name, literal: true }));
  const installedFolder = installedFolderOf(path, root);

  const mayBeCopy = (other: string): boolean => {
    const isLookAlike = moduleNames(other).some((name) => moduleNames(path).includes(name));
    if (INSTALLED.test(other) || !isWithin(root, other))
      return isLookAlike || (!!installedFolder && other.includes(installedFolder));
    const isBuilt = relative(dirname(path), other)
      .split(sep)
      .some((part) => BUILD_FOLDER.test(part));
    return STUB.test(other) || (STUB.test(path) && isLookAlike) || isBuilt || !sources.has(other);
  };
  const symbolOf = async ({ document: { path: name, text }, index }: Token): Promise<string | undefined> => {
    const asker = { workspace, signal: turn.signal, notes: [] };
    const [symbols] = await findEnclosingSymbols([{ name, text, indices: [index] }], asker);
    return symbols?.[0]?.symbol.replace(/#\d+/g, "");
  };
  let ownSymbol: Promise<string | undefined> | undefined;
  /** One scope declares a symbol twice only for different builds, or as overloads. */
  const isTwin = async (target: Token): Promise<boolean> => {
    const scopeOf = (file: string): string => (language?.imports?.sharesFolder ? dirname(file) : file);
    if (scopeOf(target.document.path) !== scopeOf(path)) return false;
    ownSymbol ??= symbolOf(declared);
    return (await ownSymbol) === (await symbolOf(target));
  };
  const isAnother = async (target: Token): Promise<boolean> => {
    const other = target.document.path;
    if ((other !== path && mayBeCopy(other)) || isInImport(target) || isShorthand(target)) return false;
    return !(await isTwin(target));
  };

  const known = new Map<string, Promise<boolean>>();
  return (target) =>
    known.getOrInsertComputed(keyOf({ path: target.document.path, index: target.index }), () => isAnother(target));
}
