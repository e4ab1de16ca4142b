import { basename, dirname, join, posix, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { ToolError, toToolError } from "../../errors.ts";
import { namesIgnoreCase } from "../../platform/runtime.ts";
import { listed, quoted } from "../../text/wording.ts";
import { absolutePath, isWithin, lstatIfPresent, pathFrom, realPath, realPathOfEntry, schemeOf } from "./paths.ts";

export interface RootsOptions {
  roots: [string, ...string[]];
  allowRead: string[];
  deny: string[];
  /** The folders that hold filewright's own state. Tools never write there, even inside a root. */
  stateFolders: string[];
  /** The folder of filewright's caches, which hold text from outside these roots too. It is hidden, as if by `--deny`. */
  cacheFolder?: string;
}

/** The `--deny` patterns, read as if they were a `.gitignore` at the top of each readable folder. */
class DenyList {
  readonly #rules: [folder: string, rules: Ignore][];

  constructor(patterns: string[], folders: string[]) {
    this.#rules = (patterns.length > 0 ? folders : []).map((folder) => [
      folder,
      ignore({ ignorecase: namesIgnoreCase, allowRelativePaths: true }).add(
        patterns.flatMap((pattern) => [pattern, ...asAnchoredPattern(folder, pattern)]),
      ),
    ]);
  }

  get isEmpty(): boolean {
    return this.#rules.length === 0;
  }

  matches(path: string, isFolder: boolean): boolean {
    return this.#rules.some(
      ([folder, rules]) =>
        path !== folder && isWithin(folder, path) && rules.ignores(pathFrom(folder, path) + (isFolder ? "/" : "")),
    );
  }
}

/** Rewrites a path such as `./secret`, `~/app/secret` or `/home/me/app/secret` as a gitignore pattern for `folder`. */
function asAnchoredPattern(folder: string, pattern: string): string[] {
  if (!/^(\.\/|~\/|\/)/.test(pattern)) return [];
  const path = absolutePath(pattern, folder);
  if (path === folder || !isWithin(folder, path)) return [];
  return [`/${pathFrom(folder, path)}${pattern.endsWith("/") ? "/" : ""}`];
}

export function deniedError(shown: string): ToolError {
  return new ToolError("denied", `${shown} is off limits by --deny. Work without it.`);
}

/** The innermost of `folders` that contains `path`, or "" if none does. */
function innermostFolder(folders: string[], path: string): string {
  return folders.filter((folder) => isWithin(folder, path)).sort((a, b) => b.length - a.length)[0] ?? "";
}

/** Turns callers' paths into real paths that they may read or write. No file tool takes a path any other way. */
export class Roots {
  readonly first: string;
  readonly #options: RootsOptions;
  readonly #readable: string[];
  readonly #deny: DenyList;

  constructor(options: RootsOptions) {
    this.#options = options;
    this.first = options.roots[0];
    this.#readable = [...options.roots, ...options.allowRead];
    this.#deny = new DenyList(options.deny, this.#readable);
  }

  get deniesAnything(): boolean {
    return !this.#deny.isEmpty;
  }

  absolute(input: string): string {
    if (schemeOf(input))
      throw new ToolError("unsupported", `${quoted(input)} is no local path. Only read_file takes addresses.`);
    return absolutePath(input, this.first);
  }

  /** A path as the model sees it: relative to the first root if it is inside it, and always on one line. */
  show(path: string): string {
    const shown = this.relative(path);
    return /\p{Cc}/u.test(shown) ? JSON.stringify(shown) : shown;
  }

  relative(path: string): string {
    return isWithin(this.first, path) ? pathFrom(this.first, path) || "." : path;
  }

  /** Whether `--deny` hides this absolute path. Listings and searches check every path before they report it. */
  denies(path: string, isFolder: boolean): boolean {
    return this.#isInCache(path) || this.#deny.matches(path, isFolder);
  }

