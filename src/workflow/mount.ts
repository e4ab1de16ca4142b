import { basename, join } from "node:path";
import { ToolError } from "../errors.ts";
import { type LocatedFolder, locateIn } from "../read/locate.ts";
import type { Located, Scheme } from "../read/schemes.ts";
import { childrenOf } from "../search/listing.ts";
import { splitSelector } from "../text/selector.ts";
import { isWithin, lstatIfPresent, pathFrom } from "../workspace/paths.ts";
import { Roots } from "../workspace/roots.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { madeText } from "./made-text.ts";

interface Entry {
  path: string;
  isFolder: boolean;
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

  /** Finds what follows the prefix in an address. The caller closes the file. */
  open(rest: string): Located {
    const [bare, selector] = splitSelector(rest);
    // A selector may follow a folder too, unless a file has that whole name.
    const afterFolder = !lstatIfPresent(this.#inside(rest)) && lstatIfPresent(this.#inside(bare))?.isDirectory();
    const located = this.#locate(this.#inside(afterFolder ? bare : rest));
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

  /** The usual next steps, `--allow-read` and `glob`, are no help here. */
  #locate(path: string): Located | LocatedFolder {
    try {
      return locateIn(this, path);
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      if (error.code === "outside_roots") throw this.#leadsOut();
      if (error.code !== "not_found" || (error.details.suggestions as string[]).length > 0) throw error;
      throw new ToolError("not_found", `${this.show(path)} does not exist. Read ${this.prefix} to see what does.`);
    }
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
      .filter((child) => child.isFile() || child.isDirectory() || child.isSymbolicLink())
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
