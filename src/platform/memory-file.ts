// Files that live in memory and have no name, so that they need no folder and leave nothing behind.
import { bindLibc, cString } from "./libc.ts";
import { isLinux } from "./runtime.ts";

const MFD_CLOEXEC = 1;
const libc = bindLibc({ memfd_create: [["buffer", "u32"], "i32"] });

/** Returns the descriptor of a new file, or undefined on a system that has no such files. */
export function openMemoryFile(label: string): number | undefined {
  const descriptor = (isLinux ? libc()?.memfd_create(cString(label), MFD_CLOEXEC) : undefined) ?? -1;
  return descriptor < 0 ? undefined : descriptor;
}
