import { bindLibc, cString } from "./libc.ts";
import { isLinux } from "./runtime.ts";

const AT_FDCWD = -100;
const RENAME_NOREPLACE = 1;
const RENAME_EXCL = 4;

const linux = bindLibc({ renameat2: [["i32", "buffer", "i32", "buffer", "u32"], "i32"] });
const macos = bindLibc({ renamex_np: [["buffer", "buffer", "u32"], "i32"] });

/** Renames unless the new name is taken, in one step. False if it is, or if this file system has no such step. */
export function tryExclusiveRename(from: string, to: string): boolean {
  const status = isLinux
    ? linux()?.renameat2(AT_FDCWD, cString(from), AT_FDCWD, cString(to), RENAME_NOREPLACE)
    : macos()?.renamex_np(cString(from), cString(to), RENAME_EXCL);
  return status === 0;
}
