// The packages of Go and Java, which cannot hand on another's names, and the modules of Rust.
import { basename, dirname, extname, join, sep } from "node:path";
import type { NamedSource } from "../../../code/languages.ts";
import { foldersAbove, isWithin } from "../../../files/paths.ts";
import { importsNothing, type ModuleRules, manifestOf } from "./module-rules.ts";

const packageOf = ({ text }: NamedSource): string => /^package\s+([\w.]+)/m.exec(text)?.[1] ?? "";
const isInSameFolder = (from: string, to: string): boolean => dirname(from) === dirname(to);
const isInSamePackage = (from: NamedSource, to: NamedSource): boolean =>
  isInSameFolder(from.name, to.name) && packageOf(from) === packageOf(to);

/** Undefined outside a module. */
function goImportPathOf(file: string): string | undefined {
  const folder = dirname(file).replaceAll(sep, "/");
  if (folder.includes("/vendor/")) return folder.slice(folder.lastIndexOf("/vendor/") + "/vendor/".length);
  const manifest = manifestOf(file, "go.mod");
  const module = manifest && /^module\s+"?([^\s"]+)/m.exec(manifest.text)?.[1];
  return module && (module + folder.slice(manifest.folder.length)).replace(/^std\//, "");
}

export const GO: ModuleRules = {
  family: ["Go"],
  ffiMarker: /^\/\/export /m,
  leadOf({ module, path }, _, { to }) {
    // A package's name need not be the end of its path, and then it seems undeclared.
    if (module === undefined) return path.join() === packageOf(to) ? "symbol" : [];
    const importPath = goImportPathOf(to.name);
    const endings = [packageOf(to), basename(dirname(to.name))];
    return (importPath ? module === importPath : endings.includes(basename(module))) ? "symbol" : [];
  },
  seesUnimported: isInSamePackage,
  sharesScope: isInSamePackage,
  // `type A B`, also in a group, and a struct or an interface that embeds it.
  subtypeOf: (types) =>
    String.raw`(?:type +\S+ +|^\t[^\s.]+ +(?:= *)?|[^\s.]+ +(?:struct|interface) *\{(?:(?:[^{}]|\{[^{}]*\})*?[\n;])?[ \t]*\*?|type +\S+ += *)(?:[^\s.]+\.)?${types}(?:\[.*\])?[ \t]*(?:$|[\r;}/\x60])`,
  seesPrivate: isInSameFolder,
};

/** The folder in which the modules that a Rust file declares are. */
function rustModuleOf(file: string): string {
  return /^(mod|lib|main)\.rs$/.test(basename(file)) ? dirname(file) : file.slice(0, -extname(file).length);
}

/** Undefined for a test, an example or a second binary, each of which is a crate by itself. */
function sourceFolderOf(file: string): string | undefined {
  const folder = foldersAbove(file).find((each) => /^(src|bin|tests|examples|benches)$/.test(basename(each)));
  return folder && basename(folder) === "src" ? folder : undefined;
}

/** Whether a path, as `from` writes it, means the module that `file` is. */
function isRustModule(module: string, from: string, file: string): boolean {
  const [first = "", ...rest] = module.split("::").map((name) => (name === "super" ? ".." : name));
  const sources = sourceFolderOf(file);
  const start = new Map([
    [basename(dirname(sources ?? "")).replaceAll("-", "_"), sources],
    ["crate", sourceFolderOf(from)],
    ["self", rustModuleOf(from)],
    ["..", dirname(rustModuleOf(from))],
  ]).get(first);
  return !!start && join(start, ...rest) === rustModuleOf(file);
}

function isFromRegistry(crate: string, from: string): boolean {
  if (!/^(?!(crate|self|super)$)\w+$/.test(crate)) return false;
  const entry = new RegExp(
    String.raw`^${crate.replaceAll("_", "[-_]")}\s*=\s*("|\{(?!.*\b(path|workspace)\b).*\})`,
    "m",
  );
  return entry.test(manifestOf(from, "Cargo.toml")?.text ?? "");
}

export const RUST: ModuleRules = {
  family: ["Rust"],
  hasBlanketMembers: true,
  ffiMarker: /\bextern "|no_mangle|wasm_bindgen|\bpyo3\b|\bnapi\b|tauri::command|uniffi/,
  leadOf({ module = "", path }, from, { known }) {
    const [first = ""] = module.split("::");
    if (path.length > 0 || /^(std|core|alloc)$/.test(first) || isFromRegistry(first, from.name)) return [];
    const files = known.filter((file) => isRustModule(module, from.name, file));
    return files.length > 0 ? files : "untraced";
  },
  seesUnimported: importsNothing,
  // A struct around one value often hands its members on.
  subtypeOf: (types) =>
    String.raw`\b(type\s[^;=\n]*=[^;]*?|struct\s[^;{\n]*\([^;,]*?)\b${types}\b|\btype ${types}\b|\b${types} as [^\s,;})]+`,
  seesPrivate: (from, to) => from === to || isWithin(sourceFolderOf(to) ? rustModuleOf(to) : dirname(to), from),
};

export const JAVA: ModuleRules = {
  family: ["Java", "Kotlin", "Scala"],
  hasBlanketMembers: true,
  leadOf: ({ module }, _, { to }) => (module === packageOf(to) ? "symbol" : []),
  subtypeOf: (types) =>
    String.raw`(?:(?:class|interface|enum|record) [^{;]*(?:extends|implements)[^{;]*?|[^\s<,?]+ extends )\b${types}\b`,
  seesUnimported: (from, to) => packageOf(from) === packageOf(to),
  seesPrivate: (from, to) => from === to,
};
