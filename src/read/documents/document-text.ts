// Gets the text of one document for a search: from the cache, or else through the read path.
import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { LRUCache } from "lru-cache";
import { toToolError } from "../../errors.ts";
import { orNothing } from "../../files/lookup.ts";
import { openFile } from "../../files/open-file.ts";
import { hasReliableSignature, statSignature } from "../../files/revision.ts";
import type { Convert, Resource } from "../../formats/format.ts";
import { readAll, requireDocumentSize } from "../../formats/job.ts";
import { runUncached, shownName } from "../../formats/run-job.ts";
import { isEmailName } from "../../search/file-kinds.ts";
import { BOM } from "../../text/encoding.ts";
import type { Call } from "../../workspace/call.ts";
import { contentOf } from "../convert.ts";
import type { CachedText, Source, TextCache } from "./text-cache.ts";

/** What all the conversions of one search share. */
export interface ConversionContext {
  cache: TextCache;
  call: Call;
  encoding: string | undefined;
  /** The time after which a PDF stops at the end of a page. */
  until: number;
}

/** By stat signature, so that a later search need not hash every document again. */
const revisions = new LRUCache<string, string>({ max: 20_000 });

export function isComplete({ pageStarts = [], pageCount = 0 }: CachedText): boolean {
  return pageStarts.length >= pageCount;
}

function revisionOf(path: string): string {
  const known = revisions.get(statSignature(statSync(path, { bigint: true })));
  if (known) return known;
  const file = openFile(path);
  file.close();
  if (hasReliableSignature(file.stats)) revisions.set(statSignature(file.stats), file.revision);
  return file.revision;
}

/** The name can decide the format, and the policy which attachments are named. */
export function cacheKeyOf(
  path: string,
  { cache, call, encoding }: ConversionContext,
  revision = revisionOf(path),
): string {
  const { hasPatterns, fingerprint } = call.workspace.roots.policy;
  return cache.keyOf(revision, basename(path), encoding, hasPatterns && [fingerprint, path]);
}

/** Removes the text of every document that has been deleted, changed or hidden by its project since it was cached. */
export function dropOutdatedText(cache: TextCache, { workspace, pace }: Call): Promise<void> {
  const isAsCached = ({ path, signature, revision }: Source): boolean =>
    statSignature(statSync(path, { bigint: true })) === signature || revisionOf(path) === revision;
  // `--deny` is not asked, since it is this process's alone, and another may be searching the text.
  const isHidden = ({ path }: Source): boolean => workspace.roots.policy.ruleHiding(path, false)?.name === "hidden";
  return cache.drop((source) => !isHidden(source) && !!orNothing(() => isAsCached(source)), pace);
}

/** One document's place in the cache. */
interface Slot {
  key: string;
  source: Source;
}

/** Converts the pages that follow those which the cache has. */
async function addPages(
  pdf: Resource,
  { key, source }: Slot,
  { cache, call, until }: ConversionContext,
): Promise<CachedText> {
  requireDocumentSize(shownName(pdf, call), pdf.bytes.size);
  const before = cache.get(key);
  const pageStarts = [...(before?.pageStarts ?? [])];
  let text = before ? readFileSync(cache.textPath(key, before), "utf8") : BOM;
  const added = await runUncached("pdfPageTexts", pdf, { first: pageStarts.length + 1, until }, call);
  let line = text.split("\n").length;
  for (const page of added.pages) {
    pageStarts.push(line);
    line += page.split("\n").length - 1;
    text += page;
  }
  const hasText = added.hasText || before?.hasText;
  if (!hasText && pageStarts.length >= added.count) return cache.set(key, { source, failure: "no text" });
  return cache.set(key, { source, pageStarts, pageCount: added.count, hasText }, Buffer.from(text));
}

async function convert(resource: Resource, slot: Slot, context: ConversionContext): Promise<CachedText> {
  const { cache, call, encoding } = context;
  let ofPdf: CachedText | undefined;
  const convertPdf: Convert = async (pdf) => {
    ofPdf = await addPages(pdf, slot, context);
    return { kind: "pdf", text: new Uint8Array(), suffix: "" };
  };
  const options = {
    file_path: resource.path,
    encoding,
    convertPdf,
    mode: isEmailName(resource.name) ? "document" : undefined,
  };
  const { kind, text, asDocument } = await contentOf({ resource, suffix: "", notes: [] }, options, call);
  if (ofPdf) return ofPdf;
  // The BOM keeps ripgrep from applying the search's `encoding` to text that is UTF-8 already.
  const bytes = kind === "text" ? readAll(text.bytes) : Buffer.concat([Buffer.from(BOM), readAll(text.bytes)]);
  return cache.set(slot.key, { source: slot.source, mode: asDocument ? "document" : undefined }, bytes);
}

/** Damage and a password are cached too. Any other failure may pass, so it is thrown. */
export async function convertDocument(path: string, context: ConversionContext): Promise<[key: string, CachedText]> {
  const file = openFile(path);
  const { bytes, revision } = file;
  const key = cacheKeyOf(path, context, revision);
  const source = { path, signature: statSignature(file.stats), revision };
  try {
    return [
      key,
      await convert({ path, name: basename(path), bytes, revision, file, isUncached: true }, { key, source }, context),
    ];
  } catch (error) {
    const { reason } = toToolError(error).details;
    if (reason !== "damaged" && reason !== "password") throw error;
    return [key, context.cache.set(key, { source, failure: reason })];
  } finally {
    file.close();
  }
}
