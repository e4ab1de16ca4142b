import { ToolError, toToolError } from "../../errors.ts";
import { lstatIfPresent, realPath, realPathOfEntry } from "../../files/lookup.ts";
import { absolutePath, isWithin, pathFrom, schemeOf } from "../../files/paths.ts";
import { listed, quoted } from "../../text/wording.ts";
import type { Session } from "../session/session.ts";
import { type Access, type Facts, type Policy, type Rule, refusal } from "./policy.ts";

interface RootsOptions {
  roots: [string, ...string[]];
  allowRead: string[];
  /** The folders that hold filewright's own state. Tools never write there, even inside a root. */
  stateFolders: string[];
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

  constructor(
    options: RootsOptions,
    readonly policy: Policy,
  ) {
    this.#options = options;
    this.first = options.roots[0];
    this.#readable = [...options.roots, ...options.allowRead];
  }

  absolute(input: string): string {
    if (schemeOf(input))
      throw new ToolError("unsupported", `${quoted(input)} is no local path. Only read_file takes addresses.`);
    return absolutePath(input, this.first);
  }

  /** A path as results show it: relative to the first root if it is inside it, and always on one line. */
  show(path: string): string {
    const shown = this.relative(path);
    return /\p{Cc}/u.test(shown) ? JSON.stringify(shown) : shown;
  }

  relative(path: string): string {
    return isWithin(this.first, path) ? pathFrom(this.first, path) || "." : path;
  }

  /** Whether not even the name of this absolute path may be shown. Listings check every path before they report it. */
  denies(path: string, isFolder: boolean): boolean {
    return this.policy.ruleHiding(path, isFolder) !== undefined;
  }

  /** Refuses an access that the policy forbids to a real path. The error is about `named`. */
  require(access: Access, real: string, facts: Facts, named: string = real): void {
    const aliases = named === real ? [] : [named, realPathOfEntry(named)];
    const rule = this.policy.ruleAgainst(access, real, { ...facts, aliases });
    if (rule) throw this.refusal(rule, real, this.show(named)).about(named);
  }

  refusal(rule: Rule, real: string, subject: string = this.show(real)): ToolError {
    return refusal(subject, rule, isWithin(this.first, real) ? pathFrom(this.first, real) : real);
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

  /** The real path of something that may be read. It need not exist. A `session` may read the secrets that it made. */
  forReading(input: string, session?: Session, access: Access = "read"): string {
    const named = this.absolute(input);
    const real = realPath(named);
    if (!this.canRead(real)) {
      throw this.#outsideRootsError(named, "To read it, restart filewright with --allow-read and its folder.");
    }
    this.require(access, real, { session }, named);
    return real;
  }

  /** The real path of something that may be written. With `entry`, a symlink in the last component is not followed. */
  forWriting(input: string, session?: Session, { entry = false } = {}): string {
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
    this.require("write", real, { session }, named);
    this.requireRootOf(real);
    const refuse = (why: string): ToolError => new ToolError("denied", `${this.show(named)} ${why}`, { path: named });
    if (innermostFolder(allowRead, real).length > root.length)
      throw refuse("is under --allow-read, so it is never writable.");
    if (innermostFolder(stateFolders, real))
      throw refuse("is filewright's own log or state, which tools do not change.");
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

  /** Refuses to move a folder that holds a root, or to move it into itself. */
  requireMovableFolder(from: string, to: string): void {
    this.refuseIfHoldsBoundary(from);
    if (from === to || !isWithin(from, to)) return;
    const message = `${this.show(from)} cannot move into itself. Choose a destination outside it.`;
    throw new ToolError("invalid_arguments", message);
  }

  /** Refuses to move a folder or a symlink if the policy forbids that. The error names nothing that is in it. */
  requireCarrying(from: string, to: string, isFolder: boolean, session: Session): void {
    const rule = this.policy.ruleAgainstMoving(from, to, isFolder, session);
    if (!rule) return;
    const subject = `${this.show(from)} cannot move to ${this.show(to)}: that would touch a path which`;
    throw refusal(subject, rule).about(from);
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

  #outsideRootsError(named: string, nextStep: string): ToolError {
    const { roots } = this.#options;
    const where = innermostFolder(roots, named) ? "leads through a symlink to a place" : "is";
    const message = `${this.show(named)} ${where} outside the roots (${listed(roots)}). ${nextStep}`;
    return new ToolError("outside_roots", message, { path: named, roots });
  }
}
