// Which project a file belongs to, and what a server must be told of that project.
import { basename, join, relative, sep } from "node:path";
import { exists, namesIn, tryStat } from "../files/lookup.ts";
import { foldersAbove, isWithin } from "../files/paths.ts";
import { peekAt } from "../files/peek.ts";
import { isWindows } from "../platform/runtime.ts";

/** Picks a file's project among the folders that hold it, which come nearest first. By default it is the root. */
export type ProjectRule = (folders: string[]) => string | undefined;

export const SCRIPT_LOCK_FILES: string[] = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];
const VIRTUALENVS = [".venv", "venv", "env"];
const PYTHON = isWindows ? "Scripts/python.exe" : "bin/python";

/** The folders that hold `path`, from its own up to `root`. */
export function foldersUpTo(root: string, path: string): string[] {
  return foldersAbove(path).filter((folder) => isWithin(root, folder));
}

function has(...names: string[]): (folder: string) => boolean {
  return (folder) => names.some((name) => exists(join(folder, name)));
}

function textOf(folder: string, name: string): string {
  return peekAt(join(folder, name))?.toString() ?? "";
}

const hasTypeScript = has("node_modules/typescript", "node_modules/@typescript/native-preview");

/** A server finds each file's tsconfig.json itself, so only a TypeScript that is installed apart needs another. */
export const scriptProject: ProjectRule = (folders) =>
  folders.filter(hasTypeScript).find(has(...SCRIPT_LOCK_FILES)) ?? folders.findLast(hasTypeScript);

export const pythonProject: ProjectRule = (folders) =>
  folders.find(
    (each) => has("pyrightconfig.json")(each) || /^\[tool\.(based)?pyright/m.test(textOf(each, "pyproject.toml")),
  ) ??
  folders.find(has("pyproject.toml", "setup.cfg", "Pipfile", ...VIRTUALENVS.map((name) => join(name, PYTHON)))) ??
  // These names are also given to a module, or to a list of what the tests need.
  folders.filter((each) => !has("__init__.py")(each)).findLast(has("setup.py", "requirements.txt"));

export const goProject: ProjectRule = (folders) => folders.find(has("go.work")) ?? folders.find(has("go.mod"));

export const rustProject: ProjectRule = (folders) =>
  folders.find((each) => /^\s*\[workspace[\].]/m.test(textOf(each, "Cargo.toml"))) ??
  folders.find(has("Cargo.toml", "rust-project.json"));

export interface Place {
  root: string;
  /** The project's folder, which is the root or is in it. */
  project: string;
}

/** The project's folder and those above it, up to the root. */
export function foldersAround({ root, project }: Place): string[] {
  return foldersUpTo(root, join(project, "file"));
}

function virtualenvOf(place: Place): string | undefined {
  return foldersAround(place)
    .flatMap((folder) => VIRTUALENVS.map((name) => join(folder, name)))
    .find(has(PYTHON));
}

export function pyrightOptions(place: Place): object {
  const virtualenv = virtualenvOf(place);
  // A project below the root may still import from the root. Without `autoSearchPaths`, `src` is not looked in.
  const extraPaths = place.project === place.root ? [] : [place.root];
  return { pythonPath: virtualenv && join(virtualenv, PYTHON), autoSearchPaths: true, extraPaths };
}

/** Changes when a virtualenv is made, and when a package is installed in it or removed. */
export function virtualenvStamp(place: Place): string {
  const virtualenv = virtualenvOf(place);
  if (!virtualenv) return "";
  const libraries = ["Lib", ...namesIn(join(virtualenv, "lib")).map((name) => join("lib", name))];
  return [virtualenv, ...libraries.map((each) => tryStat(join(virtualenv, each, "site-packages"))?.mtimeMs)].join();
}

/** The names by which another project may import these files: the project's own, and their top folders. */
export function importNamesOf(project: string, paths: string[]): string[] {
  const manifests = ["package.json", "pyproject.toml", "Cargo.toml", "go.mod"].map((name) => textOf(project, name));
  const declared = manifests.flatMap((text) => /^\s*(?:"?name"?\s*[:=]|module)\s*"?([^\s"]+)/m.exec(text)?.[1] ?? []);
  const tops = paths.flatMap(
    (path) =>
      relative(project, path)
        .split(sep)
        .find((part) => part !== "src") ?? [],
  );
  const names = [basename(project), ...declared, ...tops.map((top) => top.replace(/\.\w+$/, ""))];
  return [...new Set(names.flatMap((name) => [name, name.replaceAll("-", "_")]))];
}
