// The files that decide what ripgrep ignores. Many lie outside the tree, so all are checked before each search.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { sha256 } from "../../platform/hash.ts";
import { isWithin } from "../../workspace/paths.ts";
import { isUnchanged, type Stamp, stampOf, statsOf } from "../stamp.ts";

/** The last two mark a repository, outside of which a .gitignore has no force. */
const NAMES = [".gitignore", ".ignore", ".rgignore", ".git", ".jj"];

interface State {
  stamp?: Stamp;
  content: string;
}

function textOf(path: string): string {
  try {
    return statsOf(path, { follow: true })?.isFile() ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

function stateOf(path: string, known?: State): State {
  const stats = statsOf(path, { follow: true });
  if (!stats?.isFile()) return { content: stats ? "present" : "absent" };
  if (known?.stamp && isUnchanged(known.stamp, stats)) return known;
  return { stamp: stampOf(stats), content: sha256(Buffer.from(textOf(path))) };
}

function globalRuleFiles(): string[] {
  const folder = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  const settings = [join(homedir(), ".gitconfig"), join(folder, "config")];
  const named = settings.flatMap((path) => /^\s*excludesfile\s*=\s*"?\s*([^"\s]+)/im.exec(textOf(path))?.[1] ?? []);
  return [...settings, join(folder, "ignore"), ...named.map((path) => path.replaceAll("~", homedir()))];
}

export function isRuleName(path: string): boolean {
  return NAMES.includes(basename(path));
}

export class Rules {
  readonly #states = new Map<string, State>();

  constructor(private readonly root: string) {}

  /** Starts checking a path, which need not exist. Returns whether it is new. */
  track(path: string): boolean {
    if (this.#states.has(path)) return false;
    const state = stateOf(path);
    this.#states.set(path, state);
    if (basename(path) === ".git" && state.content === "present") this.track(join(path, "info", "exclude"));
    return true;
  }

  trackAboveRoot(): void {
    for (const path of globalRuleFiles()) this.track(path);
    for (let folder = this.root; folder !== dirname(folder); folder = dirname(folder)) {
      for (const name of NAMES) this.track(join(dirname(folder), name));
    }
  }

  /** Forgets the rules that govern only folders for which `isDropped` holds. */
  forget(isDropped: (folder: string) => boolean): void {
    for (const path of this.#states.keys()) if (isDropped(this.governedBy(path))) this.#states.delete(path);
  }

  /** The folders whose rules are no longer as they were when first tracked. */
  changedFolders(): string[] {
    const folders: string[] = [];
    for (const [path, known] of this.#states) {
      const state = stateOf(path, known);
      if (state.content === known.content && state.stamp?.mtimeMs === known.stamp?.mtimeMs) known.stamp = state.stamp;
      else folders.push(this.governedBy(path));
    }
    return folders;
  }

  governedBy(path: string): string {
    return isRuleName(path) && isWithin(this.root, dirname(path)) ? dirname(path) : this.root;
  }
}
