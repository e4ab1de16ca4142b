// Makes work wait for its turn, in such a way that a cancel ends the wait at once.
import pLimit from "p-limit";
import { cancelled } from "./errors.ts";

/** Work that has begun is not abandoned: it watches `signal` itself, and may choose to finish. */
export type WhenFree = <T>(signal: AbortSignal, work: () => Promise<T>) => Promise<T>;

/** Lets `count` pieces of work run at once. The others wait in the order of their arrival. */
export function limitedTo(count: number): WhenFree {
  const limit = pLimit(count);
  return (signal, work) =>
    new Promise((resolve, reject) => {
      const leave = (): void => reject(cancelled());
      if (signal.aborted) return leave();
      signal.addEventListener("abort", leave);
      limit(() => {
        signal.removeEventListener("abort", leave);
        if (signal.aborted) throw cancelled();
        return work();
      }).then(resolve, reject);
    });
}
