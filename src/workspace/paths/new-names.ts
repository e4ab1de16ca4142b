// Notes on the name of a new file or folder, when it is probably not the one that the caller meant.
import { basename, dirname, join, sep } from "node:path";
import { lstatIfPresent, namesIn } from "../../files/lookup.ts";
import { quoted } from "../../text/wording.ts";
import { firstMissing } from "./not-found.ts";
import type { Roots } from "./roots.ts";

/** `$slug` and `[...slug]` are not here, because web frameworks name their routes so. */
const ODD_NAMES: [pattern: RegExp, why: string][] = [
  [/^\$[A-Z_][A-Z\d_]+$|^\$env:|\$\{\w+}|\$\(.+\)|%[A-Z_]{3,}%/, "variables in a path are not expanded"],
  [/\\|^[A-Za-z]:$/, "this system has no drive letters, and only / separates folders"],
  [/^~[\w-]*$/, "only ~/ at the start of a path means the home folder"],
  [/^["'`]|["'`]$/, "quotes are part of the name"],
  [/^\s|\s$|\p{Cc}/u, "its blanks and control characters are part of the name"],
  [/[*?]/, "wildcards are not expanded"],
  [/\.\w+:\d+([-+:]\d*)?$/, "line numbers are part of the name"],
];

/** Looks at the new paths of one change, before it is written. */
export class NewNames {
  /** For each folder, its names by their composed form. */
  readonly #folders = new Map<string, Map<string, string>>();

  /** `leaving` are the paths that the change moves away or deletes. */
  constructor(
    private readonly roots: Roots,
    private readonly leaving: Set<string>,
  ) {}

  notesOn(path: string): string[] {
    if (lstatIfPresent(path)) return [];
    const first = firstMissing(path);
    const names = [basename(first), ...path.slice(first.length).split(sep).slice(1)];
    const notes = names.flatMap((name) => {
      const why = ODD_NAMES.find(([pattern]) => pattern.test(name))?.[1];
      return why ? `The new name is literally ${quoted(name)}: ${why}. If that was a slip, use move_file.` : [];
    });
    const twin = this.#twinOf(first);
    if (!twin) return notes;
    const both = `${this.roots.show(twin)} already exists, with its accents in another Unicode form, so two names now look alike`;
    return [...notes, `${both}. If you meant that one, its name is ${asciiJson(basename(twin))}.`];
  }

  /** The other entry of its folder whose name differs only in Unicode normalization. */
  #twinOf(path: string): string | undefined {
    const [folder, name] = [dirname(path), basename(path)];
    const composed = name.normalize("NFC");
    if (composed === name.normalize("NFD")) return undefined;
    const known = this.#folders.get(folder) ?? new Map(namesIn(folder).map((each) => [each.normalize("NFC"), each]));
    this.#folders.set(folder, known);
    if (!known.has(composed)) known.set(composed, name);
    const twin = join(folder, known.get(composed) ?? name);
    const isFolder = lstatIfPresent(twin)?.isDirectory() ?? false;
    return twin === path || this.leaving.has(twin) || this.roots.denies(twin, isFolder) ? undefined : twin;
  }
}

/** A JSON string in ASCII, in which the two forms can be told apart. */
function asciiJson(name: string): string {
  return JSON.stringify(name).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
