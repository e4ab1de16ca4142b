// A program embedded in the binary, such as ripgrep, must be copied out before the system can execute it.
import { accessSync, closeSync, constants, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { assetOnDisk, readAsset } from "./assets.ts";
import type { Owner } from "./exit.ts";
import { tryOpenMemoryFile } from "./file-system.ts";
import { randomHex, sha256 } from "./hash.ts";
import { MappedFile } from "./mapped-file.ts";
import { orElse } from "./processes.ts";

/** Whether the file may be executed. It may not on a `noexec` mount. */
export function canExecute(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Writes a temporary copy and renames it into place, so that another process never runs a half-written file. An earlier
 * copy is checked by the hash that the build took, which is several times as quick as unpacking the program to compare.
 */
function installInFolder(folder: string, asset: string): string {
  const hash = String(readAsset(`${asset}.sha256`));
  const path = join(folder, `${hash.slice(0, 16)}-${basename(asset)}`);
  if (canExecute(path) && orElse(() => sha256(new MappedFile(path).bytes), "") === hash) return path;
  const staged = `${path}.${randomHex(8)}`;
  try {
    writeFileSync(staged, readAsset(asset), { mode: 0o700, flag: "wx" });
    renameSync(staged, path);
  } finally {
    rmSync(staged, { force: true });
  }
  return path;
}

function installInMemory(asset: string, owner: Owner): string | undefined {
  const descriptor = tryOpenMemoryFile(basename(asset));
  if (descriptor === undefined) return undefined;
  owner.onClose(() => closeSync(descriptor));
  writeFileSync(descriptor, readAsset(asset));
  return `/proc/${process.pid}/fd/${descriptor}`;
}

function temporaryFolder(owner: Owner): string {
  const folder = mkdtempSync(join(tmpdir(), "filewright-"));
  owner.onClose(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * Returns a path from which an embedded program can be run. The first of these places that works is used:
 * - `folder`, where the copy is kept for later processes;
 * - on Linux, a file in memory, for when `folder` is read-only or `noexec`;
 * - a temporary folder that is removed when `owner` closes.
 */
export function installExecutable(asset: string, folder: () => string, owner: Owner): string {
  const onDisk = assetOnDisk(asset);
  if (onDisk) return onDisk;
  for (const place of [() => installInFolder(folder(), asset), () => installInMemory(asset, owner)]) {
    try {
      const path = place();
      if (path && canExecute(path)) return path;
    } catch {
      // Try the next place.
    }
  }
  return installInFolder(temporaryFolder(owner), asset);
}
