// The server's side of archives: finds the member or folder that a path names. The list of entries is cached, so
// reading a member only has to unpack that member.
import { posix } from "node:path";
import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { memorySource } from "../../text/source.ts";
import { counted, listed, nearNames, quoted, sizeInWords } from "../../text/wording.ts";
import { isSelector, possibleSplits, splitSelector } from "../../workspace/address.ts";
import type { Call } from "../../workspace/call.ts";
import { type Rule, refusal } from "../../workspace/paths/policy.ts";
import type { Conversion, Convert, Resource } from "../format.ts";
import { requireDocumentSize } from "../job.ts";
import { cached, runJob, runUncached, shownName } from "../run-job.ts";
import { type ArchiveEntry, memberName, type SequentialEntry } from "./archive-entry.ts";

/** The member or folder that a path's suffix names, and the rest of the suffix. The archive's root is the folder "". */
type ArchiveLocation<E> = { rest: string } & ({ file: E } | { folder: string });

/** The rule that hides the member or folder of this name. */
type Denies = (name: string, isFolder: boolean) => Rule | undefined;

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
class ArchiveIndex<E extends ArchiveEntry> {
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
      const key = memberKey(memberName(name));
      const entry = this.#byName.get(key);
      const file = entry && entry.type !== "folder" ? entry : undefined;
      // A name is refused whether or not it is there, so that the error does not tell.
      const rule = denies(file?.name ?? key, this.#folders.has(key));
      if (rule) throw refusal(`${shown}:${name}`, rule);
      if (file) return { file: this.#follow(file, shown, denies), rest };
      if (this.#folders.has(key) && isSelector(rest)) return { folder: key, rest };
    }
    if (isSelector(suffix)) return { folder: "", rest: suffix };
    throw this.#notFound(memberName(splitSelector(named)[0]), shown, denies);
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

/** Each index is dropped when the conversion cache drops its list of entries. */
const indexes = new WeakMap<ArchiveEntry[], ArchiveIndex<ArchiveEntry>>();

function archiveIndex<E extends ArchiveEntry>(entries: E[]): ArchiveIndex<E> {
  return indexes.getOrInsertComputed(entries, () => new ArchiveIndex(entries)) as ArchiveIndex<E>;
}

export function requireDepth(archive: Resource, call: Call): void {
  const limit = LIMITS.archive_depth;
  if ((archive.depth ?? 0) < limit) return;
  const message = `${shownName(archive, call)} is past the limit of ${limit} archives inside one another. Unpack the outer one first.`;
  throw new ToolError("too_large", message, { limit });
}

/** Asks the policy about the members of an archive, or the attachments of a document. */
export function deniesIn({ path, origin = path }: Resource, call: Call): Denies {
  return (name, isFolder) => call.workspace.roots.policy.ruleHidingMember(origin, name, isFolder);
}

/** Some secrets are known only by their contents, so the policy is asked again once a member is unpacked. */
function memberResource(archive: Resource, path: string, name: string, bytes: Uint8Array, call: Call): Resource {
  const { roots } = call.workspace;
  const { revision, isUncached, depth = 0, origin = archive.path } = archive;
  const source = memorySource(bytes);
  const rule = roots.policy.ruleAgainstOpening(origin, name, source.whole);
  if (rule) throw roots.refusal(rule, origin, roots.show(path));
  return { path, name: posix.basename(name), bytes: source, revision, isUncached, depth: depth + 1, origin };
}

export async function openMember<E extends ArchiveEntry>(
  archive: Resource,
  entries: E[],
  suffix: string,
  call: Call,
  unpack: (entry: E) => Promise<Uint8Array>,
): Promise<Conversion> {
  const index = archiveIndex(entries);
  const denies = deniesIn(archive, call);
  const location = index.find(suffix, shownName(archive, call), denies);
  if ("folder" in location)
    return { kind: "archive", text: index.listing(location.folder, denies), suffix: location.rest };
  const { name } = location.file;
  const member = memberResource(archive, `${archive.path}:${name}`, name, await unpack(location.file), call);
  return { member, suffix: location.rest };
}

/** Office, OpenDocument and EPUB packages each have one of these at the top. */
const DOCUMENT_PARTS = [
  "[Content_Types].xml",
  "_rels/.rels",
  "word/document.xml",
  "xl/workbook.xml",
  "ppt/presentation.xml",
  "mimetype",
  "content.xml",
  "META-INF/container.xml",
];

export const readZip: Convert = async (resource, { suffix }, call) => {
  const entries = await runJob("zipEntries", resource, undefined, call);
  if (isSelector(suffix) && DOCUMENT_PARTS.some((name) => archiveIndex(entries).has(name))) {
    const document = await runJob("zippedDocument", resource, undefined, call);
    if (document) return { ...document, suffix };
  }
  requireDepth(resource, call);
  return openMember(resource, entries, suffix, call, (entry) => runJob("zipMember", resource, entry, call));
};

/** A compressed file that holds no tar gives its content. */
export function listTar(resource: Resource, suffix: string, call: Call): Promise<SequentialEntry[] | Uint8Array> {
  return cached(resource, "tarEntries", call, () => runUncached("tarEntries", resource, suffix, call));
}

/** The name of what a compressed file holds. */
export function contentName(name: string): string {
  return name.replace(/\.t?(gz|zst|xz|bz2?)$/i, "");
}

export const readTar: Convert = async (resource, { suffix }, call) => {
  requireDepth(resource, call);
  const entries = await listTar(resource, suffix, call);
  if (entries instanceof Uint8Array) {
    const name = contentName(resource.name);
    return { member: memberResource(resource, resource.path, name, entries, call), suffix };
  }
  return openMember(resource, entries, suffix, call, (entry) => runJob("tarMember", resource, entry, call));
};

export const read7zOrRar: Convert = async (resource, { suffix }, call) => {
  requireDepth(resource, call);
  requireDocumentSize(shownName(resource, call), resource.bytes.size);
  const entries = await runJob("libarchiveEntries", resource, undefined, call);
  return openMember(resource, entries, suffix, call, (entry) => runJob("libarchiveMember", resource, entry, call));
};
