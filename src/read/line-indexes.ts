import { hasReliableSignature } from "../files/revision.ts";
import type { Resource } from "../formats/format.ts";
import type { Codec } from "../text/encoding.ts";
import { LineIndex } from "../text/line-index.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";

const MAX_KEPT = 32;

const indexesOf = perWorkspace(() => new Map<string, LineIndex>());

/** A large file's line index is kept under its revision, so that a second visit reads almost nothing. */
export function lineIndexFor({ file }: Resource, codec: Codec, workspace: Workspace): LineIndex {
  if (!file || file.bytes.whole || !hasReliableSignature(file.stats)) return new LineIndex(codec);
  const indexes = indexesOf(workspace);
  const key = `${file.revision} ${codec.name}`;
  const index = indexes.get(key) ?? new LineIndex(codec);
  indexes.delete(key);
  indexes.set(key, index);
  const [oldest] = indexes.keys();
  if (oldest && indexes.size > MAX_KEPT) indexes.delete(oldest);
  return index;
}
