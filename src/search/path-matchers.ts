// Matches paths against globs: the `glob` tool's pattern, and a search's `glob` and `type` arguments.

import { basename, sep } from "node:path";
import picomatch from "picomatch";
import { ToolError } from "../errors.ts";
import { isAscii } from "../text/characters.ts";
import { quoted } from "../text/wording.ts";
import { perWorkspace } from "../workspace/workspace.ts";
import { escapeRegex } from "./pattern.ts";
import { splitRecords } from "./ripgrep.ts";
import type { Search } from "./search.ts";

export type PathTest = (path: string) => boolean;

/** Whether a file or folder matches a glob. */
export type ExistenceTest = (glob: string) => boolean;

const MAX_GLOB_LENGTH = 4096;
/** A glob becomes a backtracking expression, whose worst case grows by a power with each `*` in one name. */
const MAX_STARS_IN_A_NAME = 6;
const OPTIONS = { dot: true, nonegate: true, noextglob: true, posix: true, flags: "s" };

function refuseGlob(glob: string, why: string): never {
  throw new ToolError("invalid_arguments", `The glob ${quoted(glob)} ${why}`);
}

function hasTooManyStars(glob: string): boolean {
  return glob.split(/[/,]/).some((name) => name.split(/\*+/).length > MAX_STARS_IN_A_NAME + 1);
}

function checkGlob(glob: string): void {
  if (glob.length > MAX_GLOB_LENGTH) refuseGlob(glob, `is over ${MAX_GLOB_LENGTH} characters long. Shorten it.`);
  if (hasTooManyStars(glob)) {
    refuseGlob(glob, `has over ${MAX_STARS_IN_A_NAME} stars in one name. Use fewer.`);
  }
  const unescaped = glob.replace(/\\.|\[[^\]]+]/gs, "");
  if (unescaped.split("{").length > unescaped.split("}").length) {
    refuseGlob(glob, "opens a { that it never closes. Close it, or escape it as \\{.");
  }
}

