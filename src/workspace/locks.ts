import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cancelled, ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { type Release, tryLockAll } from "../platform/lock.ts";
import { lstatIfPresent } from "./paths.ts";

/**
 * A file is guarded by its folder, because a rename replaces the file and its lock with it. One with several links is
 * written in place and may be reached through other folders, so it is locked itself as well.
 */
function guardsOf(paths: string[]): string[] {
  const guards = new Map<string, string>();
  const add = (path: string, { dev, ino }: { dev: bigint; ino: bigint }): unknown => guards.set(`${dev} ${ino}`, path);
  for (const path of paths) {
    const own = lstatIfPresent(path);
    if (own?.isFile() && own.nlink > 1) add(path, own);
    for (let folder = dirname(path), below = path; folder !== below; below = folder, folder = dirname(folder)) {
      const stats = lstatIfPresent(folder);
      if (!stats?.isDirectory()) continue;
      add(folder, stats);
      break;
    }
  }
  return [...guards.values()].sort();
}

/** Waits until no other filewright process is changing these paths, and keeps it so until released. */
export async function lock(paths: string[], signal: AbortSignal): Promise<Release> {
  const deadline = performance.now() + LIMITS.work_ms;
  while (!signal.aborted) {
    const guards = guardsOf(paths);
    const release = tryLockAll(guards);
    if (release) return release;
    if (performance.now() > deadline) {
      const message = `Another process has held a lock on ${guards.join(" or ")} for ${LIMITS.work_ms / 1000} s. Nothing changed; try again.`;
      throw new ToolError("timeout", message);
    }
    await sleep(1 + 3 * Math.random());
  }
  throw cancelled();
}
