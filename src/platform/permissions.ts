import { accessSync, constants } from "node:fs";
import { bindLibc, cString } from "./libc.ts";
import { isLinux } from "./runtime.ts";

const access = bindLibc({ access: [["buffer", "i32"], "i32"] });
const attributes = bindLibc({ listxattr: [["buffer", "buffer", "i64"], "i64"] });

/** Asks the system itself where it can: Deno's `access` goes by the mode bits, and forgets root, groups and ACLs. */
export function may(action: "read" | "write", path: string): boolean {
  const mode = action === "read" ? constants.R_OK : constants.W_OK;
  const libc = access();
  if (libc) return libc.access(cString(path), mode) === 0;
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Whether a file has an ACL or attributes that a new file in its place would lack. Known on Linux only. */
export function hasExtendedAttributes(path: string): boolean {
  const names = Buffer.alloc(1024);
  const length = isLinux ? Number(attributes()?.listxattr(cString(path), names, BigInt(names.length)) ?? 0) : 0;
  return length > 0 && /(^|\0)(user|system)\./.test(names.toString("latin1", 0, length));
}