  #isInCache(path: string): boolean {
    const { cacheFolder } = this.#options;
    return cacheFolder !== undefined && isWithin(cacheFolder, path);
  }

  /** Whether `--deny` would hide a file of this name at the top of a root, for the few files read outside them. */
  deniesByName(path: string): boolean {
    return this.denies(join(this.first, basename(path)), false);
  }

  /**
   * Whether `--deny` hides a member of an archive. It does if it would hide the file once unpacked, beside the archive or
   * at the top of a root, with or without the one folder that archives often wrap everything in.
   */
  deniesMember(archive: string, member: string, isFolder: boolean): boolean {
    if (!this.deniesAnything) return false;
    const name = posix.normalize(`/${member.replaceAll("\\", "/")}`);
    const places = [
      join(dirname(archive), name),
      join(this.first, name),
      join(this.first, name.replace(/^\/[^/]*/, "")),
    ];
    return places.some((path) => this.denies(path, isFolder));
  }

  canRead(real: string): boolean {
    return this.#readable.some((folder) => isWithin(folder, real));
  }

  /** The innermost root that contains a real path, or "" if none does. */
  rootOf(real: string): string {
    return innermostFolder(this.#options.roots, real);
  }

  /** Refuses a path whose root has been renamed or deleted. A write would make that root again, empty. */
  requireRootOf(real: string): void {
    const root = this.rootOf(real);
    if (!root || lstatIfPresent(root)?.isDirectory()) return;
    const message = `The root ${root} is gone: it was renamed or deleted. Put it back, or restart filewright with its new path.`;
    throw new ToolError("not_found", message, { path: real });
  }

  /** The real path of something that may be read. It need not exist. */
  forReading(input: string): string {
    const named = this.absolute(input);
    const real = realPath(named);
    if (!this.canRead(real)) {
      throw this.#outsideRootsError(named, "To read it, restart filewright with --allow-read and its folder.");
    }
    this.#refuseDenied(named, real);
    return real;
  }

  /** The real path of something that may be written. With `entry`, a symlink in the last component is not followed. */
  forWriting(input: string, { entry = false } = {}): string {
    if (schemeOf(input))
      throw new ToolError("denied", `${this.show(input)} is read-only. Only local files can change.`);
    const { roots, allowRead, stateFolders } = this.#options;
    const named = this.absolute(input);
    const real = entry ? realPathOfEntry(named) : realPath(named);
    const root = innermostFolder(roots, real);
    if (!root) {
      throw this.#outsideRootsError(
        named,
        "To change it, restart filewright with its folder as a root; --allow-read only reads.",
      );
    }
    this.#refuseDenied(named, real);
    this.requireRootOf(real);
    const refuse = (why: string): ToolError => new ToolError("denied", `${this.show(named)} ${why}`, { path: named });
    if (innermostFolder(allowRead, real).length > root.length)
      throw refuse("is under --allow-read, so it is never writable.");
    if (innermostFolder(stateFolders, real))
      throw refuse("is in filewright's own state folder, which tools do not change.");
    if (real.split(sep).some((name) => name.toLowerCase() === ".git")) {
      throw refuse("is in a .git folder. Use git to change it.");
    }
    return real;
  }

  /** Moving or deleting a folder must not take a root or a read-only folder with it. */
  refuseIfHoldsBoundary(folder: string): void {
    const held = [...this.#readable, ...this.#options.stateFolders].find((each) => isWithin(folder, each));
    if (!held) return;
    throw new ToolError(
      "denied",
      `${this.show(folder)} is or holds ${held}, which filewright was started with, so it must stay.`,
      { path: folder },
    );
  }

  /** Any error as a `ToolError` with a `path`. Unless it has one, that is what the caller's `input` names. */
  errorAbout(input: string, thrown: unknown): ToolError {
    const error = toToolError(thrown);
    return error.code === "cancelled" || error.details.path ? error : error.about(this.#identify(input));
  }

  /** The path that a result would give for `input`, or the nearest to it that can be worked out. */
  #identify(input: string): string {
    if (schemeOf(input)) return input.replace(/(?<=^[^/]*\/\/)[^/]*@/, "");
    let path = input;
    try {
      path = this.absolute(input);
      return this.forReading(path);
    } catch {
      return path;
    }
  }

  #refuseDenied(named: string, real: string): void {
    if (this.#isInCache(real)) {
      const message = `${this.show(named)} is in filewright's own cache, which tools do not open. Work without it.`;
      throw new ToolError("denied", message, { path: named });
    }
    if (this.#deny.isEmpty) return;
    const isFolder = lstatIfPresent(real)?.isDirectory() ?? false;
    if (![named, realPathOfEntry(named), real].some((path) => this.denies(path, isFolder))) return;
    throw deniedError(this.show(named)).about(named);
  }

  #outsideRootsError(named: string, nextStep: string): ToolError {
    const { roots } = this.#options;
    const where = innermostFolder(roots, named) ? "leads through a symlink to a place" : "is";
    const message = `${this.show(named)} ${where} outside the roots (${listed(roots)}). ${nextStep}`;
    return new ToolError("outside_roots", message, { path: named, roots });
  }
}
