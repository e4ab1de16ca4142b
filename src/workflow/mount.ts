import { basename, join } from "node:path";
import { ToolError } from "../errors.ts";
import { entriesIn, lstatIfPresent } from "../files/lookup.ts";
import { isWithin, pathFrom } from "../files/paths.ts";
import { reviseBytes } from "../files/revision.ts";
import type { Kind } from "../formats/format.ts";
import { type LocatedFolder, locateIn } from "../read/location.ts";
import type { Located, Scheme } from "../read/schemes.ts";
import { memorySource } from "../text/source.ts";
import { splitSelector } from "../workspace/address.ts";
import { Roots } from "../workspace/paths/roots.ts";
import { policyOf, type Workspace } from "../workspace/workspace.ts";

interface Entry {
  path: string;
  isFolder: boolean;
}

/** Wraps generated text, such as a listing or a transcript, so that the read path can read it like a file. */
export function generatedText(
  address: string,
  suffix: string,
  kind: Kind,
  text: string,
  notes: string[] = [],
): Located {
  const bytes = Buffer.from(text);
  const resource = { path: address, name: "", bytes: memorySource(bytes), revision: reviseBytes(bytes).revision };
  return { resource, suffix, kind, notes };
}

/** A folder that is read by address, and confined like a root. It has the rules of the moment when it is made. */
export class Mount extends Roots {
  constructor(
    /** The folder's address, with its final slash: `memory://`, `skill://pdf/`. */
    private readonly prefix: string,
    folder: string,
    workspace: Workspace,
  ) {
    super({ roots: [folder], allowRead: [], stateFolders: [] }, policyOf(workspace.settings, folder));
  }

  override relative(path: string): string {
    return isWithin(this.first, path) ? this.prefix + pathFrom(this.first, path) : path;
  }

  /** Opens the part of an address that follows the prefix. The caller closes the file. */
  open(rest: string): Located {
    const [bare, selector] = splitSelector(rest);
    // A selector may follow a folder too, unless a file has that whole name.
    const afterFolder =
      !lstatIfPresent(this.#resolveInside(rest)) && lstatIfPresent(this.#resolveInside(bare))?.isDirectory();
    const located = this.#locate(this.#resolveInside(afterFolder ? bare : rest));
    if ("folder" in located) {
      const address = this.relative(located.folder).replace(/(?<!\/)$/, "/");
      return generatedText(
        address,
        afterFolder ? selector : "",
        "directory",
        this.#list(located.folder),
        located.notes,
      );
    }
    const { resource } = located;
    // `locateIn` allows screenshots in the temporary folder, which a mount must not expose.
    if (this.canRead(resource.path))
      return { ...located, resource: { ...resource, path: this.relative(resource.path) } };
    resource.file?.close();
    throw this.#outsideError();
  }

  /** Rewords errors whose usual advice, `--allow-read` or `glob`, does not work for a mount. */
  #locate(path: string): Located | LocatedFolder {
    try {
      return locateIn(this, path);
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      if (error.code === "outside_roots") throw this.#outsideError();
      if (error.code !== "not_found" || (error.details.suggestions as string[]).length > 0) throw error;
      throw new ToolError("not_found", `${this.show(path)} does not exist. Read ${this.prefix} to see what does.`);
    }
  }

  /** Treats `/etc` and `~` as ordinary names inside the folder. */
  #resolveInside(rest: string): string {
    return this.absolute(`./${rest}`);
  }

  #outsideError(): ToolError {
    return new ToolError(
      "outside_roots",
      `That path leads out of ${this.prefix}. Read ${this.prefix} to see what it holds.`,
    );
  }

  #entriesIn(folder: string): Entry[] {
    return entriesIn(folder)
      .filter((child) => child.isFile() || child.isDirectory() || child.isSymbolicLink())
      .map((child) => ({ path: join(folder, child.name), isFolder: child.isDirectory() }))
      .filter(({ path, isFolder }) => !this.denies(path, isFolder))
      .sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  /** Lists two levels of a folder, breadth first, with one address on each line. */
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
  return { name, open: async (address) => new Mount(prefix, folder, workspace).open(address.slice(prefix.length)) };
}
