// How each language with scopes finds one file from another. Every answer that rules a use out must be certain.
import { builtinModules } from "node:module";
import { basename, dirname, extname, join, resolve, sep } from "node:path";
import type { Language, NamedSource } from "../../code/languages.ts";
import type { ModulePath } from "../../code/scopes/meaning.ts";
import { exists, realPath } from "../../files/lookup.ts";
import { foldersAbove, isWithin } from "../../files/paths.ts";
import { peekAt } from "../../files/peek.ts";

/** `from` is the file that has a name, and `to` the one that declares the symbol. A source's `name` is its path. */
export interface ModuleRules {
  /** The languages whose code can name the symbol. */
  family: Language[];
  /** Finds a sign, in the declaring file, that other languages may call into it. */
  bridge?: RegExp;
  /** Whether an import surely means this file. It is not needed where no module can hand on another's names. */
  names?(path: ModulePath, from: NamedSource, file: NamedSource): boolean;
  /** Whether the import, with `name` after it, means a file and not a declaration. */
  namesSubmodule?(path: ModulePath, name: string, from: NamedSource, to: NamedSource): boolean;
  /** Whether an import surely does not lead to `to`. `known` are files that have the name. */
  isForeign(path: ModulePath, from: NamedSource, to: NamedSource, known: NamedSource[]): boolean;
  /** Whether a name that `from` neither declares nor imports may be at the top of `to`. */
  seesFreely(from: NamedSource, to: NamedSource, name: string): boolean;
  /** Whether the same name at the top of both files is one symbol, as under two build tags or in a stub. */
  sharesScope?(from: NamedSource, to: NamedSource): boolean;
  /** A ripgrep regex for another name of a type. The match starts with `type NAME` or `struct NAME`, or ends with the name. */
  aliasOf?(type: string): string;
  /** Whether a base can give its members to types that do not name it. */
  lendsMembers?: boolean;
  seesPrivate?(from: string, to: string): boolean;
  /** Whether a name at the top of this file is hidden from others unless it is exported. */
  hidesUnexported?(file: NamedSource): boolean;
}

/** The nearest file of that name in the folders above a path. */
function manifestOf(path: string, name: string): { folder: string; text: string } | undefined {
  const folder = foldersAbove(path).find((each) => exists(join(each, name)));
  return folder ? { folder, text: peekAt(join(folder, name))?.toString() ?? "" } : undefined;
}

/** A file that imports nothing may be a piece that is run inside another. */
const importsNothing = ({ text }: NamedSource): boolean => !/^\s*(from|import|(pub\S* )?use)\s/m.test(text);

const withoutScriptExtension = (path: string): string => path.replace(/(\.d)?\.[cm]?[jt]sx?$/, "");
const isEsModule = ({ text }: NamedSource): boolean => /^(import\s|export\s)/m.test(text);
const GLOBAL_OBJECT = /^(window|globalThis|global|self)$/;
const isGlobal = (file: NamedSource): boolean => !isEsModule(file) || /^declare global/m.test(file.text);
const ADDS_IMPORTS = /"(nuxt|nitro\w*|wxt|[\w-]*auto-?import[\w-]*)"\s*:/;

function namesScript({ module = "", path }: ModulePath, from: NamedSource, file: NamedSource): boolean {
  if (path.some((name) => name !== "default")) return false;
  const stem = withoutScriptExtension(file.name);
  const stems = basename(stem) === "index" ? [stem, dirname(stem)] : [stem];
  if (module.startsWith(".")) return stems.includes(withoutScriptExtension(resolve(dirname(from.name), module)));
  // By custom these stand for the source folder.
  const tail = /^[@~](\/.+)/.exec(withoutScriptExtension(module))?.[1]?.replaceAll("/", sep);
  return !!tail && stems.some((each) => each.endsWith(tail));
}

