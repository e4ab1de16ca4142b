// Decides whether this process may take one more inotify watch. The limit is shared by all of a user's programs, and an
// editor that cannot have a watch stops seeing changes, so a quarter of the limit is always left free.

import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { orElse, processIds } from "./processes.ts";

const LIMIT_FILES = ["/proc/sys/fs/inotify/max_user_watches", "/proc/sys/user/max_inotify_watches"];
/** Other servers may be taking watches too, so only this part of the spare ones is taken before counting again. */
const SHARE_PER_COUNT = 1 / 8;
const COUNT_LASTS_MS = 10_000;

function watchesOf(folder: string): number {
  if (statSync(folder).uid !== process.getuid?.()) return 0;
  return readdirSync(`${folder}/fd`)
    .filter((descriptor) => orElse(() => readlinkSync(`${folder}/fd/${descriptor}`), "") === "anon_inode:inotify")
    .reduce((sum, each) => sum + readFileSync(`${folder}/fdinfo/${each}`, "latin1").split("inotify wd:").length - 1, 0);
}

function spareWatches(): number {
  const limits = LIMIT_FILES.map((path) => orElse(() => Number(readFileSync(path, "utf8")), Number.POSITIVE_INFINITY));
  const taken = processIds().reduce((sum, id) => sum + orElse(() => watchesOf(`/proc/${id}`), 0), 0);
  return Math.min(...limits) * 0.75 - taken;
}

let allowed = 0;
let exhausted = false;
let countedAt = Number.NEGATIVE_INFINITY;

export function mayTakeWatch(): boolean {
  if (performance.now() - countedAt > COUNT_LASTS_MS || (allowed <= 0 && !exhausted)) {
    allowed = Math.floor(spareWatches() * SHARE_PER_COUNT);
    exhausted = allowed <= 0;
    countedAt = performance.now();
  }
  return allowed-- > 0;
}
