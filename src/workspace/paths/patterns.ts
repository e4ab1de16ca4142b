// Gitignore patterns that ignore letter case and Unicode form, and that also match where a symlink in them leads.
import { parse } from "node:path";
import ignore, { type Ignore } from "ignore";
import { isWithin, pathFrom } from "../../files/paths.ts";
import { isAscii } from "../../text/characters.ts";
import type { RuleInputs } from "./rule-inputs.ts";

/** One spelling for all the names that some file system takes for the same. */
export function folded(name: string): string {
  return isAscii(name) ? name.toLowerCase() : name.toUpperCase().toLowerCase().normalize("NFC");
}

/** A pattern's `!`, its names up to the first with a wildcard, and the rest with its slash. */
const LITERAL_START = /^(!?)\/?((?:\\.|[^\\*?[])*?)(\/? *$|\/[^/]*?(?<!\\)[*?[].*)/s;

/** The text as a pattern that matches only itself. */
export function escaped(text: string): string {
  return text.replace(/[\\*?[]| $/g, "\\$&");
}

/** A line of a `.gitignore` that stands in a real folder. */
export interface Pattern {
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

  constructor(patterns: Pattern[], readable: string[], inputs: RuleInputs) {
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
        const path = escaped(pathFrom(holder, place));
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
