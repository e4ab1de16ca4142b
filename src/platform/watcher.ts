// Reports changes in folders by reading inotify on demand. `fs.watch` will not do: it delivers events later, and drops
// some silently.
import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { bindLibc, cString } from "./libc.ts";
import { orElse, processIds } from "./processes.ts";
import { fileSystemAt, system } from "./system.ts";

interface FolderEvents {
  /** The watched folders, and the entries in them, that an event named. */
  paths: Set<string>;
  /** Events were dropped or the mounts changed, so anything may have happened. */
  lost: boolean;
  /** A name was created and removed again. It may have been a hard link, through which any file could be written. */
  hadTransientName: boolean;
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
const MOUNTS = "/proc/self/mounts";

const LIMIT_FILES = ["/proc/sys/fs/inotify/max_user_watches", "/proc/sys/user/max_inotify_watches"];
/** Other servers may be taking watches too, so only this part of the spare ones is taken before counting again. */
const SHARE_PER_COUNT = 1 / 8;
const COUNT_LASTS_MS = 10_000;

const loadInotify = bindLibc({
  inotify_init1: [["i32"], "i32"],
  inotify_add_watch: [["i32", "buffer", "u32"], "i32"],
  inotify_rm_watch: [["i32", "i32"], "i32"],
  read: [["i32", "buffer", "i64"], "i64"],
  poll: [["buffer", "i64", "i32"], "i32"],
  open: [["buffer", "i32"], "i32"],
  close: [["i32"], "i32"],
});

interface InotifyEvent {
  path: string;
  mask: number;
  cookie: number;
}

/** Whether a name was made and is gone again, other than by a rename among the watched folders. */
function hasTransientName(events: InotifyEvent[], ownNames: RegExp): boolean {
  const made = new Set<string>();
  const moving = new Set<number>();
  for (const { path, mask, cookie } of events) {
    if (mask & (IN.DELETE | IN.MOVED_TO) && made.has(path)) return true;
    if (mask & IN.MOVED_FROM && made.delete(path)) moving.add(cookie);
    if (mask & IN.CREATE ? !ownNames.test(basename(path)) : mask & IN.MOVED_TO && moving.delete(cookie)) made.add(path);
  }
  return moving.size > 0;
}

function isLocal(folder: string): boolean {
  return orElse(() => fileSystemAt(folder).isLocal, false);
}

/** The folders in which something is mounted. */
function foldersWithMounts(): Set<string> {
  const unescaped = (field: string): string =>
    field.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
  const lines = readFileSync(MOUNTS, "utf8").split("\n");
  return new Set(lines.map((line) => dirname(unescaped(line.split(" ")[1] ?? ""))));
}

function watchesOf(folder: string): number {
  if (statSync(folder).uid !== process.getuid?.()) return 0;
  return readdirSync(`${folder}/fd`)
    .filter((descriptor) => orElse(() => readlinkSync(`${folder}/fd/${descriptor}`), "") === "anon_inode:inotify")
    .reduce((sum, each) => sum + readFileSync(`${folder}/fdinfo/${each}`, "latin1").split("inotify wd:").length - 1, 0);
}

function spareWatches(): number {
  const limits = LIMIT_FILES.map((path) => orElse(() => Number(readFileSync(path, "utf8")), Number.POSITIVE_INFINITY));
  const taken = processIds().reduce((sum, id) => sum + orElse(() => watchesOf(`/proc/${id}`), 0), 0);
  return Math.min(...limits) * 0.75 - taken;
}

// Every watcher in this process draws on one allowance.
let allowed = 0;
let exhausted = false;
let countedAt = Number.NEGATIVE_INFINITY;

/**
 * The limit is shared by all of a user's programs, and an editor that cannot have a watch stops seeing changes, so a
 * quarter of it is always left free.
 */
function mayTakeWatch(): boolean {
  if (performance.now() - countedAt > COUNT_LASTS_MS || (allowed <= 0 && !exhausted)) {
    allowed = Math.floor(spareWatches() * SHARE_PER_COUNT);
    exhausted = allowed <= 0;
    countedAt = performance.now();
  }
  return allowed-- > 0;
}

export class Watcher {
  readonly #folders = new Map<number, string>();
  readonly #watches = new Map<string, number>();
  readonly #buffer = Buffer.allocUnsafeSlow(64 * 1024);
  #withMounts = new Set<string>();
  /** Undefined where there are no events, and once the watcher is closed. */
  #libc: ReturnType<typeof loadInotify>;
  readonly #descriptor: number;
  readonly #mounts: number;

  /** Watches up to `maxFolders` folders. A new file with one of `ownNames` is known not to be a hard link. */
  constructor(
    private readonly maxFolders: number,
    private readonly ownNames: RegExp,
  ) {
    this.#libc = system.hasChangeEvents && maxFolders > 0 ? loadInotify() : undefined;
    this.#descriptor = this.#libc?.inotify_init1(IN_NONBLOCK_CLOEXEC) ?? -1;
    this.#mounts = this.#libc?.open(cString(MOUNTS), O_CLOEXEC) ?? -1;
    if (this.#descriptor < 0 || this.#mounts < 0) this.close();
    else this.#withMounts = foldersWithMounts();
  }

  /** Starts watching a folder. Returns false if events are unavailable or unreliable there, and the caller must poll. */
  add(folder: string): boolean {
    if (!this.#libc || this.#watches.size >= this.maxFolders) return false;
    const parent = dirname(folder);
    const isOnWatchedFileSystem = this.#watches.has(parent) && !this.#withMounts.has(parent);
    if (!(isOnWatchedFileSystem || isLocal(folder)) || !mayTakeWatch()) return false;
    const watch = this.#libc.inotify_add_watch(this.#descriptor, cString(folder), WANTED | IN_ONLYDIR_DONT_FOLLOW);
    // A folder that is mounted twice has one watch, which can report only one of its paths.
    if (watch < 0 || this.#folders.has(watch)) return false;
    this.#folders.set(watch, folder);
    this.#watches.set(folder, watch);
    return true;
  }

  remove(folder: string): void {
    const watch = this.#watches.get(folder);
    if (watch === undefined) return;
    this.#libc?.inotify_rm_watch(this.#descriptor, watch);
    this.#watches.delete(folder);
    this.#folders.delete(watch);
  }

  /** A file that is mounted into a folder sends its events to the folder that it came from, so it must be polled. */
  holdsMountPoint(folder: string): boolean {
    return this.#withMounts.has(folder);
  }

  /** Returns every change that finished before this call and that no earlier call returned. */
  drain(): FolderEvents {
    const events: InotifyEvent[] = [];
    let lost = !!this.#libc?.poll(new Uint8Array(Int32Array.of(this.#mounts, POLLPRI).buffer), 1n, 0);
    if (lost) this.#withMounts = foldersWithMounts();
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
    return {
      paths: new Set(events.map(({ path }) => path)),
      lost,
      hadTransientName: hasTransientName(events, this.ownNames),
    };
  }

  close(): void {
    for (const descriptor of [this.#descriptor, this.#mounts]) if (descriptor >= 0) this.#libc?.close(descriptor);
    this.#libc = undefined;
  }

  #read(): number {
    return Number(this.#libc?.read(this.#descriptor, this.#buffer, BigInt(this.#buffer.length)) ?? 0);
  }
}