/** A workspace's own packages are links to their folders, and so are not installed in this sense. */
function isInstalledPackage(module: string, from: string): boolean {
  const [name = ""] = /^(@[^/]+\/)?[^./][^/]*/.exec(module) ?? [];
  const installed = foldersAbove(from)
    .map((folder) => join(folder, "node_modules", name))
    .find(exists);
  return name !== "" && !!installed && realPath(installed).split(sep).includes("node_modules");
}

const JAVASCRIPT: ModuleRules = {
  family: ["TypeScript", "TSX", "JavaScript", "Vue", "Svelte"],
  names: namesScript,
  isForeign({ module, path: [first] }, from, to, known) {
    // A name that is not declared may be the global object, or a namespace that the symbol's file makes.
    if (module === undefined && first && first !== "default")
      return GLOBAL_OBJECT.test(first)
        ? !isGlobal(to)
        : !new RegExp(String.raw`\b(namespace|var|\w+\.)\s*${RegExp.escape(first)}(?![\w$])`).test(to.text);
    if (module === undefined) return false;
    if (module.startsWith("node:") || builtinModules.includes(module)) return true;
    if (!to.name.split(sep).includes("node_modules") && isInstalledPackage(module, from.name)) return true;
    // What a module declares as an object or a class is no namespace.
    const object = new RegExp(
      String.raw`^export (abstract class|class|enum|(const|let) (?=\S+\s*(:[^=]*)?= (\{|new )))\s*${RegExp.escape(first ?? "")}(?![\w$])`,
      "m",
    );
    const declares = (file: NamedSource): boolean =>
      namesScript({ module, path: [] }, from, file) && object.test(file.text) && !/\bnamespace /.test(file.text);
    return !!first && known.some(declares);
  },
  seesFreely: (from, to, name) =>
    isGlobal(to) ||
    (importsNothing(from) && !(name in globalThis)) ||
    ADDS_IMPORTS.test(manifestOf(from.name, "package.json")?.text ?? ""),
  sharesScope: (from, to) =>
    withoutScriptExtension(from.name) === withoutScriptExtension(to.name) &&
    [from, to].some(({ name }) => /\.d\.[cm]?ts$/.test(name)),
  hidesUnexported: (file) => isEsModule(file) && !/\.(d\.[cm]?ts|vue|svelte)$/.test(file.name),
};

const pythonModuleOf = (path: string): string => path.replace(/([/\\]__init__)?\.py[iw]?$/, "");

const hasPythonModule = (folder: string, name: string): boolean =>
  [name, `${name}.py`].some((each) => exists(join(folder, each)));
/** The folders that may be on the path of imports. */
const pythonRootsOf = (...files: NamedSource[]): string[] =>
  files.flatMap(({ name }) => foldersAbove(name)).flatMap((folder) => [folder, join(folder, "src")]);

const PYTHON: ModuleRules = {
  family: ["Python"],
  names({ module, path }, from, file) {
    const [, dots = "", rest = ""] = /^(\.*)(.*)/s.exec(module ?? "") ?? [];
    const [tail, own] = [join(...rest.split("."), ...path), pythonModuleOf(file.name)];
    if (dots) return own === resolve(from.name, "../".repeat(dots.length), tail);
    return !!module && own.endsWith(sep + tail) && !exists(join(own.slice(0, -tail.length), "__init__.py"));
  },
  isForeign({ module, path }, from, to, known) {
    if (module === undefined) return path.length > 0 && !importsNothing(from) && !/\bimport\s*\*/.test(from.text);
    const isInPaths = (name: string): boolean =>
      known.some((file) => pythonModuleOf(file.name).split(sep).includes(name));
    const last = path.at(-1) ?? "";
    // A name with a capital is a class, unless a file has it.
    if (/^\p{Lu}/u.test(last) && !isInPaths(last)) return true;
    const [first = ""] = module.split(".");
    return (
      first !== "" && !isInPaths(first) && !pythonRootsOf(from, to).some((folder) => hasPythonModule(folder, first))
    );
  },
  namesSubmodule({ module = "", path }, name, from, to) {
    const [, dots = "", rest = ""] = /^(\.*)(.*)/s.exec(module) ?? [];
    const starts = dots ? [resolve(from.name, "../".repeat(dots.length))] : pythonRootsOf(from, to);
    return starts.some((start) => {
      const folder = join(start, ...rest.split("."), ...path);
      const isHidden = /\bimport\s*\*/.test(peekAt(join(folder, "__init__.py"))?.toString() ?? "");
      return module !== "" && hasPythonModule(folder, name) && !isHidden;
    });
  },
  seesFreely: importsNothing,
  sharesScope: (from, to) => pythonModuleOf(from.name) === pythonModuleOf(to.name),
};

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

