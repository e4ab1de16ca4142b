// Finds the folders in which version control keeps its own data, whatever they are called.
import { existsSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { orNothing, realPath } from "../../files/lookup.ts";
import { isWithin } from "../../files/paths.ts";
import { gitFolderOf, isTracked, textIfFile } from "./git.ts";

const OWN_NAME = /^\.(git|hg|svn|jj)$/i;

interface Place {
  isOwn: boolean;
  /** Where the `.git` of this folder, and of each one above it, leads. */
  pointedTo: string[];
}

/**
 * The `.git` that leads to a folder may be anywhere, so one is also known by what it holds. One that git tracks is a
 * test's fixture.
 */
function looksLikeGitFolder(folder: string): boolean {
  const has = (name: string): boolean => existsSync(folder + sep + name);
  if (!has("HEAD") || !(has("objects") || has("commondir"))) return false;
  const head = join(folder, "HEAD");
  return /^(ref:|[\da-f]{40})/.test(textIfFile(head)) && !isTracked(head);
}

/** It looks at each folder once, so make a new one to see changes. */
export class RepositoryFolders {
  readonly #places = new Map<string, Place>();

  /** Whether a path is, or lies in, a repository's own folder. */
  include(path: string, isFolder: boolean): boolean {
    if (isFolder) return this.#placeOf(path).isOwn;
    // This runs for every file of a walk, and `dirname` and `basename` are slower.
    const end = path.lastIndexOf(sep);
    return (
      this.#placeOf(path.slice(0, end) || sep).isOwn || (path[end + 1] === "." && OWN_NAME.test(path.slice(end + 1)))
    );
  }

  /** Whether the `.git` of a folder above this one leads into it. */
  arePointedTo(folder: string): boolean {
    return this.#placeOf(dirname(folder)).pointedTo.some((each) => isWithin(folder, each));
  }

  #placeOf(folder: string): Place {
    const known = this.#places.get(folder);
    if (known) return known;
    const parent = dirname(folder);
    const above = parent === folder ? { isOwn: false, pointedTo: [] } : this.#placeOf(parent);
    const gitFolder = existsSync(`${folder}${sep}.git`) ? orNothing(() => realPath(gitFolderOf(folder))) : undefined;
    const pointedTo: string[] = gitFolder ? [...above.pointedTo, gitFolder] : above.pointedTo;
    // People keep work trees inside a bare repository, and those are no part of it.
    const isOwn =
      OWN_NAME.test(basename(folder)) ||
      pointedTo.includes(folder) ||
      (!gitFolder && (above.isOwn || looksLikeGitFolder(folder)));
    const place = { isOwn, pointedTo };
    this.#places.set(folder, place);
    return place;
  }
}
