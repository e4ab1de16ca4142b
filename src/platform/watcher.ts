// Change events, read from inotify when asked for. `fs.watch` delivers them later and drops some without a word.
import { readFileSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { bindLibc, cString } from "./libc.ts";
import { isLinux } from "./runtime.ts";

export interface Changes {
  /** Watched folders, and entries in them, that something happened to. */
  paths: Set<string>;
  /** Events were dropped or the mounts changed, so anything may have happened. */
  lost: boolean;
  /** A name came and went. It may have been a hard link, through which any file was written. */
  fleeting: boolean;
}

export interface Watcher {
  /** False where events cannot be had or trusted. The caller must then check the times in that folder itself. */
  add(folder: string): boolean;
  remove(folder: string): void;
  /** Every change that was complete before this call, and that no earlier call gave. */
  drain(): Changes;
  close(): void;
}

const IN = {
  MODIFY: 0x2,
  ATTRIB: 0x4,
  CLOSE_WRITE: 0x8,
  MOVED_FROM: 0x40,
  MOVED_TO: 0x80,
  CREATE: 0x100,
  DELETE: 0x200,
  DELETE_SELF: 0x400,
  MOVE_SELF: 0x800,
};
const WANTED = Object.values(IN).reduce((mask, event) => mask | event);
const IN_Q_OVERFLOW = 0x4000;
const IN_ONLYDIR_DONT_FOLLOW = 0x3000000;
const IN_NONBLOCK_CLOEXEC = 0x80800;
const O_CLOEXEC = 0x80000;
const POLLPRI = 0x2;
const EVENT_BYTES = 16;

/** File systems that only this kernel writes to: ext, XFS, Btrfs, F2FS, ZFS, bcachefs, tmpfs and overlay. */
const LOCAL = new Set([0xef53, 0x58465342, 0x9123683e, 0xf2f52010, 0x2fc12fc1, 0xca451a4e, 0x01021994, 0x794c7630]);

const bound = bindLibc({
  inotify_init1: [["i32"], "i32"],
  inotify_add_watch: [["i32", "buffer", "u32"], "i32"],
  inotify_rm_watch: [["i32", "i32"], "i32"],
  read: [["i32", "buffer", "i64"], "i64"],
  poll: [["buffer", "i64", "i32"], "i32"],
  open: [["buffer", "i32"], "i32"],
  close: [["i32"], "i32"],
});

interface Event {
  path: string;
  mask: number;
  cookie: number;
}

/** Whether a name was made and is gone again, other than by a rename among the watched folders. */
function hasFleetingName(events: Event[]): boolean {
  const made = new Set<string>();
  const moving = new Set<number>();
  for (const { path, mask, cookie } of events) {
    if (mask & (IN.DELETE | IN.MOVED_TO) && made.has(path)) return true;
    if (mask & IN.MOVED_FROM && made.delete(path)) moving.add(cookie);
    if (mask & IN.CREATE || (mask & IN.MOVED_TO && moving.delete(cookie))) made.add(path);
  }
  return moving.size > 0;
}

function isLocal(folder: string): boolean {
  try {
    return LOCAL.has(statfsSync(folder).type >>> 0);
  } catch {
    return false;
  }
}

class Inotify implements Watcher {
  readonly #folders = new Map<number, string>();
  readonly #watches = new Map<string, number>();
  readonly #buffer = Buffer.alloc(64 * 1024);
  /** The user's editor needs watches too. */
  readonly #share = Number(readFileSync("/proc/sys/fs/inotify/max_user_watches", "utf8")) / 2;
  readonly #mounts: number;

  constructor(
    private readonly libc: NonNullable<ReturnType<typeof bound>>,
    private readonly descriptor: number,
    private readonly most: number,
  ) {
    this.#mounts = libc.open(cString("/proc/self/mounts"), O_CLOEXEC);
  }

  add(folder: string): boolean {
    if (this.#watches.size >= Math.min(this.most, this.#share) || !isLocal(folder)) return false;
    const watch = this.libc.inotify_add_watch(this.descriptor, cString(folder), WANTED | IN_ONLYDIR_DONT_FOLLOW);
    // A folder that is mounted twice has one watch, which can report only one of its paths.
    if (watch < 0 || this.#folders.has(watch)) return false;
    this.#folders.set(watch, folder);
    this.#watches.set(folder, watch);
    return true;
  }

  remove(folder: string): void {
    const watch = this.#watches.get(folder);
    if (watch === undefined) return;
    this.libc.inotify_rm_watch(this.descriptor, watch);
    this.#watches.delete(folder);
    this.#folders.delete(watch);
  }

  drain(): Changes {
    const events: Event[] = [];
    let lost = this.libc.poll(new Uint8Array(Int32Array.of(this.#mounts, POLLPRI).buffer), 1n, 0) !== 0;
    const buffer = this.#buffer;
    for (let length = this.#read(); length > 0; length = this.#read()) {
      for (let at = 0; at < length; at += EVENT_BYTES + buffer.readUInt32LE(at + 12)) {
        const [folder, mask] = [this.#folders.get(buffer.readInt32LE(at)), buffer.readUInt32LE(at + 4)];
        lost ||= (mask & IN_Q_OVERFLOW) !== 0;
        if (folder === undefined) continue;
        const padded = buffer.toString("utf8", at + EVENT_BYTES, at + EVENT_BYTES + buffer.readUInt32LE(at + 12));
        events.push({ path: join(folder, padded.replaceAll("\0", "")), mask, cookie: buffer.readUInt32LE(at + 8) });
      }
      // A read that had room to spare emptied the queue. Reading on could chase a busy writer for ever.
      if (length < buffer.length / 2) break;
    }
    return { paths: new Set(events.map(({ path }) => path)), lost, fleeting: hasFleetingName(events) };
  }

  close(): void {
    this.libc.close(this.descriptor);
    this.libc.close(this.#mounts);
  }

  #read(): number {
    return Number(this.libc.read(this.descriptor, this.#buffer, BigInt(this.#buffer.length)));
  }
}

const NO_EVENTS: Watcher = {
  add: () => false,
  remove() {},
  drain: () => ({ paths: new Set(), lost: false, fleeting: false }),
  close() {},
};

/** A watcher of up to `most` folders. */
export function createWatcher(most: number): Watcher {
  const libc = isLinux ? bound() : undefined;
  const descriptor = libc?.inotify_init1(IN_NONBLOCK_CLOEXEC) ?? -1;
  if (!libc || descriptor < 0) return NO_EVENTS;
  try {
    return new Inotify(libc, descriptor, most);
  } catch {
    // There is no /proc.
    libc.close(descriptor);
    return NO_EVENTS;
  }
}
