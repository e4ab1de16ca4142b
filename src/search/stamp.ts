import { lstatSync, type Stats, statSync } from "node:fs";

/** What the system says of a file, by which a later change to it shows. */
export interface Stamp {
  ino: number;
  size: number;
  mtimeMs: number;
  /** NaN, which equals nothing, if the file had changed so lately that a further change might not move its times. */
  ctimeMs: number;
}

/** Undefined for whatever is gone or out of reach, which a search passes over. */
export function statsOf(path: string, { follow = false } = {}): Stats | undefined {
  try {
    return (follow ? statSync : lstatSync)(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): Stamp {
  const tickMs = ctimeMs % 1000 === 0 ? 2100 : 50;
  return { ino, size, mtimeMs, ctimeMs: Date.now() - ctimeMs > tickMs ? ctimeMs : Number.NaN };
}

export function isUnchanged(stamp: Stamp, { ino, size, mtimeMs, ctimeMs }: Stats): boolean {
  return stamp.ctimeMs === ctimeMs && stamp.mtimeMs === mtimeMs && stamp.size === size && stamp.ino === ino;
}
