// The modules of JavaScript and TypeScript. Only relative imports and the usual aliases are traced to their files.
import { builtinModules } from "node:module";
import { dirname, join, resolve, sep } from "node:path";
import type { NamedSource } from "../../../code/languages.ts";
import { isWholeModule, type ModulePath } from "../../../code/scopes/meaning.ts";
import { exists, realPath, tryStat } from "../../../files/lookup.ts";
import { foldersAbove } from "../../../files/paths.ts";
import { importsNothing, type Lead, type ModuleRules, manifestOf, merged, type Surroundings } from "./module-rules.ts";

const EXTENSIONS = ["ts", "tsx", "js", "jsx", "mts", "mjs", "cts", "cjs", "d.ts"].map((extension) => `.${extension}`);
const MAX_HOPS = 4;
const GLOBAL_OBJECT = /^(window|globalThis|global|self)$/;
const ADDS_IMPORTS = /"(nuxt|nitro\w*|wxt|[\w-]*auto-?import[\w-]*)"\s*:/;

const stemOf = (path: string): string => path.replace(/(\.d)?\.[cm]?[jt]sx?$/, "");
const isDeclarationFile = ({ name }: NamedSource): boolean => /\.d\.[cm]?ts$/.test(name);
const isEsModule = ({ name, text }: NamedSource): boolean =>
  /\.(vue|svelte)$/.test(name) || /^(import|export)\s/m.test(text);
const isGlobal = (file: NamedSource): boolean => !isEsModule(file) || /^declare global/m.test(file.text);

/** The files that a path means, with or without its extension. A file comes before a folder's index. */
function filesAt(path: string): string[] {
  const among = (paths: string[]): string[] =>
    [...new Set(paths)].filter((each) => tryStat(each, { follow: true })?.isFile());
  const own = among([path, ...EXTENSIONS.map((extension) => stemOf(path) + extension)]);
  return (own.length > 0 ? own : among(EXTENSIONS.map((extension) => join(path, `index${extension}`)))).map((each) =>
    realPath(each),
  );
}

function leadOfPackage(module: string, from: string, to: string): Lead {
  if (module.startsWith("node:") || builtinModules.includes(module)) return [];
  const [name = module] = /^(@[^/]+\/)?[^/]+/.exec(module) ?? [];
  const installed = foldersAbove(from)
    .map((folder) => join(folder, "node_modules", name))
    .find(exists);
  // A workspace's own packages are links to their folders.
  const isInstalled = (path: string): boolean => realPath(path).split(sep).includes("node_modules");
  if (installed) return isInstalled(installed) && !isInstalled(to) ? [] : "untraced";
  const isDependency = new RegExp(String.raw`"${RegExp.escape(name)}"\s*:\s*"[~^\d]`);
  const isOwn = manifestOf(to, "package.json")?.text.match(/"name"\s*:\s*"(.*?)"/)?.[1] === name;
  return !isOwn && isDependency.test(manifestOf(from, "package.json")?.text ?? "") ? "doubtful" : "untraced";
}

function leadOfModule(module: string, from: string, to: string): Lead {
  // By custom, `@/` and `~/` stand for the package's source.
  const [, aliased] = /^[@~]\/(.+)/.exec(module) ?? [];
  const top = aliased && manifestOf(from, "package.json")?.folder;
  const places = top ? [join(top, "src", aliased), join(top, aliased)] : [];
  if (module.startsWith(".")) places.push(resolve(dirname(from), module));
  else if (!aliased) return leadOfPackage(module, from, to);
  const files = places.flatMap(filesAt);
  return files.length > 0 ? files : "untraced";
}

/** Where the first name of a path leads, which is an export of `file`. Most exports are no namespace. */
function leadOfExport([first = "", ...rest]: string[], file: NamedSource, around: Surroundings, hops: number): Lead {
  const { name, text } = file;
  const word = `${RegExp.escape(first)}(?![\\w$])`;
  const isWhole =
    first === "exports" ||
    (first === "default" && (!isEsModule(file) || /^export (default\s*(\{|[\w$]+;?\r?$|Object\.)|= )/m.test(text)));
  if (isWhole) return rest.length > 0 ? leadOfExport(rest, file, around, hops) : [name];
  if (new RegExp(String.raw`\bnamespace ${word}`).test(text)) return name === around.to.name ? "symbol" : "doubtful";
  const [, module] = new RegExp(String.raw`\* as ${word}\s+from\s*["'](.*?)["']`).exec(text) ?? [];
  if (module) return leadOf({ module, path: rest }, file, around, hops + 1);
  const isDeclared = new RegExp(
    String.raw`\b(class|enum|function|const|let|var)\s+${word}(?!.*\b(require|import)\()`,
  ).test(text);
  if (isDeclared || first === "default" || name.endsWith(".json")) return [];
  // A barrel hands the name on from the module that it names beside it, or else from one of its wildcards.
  const [, source] = new RegExp(String.raw`\{[^}]*(?<![\w$])${word}[^}]*\}\s*from\s*["'](.*?)["']`).exec(text) ?? [];
  const leads = (source ? [source] : (wildcardsOf(file) ?? [])).map((each) =>
    leadOf({ module: each, path: [first, ...rest] }, file, around, hops + 1),
  );
  return leads.length > 0 ? merged(leads) : "doubtful";
}

function leadOf({ module, path }: ModulePath, from: NamedSource, around: Surroundings, hops = 0): Lead {
  const [first] = path;
  const isWhole = path.every(isWholeModule);
  if (hops > MAX_HOPS || (module === undefined && isWhole)) return "doubtful";
  if (module === undefined) {
    // A name that is not declared may be the global object, or a namespace that the symbol's file makes.
    const makesIt = new RegExp(String.raw`\b(namespace|var|\w+\.)\s*${RegExp.escape(first ?? "")}(?![\w$])`);
    return (GLOBAL_OBJECT.test(first ?? "") ? isGlobal(around.to) : makesIt.test(around.to.text)) ? "symbol" : [];
  }
  const lead = leadOfModule(module, from.name, around.to.name);
  if (typeof lead === "string") return isWhole ? lead : "doubtful";
  if (!first) return lead;
  return merged(
    lead.map((each) => {
      const file = around.read(each);
      return file ? leadOfExport(path, file, around, hops) : "doubtful";
    }),
  );
}

function wildcardsOf(file: NamedSource): string[] | undefined {
  if (!isEsModule(file) && /\brequire\(|\bdefine\(/.test(file.text)) return undefined;
  return Array.from(
    file.text.matchAll(/\bexport\s*(?:type\s*)?\*\s*from\s*["'](.*?)["']/g),
    ([, module = ""]) => module,
  );
}

export const JAVASCRIPT: ModuleRules = {
  family: ["TypeScript", "TSX", "JavaScript", "Vue", "Svelte"],
  leadOf,
  wildcardsOf,
  seesUnimported: (from, to, name) =>
    isGlobal(to) ||
    (importsNothing(from) && !(name in globalThis)) ||
    ADDS_IMPORTS.test(manifestOf(from.name, "package.json")?.text ?? ""),
  sharesScope: (from, to) => stemOf(from.name) === stemOf(to.name) && [from, to].some(isDeclarationFile),
  hidesUnexported: (file) => isEsModule(file) && !isDeclarationFile(file),
  subtypeOf: (types) =>
    String.raw`(?:class|interface) [^{;]*(?:extends|implements)[^{;]*?\b${types}\b|\b${types} as [^\s,;})]+`,
};
