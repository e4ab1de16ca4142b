import { dirname, parse } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cancelled, ToolError } from "../errors.ts";
import { lstatIfPresent, missingFoldersAbove } from "../files/lookup.ts";
import { LIMITS } from "../limits.ts";
import { type Release, tryLockAll } from "../platform/lock.ts";
import { listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";

/** A lock that is held for longer than this is no ordinary write's. */
const STEP_ASIDE_MS = 100;

/**
 * We lock a file's folder, because a rename would replace the file and its lock with it. A file with several links is
 * written in place and may be reached through other folders, so all such files share a lock on the topmost folder. To
 * lock the file itself we would have to keep it open, and could then get no lease on it.
 */
async function pathsToLock(paths: string[], { pace }: Call): Promise<string[]> {
  const locked = new Map<string, string>();
  const add = (path: string): void => {
    const stats = lstatIfPresent(path);
    locked.set(`${stats?.dev} ${stats?.ino}`, path);
  };
  for (const [index, path] of paths.entries()) {
    const own = lstatIfPresent(path);
    if (own?.isFile() && own.nlink > 1) add(parse(path).root);
    add(dirname(missingFoldersAbove(path)[0] ?? path));
    await pace(index, paths.length);
  }
  return [...locked.values()].sort();
}

/** Waits until no other filewright process is changing these paths, and keeps it so until released. */
export async function lock(paths: string[], call: Call): Promise<Release> {
  const start = performance.now();
  while (!call.signal.aborted) {
    const locked = await pathsToLock(paths, call);
    const release = tryLockAll(locked);
    if (release) return release;
    const waited = performance.now() - start;
    if (waited > LIMITS.work_ms) {
      const message = `Another process has held a lock on ${locked.length > 1 ? "one of " : ""}${listed(locked)} for ${LIMITS.work_ms / 1000} s. Nothing changed; try again.`;
      throw new ToolError("timeout", message, { path: paths[0] });
    }
    if (waited > STEP_ASIDE_MS) call.stepAside(paths);
    await sleep(1 + 3 * Math.random());
  }
  throw cancelled();
}