/** The longest text that every matching path contains. Looking for it is many times quicker than the expression. */
export function longestLiteral(glob: string): string {
  const literals = glob
    .normalize()
    .replace(/^(\.\/+)+|[[{\\].*/gs, (text) => `*${/[\]}]([^\]}\\]*)$/.exec(text)?.[1] ?? ""}`)
    .split(/[*?/[\]{}]|[^ -~]/);
  return literals.reduce((longest, each) => (each.length >= longest.length ? each : longest));
}

/** Whether a name in the glob could be meant as a pattern or as it is written. A choice of extensions could not. */
function isAmbiguous(glob: string): boolean {
  return /[[{]/.test(glob.replace(/\\.|\*[\w.-]*\.(\{[\w,.]*}|\w*\[\w+]\w*)/gs, ""));
}

/**
 * Folders have names such as `[...slug]` and `{{name}}`. Returns the glob with each name escaped that something has as it
 * is written. The other names stay patterns.
 */
export function withLiteralNames(glob: string, exists: ExistenceTest): string {
  checkGlob(glob);
  const escapeAll = (name: string): string => name.replace(/\\.|[[\]{}]/gs, escapeLoneCharacter);
  // In `{[id],[...slug]}`, the braces still offer a choice, and the dots make no range.
  const escapeBrackets = (name: string): string =>
    name.replace(/\\.|[[\]]/gs, escapeLoneCharacter).replace(/\.(?=\.)/g, "[.]");
  let settled = "";
  for (const name of glob.split(/(?<=\/)(?![^{}]*})/)) {
    const literals = isAmbiguous(name)
      ? [escapeAll(name), ...(name.includes("[") && name.includes("{") ? [escapeBrackets(name)] : [])]
      : [];
    settled += literals.find((each) => exists((settled + each).replace(/\/$/, ""))) ?? name;
  }
  return settled;
}

function escapeLoneCharacter(text: string): string {
  return text.length > 1 ? text : `\\${text}`;
}

/** Matches a whole relative path, so `*.json` is the top level only. Composed and decomposed letters are the same. */
export function globMatcher(given: string): PathTest {
  checkGlob(given);
  const glob = given.replace(/^(\.\/+)+/, "").normalize();
  if (glob === "") return () => false;
  // picomatch would take these for parts of a regular expression, but folders are named `(auth)`.
  const expression = picomatch.makeRe(glob.replace(/\\.|\[[^\]]+]|[()|+"]/gs, escapeLoneCharacter), OPTIONS);
  const literal = longestLiteral(glob);
  const matches = (path: string): boolean => path === glob || expression.test(path);
  return isAscii(glob) ? (path) => path.includes(literal) && matches(path) : (path) => matches(path.normalize());
}

/** Matches the folders under which `glob` could match a file. */
export function folderMatcher(glob: string): PathTest {
  const names = glob.replace(/^(\.\/+)+/, "").split("/");
  const open = names.findIndex((name) => name.includes("**") || name.split("{").length > name.split("}").length);
  const leading = names.slice(0, open).map((name) => globMatcher(name));
  return (folder) => folder.split("/").every((name, at) => leading[at]?.(name) ?? open >= 0);
}

/** File names often contain spaces, so the text is split only if every piece has a `*`, an extension or a first `!`. */
function splitAtSpaces(text: string): string[] {
  const pieces = text.match(/(?:\{[^}]*}|\[[^\]]*]|\\.|\S)+/gs) ?? [];
  return pieces.every((piece) => /^!|\*|\.\w+$/.test(piece)) ? pieces : [text.trim()];
}

/** Models write several globs as `*.ts,package.json` or `*.ts !*.test.ts`. The whole may also be a name with a comma. */
function splitGlobs(text: string): string[] {
  const pieces = (text.match(/(?:\{[^}]*}|\[[^\]]*]|\\.|[^,])+/gs) ?? []).flatMap(splitAtSpaces);
  const mayBeOne = !pieces.some((piece) => piece.startsWith("!")) && !hasTooManyStars(text);
  return mayBeOne ? [...new Set([...pieces, text])] : pieces;
}

/** Turns each glob that is an absolute path under `root` into one anchored there. */
function fromRoot(text: string, root: string): string {
  const start = new RegExp(`(?<=^|[\\s,!])${escapeRegex(root.replaceAll(sep, "/"))}(?=/)`, "g");
  return text.replace(start, "");
}

/** As in ripgrep and gitignore, a glob with no slash matches at any depth. */
function anchored(glob: string): string {
  return /\/./s.test(glob) ? glob.replace(/^\//, "") : `**/${glob}`;
}

/**
 * Each test is given every way to write a path (from the scope, from the root), and any of them may match.
 */
export interface FileFilter {
  fits(pathForms: string[]): boolean;
  /** Whether a file under this folder could fit. */
  mayHold(pathForms: string[]): boolean;
}

/**
 * Compiles the `glob` argument of a search under `root`. A file passes if it matches any plain glob, or there is none,
 * and matches no glob that starts with `!`. A glob that ends in `/` or starts with `!` also covers all that is under a
 * matching folder.
 */
export function fileFilter(text: string, root: string, exists: ExistenceTest): FileFilter {
  const wanted: PathTest[] = [];
  const unwanted: PathTest[] = [];
  const holders: PathTest[] = [];
  for (const piece of splitGlobs(fromRoot(text, root))) {
    const negated = piece.startsWith("!");
    const glob = withLiteralNames(anchored(negated ? piece.slice(1) : piece), exists);
    const list = negated ? unwanted : wanted;
    if (!negated) holders.push(folderMatcher(glob.replace(/\/$/, "/**")));
    if (!glob.endsWith("/")) list.push(globMatcher(glob));
    if (negated || glob.endsWith("/")) list.push(globMatcher(`${glob.replace(/\/$/, "")}/**/*`));
  }
  const passes = (anyOf: PathTest[], pathForms: string[]): boolean => {
    const matches = (matcher: PathTest): boolean => pathForms.some(matcher);
    return (anyOf.length === 0 || anyOf.some(matches)) && !unwanted.some(matches);
  };
  return { fits: (pathForms) => passes(wanted, pathForms), mayHold: (pathForms) => passes(holders, pathForms) };
}

/**
 * A glob for file names that matches at least what `text` does. Returns undefined if ripgrep might read it differently.
 */
export function nameGlobOf(text: string): string | undefined {
  return /^(?:[\w.*/-]*\/)?([\w.-]*\*?[\w.-]*(?:\{\w+(?:,\w+)+})?)$/.exec(text)?.[1] || undefined;
}

/** One of ripgrep's file types, or else an extension. */
export interface FileType {
  /** The flags that make a walk keep to the type. */
  flags: string[];
  /** ripgrep applies those flags only in a walk, so other files are tested with this. */
  matches: PathTest;
  /** Call this if no file has the type: a name that is neither a type nor an extension in use is a mistake. */
  refuseIfUnknown(): void;
}

const typesOf = perWorkspace((): { globs?: Map<string, string[]> } => ({}));

/** The globs of each file type. */
async function readTypes(search: Search): Promise<Map<string, string[]>> {
  const types = new Map<string, string[]>();
  const addLine = (line: string): void => {
    const [name = "", ...globs] = line.trim().split(/[:,] /);
    types.set(name, globs);
  };
  await search.ripgrep(["--type-list"], splitRecords("\n", addLine));
  return types.set("all", [...types.values()].flat());
}

export async function readFileType(search: Search, type: string): Promise<FileType> {
  const name = /^(?:\*?\.)?([\w+-]{1,100})$/.exec(type)?.[1];
  if (!name) {
    throw new ToolError("invalid_arguments", "type takes one name, such as ts, py, go or rust. For more, pass glob.");
  }
  const types = typesOf(search.workspace);
  types.globs ??= await readTypes(search);
  const known = types.globs.get(type.toLowerCase());
  const matchers = (known ?? [`*.${name}`]).map((glob) => globMatcher(glob));
  return {
    flags: known ? [`--type=${name.toLowerCase()}`] : [`--type-add=named:*.${name}`, "--type=named"],
    matches: (path) => matchers.some((matches) => matches(basename(path))),
    refuseIfUnknown() {
      if (known || types.globs?.get("all")?.includes(`*.${name}`)) return;
      const nextStep = "Use a type such as ts, py, go or rust, or pass glob instead.";
      throw new ToolError(
        "invalid_arguments",
        `${name} is an unrecognized file type, and no file ends in .${name}. ${nextStep}`,
      );
    },
  };
}