const GO: ModuleRules = {
  family: ["Go"],
  bridge: /^\/\/export /m,
  isForeign({ module, path }, _, to) {
    // A package's name need not be the end of its path, and then it seems undeclared.
    if (module === undefined) return path.join() !== packageOf(to);
    const importPath = goImportPathOf(to.name);
    return importPath ? module !== importPath : ![packageOf(to), basename(dirname(to.name))].includes(basename(module));
  },
  seesFreely: isInSamePackage,
  sharesScope: isInSamePackage,
  aliasOf: (type) => String.raw`type +\w+(\[.*\])? +(= *)?(\w+\.)?${type}\b`,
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

const RUST: ModuleRules = {
  family: ["Rust"],
  lendsMembers: true,
  bridge: /\bextern "|no_mangle|wasm_bindgen|\bpyo3\b|\bnapi\b|tauri::command|uniffi/,
  names({ module = "" }, from, file) {
    const [first = "", ...rest] = module.split("::").map((name) => (name === "super" ? ".." : name));
    const sources = sourceFolderOf(file.name) ?? "";
    const starts: Record<string, string | undefined> = {
      [basename(dirname(sources)).replaceAll("-", "_")]: sources,
      crate: sourceFolderOf(from.name),
      self: rustModuleOf(from.name),
      "..": dirname(rustModuleOf(from.name)),
    };
    const start = Object.hasOwn(starts, first) && starts[first];
    return !!start && join(start, ...rest) === rustModuleOf(file.name);
  },
  isForeign({ module, path }, from) {
    const [first = ""] = module?.split("::") ?? [];
    if (path.length > 0 || /^(std|core|alloc)$/.test(first)) return true;
    if (!/^(?!(crate|self|super)$)\w+$/.test(first)) return false;
    const fromRegistry = new RegExp(
      String.raw`^${first.replaceAll("_", "[-_]")}\s*=\s*("|\{(?!.*\b(path|workspace)\b).*\})`,
      "m",
    );
    return fromRegistry.test(manifestOf(from.name, "Cargo.toml")?.text ?? "");
  },
  seesFreely: importsNothing,
  // A struct around one value often hands its members on.
  aliasOf: (type) =>
    String.raw`\b(type\s+\w+[^;=\n]*=[^;]*?|struct\s+\w+[^;{\n]*\([^;,]*?)\b${type}\b|\b${type} as \w+`,
  seesPrivate: (from, to) => from === to || isWithin(sourceFolderOf(to) ? rustModuleOf(to) : dirname(to), from),
};

const JAVA: ModuleRules = {
  family: ["Java", "Kotlin", "Scala"],
  isForeign: ({ module }, _, to) => module !== packageOf(to),
  seesFreely: (from, to) => packageOf(from) === packageOf(to),
  seesPrivate: (from, to) => from === to,
};

export const MODULE_RULES: Partial<Record<Language, ModuleRules>> = {
  TypeScript: JAVASCRIPT,
  TSX: JAVASCRIPT,
  JavaScript: JAVASCRIPT,
  Vue: JAVASCRIPT,
  Svelte: JAVASCRIPT,
  Python: PYTHON,
  Go: GO,
  Rust: RUST,
  Java: JAVA,
};
