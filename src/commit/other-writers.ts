// What a change does about a file that another program has open for writing. Replacing that file would send the
// program's later writes to a file with no name, so we wait for it to close the file.
import { setTimeout as sleep } from "node:timers/promises";
import { ToolError } from "../errors.ts";
import { type Writer, writersOf } from "../platform/lease.ts";
import { quoted } from "../text/wording.ts";

const WAIT_MS = 2000;
const RETRY_MS = 2;

/** One change waits this long in all, however many of its files are open. */
export class WriterWait {
  #leftMs = WAIT_MS;

  /** Repeats `attempt` while it is "busy", and there is time. */
  async retry<T>(attempt: () => T | "busy"): Promise<T | "busy"> {
    let outcome = attempt();
    // Even with no time left, a writer that is only passing through gets a second look.
    for (let again = true; outcome === "busy" && again; again = this.#leftMs > 0) {
      const start = performance.now();
      await sleep(RETRY_MS);
      outcome = attempt();
      this.#leftMs -= performance.now() - start;
    }
    return outcome;
  }
}

function inWords([writer]: Writer[]): string {
  return writer ? `${quoted(writer.name)} (process ${writer.pid})` : "another program";
}

export function openForWritingError(path: string, shown: string, writers = writersOf(path)): ToolError {
  const message = `${shown} is open for writing in ${inWords(writers)}, whose writes would be lost. Nothing was changed. Try again once it has closed the file.`;
  return new ToolError("timeout", message, { path });
}

/** Names the program that keeps the file open. Throws unless all such programs only append, which a change can allow. */
export function requireAppender(path: string, shown: string): string {
  const writers = writersOf(path);
  const others = writers.filter(({ appends }) => !appends);
  if (writers.length === 0 || others.length > 0) throw openForWritingError(path, shown, others);
  return inWords(writers);
}
