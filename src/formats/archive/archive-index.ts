// Looks up an archive's entries by name and lists its folders, for every kind of archive.
import { posix } from "node:path";
import { ToolError } from "../../errors.ts";
import { isSelector, splitSelector } from "../../text/selector.ts";
import { counted, listed, nearNames, quoted, sizeInWords } from "../../text/wording.ts";
import type { Rule } from "../../workspace/paths/policy.ts";
import { refusal } from "../../workspace/paths/refusal.ts";
import { possibleSplits } from "../../workspace/paths/suffix.ts";
import { type ArchiveEntry, normalizeName } from "./archive-entry.ts";

/** The member or folder that a path's suffix names, and the rest of the suffix. The archive's root is the folder "". */
export type ArchiveLocation<E> = { rest: string } & ({ file: E } | { folder: string });

/** The rule that hides the member or folder of this name. */
export type Denies = (name: string, isFolder: boolean) => Rule | undefined;

const MAX_LINKS = 8;
/** Names with these characters are quoted, so that a line break in a name cannot look like another entry. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029]/u;

const memberKey = (name: string): string => name.normalize("NFC");

function listingLine({ name, type, size, target, encrypted }: ArchiveEntry): string {
  const printable = (text: string): string => (UNPRINTABLE.test(text) ? JSON.stringify(text) : text);
  if (type === "folder") return `${printable(name)}/`;
  if (type === "link") return `${printable(name)} -> ${printable(target ?? "")}`;
  return `${printable(name)}\t${type === "file" ? sizeInWords(size) : "not a file"}${encrypted ? ", encrypted" : ""}`;
}

/**
 * The entries of one archive, by name. If two have the same name the later one wins, as it does when the archive is
 * unpacked.
 */
export class ArchiveIndex<E extends ArchiveEntry> {
  readonly #byName: Map<string, E>;
  readonly #folders = new Set([""]);
  #listing: { folder: string; text: Buffer } | undefined;

  constructor(entries: E[]) {
    this.#byName = new Map(entries.filter(({ name }) => name).map((entry) => [memberKey(entry.name), entry]));
    for (const [key, { type }] of this.#byName) {
      if (type === "folder") this.#folders.add(key);
      // Many archives have no entries for their folders.
      for (let end = key.lastIndexOf("/"); end > 0; end = key.lastIndexOf("/", end - 1)) {
        if (this.#folders.size === this.#folders.add(key.slice(0, end)).size) break;
      }
    }
  }

  has(name: string): boolean {
    return this.#byName.has(name);
  }

  /** As on disk, the longest name that exists wins, so a member may be called `log:3-4`. */
  find(suffix: string, shown: string, denies: Denies): ArchiveLocation<E> {
    if (suffix === "") return { folder: "", rest: "" };
    if (!suffix.startsWith(":")) {
      throw new ToolError("invalid_arguments", `${shown} is an archive. Name a member as ${shown}:dir/file.`);
    }
    const named = suffix.slice(1);
    for (const [name, rest] of [[named, ""] as const, ...possibleSplits(named)]) {
      const key = memberKey(normalizeName(name));
      const entry = this.#byName.get(key);
      const file = entry && entry.type !== "folder" ? entry : undefined;
      // A name is refused whether or not it is there, so that the error does not tell.
      const rule = denies(file?.name ?? key, this.#folders.has(key));
      if (rule) throw refusal(`${shown}:${name}`, rule);
      if (file) return { file: this.#follow(file, shown, denies), rest };
      if (this.#folders.has(key) && isSelector(rest)) return { folder: key, rest };
    }
    if (isSelector(suffix)) return { folder: "", rest: suffix };
    throw this.#notFound(normalizeName(splitSelector(named)[0]), shown, denies);
  }

  /**
   * Lists everything under a folder, in the archive's order. The last listing is kept, so that paging does not rebuild
   * it.
   */
  listing(folder: string, denies: Denies): Buffer {
    if (this.#listing?.folder === folder) return this.#listing.text;
    const prefix = folder && `${folder}/`;
    const entries = [...this.#byName]
      .filter(([key, { name, type }]) => key.startsWith(prefix) && !denies(name, type === "folder"))
      .map(([, entry]) => entry);
    const files = entries.filter(({ type }) => type !== "folder");
    const total = sizeInWords(files.reduce((sum, { size }) => sum + size, 0));
    const hint = files.length > 0 ? " To read one, add a colon and its name to the archive's path." : "";
    const lines = [`${counted(files.length, "file")}, ${total} unpacked.${hint}`, ...entries.map(listingLine)];
    this.#listing = { folder, text: Buffer.from(`${lines.join("\n")}\n`) };
    return this.#listing.text;
  }

  #follow(named: E, shown: string, denies: Denies): E {
    let entry: E | undefined = named;
    for (let hops = 0; entry?.type === "link" && hops < MAX_LINKS; hops++) {
      entry = this.#byName.get(memberKey(entry.target ?? ""));
      const rule = entry && denies(entry.name, false);
      if (rule) throw refusal(`${shown}:${named.name}`, rule);
    }
    if (entry?.type === "file") return entry;
    const what = named.target
      ? `a link to ${quoted(named.target)}, which is no file of the archive`
      : "no regular file";
    throw new ToolError("unsupported", `${shown}:${named.name} is ${what}. Read ${shown} to see its members.`);
  }

  #notFound(name: string, shown: string, denies: Denies): ToolError {
    const names = [...this.#byName]
      .filter(([, each]) => !denies(each.name, each.type === "folder"))
      .map(([key]) => key);
    const elsewhere = names.filter((other) => posix.basename(other) === posix.basename(name)).slice(0, 3);
    const suggestions = elsewhere.length > 0 ? elsewhere : nearNames(name, names);
    const near = suggestions.length > 0 ? ` Did you mean ${listed(suggestions.map(quoted))}?` : "";
    const message = `${shown} has no member ${quoted(name)}.${near} Read ${shown}:/ to list them.`;
    return new ToolError("not_found", message, { suggestions });
  }
}
