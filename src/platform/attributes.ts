// Extended attributes, which also hold ACLs, SELinux labels and capabilities. Only Linux lists them; macOS can copy them.
import { bindLibc, cString } from "./libc.ts";
import { system } from "./system.ts";

/** Values by name, each name in Latin-1 so that any bytes survive. A value that we may not read is undefined. */
export type Attributes = Map<string, Buffer | undefined>;

/** Linux allows no longer value, and no longer list of names. */
const MAX_BYTES = 65_536;

const libc = bindLibc(
  {
    llistxattr: [["buffer", "buffer", "i64"], "i64"],
    lgetxattr: [["buffer", "buffer", "buffer", "i64"], "i64"],
    lsetxattr: [["buffer", "buffer", "buffer", "i64", "i32"], "i32"],
    lremovexattr: [["buffer", "buffer"], "i32"],
  },
  system.attributes === "xattr",
);

let scratch: Buffer | undefined;

const cName = (name: string): Buffer => Buffer.from(`${name}\0`, "latin1");

export function readAttributes(path: string): Attributes {
  const c = libc();
  const file = cString(path);
  scratch ??= Buffer.alloc(MAX_BYTES);
  // Most files have none, and asking for the size alone spares the kernel a buffer.
  if (!c || Number(c.llistxattr(file, scratch, 0n)) <= 0) return new Map();
  const length = Number(c.llistxattr(file, scratch, BigInt(MAX_BYTES)));
  // A list that is too long is reported as one unreadable attribute, so that the caller knows it cannot copy them.
  if (length < 0) return new Map(c.failedWith("E2BIG") ? [["", undefined]] : []);
  const attributes: Attributes = new Map();
  for (const name of scratch.toString("latin1", 0, length).split("\0").slice(0, -1)) {
    const size = Number(c.lgetxattr(file, cName(name), scratch, BigInt(MAX_BYTES)));
    attributes.set(name, size < 0 ? undefined : Buffer.from(scratch.subarray(0, size)));
  }
  return attributes;
}

/** Gives a file these attributes and no others. Returns false if any could not be set or removed. */
export function setAttributes(path: string, wanted: Attributes): boolean {
  const present = readAttributes(path);
  let complete = true;
  // A new file may have inherited an ACL from its folder.
  for (const name of present.keys()) {
    if (!wanted.has(name) && libc()?.lremovexattr(cString(path), cName(name)) !== 0) complete = false;
  }
  for (const [name, value] of wanted) {
    if (value && present.get(name)?.equals(value)) continue;
    if (!value || libc()?.lsetxattr(cString(path), cName(name), value, BigInt(value.length), 0) !== 0) complete = false;
  }
  return complete;
}

const COPYFILE_ACL = 1;
const COPYFILE_XATTR = 4;
const COPYFILE_NOFOLLOW = 3 << 18;
const macos = bindLibc({ copyfile: [["buffer", "buffer", "i64", "u32"], "i32"] }, system.attributes === "copyfile");

/** Gives a file the attributes of another, and on macOS its ACL too. Returns false if any could not be copied. */
export function copyAttributes(from: string, to: string): boolean {
  if (system.attributes === "xattr") return setAttributes(to, readAttributes(from));
  return !macos()?.copyfile(cString(from), cString(to), 0n, COPYFILE_ACL | COPYFILE_XATTR | COPYFILE_NOFOLLOW);
}
