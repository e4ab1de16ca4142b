import { sep } from "node:path";
import picomatch from "picomatch";
import { ToolError } from "../errors.ts";
import { quoted } from "../text/wording.ts";
import { escapeRegex } from "./pattern.ts";

export type Matcher = (path: string) => boolean;

const LONGEST_GLOB = 4096;
/** A glob becomes a backtracking expression, whose worst case grows by a power with each `*` in one name. */
const MOST_STARS_IN_A_NAME = 6;
const OPTIONS = { dot: true, nonegate: true, noextglob: true, posix: true, flags: "s" };

function refuse(glob: string, why: string): never {
  throw new ToolError("invalid_arguments", `The glob ${quoted(glob)} ${why}`);
}

function check(glob: string): void {
  if (glob.length > LONGEST_GLOB) refuse(glob, `is over ${LONGEST_GLOB} characters long. Shorten it.`);
  if (glob.split(/[/,]/).some((name) => name.split(/\*+/).length > MOST_STARS_IN_A_NAME + 1)) {
    refuse(glob, `has over ${MOST_STARS_IN_A_NAME} stars in one name. Use fewer.`);
  }
  const unescaped = glob.replace(/\\.|\[[^\]]+]/gs, "");
  if (unescaped.split("{").length > unescaped.split("}").length) {
    refuse(glob, "opens a { that it never closes. Close it, or escape it as \\{.");
  }
}

/** Text that every match holds. Looking for it first is many times quicker than the expression. */
export function longestLiteral(glob: string): string {
  const literals = glob
    .replace(/^(\.\/+)+|[[{\\].*/gs, (text) => `*${/[\]}]([^\]}\\]*)$/.exec(text)?.[1] ?? ""}`)
    .split(/[*?/[\]{}]/);
  return literals.reduce((longest, each) => (each.length >= longest.length ? each : longest));
}

/** Matches a whole relative path, so `*.json` is the top level only. */
export function globMatcher(given: string): Matcher {
  check(given);
  const glob = given.replace(/^(\.\/+)+/, "");
  if (glob === "") return () => false;
  // picomatch would take these for parts of a regular expression, but folders are named `(auth)`.
  const escaped = glob.replace(/\\.|\[[^\]]+]|[()|+"]/gs, (text) => (text.length > 1 ? text : `\\${text}`));
  const expression = picomatch.makeRe(escaped, OPTIONS);
  const literal = longestLiteral(glob);
  return (path) => path.includes(literal) && (expression.test(path) || path === glob);
}

/** Names hold spaces often, so only globs that are plainly globs are parted by one. */
function splitAtSpaces(text: string): string[] {
  const pieces = text.match(/(?:\{[^}]*}|\[[^\]]*]|\\.|\S)+/gs) ?? [];
  return pieces.every((piece) => /^!|\*/.test(piece)) ? pieces : [text.trim()];
}

/** Models write several globs as `*.ts,package.json` or `*.ts !*.test.ts`. The whole may also be a name with a comma. */
function splitGlobs(text: string): string[] {
  const pieces = (text.match(/(?:\{[^}]*}|\[[^\]]*]|\\.|[^,])+/gs) ?? []).flatMap(splitAtSpaces);
  return pieces.some((piece) => piece.startsWith("!")) ? pieces : [...new Set([...pieces, text])];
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

/** Takes the spellings of one path, and any of them may match. */
export type FileFilter = (spellings: string[]) => boolean;

/** The `glob` argument of a search under `root`. */
export function fileFilter(text: string, root: string): FileFilter {
  const wanted: Matcher[] = [];
  const unwanted: Matcher[] = [];
  for (const piece of splitGlobs(fromRoot(text, root))) {
    const negated = piece.startsWith("!");
    const glob = anchored(negated ? piece.slice(1) : piece);
    const list = negated ? unwanted : wanted;
    if (!glob.endsWith("/")) list.push(globMatcher(glob));
    if (negated || glob.endsWith("/")) list.push(globMatcher(`${glob.replace(/\/$/, "")}/**/*`));
  }
  return (spellings) => {
    const matches = (matcher: Matcher): boolean => spellings.some(matcher);
    return (wanted.length === 0 || wanted.some(matches)) && !unwanted.some(matches);
  };
}

/** A glob for file names that is no narrower than `text`, if it is plain enough to mean the same to ripgrep. */
export function nameGlobOf(text: string): string | undefined {
  return /^(?:[\w.*/-]*\/)?([\w.-]*\*?[\w.-]*(?:\{\w+(?:,\w+)+})?)$/.exec(text)?.[1] || undefined;
}
