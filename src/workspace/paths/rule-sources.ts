// Where rules come from: the command line, and the files in which a project tells agents what to keep away from.
import { parse, sep } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { absolutePath, isWithin, pathFrom } from "../../files/paths.ts";
import { homeFolder } from "../../platform/home.ts";
import { isWindows } from "../../platform/runtime.ts";
import { escaped, type Pattern } from "./patterns.ts";
import type { RuleInputs } from "./rule-inputs.ts";

const IGNORE_FILES = [".agentsignore", ".aiignore", ".aiexclude", ".cursorignore", ".geminiignore"];
const CLAUDE_SETTINGS = [".claude/settings.json", ".claude/settings.local.json"];

/** The files of a root that say what an agent may do: those above, and the project files in `cli/hosts.ts`. */
export const PERMISSION_FILES: string[] = [
  ...IGNORE_FILES,
  ...CLAUDE_SETTINGS,
  ".mcp.json",
  ".cursor/mcp.json",
  ".vscode/mcp.json",
  ".zed/settings.json",
  "opencode.json",
];

/** A pattern for what is under a folder, which may itself be a symlink. `rest` starts with a slash. */
function under(folder: string, rest: string, not = ""): Pattern {
  const { root } = parse(folder);
  const start = escaped(pathFrom(root, folder));
  return { folder: root, line: `${not}${start && "/"}${start}${rest}`, isPlace: "surely" };
}

/**
 * The patterns of `--deny` or `--allow-path` stand at the top of each readable folder. One that looks like a path, as a
 * shell would read it, also matches that place.
 */
export function optionPatterns(globs: string[], folders: string[], workingDirectory: string): Pattern[] {
  const startsOutside = !folders.some((folder) => isWithin(folder, workingDirectory));
  return globs.flatMap((glob) => {
    const [, not = "", path = ""] = /^(!?)(.*)/s.exec(glob) ?? [];
    const patterns = folders.flatMap((folder): Pattern[] => {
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
function claudePattern(rule: string, root: string): Pattern | Pattern[] {
  const [, not = "", path = ""] = /^(!?)(.*)/s.exec(rule) ?? [];
  if (!not && path.startsWith("~/")) return under(homeFolder(), path.slice(1));
  if (!not && path.startsWith("//")) {
    const [, drive, rest = ""] = (isWindows && /^\/\/([a-z])(\/.*)/i.exec(path)) || [];
    return drive ? under(`${drive}:\\`, rest) : under(parse(root).root, path.slice(1));
  }
  const pattern = { folder: root, line: not + path.replace(/^\.\//, "/") };
  // In a deny rule, `secrets/**` is a folder of that name at any depth.
  return /^(?!\.\/)[^/]+\/\*\*$/.test(path) ? [pattern, { folder: root, line: `${not}**/${path}` }] : pattern;
}

/** The parser gets what it can from a file with comments or a mistake, so a slip does not lift every rule. */
function claudePatterns(settings: string, root: string): Pattern[] {
  const rules: unknown = settings && parseJson(settings)?.permissions?.deny;
  return (Array.isArray(rules) ? rules : []).flatMap((rule) => {
    const path = /^\s*Read\((.+)\)\s*$/s.exec(String(rule))?.[1];
    return path ? claudePattern(path.trim(), root) : [];
  });
}

/** The patterns of each file in which a root hides paths from agents. */
export function projectPatterns(root: string, inputs: RuleInputs): [file: string, patterns: Pattern[]][] {
  return [...IGNORE_FILES, ...CLAUDE_SETTINGS].map((file) => {
    const text = inputs.textOf(root, file.split("/"));
    if (CLAUDE_SETTINGS.includes(file)) return [file, claudePatterns(text, root)];
    return [file, text.split(/\r\n?|\n/).map((line) => ({ folder: root, line }))];
  });
}
