// The server's side of archives. The list of entries is cached, so reading a member only has to unpack that member.
import { posix } from "node:path";
import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { isSelector } from "../../text/selector.ts";
import { memorySource } from "../../text/source.ts";
import type { Call } from "../../workspace/call.ts";
import type { Conversion, Convert, Resource } from "../format.ts";
import { requireDocumentSize } from "../job.ts";
import { cached, runJob, runUncached, shownName } from "../run-job.ts";
import type { ArchiveEntry, SequentialEntry } from "./archive-entry.ts";
import { ArchiveIndex, type Denies } from "./archive-index.ts";

/** Each index is dropped when the conversion cache drops its list of entries. */
const indexes = new WeakMap<ArchiveEntry[], ArchiveIndex<ArchiveEntry>>();

function archiveIndex<E extends ArchiveEntry>(entries: E[]): ArchiveIndex<E> {
  if (!indexes.has(entries)) indexes.set(entries, new ArchiveIndex(entries));
  return indexes.get(entries) as ArchiveIndex<E>;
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
function memberOf(archive: Resource, path: string, name: string, bytes: Uint8Array, call: Call): Resource {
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
  const member = memberOf(archive, `${archive.path}:${name}`, name, await unpack(location.file), call);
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
    return { member: memberOf(resource, resource.path, name, entries, call), suffix };
  }
  return openMember(resource, entries, suffix, call, (entry) => runJob("tarMember", resource, entry, call));
};

export const read7zOrRar: Convert = async (resource, { suffix }, call) => {
  requireDepth(resource, call);
  requireDocumentSize(shownName(resource, call), resource.bytes.size);
  const entries = await runJob("libarchiveEntries", resource, undefined, call);
  return openMember(resource, entries, suffix, call, (entry) => runJob("libarchiveMember", resource, entry, call));
};
