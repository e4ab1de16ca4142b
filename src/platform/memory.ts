import { readFileSync } from "node:fs";

/** The memory that another process holds, or 0 where there is no `/proc` to tell. */
export function residentBytes(pid: number | undefined): number {
  try {
    return 1024 * Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);
  } catch {
    return 0;
  }
}
