// What a change does about a file that another program has open for writing. Replacing that file would send the
// program's later writes to a file with no name, so we wait for it to close the file.

import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { ReadLease } from "../platform/lease.ts";
import { listWriters, processName, type Writer } from "../platform/open-files.ts";
import { fileSystemAt } from "../platform/system.ts";
import { quoted } from "../text/wording.ts";

const WAIT_MS = 2000;
const RETRY_MS = 2;
const LOG_NAME = /(^|\.)(log|out|err|jsonl|ndjson)$/i;

/** The other writers that one change meets. */
export class OtherWriters {
  /** One change waits this long in all, however many of its files are open. */
  #leftMs = WAIT_MS;
  /** Slow to make, so one list serves all the files of a change until it has had to wait. */
  #listed: Writer[] | undefined;

  /** Whether a program has the file open for writing, as far as can be found out. */
  hold(path: string, lease: ReadLease): boolean {
    return lease.isSupported ? lease.hasWriter : this.#of(path).length > 0;
  }

  /** Repeats `attempt` while it is "busy", and there is time. */
  async retry<T>(attempt: () => T | "busy"): Promise<T | "busy"> {
    let outcome = attempt();
    // Even with no time left, a writer that is only passing through gets a second look.
    for (let again = true; outcome === "busy" && again; again = this.#leftMs > 0) {
      const start = performance.now();
      await sleep(RETRY_MS);
      this.#listed = undefined;
      outcome = attempt();
      this.#leftMs -= performance.now() - start;
    }
    return outcome;
  }

  /** Returns false if the file is still open for writing when the time is up. */
  async waitFor(path: string): Promise<boolean> {
    const outcome = await this.retry(() => {
      using lease = new ReadLease(path);
      return this.hold(path, lease) && "busy";
    });
    return outcome !== "busy";
  }

  stillOpenError(path: string, shown: string, writers = this.#of(path)): ToolError {
    const message = `${shown} is open for writing in ${inWords(writers)}, whose writes would be lost. Nothing was changed. Try again once it has closed the file.`;
    return new ToolError("timeout", message, { path });
  }

  /** Names the program that keeps the file open. Throws unless all such programs only append, which a change can allow. */
  requireAppender(path: string, shown: string): string {
    const writers = this.#of(path);
    const others = writers.filter(({ appends }) => !appends);
    if (writers.length === 0 || others.length > 0) throw this.stillOpenError(path, shown, others);
    return inWords(writers);
  }

  #of(path: string): Writer[] {
    const file = lstatIfPresent(path);
    this.#listed ??= listWriters();
    return this.#listed.filter(({ dev, ino }) => ino === file?.ino && dev === file.dev);
  }
}

function inWords([writer]: Writer[]): string {
  return writer ? `${quoted(processName(writer.pid))} (process ${writer.pid})` : "another program";
}

/**
 * Only a lease on a local file system knows of every writer. Elsewhere one may be another user's, or on another machine,
 * so a file that is named like a log is taken to have one.
 */
export function mayHaveHiddenAppender(path: string): boolean {
  if (!LOG_NAME.test(basename(path))) return false;
  using lease = new ReadLease(path);
  return !lease.isSupported || !fileSystemAt(path).isLocal;
}
