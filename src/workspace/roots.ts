import { basename, join, sep } from "node:path";
import { ToolError } from "../errors.ts";
import { listed, quoted } from "../text/wording.ts";
import { DenyList } from "./deny.ts";
import { absolutePath, isWithin, lstatIfPresent, pathFrom, realPath, realPathOfEntry, schemeOf } from "./paths.ts";

export interface Confinement {
  roots: [string, ...string[]];
  allowRead: string[];
  deny: string[];
  /** Never written, even inside a root. */
  sealed: string[];
}

function deepest(folders: string[], path: string): string {
  return folders.filter((folder) => isWithin(folder, path)).sort((a, b) => b.length - a.length)[0] ?? "";
}

/** Turns callers' paths into real paths that they may read or write. No file tool takes a path any other way. */
export class Roots {
  readonly first: string;
  readonly #confinement: Confinement;
  readonly #readable: string[];
  readonly #deny: DenyList;

  constructor(confinement: Confinement) {
    this.#confinement = confinement;
    this.first = confinement.roots[0];
    this.#readable = [...confinement.roots, ...confinement.allowRead];
    this.#deny = new DenyList(confinement.deny, this.#readable);
  }

  get deniesAnything(): boolean {
    return !this.#deny.isEmpty;
  }

  absolute(input: string): string {
    if (schemeOf(input))
      throw new ToolError("unsupported", `${quoted(input)} is no local path. Only read_file takes addresses.`);
    return absolutePath(input, this.first);
  }

  /** A path as the model sees it: from the first root where it can be, and always on one line. */
  show(path: string): string {
    const shown = this.relative(path);
    return /\p{Cc}/u.test(shown) ? JSON.stringify(shown) : shown;
  }

  relative(path: string): string {
    return isWithin(this.first, path) ? pathFrom(this.first, path) || "." : path;
  }

  /** Whether `--deny` hides this absolute path. Walks and searches ask it of everything that they would report. */
  denies(path: string, isFolder: boolean): boolean {
    return this.#deny.matches(path, isFolder);
  }

  /** Whether `--deny` would hide a file of this name at the top of a root, for the few files read outside them. */
  deniesByName(path: string): boolean {
    return this.denies(join(this.first, basename(path)), false);
  }

  canRead(real: string): boolean {
    return this.#readable.some((folder) => isWithin(folder, real));
  }

  /** The real path of something that may be read. It need not exist. */
  forReading(input: string): string {
    const named = this.absolute(input);
    const real = realPath(named);
    if (!this.canRead(real)) {
      throw this.#outside(named, "To read it, restart filewright with --allow-read and its folder.");
    }
    this.#refuseDenied(named, real);
    return real;
  }

  /** The real path of something that may be written. With `entry`, a symlink there is itself the thing to change. */
  forWriting(input: string, { entry = false } = {}): string {
    if (schemeOf(input))
      throw new ToolError("denied", `${this.show(input)} is read-only. Only local files can change.`);
    const { roots, allowRead, sealed } = this.#confinement;
    const named = this.absolute(input);
    const real = entry ? realPathOfEntry(named) : realPath(named);
    const root = deepest(roots, real);
    if (!root) {
      throw this.#outside(
        named,
        "To change it, restart filewright with its folder as a root; --allow-read only reads.",
      );
    }
    this.#refuseDenied(named, real);
    const refuse = (why: string): ToolError => new ToolError("denied", `${this.show(named)} ${why}`, { path: named });
    if (deepest(allowRead, real).length > root.length) throw refuse("is under --allow-read, so it is never writable.");
    if (deepest(sealed, real)) throw refuse("is in filewright's own state folder, which tools do not change.");
    if (real.split(sep).some((name) => name.toLowerCase() === ".git")) {
      throw refuse("is in a .git folder. Use git to change it.");
    }
    return real;
  }

  /** Moving or deleting a folder must not take a root or a read-only folder with it. */
  refuseIfHoldsBoundary(folder: string): void {
    const held = [...this.#readable, ...this.#confinement.sealed].find((each) => isWithin(folder, each));
    if (!held) return;
    throw new ToolError(
      "denied",
      `${this.show(folder)} is or holds ${held}, which filewright was started with, so it must stay.`,
    );
  }

  #refuseDenied(named: string, real: string): void {
    if (this.#deny.isEmpty) return;
    const isFolder = lstatIfPresent(real)?.isDirectory() ?? false;
    if (![named, realPathOfEntry(named), real].some((path) => this.denies(path, isFolder))) return;
    throw new ToolError("denied", `${this.show(named)} is off limits by --deny. Work without it.`, { path: named });
  }

  #outside(named: string, nextStep: string): ToolError {
    const { roots } = this.#confinement;
    const where = deepest(roots, named) ? "leads through a symlink to a place" : "is";
    const message = `${this.show(named)} ${where} outside the roots (${listed(roots)}). ${nextStep}`;
    return new ToolError("outside_roots", message, { path: named, roots });
  }
}
