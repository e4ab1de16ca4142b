// How each language's files import one another. The rules go by text alone, so they may find too much, which only
// costs time.

import { basename, dirname, extname, join } from "node:path";
import { wholeWords } from "../code/names.ts";
import { peekAt } from "../files/peek.ts";
import { escapeRegex } from "../search/pattern.ts";

interface SourceFile {
  path: string;
  text: string;
}

export interface ImportRules {
  /** A ripgrep pattern for files that may import one of `paths`. */
  pattern(paths: string[]): string;
  /** Makes a test that drops the files in which that pattern found only a namesake. */
  filter?(paths: string[]): (file: SourceFile) => boolean;
  /** Whether the file's public text (see `findPublicText`) may use something that it imports from `paths`. */
  exposes?(file: SourceFile, paths: string[]): boolean;
  /** Whether the files of a folder use each other without imports. */
  sharesFolder?: boolean;
  /** Whether every file can use what this text declares without importing it. */
  isGlobal?(text: string): boolean;
}

function withoutExtension(path: string): string {
  return basename(path).replace(/(\.d)?\.[^.]*$/, "");
}

function anyName(names: string[]): string {
  return `(?:${[...new Set(names)].map(escapeRegex).join("|")})`;
}

function isEntryModule(path: string): boolean {
  return ["index", "__init__"].includes(withoutExtension(path));
}

/** The package at the top of a module is named by go.mod, and any other by its folder. */
function goPackageName(folder: string): string {
  const module = /^module\s+"?([^\s"]+)/m.exec(peekAt(join(folder, "go.mod"))?.toString() ?? "")?.[1];
  return basename(module || folder);
}

/** The last part of the name by which a module is imported. That of `ui/src/index.ts` may be `src` or `ui`. */
export function moduleNames(path: string): string[] {
  const folder = dirname(path);
  if (extname(path) === ".go") return [goPackageName(folder)];
  if (!isEntryModule(path)) return [withoutExtension(path)];
  return [withoutExtension(path), basename(folder), ...(basename(folder) === "src" ? [basename(dirname(folder))] : [])];
}

/** A relative specifier leads to one place. Any other may be an alias, so its last part is enough. */
function scriptImportFilter(paths: string[]): (file: SourceFile) => boolean {
  const names = new Set(paths.flatMap(moduleNames));
  const places = new Set(paths.map((path) => join(dirname(path), withoutExtension(path))));
  return ({ path, text }) =>
    text.matchAll(/(?<=["'])[^"'\n]+(?=["'])/g).some(([quoted]) => {
      const specifier = quoted.replace(/(\.d)?\.[cm]?[jt]sx?$/, "");
      if (!specifier.startsWith(".")) return names.has(basename(specifier));
      return ["", "index", "src/index"].some((entry) => places.has(join(dirname(path), specifier, entry)));
    });
}

const IMPORT_STATEMENT = /^import\b([\s\w$,*{}]+)\bfrom\s*["'][^"'\n]+["']/gm;

/** A module that is named in any other way, as by `export * from` or `require`, counts as exposed. */
function scriptExposes({ path, text }: SourceFile, paths: string[]): boolean {
  const namesModule = scriptImportFilter(paths);
  const names = text
    .matchAll(IMPORT_STATEMENT)
    .filter(([statement]) => namesModule({ path, text: statement }))
    .flatMap(
      ([, clause = ""]) => clause.replace(/\btype\s+(?!as\b)(?=[\w$*{])|[\w$*]+\s+as\s+/g, "").match(/[\w$]+/g) ?? [],
    );
  const rest = text.replace(IMPORT_STATEMENT, "");
  return namesModule({ path, text: rest }) || names.some((name) => wholeWords(rest, name).length > 0);
}

export const SCRIPT_IMPORTS: ImportRules = {
  pattern(paths) {
    const named = String.raw`["'/]${anyName(paths.flatMap(moduleNames))}(?:(?:\.d)?\.[cm]?[jt]sx?|/)?["']`;
    const asFolder = paths.some(isEntryModule) ? `|["'][./]+["']` : "";
    return String.raw`(?:\bfrom|\bimport|\brequire|\bpath)\W*(?:["'][^"']*)?(?:${named}${asFolder})`;
  },
  filter: scriptImportFilter,
  exposes: scriptExposes,
  isGlobal: (text) => !/\b(import|export|exports|require)\b/.test(text) || /\bdeclare (global|module)\b/.test(text),
};

export const PYTHON_IMPORTS: ImportRules = {
  pattern(paths) {
    const name = anyName(paths.flatMap(moduleNames));
    const asFolder = paths.some(isEntryModule) ? String.raw`|\bfrom \.+ import` : "";
    // The second form is a line of an import in brackets.
    return String.raw`^\s*(?:from|import)\b.*\b${name}\b|^\s+${name}(?: as \w+)?,?\s*$${asFolder}`;
  },
};

export const GO_IMPORTS: ImportRules = {
  pattern: (paths) => String.raw`["/]${anyName(paths.flatMap(moduleNames))}"\s*(?:$|//|\))`,
  sharesFolder: true,
};

export const C_IMPORTS: ImportRules = {
  pattern: (paths) => String.raw`#\s*include.*["</]${anyName(paths.map((path) => basename(path)))}[">]`,
};
