// The background work of an index: it reads the files that have changed, and has the result saved.
import { collectGarbage } from "../../platform/runtime.ts";
import { type ContentIndex, MANY_FILES } from "./content-index.ts";
import type { FileTree } from "./file-tree.ts";
import type { Saver } from "./saver.ts";
import { trace } from "./trace.ts";

/** How long it runs before it lets other work in. */
const TURN_MS = 2;
const CHECK_EVERY_MS = 100;
/** Merged segments leave large buffers behind, which would otherwise pile up during a long build. */
const READS_PER_COLLECTION = 4000;

export class Indexer {
  #running: Promise<void> | undefined;
  #saveTimer: ReturnType<typeof setTimeout> | undefined;
  #announced = false;
  #stopped = false;

  /** `checkStore` calls `stop` if the store may no longer be read, and `onFailure` always does. */
  constructor(
    private readonly tree: FileTree,
    private readonly contents: ContentIndex,
    private readonly saver: Saver,
    private readonly checkStore: () => void,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Starts the work, unless it is under way. It never rejects. */
  run({ save = false } = {}): Promise<void> {
    this.#running ??= this.#catchUpAndSave(save)
      .catch(this.onFailure)
      .finally(() => {
        this.#running = undefined;
        if (this.#stopped) return;
        if (this.contents.isBusy) void this.run();
        else if (this.saver.isDue) this.#saveLater();
      });
    return this.#running;
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#saveTimer);
  }

  async #catchUpAndSave(save: boolean): Promise<void> {
    const { contents, saver } = this;
    const { root, files, folders } = this.tree;
    const many = contents.uncounted > MANY_FILES;
    if (contents.unread > MANY_FILES) {
      await this.#runUntil(() => contents.unread === 0);
      trace(`filters built in ${root}`);
      // The terms take longer, and the process may not last.
      await saver.schedule();
    }
    await this.#runUntil(() => !contents.isBusy);
    if (save || many || (!this.#announced && files.unsaved + contents.reads > 0)) {
      await saver.schedule();
      await this.#runUntil(() => !contents.isBusy);
    }
    // The buffers of the last merge may survive a collection that comes at once.
    if (many || !this.#announced) for (const delay of [0, 1000]) setTimeout(collectGarbage, delay).unref();
    if (this.#announced || this.#stopped) return;
    this.#announced = true;
    trace(`ready in ${root}: ${files.size} files, ${contents.reads} reads, ${folders.polledCount} folders unwatched`);
  }

  async #runUntil(isDone: () => boolean): Promise<void> {
    const { contents } = this;
    // A collection takes longer the more files there are.
    const readsPerCollection = READS_PER_COLLECTION + this.tree.files.size / 50;
    for (let collectedAt = contents.reads, checkedAt = 0; !isDone(); ) {
      await new Promise((resolve) => setImmediate(resolve));
      if (performance.now() - checkedAt > CHECK_EVERY_MS) {
        this.checkStore();
        checkedAt = performance.now();
      }
      if (this.#stopped) return;
      contents.catchUp(TURN_MS, isDone);
      if (contents.reads - collectedAt < readsPerCollection) continue;
      collectedAt = contents.reads;
      collectGarbage();
    }
  }

  #saveLater(): void {
    this.#saveTimer ??= setTimeout(() => {
      this.#saveTimer = undefined;
      void this.run({ save: true });
    }, this.saver.restMs).unref();
  }
}
