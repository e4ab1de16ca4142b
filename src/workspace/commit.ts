// The one write path: lock, plan against the files as they are now, write, sync, remember.
import { setTimeout as sleep } from "node:timers/promises";
import { type Diff, type DiffSide, unifiedDiff } from "../edit/diff.ts";
import { cancelled } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { beforeAnyExit } from "../platform/exit.ts";
import { codecFor } from "../text/encoding.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Call } from "./call.ts";
import { bytesOf, type Entry, readEntry, revisionOf } from "./entry.ts";
import { lock } from "./locks.ts";
import { changesContent, perform } from "./perform.ts";
import { record } from "./record.ts";
import { type Change, Stage } from "./stage.ts";

const MOST_DIFF_BYTES = 32_000;
/** Planning reads no input, so after a long plan there is a pause in which a cancel or a signal can arrive. */
const LONG_PLAN_MS = 50;
const LISTEN_MS = 10;

export interface ChangeResult extends Diff {
  path: string;
  /** Null once the file is gone, and for a folder or symlink. */
  revision: string | null;
  changed: boolean;
  action: "created" | "changed" | "moved" | "deleted";
  moved_from?: string;
  dry_run?: true;
  notes: string[];
}

export interface CommitRequest {
  /** Every path that the plan may read or change. */
  paths: string[];
  dryRun: boolean;
  /** Stages the changes, or throws. It runs under the lock, so what it reads is what will be replaced. */
  plan(stage: Stage): void | Promise<void>;
  /** A last look at each change, for notes. It may throw to refuse them all. */
  inspect(change: Change): Promise<string[]>;
}

function isTooLarge(entry: Entry): boolean {
  return entry.type === "file" && !entry.bytes;
}

function diffOf(change: Change, mostBytes: number, { workspace: { roots } }: Call): Diff {
  const { origin, path, before, after, splices } = change;
  if (isTooLarge(before) && changesContent(change)) return { diff: "", diff_truncated: true };
  const modeBefore = before.type === "file" ? before.mode : undefined;
  const side = (at: string, entry: Entry): DiffSide | undefined => {
    if (entry.type !== "file") return undefined;
    const executable = !!((entry.mode ?? modeBefore ?? 0) & 0o100);
    return { name: roots.relative(at).replace(/^\//, ""), bytes: entry.bytes ?? Buffer.alloc(0), executable };
  };
  const codec = change.codec ?? codecFor(bytesOf(after) ?? bytesOf(before) ?? new Uint8Array());
  return unifiedDiff({ before: side(origin, before), after: side(path, after), splices, codec, mostBytes });
}

function actionOf({ origin, path, before, after }: Change): ChangeResult["action"] {
  if (after.type === "absent") return "deleted";
  if (before.type === "absent") return "created";
  return origin === path ? "changed" : "moved";
}

function isEffective(change: Change): boolean {
  return changesContent(change) || (change.origin !== change.path && change.before.type !== "absent");
}

function resultsOf(changes: Change[], notes: string[][], dryRun: boolean, call: Call): ChangeResult[] {
  let room = Math.min(call.budget, MOST_DIFF_BYTES);
  return changes.map((change, index) => {
    const { origin, path, before, after } = change;
    const diff = diffOf(change, room, call);
    room -= Buffer.byteLength(diff.diff);
    const action = actionOf(change);
    const noUndo = `A file over ${sizeInWords(LIMITS.edit_bytes)} is not held, so this cannot be undone.`;
    return {
      path,
      revision: revisionOf(after),
      changed: isEffective(change),
      action,
      moved_from: action === "moved" ? origin : undefined,
      dry_run: dryRun || undefined,
      ...diff,
      notes: [...(notes[index] ?? []), ...(isTooLarge(before) && changesContent(change) ? [noUndo] : [])],
    };
  });
}

async function write(changes: Change[], call: Call): Promise<void> {
  const madeFolders = await perform(changes.filter(isEffective), call);
  for (const change of changes) {
    // A large file's revision comes from its times, which only now are known.
    const { after, path } = change;
    if (isTooLarge(after) || (bytesOf(after)?.length ?? 0) > LIMITS.edit_bytes) change.after = readEntry(path, path);
    record(change, madeFolders.get(change) ?? [], call.workspace);
  }
}

export async function commit({ paths, dryRun, plan, inspect }: CommitRequest, call: Call): Promise<ChangeResult[]> {
  const release = dryRun ? undefined : await lock(paths, call.signal);
  const notes: string[][] = [];
  const stage = new Stage(call);
  try {
    const start = performance.now();
    await plan(stage);
    for (const change of stage.changes) notes.push(await inspect(change));
    if (performance.now() - start > LONG_PLAN_MS) await sleep(LISTEN_MS);
    // The last moment to cancel: from here on the change is finished, even if the host has gone.
    if (call.signal.aborted) throw cancelled();
    if (!dryRun) await beforeAnyExit(() => write(stage.changes, call));
  } finally {
    release?.();
  }
  return resultsOf(stage.changes, notes, dryRun, call);
}
