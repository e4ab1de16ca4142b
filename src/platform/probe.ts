// Tries what a file system can do, in a folder that lasts only for that.
import { closeSync, existsSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { delayExitDuring, onExit } from "./exit.ts";
import { tryExchange } from "./file-system.ts";
import { ReadLease } from "./lease.ts";
import { tryLockAll } from "./lock.ts";
import { Watcher } from "./watcher.ts";

/** Makes a folder. It is removed when the result is disposed of, or when a signal ends the process first. */
export function makeTemporaryFolder(folder: string): Promise<Disposable> {
  const remove = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  return delayExitDuring(async () => {
    mkdirSync(folder, { mode: 0o700 });
    onExit(async () => remove());
    return { [Symbol.dispose]: remove };
  });
}

export interface Abilities {
  /** A lock on a folder keeps a second one from being taken. */
  locks: boolean;
  /** A lease shows a program that has a file open for writing. */
  leases: boolean;
  swaps: boolean;
  events: boolean;
  ignoresCase: boolean;
}

function locksExclude(folder: string): boolean {
  const [first, second] = [tryLockAll([folder]), tryLockAll([folder])];
  for (const release of [first, second]) release?.();
  return !second;
}

function leaseShowsWriter(file: string): boolean {
  const descriptor = openSync(file, "a");
  try {
    using lease = new ReadLease(file);
    return lease.hasWriter;
  } finally {
    closeSync(descriptor);
  }
}

export function probe(folder: string): Abilities {
  const [file, other] = [join(folder, "probe"), join(folder, "other")];
  const watcher = new Watcher(1, /^$/);
  try {
    watcher.add(folder);
    for (const path of [file, other]) writeFileSync(path, "");
    return {
      events: watcher.drain().paths.has(file),
      locks: locksExclude(folder),
      leases: leaseShowsWriter(file),
      swaps: tryExchange(file, other),
      ignoresCase: existsSync(join(folder, "PROBE")),
    };
  } finally {
    watcher.close();
  }
}
