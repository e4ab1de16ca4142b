// Finds the files that git tracks among the paths that ignore rules left out of a walk. A search sees those too.
import type { Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { namesIn, tryStat } from "../files/lookup.ts";
import { pathFrom } from "../files/paths.ts";
import { type Tracked, textIfFile, trackedIn, type WorkTree, workTreeAt } from "../workspace/paths/git.ts";

/** What applies to the entries of a folder that a walk entered. */
interface Place {
  tree: WorkTree | undefined;
  /** The rules of `.rgignore` and `.ignore`, strongest first. Their one use is to hide tracked files, so they still do. */
  rules: [folder: string, Ignore][];
}

interface Repository {
  tree: WorkTree;
  ignored: string[];
  /** The tracked paths at or under each of `ignored`, and what git's index held when they were found. */
  found?: { tracked: Tracked; paths: [ignored: string, path: string][] };
}

export class TrackedFiles {
  readonly #places = new Map<string, Place>();
  readonly #repositories = new Map<WorkTree, Repository>();

  constructor(ignored: Iterable<string>) {
    for (const path of ignored) {
      const { tree } = this.#placeOf(dirname(path));
      if (!tree || basename(path) === ".git" || this.#isHidden(path, path)) continue;
      // This spares a look at each file of a vendored folder.
      if (this.#isHidden(path, `${path}/`) && tryStat(path)?.isDirectory()) continue;
      const repository = this.#repositories.get(tree) ?? { tree, ignored: [] };
      this.#repositories.set(tree, repository);
      repository.ignored.push(path);
    }
  }

  /** The files as they are now. Git is asked again only if its index has changed. */
  list(): Map<string, Stats> {
    const files = new Map<string, Stats>();
    const real = new Set(this.#repositories.keys().map(({ top }) => top));
    // A tracked folder may since have become a symlink, which may lead out of the roots.
    const isReal = (folder: string): boolean =>
      real.has(folder) || (!!tryStat(folder)?.isDirectory() && isReal(dirname(folder)) && !!real.add(folder));
    const add = (ignored: string, path: string): void => {
      const stats = isReal(dirname(path)) ? tryStat(path) : undefined;
      if (stats?.isFile() && !this.#isHidden(ignored, path)) files.set(path, stats);
      const submodule = stats?.isDirectory() && workTreeAt(path);
      if (submodule) for (const each of trackedIn(submodule).under(path)) add(ignored, each);
    };
    for (const repository of this.#repositories.values()) {
      for (const [ignored, path] of this.#trackedAmong(repository)) add(ignored, path);
    }
    return files;
  }

  #trackedAmong(repository: Repository): [ignored: string, path: string][] {
    const tracked = trackedIn(repository.tree);
    if (repository.found?.tracked !== tracked) {
      const paths = repository.ignored.flatMap((ignored) => {
        const inside = tracked.has(ignored) ? [ignored] : tracked.under(ignored);
        return inside.map((path): [string, string] => [ignored, path]);
      });
      repository.found = { tracked, paths };
    }
    return repository.found.paths;
  }

  #isHidden(ignored: string, path: string): boolean {
    for (const [folder, rules] of this.#placeOf(dirname(ignored)).rules) {
      const verdict = rules.test(pathFrom(folder, path));
      if (verdict.ignored || verdict.unignored) return verdict.ignored;
    }
    return false;
  }

  #placeOf(folder: string): Place {
    const known = this.#places.get(folder);
    if (known) return known;
    const above = dirname(folder) === folder ? undefined : this.#placeOf(dirname(folder));
    const own = [".rgignore", ".ignore"]
      .map((name) => textIfFile(join(folder, name)))
      .filter(Boolean)
      .map((text): [string, Ignore] => [folder, ignore({ ignorecase: false, allowRelativePaths: true }).add(text)]);
    const place = { tree: workTreeAt(folder) ?? above?.tree, rules: [...own, ...(above?.rules ?? [])] };
    this.#places.set(folder, place);
    return place;
  }
}

/** The ignored paths, less the tracked files. A folder that holds one of those gives way to its other entries. */
export function withoutTracked(ignored: Iterable<string>, tracked: Iterable<string>): string[] {
  const files = new Set(tracked);
  const holders = new Set<string>();
  for (const file of files) for (let up = dirname(file); !holders.has(up); up = dirname(up)) holders.add(up);
  const rest = (path: string): string[] => {
    if (holders.has(path)) return namesIn(path).flatMap((name) => rest(join(path, name)));
    return files.has(path) ? [] : [path];
  };
  return [...ignored].flatMap(rest);
}
