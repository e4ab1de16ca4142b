import { posix } from "node:path";
import { ToolError } from "../../errors.ts";
import { isSelector, splitSelector } from "../../text/selector.ts";
import { counted, listed, nearNames, quoted, sizeInWords } from "../../text/wording.ts";
import { possibleSplits } from "../../workspace/suffix.ts";
import { type Entry, plainName } from "./entry.ts";

/** What a suffix names, and the part of it that is left. The top of the archive is the folder "". */
export type Place<E> = { rest: string } & ({ file: E } | { folder: string });

const MOST_LINKS = 8;
/** A line break in a name must not pass for another line of the listing. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029]/u;

const keyOf = (name: string): string => name.normalize("NFC");

function listingLine({ name, type, size, target, encrypted }: Entry): string {
  const printable = (text: string): string => (UNPRINTABLE.test(text) ? JSON.stringify(text) : text);
  if (type === "folder") return `${printable(name)}/`;
  if (type === "link") return `${printable(name)} -> ${printable(target ?? "")}`;
  return `${printable(name)}\t${type === "file" ? sizeInWords(size) : "not a file"}${encrypted ? ", encrypted" : ""}`;
}

/** The entries of one archive, by name. Of two with one name the later counts, as when it is unpacked. */
export class Contents<E extends Entry> {
  readonly #byName: Map<string, E>;
  readonly #folders = new Set([""]);
  #listing: { folder: string; text: Buffer } | undefined;

  constructor(entries: E[]) {
    this.#byName = new Map(entries.filter(({ name }) => name).map((entry) => [keyOf(entry.name), entry]));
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
  find(suffix: string, shown: string): Place<E> {
    if (suffix === "") return { folder: "", rest: "" };
    if (!suffix.startsWith(":")) {
      throw new ToolError("invalid_arguments", `${shown} is an archive. Name a member as ${shown}:dir/file.`);
    }
    const named = suffix.slice(1);
    for (const [name, rest] of [[named, ""] as const, ...possibleSplits(named)]) {
      const key = keyOf(plainName(name));
      const entry = this.#byName.get(key);
      if (entry && entry.type !== "folder") return { file: this.#follow(entry, shown), rest };
      if (this.#folders.has(key) && isSelector(rest)) return { folder: key, rest };
    }
    if (isSelector(suffix)) return { folder: "", rest: suffix };
    throw this.#notFound(plainName(splitSelector(named)[0]), shown);
  }

  /** Everything under a folder, in the archive's order. */
  listing(folder: string): Buffer {
    if (this.#listing?.folder === folder) return this.#listing.text;
    const prefix = folder && `${folder}/`;
    const entries = [...this.#byName].filter(([key]) => key.startsWith(prefix)).map(([, entry]) => entry);
    const files = entries.filter(({ type }) => type !== "folder");
    const total = sizeInWords(files.reduce((sum, { size }) => sum + size, 0));
    const hint = files.length > 0 ? " To read one, add a colon and its name to the archive's path." : "";
    const lines = [`${counted(files.length, "file")}, ${total} unpacked.${hint}`, ...entries.map(listingLine)];
    this.#listing = { folder, text: Buffer.from(`${lines.join("\n")}\n`) };
    return this.#listing.text;
  }

  #follow(named: E, shown: string): E {
    let entry: E | undefined = named;
    for (let hops = 0; entry?.type === "link" && hops < MOST_LINKS; hops++) {
      entry = this.#byName.get(keyOf(entry.target ?? ""));
    }
    if (entry?.type === "file") return entry;
    const what = named.target
      ? `a link to ${quoted(named.target)}, which is no file of the archive`
      : "no regular file";
    throw new ToolError("unsupported", `${shown}:${named.name} is ${what}. Read ${shown} to see its members.`);
  }

  #notFound(name: string, shown: string): ToolError {
    const names = [...this.#byName.keys()];
    const elsewhere = names.filter((other) => posix.basename(other) === posix.basename(name)).slice(0, 3);
    const suggestions = elsewhere.length > 0 ? elsewhere : nearNames(name, names);
    const near = suggestions.length > 0 ? ` Did you mean ${listed(suggestions.map(quoted))}?` : "";
    const message = `${shown} has no member ${quoted(name)}.${near} Read ${shown}:/ to list them.`;
    return new ToolError("not_found", message, { suggestions });
  }
}
