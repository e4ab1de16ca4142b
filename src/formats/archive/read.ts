// The server's side of archives. Entries are listed once; a member then costs only its own unpacking.
import { posix } from "node:path";
import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { isSelector } from "../../text/selector.ts";
import { memorySource } from "../../text/source.ts";
import type { Call } from "../../workspace/call.ts";
import type { Conversion, Convert, Resource } from "../format.ts";
import { cached, runJob, runUncached, shownName } from "../run-job.ts";
import { Contents } from "./contents.ts";
import type { Entry } from "./entry.ts";

/** Lives as long as the cache keeps the entries. */
const indexed = new WeakMap<Entry[], Contents<Entry>>();

function contentsOf<E extends Entry>(entries: E[]): Contents<E> {
  if (!indexed.has(entries)) indexed.set(entries, new Contents(entries));
  return indexed.get(entries) as Contents<E>;
}

function requireDepth(archive: Resource, call: Call): void {
  const limit = LIMITS.archive_depth;
  if ((archive.depth ?? 0) < limit) return;
  const message = `${shownName(archive, call)} is past the limit of ${limit} archives inside one another. Unpack the outer one first.`;
  throw new ToolError("too_large", message, { limit });
}

function memberOf(archive: Resource, path: string, name: string, bytes: Uint8Array): Resource {
  return { path, name, bytes: memorySource(bytes), revision: archive.revision, depth: (archive.depth ?? 0) + 1 };
}

async function enter<E extends Entry>(
  archive: Resource,
  entries: E[],
  suffix: string,
  call: Call,
  unpack: (entry: E) => Promise<Uint8Array>,
): Promise<Conversion> {
  const contents = contentsOf(entries);
  const place = contents.find(suffix, shownName(archive, call));
  if ("folder" in place) return { kind: "archive", text: contents.listing(place.folder), suffix: place.rest };
  const { name } = place.file;
  const member = memberOf(archive, `${archive.path}:${name}`, posix.basename(name), await unpack(place.file));
  return { member, suffix: place.rest };
}

/** Office, OpenDocument and EPUB packages each have one of these at the top. */
const DOCUMENT_MARKS = [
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
  if (isSelector(suffix) && DOCUMENT_MARKS.some((name) => contentsOf(entries).has(name))) {
    const document = await runJob("packedDocument", resource, undefined, call);
    if (document) return { ...document, suffix };
  }
  requireDepth(resource, call);
  return enter(resource, entries, suffix, call, (entry) => runJob("zipMember", resource, entry, call));
};

export const readTar: Convert = async (resource, { suffix }, call) => {
  requireDepth(resource, call);
  const entries = await cached(resource, "tarEntries", call, () => runUncached("tarEntries", resource, suffix, call));
  if (entries instanceof Uint8Array) {
    return { member: memberOf(resource, resource.path, resource.name.replace(/\.t?gz$/i, ""), entries), suffix };
  }
  return enter(resource, entries, suffix, call, (entry) => runJob("tarMember", resource, entry, call));
};
