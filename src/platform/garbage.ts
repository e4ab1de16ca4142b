import { isDeno } from "./runtime.ts";

/** Collects garbage now, after work that made much of it. Deno offers no way to ask. */
export function releaseMemory(): void {
  if (!isDeno) Bun.gc(true);
}
