// Says what a search could not search, whether or not it found something. Choosing the candidates turns up a few suspects,
// and each is looked at here. So the note is the same with the index and without, and names only files that could matter.

import { isUtf8 } from "node:buffer";
import { tryStat } from "../files/lookup.ts";
import { isWithin } from "../files/paths.ts";
import { chunksOf, headOf } from "../files/peek.ts";
import { type CompactSignature, compactSignature, isUnchanged } from "../files/revision.ts";
import { MIB } from "../limits.ts";
import { hasPermission } from "../platform/file-system.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import { perWorkspace } from "../workspace/workspace.ts";
import { isNamedAsBinary, kindOf } from "./file-kinds.ts";
import { matchingAsText } from "./match.ts";
import type { Misreading } from "./misreading.ts";
import type { Search } from "./search.ts";

/** What the first step leaves in doubt. */
export interface Doubts {
  misreading: Misreading;
  /** The files that may be other than plain UTF-8. */
  suspects: string[];
  /** Those of them that a NUL did not keep out of the search, and any others. */
  searched: string[];
  /** Whether files with a NUL were searched too, as they are for a replacement. */
  withBinary?: boolean;
}

type GapCause = "wide" | "misread" | "nul" | "unreadable";

/** One file to look at. Its lines matter unless they are for a later page. */
interface Suspect {
  path: string;
  isSearched: boolean;
  checksLines: boolean;
  /** The search itself stopped early in it, so only its start is read. */
  isLast: boolean;
}

const MAX_NAMED = 8;
const LARGE_BYTES = 4 * MIB;

/** Large files that proved to be plain UTF-8, so that searching a large log again does not read it twice. */
const knownPlainOf = perWorkspace(() => new Map<string, CompactSignature>());

/** Adds the note, and returns the paths that it is about. `last` is the last file of a result that is cut short. */
export async function explainGaps(search: Search, doubts: Doubts, last?: string): Promise<Set<string>> {
  const { misreading, suspects } = doubts;
  const searched = new Set(suspects.length > 0 ? doubts.searched : []);
  const gaps = new Map<string, GapCause>();
  const mayMatch: string[] = [];
  for (const path of [...new Set([...suspects, ...search.unreadable])].sort()) {
    if (gaps.size > MAX_NAMED) break;
    const checksLines = misreading.isPossible && (last === undefined || path <= last);
    const isSearched = searched.has(path) && !search.unreadable.has(path);
    const gap = await gapIn({ path, isSearched, checksLines, isLast: path === last }, search, doubts);
    if (!gap || search.roots.policy.skips(path, !!tryStat(path)?.isDirectory())) continue;
    if (gap === "nul") mayMatch.push(path);
    else gaps.set(path, gap);
  }
  for (const path of await matchingAsText(search, misreading.pattern, mayMatch)) gaps.set(path, "nul");
  if (gaps.size > 0) search.notes.push(describeGaps(gaps, search));
  return new Set(gaps.keys());
}

function describeGaps(gaps: Map<string, GapCause>, search: Search): string {
  const names = (...wanted: GapCause[]): string => {
    const shown = [...gaps].filter(([, gap]) => wanted.includes(gap)).map(([path]) => search.show(path));
    return shown.slice(0, MAX_NAMED).join(", ") + (shown.length > MAX_NAMED ? " and more" : "");
  };
  const [withNul, notUtf8, unreadable] = [names("nul"), names("misread", "wide"), names("unreadable")];
  const tool = search.call.tool === "find_symbol" ? "use grep with" : "pass";
  const sentences = [
    withNul && `It is in ${withNul}, passed over as binary for a NUL. Name the file as path.`,
    notUtf8 &&
      `Not UTF-8, so matches may be missed or wrong in ${notUtf8}: ${tool} encoding${names("wide") && ", such as utf-16le"}.`,
    unreadable && `Could not read ${unreadable}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

async function gapIn(suspect: Suspect, search: Search, doubts: Doubts): Promise<GapCause | undefined> {
  const { path, isSearched, checksLines, isLast } = suspect;
  if (isSearched && !checksLines && !search.namedFile) return undefined;
  if (search.documents.has(path) || isNamedAsBinary(path)) return undefined;
  const scopes = search.scopes.filter((scope) => isWithin(scope.path, path));
  const isSelected = scopes.some((scope) => search.selects(scope, path));
  const head = isSelected ? headOf(path) : undefined;
  if (!head) {
    const stats = tryStat(path);
    if (!stats?.isDirectory()) return stats && isSelected ? "unreadable" : undefined;
    const isWanted = scopes.some((scope) => search.mayHoldSelected(scope, path));
    return isWanted && !hasPermission("read", path) ? "unreadable" : undefined;
  }
  const kind = search.encoding?.startsWith("utf-16") ? undefined : kindOf(head, path);
  const chunks = head.length < HEAD_BYTES ? [head] : chunksOf(path);
  if (kind === "text") return gapInText(suspect, isLast ? Iterator.from(chunks).take(1) : chunks, search, doubts);
  if (kind !== "wide") return undefined;
  for (const chunk of chunks) {
    if (doubts.misreading.mayMatch(chunk.toString("latin1").replaceAll("\0", ""))) return "wide";
    await search.pace();
  }
}

async function gapInText(
  { path, isSearched, checksLines }: Suspect,
  chunks: Iterable<Buffer>,
  search: Search,
  { misreading, withBinary }: Doubts,
): Promise<GapCause | undefined> {
  const stats = tryStat(path);
  const knownPlain = knownPlainOf(search.workspace);
  const known = knownPlain.get(path);
  if (!stats || (isSearched && !checksLines) || (known && isUnchanged(known, stats))) return undefined;
  const signature = compactSignature(stats);
  const isLarge = stats.size >= LARGE_BYTES;
  let plainBytes = 0;
  let gap: GapCause | undefined;
  for (const chunk of chunks) {
    const hasNul = chunk.includes(0);
    // A replacement looks into such files itself.
    if (hasNul && !isSearched)
      return !withBinary && (isLarge || misreading.mayMatch(chunk.toString("latin1"))) ? "nul" : undefined;
    if (isUtf8(chunk)) plainBytes += hasNul ? 0 : chunk.length;
    else if (checksLines && !gap && misreading.affects(chunk)) gap = "misread";
    await search.pace();
  }
  if (isLarge && plainBytes === stats.size) knownPlain.set(path, signature);
  return gap;
}
