import { abortable } from "../../workspace/call.ts";
import { type Footprint, overlap } from "./footprint.ts";
import type { Order } from "./tool.ts";

const nothing = (): void => {};

export interface ScheduledCall<T> {
  order: Order;
  signal: AbortSignal;
  /** Asked only while some call has stepped aside. Without it, the call may touch anything. */
  footprint?(): Footprint;
  /** A change calls `stepAside` with its paths when it has to wait for another process. */
  work(stepAside: (paths: string[]) => void): Promise<T>;
  /** If `work` succeeds, this runs after that of every earlier call that has not stepped aside. */
  remember?(steppedAside: boolean): void;
}

interface Aside {
  order: Order;
  footprint: Footprint;
  done: Promise<void>;
}

/**
 * Lets calls overlap only where they still give the results that they would give one by one. Reads overlap each other.
 * A change waits for every earlier file call, and every later call waits for it.
 *
 * A change that is held up by another process steps aside: it leaves the queue, and only the later calls that could see
 * it wait for it. Those step aside in their turn.
 */
export class Scheduler {
  /** Settles when every change so far is done or aside. */
  #changes: Promise<void> = Promise.resolve();
  /** Settles when every file call so far is aside, or is done and has updated the session. */
  #fileCalls: Promise<void> = Promise.resolve();
  readonly #aside = new Set<Aside>();

  run<T>({ order, signal, footprint, work, remember }: ScheduledCall<T>): Promise<T> {
    const earlier = this.#fileCalls;
    const turn = order === "change" || order === "session" ? earlier : this.#changes;
    const left = Promise.withResolvers<void>();
    let aside: Aside | undefined;
    const stepAside = (paths: Footprint): void => {
      if (aside) return;
      aside = { order, footprint: paths, done };
      this.#aside.add(aside);
      left.resolve();
    };
    const start = async (): Promise<T> => {
      if (this.#aside.size === 0) return work(stepAside);
      const paths = order === "session" ? undefined : footprint?.();
      const ahead = [...this.#aside].filter(
        (other) =>
          (order === "change" || order === "session" || other.order === "change") && overlap(paths, other.footprint),
      );
      // A call that relies on the session keeps its place, or later calls would change what it finds there.
      if (ahead.length > 0 && (order === "read" || (order === "change" && paths))) stepAside(paths);
      await abortable(Promise.all(ahead.map((other) => other.done)), signal);
      return work(stepAside);
    };
    const result = abortable(turn, signal).then(start);
    const done: Promise<void> = earlier
      .then(() => result.then(() => remember?.(!!aside)))
      .catch(nothing)
      .then(() => {
        if (aside) this.#aside.delete(aside);
        left.resolve();
      });
    // Marks the failure as handled while earlier calls are still running.
    result.catch(nothing);
    const passed = earlier.then(() => left.promise);
    if (order !== "independent") this.#fileCalls = passed;
    if (order === "change") this.#changes = passed;
    return result;
  }
}
