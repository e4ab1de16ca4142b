// What a command tells a person on stderr.
import { flushBothOutputs, isTerminal, writeErrorOutput } from "../platform/stdio.ts";
import { forTerminal } from "../text/styles.ts";
import type { Call } from "../workspace/call.ts";

const CLEAR_LINE = "\r\x1b[K";
/** Work that is quicker than this shows no progress. */
const QUIET_MS = 200;

export function tell(text: string): void {
  writeErrorOutput(forTerminal(`${text}\n`));
}

/** One line that shows how far work has come, on a terminal. */
export class ProgressLine {
  #startedAt = performance.now();
  #shown: number | undefined;

  constructor(private readonly doing: string) {}

  readonly report: Call["progress"] = (done, total) => {
    const percent = Math.floor((100 * done) / total);
    if (!Number.isFinite(total) || percent <= (this.#shown ?? -1) || performance.now() - this.#startedAt < QUIET_MS)
      return;
    if (!isTerminal(2)) return;
    this.#shown = percent;
    writeErrorOutput(`${CLEAR_LINE}${this.doing}: ${percent}%`);
  };

  /** Call it before anything else is printed. Work that follows starts quietly again. */
  async clear(): Promise<void> {
    if (this.#shown !== undefined) writeErrorOutput(CLEAR_LINE);
    this.#shown = undefined;
    await flushBothOutputs();
    this.#startedAt = performance.now();
  }
}

export async function showingProgress<T>(doing: string, work: (progress: Call["progress"]) => Promise<T>): Promise<T> {
  const line = new ProgressLine(doing);
  try {
    return await work(line.report);
  } finally {
    await line.clear();
  }
}
