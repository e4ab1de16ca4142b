import { ToolError } from "../errors.ts";
import { isWithin, pathFrom } from "../files/paths.ts";
import type { Kind } from "../formats/format.ts";
import { type LocatedFolder, locateIn } from "../read/location.ts";
import { type Located, resourceOf, type Scheme } from "../read/schemes.ts";
import { parseAddress } from "../workspace/address.ts";
import { listLevels } from "../workspace/listing.ts";
import { Roots } from "../workspace/paths/roots.ts";
import { policyOf, type Workspace } from "../workspace/workspace.ts";

const LISTING_DEPTH = 2;

/** Wraps generated text, such as a listing or a transcript, so that the read path can read it like a file. */
export function generatedText(
  address: string,
  suffix: string,
  kind: Kind,
  text: string,
  notes: string[] = [],
): Located {
  return { resource: resourceOf(address, "", Buffer.from(text)), suffix, kind, notes };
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
    // The dot makes `/etc` and `~` ordinary names inside the folder.
    const located = this.#locate(`./${rest}`);
    if ("folder" in located) {
      const address = this.relative(located.folder).replace(/(?<!\/)$/, "/");
      return generatedText(address, located.suffix, "directory", this.#list(located.folder), located.notes);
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
      return locateIn(this, parseAddress(path, this));
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      if (error.code === "outside_roots") throw this.#outsideError();
      if (error.code !== "not_found" || (error.details.suggestions as string[]).length > 0) throw error;
      const shown = this.show(this.absolute(path));
      throw new ToolError("not_found", `${shown} does not exist. Read ${this.prefix} to see what does.`);
    }
  }

  #outsideError(): ToolError {
    return new ToolError(
      "outside_roots",
      `That path leads out of ${this.prefix}. Read ${this.prefix} to see what it holds.`,
    );
  }

  /** One address on each line. */
  #list(folder: string): string {
    const entries = [...listLevels(folder, LISTING_DEPTH, this)].flatMap(({ entries }) => entries);
    return entries.map(({ path, type }) => `${this.show(path)}${type === "directory" ? "/" : ""}\n`).join("");
  }
}

export function mountScheme(name: string, folder: string, workspace: Workspace): Scheme {
  const prefix = `${name}://`;
  return { name, open: async (address) => new Mount(prefix, folder, workspace).open(address.slice(prefix.length)) };
}
