import type { Located } from "../read/schemes.ts";
import { memorySource } from "../text/source.ts";
import { counted } from "../text/wording.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { Cache } from "./cache.ts";
import type { Media } from "./media.ts";

/** A download, or the text that was made from one. */
export interface Fetched extends Media {
  bytes: Buffer;
  /** Of the download, for its converted text too. */
  revision: string;
  /** Where it came from, after redirects. */
  url: string;
  name: string;
  converted: boolean;
  fetchedAt: number;
  notes: string[];
}

export const cacheOf: (workspace: Workspace) => Cache<Fetched> = perWorkspace(() => new Cache<Fetched>());

export function locatedAt(path: string, suffix: string, fetched: Fetched): Located {
  const { bytes, name, revision, encoding, converted } = fetched;
  const minutes = Math.floor((Date.now() - fetched.fetchedAt) / 60_000);
  const age = minutes > 0 ? [`This is a cached copy, fetched ${counted(minutes, "minute")} ago.`] : [];
  return {
    resource: { path, name, bytes: memorySource(bytes), revision, encoding },
    suffix,
    kind: converted ? "web" : undefined,
    notes: [...fetched.notes, ...age],
  };
}
