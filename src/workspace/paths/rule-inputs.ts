// Reads what the rules depend on, and remembers it, so that a call can tell cheaply that they still hold.
import type { Stats } from "node:fs";
import { join } from "node:path";
import { orNothing, realPath, tryStat } from "../../files/lookup.ts";
import { isWithin } from "../../files/paths.ts";
import { peekAt } from "../../files/peek.ts";
import { type CompactSignature, compactSignature, isUnchanged } from "../../files/revision.ts";
import { codecFor } from "../../text/encoding.ts";

/** Changes when a name is replaced. A new symlink may reuse the inode number of the old one, so its ctime counts too. */
function entrySignature(stats: Stats | undefined): string | undefined {
  return stats && `${stats.ino} ${stats.mode} ${stats.isSymbolicLink() ? stats.ctimeMs : ""}`;
}

interface Resolved {
  real: string;
  /** The symlinks on the way. */
  links: string[];
}

export class RuleInputs {
  readonly #signatures = new Map<string, CompactSignature | undefined>();
  /** For each folder, what was at the paths that were looked up in it. */
  readonly #entries = new Map<string, Map<string, string | undefined>>();

  /** Only the folders within `folders` are watched for names that come and go. */
  constructor(private readonly folders: string[]) {}

  /** A folder that changed only in other names gets its new signature, so the next check is one `stat` again. */
  haveChanged(): boolean {
    for (const [path, known] of this.#signatures) {
      const stats = tryStat(path, { follow: true });
      if (known && stats ? isUnchanged(known, stats) : !known && !stats) continue;
      // Every edit changes its folder, but seldom a name that matters here.
      if (!stats?.isDirectory() || stats.ino !== known?.ino) return true;
      this.#signatures.set(path, compactSignature(stats));
      for (const [entry, was] of this.#entries.get(path) ?? []) {
        if (entrySignature(tryStat(entry)) !== was) return true;
      }
    }
    return false;
  }

  /** Where `names` lead from a real folder. They need not exist. */
  resolve(folder: string, names: string[]): Resolved {
    const links: string[] = [];
    let real = folder;
    for (const [index, name] of names.entries()) {
      if (!this.#signatures.has(real) && this.folders.some((each) => isWithin(each, real))) this.#watch(real);
      const entry = join(real, name);
      const stats = tryStat(entry);
      const entries = this.#entries.get(real) ?? new Map<string, string | undefined>();
      // The first look counts, so that a change between two looks is noticed.
      if (!entries.has(entry)) this.#entries.set(real, entries.set(entry, entrySignature(stats)));
      if (!stats) return { real: join(entry, ...names.slice(index + 1)), links };
      real = entry;
      if (!stats.isSymbolicLink()) continue;
      links.push(entry);
      this.#watch(entry);
      real = orNothing(() => realPath(entry)) ?? entry;
    }
    return { real, links };
  }

  /** The text of a file under a real folder, or "" if there is none. */
  readText(folder: string, names: string[]): string {
    const { real } = this.resolve(folder, names);
    const bytes = tryStat(real, { follow: true })?.isFile() && this.#watch(real) && peekAt(real);
    if (!bytes) return "";
    const codec = codecFor(bytes);
    return codec.decode(bytes.subarray(codec.bomLength));
  }

  #watch(path: string): Stats | undefined {
    const stats = tryStat(path, { follow: true });
    this.#signatures.set(path, stats && compactSignature(stats));
    return stats;
  }
}
