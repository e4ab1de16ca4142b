import { type Dirent, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { systemCode, ToolError } from "../errors.ts";
import { locateIn } from "../read/locate.ts";
import type { Located, Scheme } from "../read/schemes.ts";
import { splitSelector } from "../text/selector.ts";
import { isWithin, lstatIfPresent, pathFrom } from "../workspace/paths.ts";
import { Roots } from "../workspace/roots.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { madeText } from "./made-text.ts";

interface Entry {
  path: string;
  isFolder: boolean;
}

export function childrenOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (systemCode(error)) return [];
    throw error;
  }
}

/** A folder that is read by address, and confined like a root. */
export class Mount extends Roots {
  constructor(
    /** What stands for the folder, with its final slash: `memory://`, `skill://pdf/`. */
    private readonly prefix: string,
    folder: string,
    private readonly workspace: Workspace,
  ) {
    super({ roots: [folder], allowRead: [], deny: workspace.settings.deny, sealed: [] });
  }

  override relative(path: string): string {
    return isWithin(this.first, path) ? this.prefix + pathFrom(this.first, path) : path;
  }

  /** The folder may lie in a root, where a pattern such as `/notes/private` hides part of it. */
  override denies(path: string, isFolder: boolean): boolean {
    return super.denies(path, isFolder) || this.workspace.roots.denies(path, isFolder);
  }

  override forReading(input: string): string {
    try {
      return super.forReading(input);
    } catch (error) {
      throw error instanceof ToolError && error.code === "outside_roots" ? this.#leadsOut() : error;
    }
  }

  /** Finds what follows the prefix in an address. The caller closes the file. */
  open(rest: string): Located {
    const [bare, selector] = splitSelector(rest);
    // A selector may follow a folder too, unless a file has that whole name.
    const afterFolder = !lstatIfPresent(this.#inside(rest)) && lstatIfPresent(this.#inside(bare))?.isDirectory();
    const path = this.#inside(afterFolder ? bare : rest);
    const located = locateIn(this, path);
    if ("folder" in located) {
      const address = this.relative(located.folder).replace(/(?<!\/)$/, "/");
      return madeText(address, afterFolder ? selector : "", "directory", this.#list(located.folder), located.notes);
    }
    const { resource } = located;
    // `locateIn` also lets through screenshots in the temporary folder.
    if (this.canRead(resource.path))
      return { ...located, resource: { ...resource, path: this.relative(resource.path) } };
    resource.file?.close();
    throw this.#leadsOut();
  }

  /** After the prefix, `/etc` and `~` are names like any other. */
  #inside(rest: string): string {
    return this.absolute(`./${rest}`);
  }

  #leadsOut(): ToolError {
    return new ToolError(
      "outside_roots",
      `That path leads out of ${this.prefix}. Read ${this.prefix} to see what it holds.`,
    );
  }

  #entriesIn(folder: string): Entry[] {
    return childrenOf(folder)
      .map((child) => ({ path: join(folder, child.name), isFolder: child.isDirectory() }))
      .filter(({ path, isFolder }) => !this.denies(path, isFolder))
      .sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  /** Two levels, breadth first, an address a line. */
  #list(folder: string): string {
    const first = this.#entriesIn(folder);
    const entered = first.filter(({ path, isFolder }) => isFolder && basename(path) !== ".git");
    return [...first, ...entered.flatMap(({ path }) => this.#entriesIn(path))]
      .map(({ path, isFolder }) => `${this.show(path)}${isFolder ? "/" : ""}\n`)
      .join("");
  }
}

export function mountScheme(name: string, folder: string, workspace: Workspace): Scheme {
  const prefix = `${name}://`;
  const mount = new Mount(prefix, folder, workspace);
  return { name, open: async (address) => mount.open(address.slice(prefix.length)) };
}
