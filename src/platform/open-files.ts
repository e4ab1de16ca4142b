// Lists the files that programs have open for writing, by asking about each descriptor of each process. That takes
// milliseconds, and shows only this user's processes (all, to root), so a lease is better wherever there is one.
import { type BigIntStats, constants, lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { bindLibc } from "./libc.ts";
import { orElse, processIds } from "./processes.ts";
import { system } from "./system.ts";

export interface Writer extends Pick<BigIntStats, "dev" | "ino"> {
  pid: number;
  appends: boolean;
}

function linuxWriterAt(pid: string, descriptor: string): Writer[] {
  const link = `/proc/${pid}/fd/${descriptor}`;
  // The link's own mode says how the file was opened.
  if (!(lstatSync(link).mode & constants.S_IWUSR)) return [];
  const stats = statSync(link, { bigint: true });
  if (!stats.isFile()) return [];
  const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/fdinfo/${descriptor}`, "utf8"))?.[1] ?? "0";
  const appends = !!(Number.parseInt(flags, 8) & constants.O_APPEND);
  return [{ dev: stats.dev, ino: stats.ino, pid: Number(pid), appends }];
}

function linuxWriters(): Writer[] {
  return orElse(processIds, []).flatMap((pid) =>
    orElse(() => readdirSync(`/proc/${pid}/fd`), []).flatMap((descriptor) =>
      orElse(() => linuxWriterAt(pid, descriptor), []),
    ),
  );
}

// From macOS's <sys/proc_info.h> and <sys/fcntl.h>.
const PROC_PIDLISTFDS = 1;
const PROC_PIDFDVNODEINFO = 1;
const PROX_FDTYPE_VNODE = 1;
const FWRITE = 2;
const FAPPEND = 8;
/** The size of a `struct vnode_fdinfo`, and the offsets of its `fi_openflags`, `vst_dev` and `vst_ino`. */
const VNODE_FDINFO = { size: 176, flags: 0, dev: 24, ino: 32 };
/** More than macOS allows of processes, or of descriptors in one, unless its limits are raised. */
const MAX_LISTED = 1 << 18;

const libproc = bindLibc(
  {
    proc_listallpids: [["buffer", "i32"], "i32"],
    proc_pidinfo: [["i32", "i32", "i64", "buffer", "i32"], "i32"],
    proc_pidfdinfo: [["i32", "i32", "i32", "buffer", "i32"], "i32"],
    proc_name: [["i32", "buffer", "u32"], "i32"],
  },
  system.processInfo === "libproc",
);

function* macosWriters(): Generator<Writer> {
  const c = libproc();
  if (!c) return;
  const pids = new Uint32Array(MAX_LISTED);
  // Each `struct proc_fdinfo` is two words: a descriptor and its type.
  const list = new Uint32Array(2 * MAX_LISTED);
  const info = Buffer.alloc(VNODE_FDINFO.size);
  for (const pid of pids.subarray(0, Math.max(0, c.proc_listallpids(pids, pids.byteLength)))) {
    const words = c.proc_pidinfo(pid, PROC_PIDLISTFDS, 0n, list, list.byteLength) / list.BYTES_PER_ELEMENT;
    for (let at = 0; at < words; at += 2) {
      if (list[at + 1] !== PROX_FDTYPE_VNODE) continue;
      if (c.proc_pidfdinfo(pid, list[at] as number, PROC_PIDFDVNODEINFO, info, info.length) < info.length) continue;
      const flags = info.readUInt32LE(VNODE_FDINFO.flags);
      const [dev, ino] = [BigInt(info.readInt32LE(VNODE_FDINFO.dev)), info.readBigUInt64LE(VNODE_FDINFO.ino)];
      if (flags & FWRITE) yield { dev, ino, pid, appends: !!(flags & FAPPEND) };
    }
  }
}

/** One for each descriptor. Windows gives none, but it refuses to replace a file that is open. */
export function listWriters(): Writer[] {
  return system.processInfo === "procfs" ? linuxWriters() : [...macosWriters()];
}

/** Empty if the process has ended. */
export function processName(pid: number): string {
  if (system.processInfo === "procfs") return orElse(() => readFileSync(`/proc/${pid}/comm`, "utf8").trim(), "");
  const name = Buffer.alloc(64);
  return name.toString("utf8", 0, libproc()?.proc_name(pid, name, name.length) ?? 0);
}
