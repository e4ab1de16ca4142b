import { cancelled } from "../errors.ts";
import type { Order } from "./tool.ts";

const nothing = (): void => {};

function unlessCancelled(turn: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(cancelled());
    if (signal.aborted) return abort();
    signal.addEventListener("abort", abort);
    turn.then(() => {
      signal.removeEventListener("abort", abort);
      resolve();
    });
  });
}

/** Lets calls overlap only where they still give the results that they would give one by one. */
export class Scheduler {
  /** Settles when every change so far is done. */
  #changes: Promise<void> = Promise.resolve();
  /** Settles when every file call so far is done and has updated the session. */
  #fileCalls: Promise<void> = Promise.resolve();

  /** `remember` runs if `work` succeeds, after that of every earlier call. The result does not wait for it. */
  run<T>(order: Order, signal: AbortSignal, work: () => Promise<T>, remember: () => void): Promise<T> {
    const earlier = this.#fileCalls;
    const turn = order === "change" || order === "session" ? earlier : this.#changes;
    const result = unlessCancelled(turn, signal).then(work);
    const settled = earlier.then(() => result.then(remember)).catch(nothing);
    // Marks the failure as handled while earlier calls are still running.
    result.catch(nothing);
    if (order !== "apart") this.#fileCalls = settled;
    if (order === "change") this.#changes = settled;
    return result;
  }
}
