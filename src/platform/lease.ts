// Tells whether other programs have a file open for writing. They take no locks, but Linux grants a lease on a file only
// while none of them has it open, and makes a later `open` wait until the lease is given up.

import { type BigIntStats, closeSync, constants, fstatSync, openSync } from "node:fs";
import { systemCode } from "../errors.ts";
import { bindLibc } from "./libc.ts";
import { fileSystemAt, system } from "./system.ts";

const F_SETSIG = 10;
const F_SETLEASE = 1024;
const F_GETLEASE = 1025;
const F_RDLCK = 0;
const F_WRLCK = 1;
const F_UNLCK = 2;
const SIGURG = 23;

const libc = bindLibc({ fcntl: [["i32", "i32", "i32"], "i32"] }, system.hasLeases);

/** A lease is "unsupported" on other systems, and on a file that another user owns. */
function takeLease(descriptor: number, type: number): "held" | "busy" | "unsupported" {
  const c = libc();
  if (!c) return "unsupported";
  // A lease's holder is signalled when someone waits for it. The usual SIGIO would kill us, while SIGURG is ignored.
  c.fcntl(descriptor, F_SETSIG, SIGURG);
  if (c.fcntl(descriptor, F_SETLEASE, type) === 0) return "held";
  return c.failedWith("EAGAIN") ? "busy" : "unsupported";
}

/** Holds off programs that would write to a file. Keep it for a moment only, and never across an `await`. */
export class ReadLease implements Disposable {
  readonly #descriptor: number | undefined;
  readonly #state: ReturnType<typeof takeLease> = "unsupported";

  constructor(path: string) {
    if (!system.hasLeases) return;
    try {
      this.#descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    } catch (error) {
      // The caller's own look at the file will find any other cause.
      if (systemCode(error) === "EAGAIN") this.#state = "busy";
      return;
    }
    const state = takeLease(this.#descriptor, F_RDLCK);
    if (state !== "busy" || !fileSystemAt(path).hasServerLeases) this.#state = state;
  }

  get isSupported(): boolean {
    return this.#state !== "unsupported";
  }

  /** Whether a program had the file open for writing, or has begun to open it since. False if that cannot be known. */
  get hasWriter(): boolean {
    if (this.#state !== "held") return this.#state === "busy";
    return libc()?.fcntl(this.#descriptor ?? -1, F_GETLEASE, 0) !== F_RDLCK;
  }

  /** Of the leased file, under whatever name it has now. */
  stats(): BigIntStats | undefined {
    return this.#descriptor === undefined ? undefined : fstatSync(this.#descriptor, { bigint: true });
  }

  [Symbol.dispose](): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
  }
}

/** Holds off readers too, from a file that we have open for writing. It is not held if anyone else has that open. */
export class WriteLease {
  isHeld: boolean;

  constructor(private readonly descriptor: number) {
    this.isHeld = takeLease(descriptor, F_WRLCK) === "held";
  }

  release(): void {
    if (this.isHeld) libc()?.fcntl(this.descriptor, F_SETLEASE, F_UNLCK);
    this.isHeld = false;
  }
}
