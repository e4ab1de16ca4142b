// Keeps a long session small. By itself the runtime keeps the memory of a busy spell, and lets tens of megabytes of garbage
// pile up during one. What survives is then spread thinly over pages that cannot be given back.
import { collectGarbage, collectYoungGarbage, delayCompiling } from "../platform/runtime.ts";

const YOUNG_EVERY_MS = 100;
const REQUESTS_PER_YOUNG_COLLECTION = 20;
const TICK_MS = 1000;
const REQUESTS_PER_FULL_COLLECTION = 100;
/** The most of a busy spell's time that goes on full collections. They take longer where the heap is large. */
const MAX_SHARE_OF_TIME = 0.02;
/**
 * Bun's JIT compiles a function once its call count passes a threshold, and the counts never reset. A long session would
 * end up compiling everything, which takes 35 MB. So the threshold is multiplied by the requests so far, divided by this.
 */
const REQUESTS_PER_COMPILE_DELAY = 250;
const MAX_COMPILE_DELAY = 250;

/** Collects in full when a pause follows many requests, and now and then while there is no pause. */
function scheduleFullCollections(countRequests: () => number): void {
  let [atLastTick, atLastCollection, notBefore] = [0, 0, 0];
  setInterval(() => {
    const [count, now] = [countRequests(), performance.now()];
    const isDue =
      count - atLastCollection >= REQUESTS_PER_FULL_COLLECTION && (count === atLastTick || now >= notBefore);
    atLastTick = count;
    if (!isDue) return;
    const before = process.cpuUsage();
    collectGarbage();
    const { user, system } = process.cpuUsage(before);
    atLastCollection = count;
    notBefore = now + (user + system) / 1000 / MAX_SHARE_OF_TIME;
  }, TICK_MS).unref();
}

/** Returns a function to call for each request. */
export function keepMemorySmall(): () => void {
  let [requests, notBefore] = [0, 0];
  scheduleFullCollections(() => requests);
  return () => {
    const delay = ++requests / REQUESTS_PER_COMPILE_DELAY;
    if (Number.isInteger(delay) && delay <= MAX_COMPILE_DELAY) delayCompiling(delay);
    if (requests % REQUESTS_PER_YOUNG_COLLECTION !== 0 || performance.now() < notBefore) return;
    notBefore = performance.now() + YOUNG_EVERY_MS;
    collectYoungGarbage();
  };
}
