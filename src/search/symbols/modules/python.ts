// The modules of Python. The path of imports is not known, so it may start at any folder that is no package.
import { dirname, join, resolve, sep } from "node:path";
import type { NamedSource } from "../../../code/languages.ts";
import type { ModulePath } from "../../../code/scopes/meaning.ts";
import { exists } from "../../../files/lookup.ts";
import { foldersAbove } from "../../../files/paths.ts";
import { importsNothing, type Lead, type ModuleRules, merged, type Surroundings } from "./module-rules.ts";

const moduleOf = (path: string): string => path.replace(/([/\\]__init__)?\.py[iw]?$/, "");
const isPackage = (folder: string): boolean => exists(join(folder, "__init__.py"));

function filesOf(module: string): string[] {
  return [".py", ".pyi", `${sep}__init__.py`, `${sep}__init__.pyi`].map((end) => module + end).filter(exists);
}

function wildcardsOf({ text }: NamedSource): string[] | undefined {
  if (/^def __getattr__|\bglobals\(\)|\bsys\.modules\b/m.test(text)) return undefined;
  return Array.from(text.matchAll(/\bfrom\s+([\w.]+)\s+import\s*\*/g), ([, module = ""]) => module);
}

/** Goes down from a folder by `names`. One that is no file may be a module that the last file has imported. */
function leadFrom(start: string, names: string[], around: Surroundings): Lead {
  const [name, ...rest] = names;
  if (name === undefined) return filesOf(start);
  const next = join(start, name);
  if (exists(next) || filesOf(next).length > 0) return leadFrom(next, rest, around);
  const isImported = new RegExp(String.raw`^[ \t]*(import .*\b|from .* as )${RegExp.escape(name)}\b`, "m");
  const mayBeModule = (path: string): boolean => isImported.test(around.read(path)?.text ?? "");
  return !/^\p{Lu}/u.test(name) && filesOf(start).some(mayBeModule) ? "doubtful" : [];
}

function leadOf({ module, path }: ModulePath, from: NamedSource, around: Surroundings): Lead {
  if (module === undefined)
    return path.length === 0 || importsNothing(from) || wildcardsOf(from)?.length !== 0 ? "doubtful" : [];
  const [, dots = "", dotted = ""] = /^(\.*)(.*)/s.exec(module) ?? [];
  const names = [...dotted.split(".").filter(Boolean), ...path];
  if (dots) return leadFrom(resolve(from.name, "../".repeat(dots.length)), names, around);
  const [first = ""] = names;
  const above = [from.name, around.to.name].flatMap(foldersAbove).flatMap((folder) => [folder, join(folder, "src")]);
  const named = around.known
    .flatMap((each) => [moduleOf(each), ...foldersAbove(each)])
    .filter((each) => each.endsWith(sep + first));
  const starts = [...new Set([...above, ...named.map(dirname)])].filter(
    (folder) => exists(join(folder, first)) || filesOf(join(folder, first)).length > 0,
  );
  const leads = starts.filter((folder) => !isPackage(folder)).map((folder) => leadFrom(folder, names, around));
  if (leads.length > 0) return merged(leads);
  // A script imports what is beside it even in a package, but `import json` there more likely means the standard one.
  return named.length > 0 ? "doubtful" : [];
}

export const PYTHON: ModuleRules = {
  family: ["Python"],
  leadOf,
  wildcardsOf,
  seesUnimported: importsNothing,
  sharesScope: (from, to) => moduleOf(from.name) === moduleOf(to.name),
  subtypeOf: (types) => String.raw`class [^\s(:]+\([^:]*?\b${types}\b|\b${types} as [^\s,;})]+`,
};
