// The patterns that hide or open paths: those of the command line, and those of the files in which a project tells agents
// what to keep away from. They are gitignore patterns that ignore letter case and Unicode form, and that also match where
// a symlink in them leads.
import { parse, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { parse as parseJson } from "jsonc-parser";
import { absolutePath, isWithin, pathFrom } from "../../files/paths.ts";
import { homeFolder } from "../../platform/home.ts";
import { system } from "../../platform/system.ts";
import { isAscii } from "../../text/characters.ts";
import type { RuleInputs } from "./rule-inputs.ts";

/** One spelling for all the names that some file system takes for the same. */
export function folded(name: string): string {
  return isAscii(name) ? name.toLowerCase() : name.toUpperCase().toLowerCase().normalize("NFC");
}

/** A pattern's `!`, its names up to the first with a wildcard, and the rest with its slash. */
const LITERAL_START = /^(!?)\/?((?:\\.|[^\\*?[])*?)(\/? *$|\/[^/]*?(?<!\\)[*?[].*)/s;

/** The text as a pattern that matches only itself. */
export function literalPattern(text: string): string {
  return text.replace(/[\\*?[]| $/g, "\\$&");
}

/** A line of a `.gitignore` that stands in a real folder. */
interface PathPattern {
  folder: string;
  line: string;
  /**
   * Set if the line spells one place, starting from a folder that need not be readable. A `guess` may have been meant
   * otherwise, so it counts only if that place lies below the top of a readable folder.
   */
  isPlace?: "surely" | "guess";
}

/** One list of patterns, in which a later `!` line takes back an earlier line of the same folder. */
export class Patterns {
  /** By folded folder. */
  readonly lines = new Map<string, string[]>();
  /** The symlinks that the patterns lead through. Without one of them, a pattern would match less. */
  readonly links: string[] = [];
  #matchers: [folder: string, matcher: Ignore][] | undefined;

  constructor(patterns: PathPattern[], readable: string[], inputs: RuleInputs) {
    const folders = readable.map(folded);
    for (const { folder, line, isPlace } of patterns) {
      if (/^\s*$|^#/.test(line)) continue;
      if (!isPlace) this.#add(folded(folder), line);
      const [, not = "", start = "", rest = ""] = LITERAL_START.exec(line) ?? [];
      const { real, links } = inputs.resolve(folder, start.replace(/\\(.)/gs, "$1").split("/").filter(Boolean));
      const hasWildcard = /[*?[]/.test(rest);
      // To hide a link that leads back up is not to hide the whole project.
      if (!isPlace && (links.length === 0 || (!hasWildcard && isWithin(real, folder)))) continue;
      if (!not) this.links.push(...links);
      const place = folded(real);
      const holders = folders.filter((each) => isWithin(each, place) && (hasWildcard || each !== place));
      for (const holder of holders.length > 0 || isPlace === "guess" ? holders : [parse(place).root]) {
        const path = literalPattern(pathFrom(holder, place));
        this.#add(holder, `${not}${path && "/"}${path}${rest}`);
      }
    }
  }

  get isEmpty(): boolean {
    return this.lines.size === 0;
  }

  matches(path: string, isFolder: boolean): boolean {
    if (this.isEmpty) return false;
    this.#matchers ??= [...this.lines].map(([folder, lines]) => [
      folder,
      ignore({ allowRelativePaths: true }).add(lines),
    ]);
    const name = folded(path);
    return this.#matchers.some(
      ([folder, matcher]) =>
        name !== folder && isWithin(folder, name) && matcher.ignores(pathFrom(folder, name) + (isFolder ? "/" : "")),
    );
  }

  #add(folder: string, line: string): void {
    if (!this.lines.get(folder)?.push(folded(line))) this.lines.set(folder, [folded(line)]);
  }
}

const IGNORE_FILES = [".agentsignore", ".aiignore", ".aiexclude", ".cursorignore", ".geminiignore"];
const CLAUDE_SETTINGS = [".claude/settings.json", ".claude/settings.local.json"];

/** The files of a root that say what an agent may do: those above, and the project files in `cli/hosts/hosts.ts`. */
export const PERMISSION_FILES: string[] = [
  ...IGNORE_FILES,
  ...CLAUDE_SETTINGS,
  ".mcp.json",
  ".cursor/mcp.json",
  ".vscode/mcp.json",
  ".zed/settings.json",
  "opencode.json",
  "opencode.jsonc",
  ".opencode/plugins/filewright.js",
];

/** A pattern for what is under a folder, which may itself be a symlink. `rest` starts with a slash. */
function under(folder: string, rest: string, not = ""): PathPattern {
  const { root } = parse(folder);
  const start = literalPattern(pathFrom(root, folder));
  return { folder: root, line: `${not}${start && "/"}${start}${rest}`, isPlace: "surely" };
}

/**
 * The patterns of `--deny` or `--allow-path` stand at the top of each readable folder. One that looks like a path, as a
 * shell would read it, also matches that place.
 */
export function optionPatterns(globs: string[], folders: string[], workingDirectory: string): PathPattern[] {
  const startsOutside = !folders.some((folder) => isWithin(folder, workingDirectory));
  return globs.flatMap((glob) => {
    const [, not = "", path = ""] = /^(!?)(.*)/s.exec(glob) ?? [];
    const patterns = folders.flatMap((folder): PathPattern[] => {
      const place = /^[.~]?\//.test(path) ? absolutePath(path, folder) : folder;
      const anchored = `${not}/${pathFrom(folder, place)}${path.endsWith("/") ? "/" : ""}`;
      return [glob, ...(place.startsWith(folder + sep) ? [anchored] : [])].map((line) => ({ folder, line }));
    });
    if (path.startsWith("~/")) patterns.push(under(homeFolder(), path.slice(1), not));
    else if (path.startsWith("/"))
      patterns.push({ folder: parse(workingDirectory).root, line: glob, isPlace: "guess" });
    else if (startsOutside && /\/./.test(path))
      patterns.push({ folder: workingDirectory, line: glob, isPlace: "guess" });
    return patterns;
  });
}

/** The PATH of a `Read(PATH)` rule is a gitignore pattern, but for how it starts. */
function claudePattern(rule: string, root: string): PathPattern | PathPattern[] {
  const [, not = "", path = ""] = /^(!?)(.*)/s.exec(rule) ?? [];
  if (!not && path.startsWith("~/")) return under(homeFolder(), path.slice(1));
  if (!not && path.startsWith("//")) {
    const [, drive, rest = ""] = (system.hasDriveLetters && /^\/\/([a-z])(\/.*)/i.exec(path)) || [];
    return drive ? under(`${drive}:\\`, rest) : under(parse(root).root, path.slice(1));
  }
  const pattern = { folder: root, line: not + path.replace(/^\.\//, "/") };
  // In a deny rule, `secrets/**` is a folder of that name at any depth.
  return /^(?!\.\/)[^/]+\/\*\*$/.test(path) ? [pattern, { folder: root, line: `${not}**/${path}` }] : pattern;
}

/** The parser gets what it can from a file with comments or a mistake, so a slip does not lift every rule. */
function claudePatterns(settings: string, root: string): PathPattern[] {
  const rules: unknown = settings && parseJson(settings)?.permissions?.deny;
  return (Array.isArray(rules) ? rules : []).flatMap((rule) => {
    const path = /^\s*Read\((.+)\)\s*$/s.exec(String(rule))?.[1];
    return path ? claudePattern(path.trim(), root) : [];
  });
}

/** The patterns of each file in which a root hides paths from agents. */
export function projectPatterns(root: string, inputs: RuleInputs): [file: string, patterns: PathPattern[]][] {
  return [...IGNORE_FILES, ...CLAUDE_SETTINGS].map((file) => {
    const text = inputs.readText(root, file.split("/"));
    if (CLAUDE_SETTINGS.includes(file)) return [file, claudePatterns(text, root)];
    return [file, text.split(/\r\n?|\n/).map((line) => ({ folder: root, line }))];
  });
}
