// Looks up many files of one folder. Going through the folder's descriptor spares the kernel a walk down each path,
// which with the `Stats` object is about half the cost of `lstatSync`. That is a fifth of a single call on a large index.
import { bindLibc, cString } from "./libc.ts";
import { isDeno } from "./runtime.ts";
import { system } from "./system.ts";

const O_PATH_CLOEXEC = 0x280000;
const AT_SYMLINK_NOFOLLOW = 0x100;
/** The type, the link count, both times, the inode and the size. */
const WANTED = 0x1 | 0x4 | 0x40 | 0x80 | 0x100 | 0x200;
const S_IFMT = 0xf000;
const S_IFREG = 0x8000;

const loadStatx = bindLibc(
  {
    open: [["buffer", "i32"], "i32"],
    close: [["i32"], "i32"],
    statx: [["i32", "buffer", "i32", "u32", "buffer"], "i32"],
  },
  // Deno rounds the times that it reports, so they would never equal these.
  system.hasStatx && !isDeno,
);

const nameBytes = Buffer.alloc(4096);
/** A `struct statx`, whose layout is the same on every processor. All that we run on are little-endian. */
const result = new Uint8Array(256);
const words = new Uint32Array(result.buffer);

const wideAt = (word: number): number => (words[word] as number) + (words[word + 1] as number) * 2 ** 32;
const timeAt = (word: number): number => wideAt(word) * 1000 + (words[word + 2] as number) / 1e6;

export class OpenFolder implements Disposable {
  readonly #libc = loadStatx();
  readonly #descriptor: number;

  constructor(path: string) {
    this.#descriptor = this.#libc?.open(cString(path), O_PATH_CLOEXEC) ?? -1;
  }

  /** True if `name` is a regular file with one link and these very stats. If it is false, ask `lstatSync`. */
  holds(name: string, known: { ino: number; size: number; mtimeMs: number; ctimeMs: number }): boolean {
    nameBytes[nameBytes.write(name)] = 0;
    return (
      this.#libc?.statx(this.#descriptor, nameBytes, AT_SYMLINK_NOFOLLOW, WANTED, result) === 0 &&
      ((words[0] as number) & WANTED) === WANTED &&
      words[4] === 1 &&
      ((words[7] as number) & S_IFMT) === S_IFREG &&
      wideAt(8) === known.ino &&
      wideAt(10) === known.size &&
      timeAt(24) === known.ctimeMs &&
      timeAt(28) === known.mtimeMs
    );
  }

  [Symbol.dispose](): void {
    if (this.#descriptor >= 0) this.#libc?.close(this.#descriptor);
  }
}
