// A program embedded in the binary cannot run from there: it has to be put where the system can execute it.
import { accessSync, constants, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { onExit } from "./exit.ts";
import { randomHex } from "./hash.ts";
import { bindLibc, cString } from "./libc.ts";
import { assetPath, isCompiled, isLinux } from "./runtime.ts";

const MFD_CLOEXEC = 1;
const libc = bindLibc({ memfd_create: [["buffer", "u32"], "i32"] });

/** Also false on a `noexec` mount. */
export function canExecute(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Processes that race here each rename a whole copy into place, so none can run half a file. */
function inFolder(folder: string, name: string, bytes: Buffer): string {
  const path = join(folder, `${bytes.length}-${name}`);
  if (canExecute(path) && readFileSync(path).equals(bytes)) return path;
  const staged = `${path}.${randomHex(8)}`;
  try {
    writeFileSync(staged, bytes, { mode: 0o700, flag: "wx" });
    renameSync(staged, path);
  } finally {
    rmSync(staged, { force: true });
  }
  return path;
}

function inMemory(name: string, bytes: Buffer): string | undefined {
  const descriptor = (isLinux ? libc()?.memfd_create(cString(name), MFD_CLOEXEC) : undefined) ?? -1;
  if (descriptor < 0) return undefined;
  writeFileSync(descriptor, bytes);
  return `/proc/${process.pid}/fd/${descriptor}`;
}

function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "filewright-"));
  onExit(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A path from which an asset runs: in `folder`, or, if that is read-only or `noexec`, one that lasts until exit. */
export function installExecutable(asset: string, folder: () => string): string {
  if (!isCompiled) return assetPath(asset);
  const name = basename(asset);
  const bytes = readFileSync(assetPath(asset));
  for (const place of [() => inFolder(folder(), name, bytes), () => inMemory(name, bytes)]) {
    try {
      const path = place();
      if (path && canExecute(path)) return path;
    } catch {
      // The next place may do.
    }
  }
  return inFolder(temporaryFolder(), name, bytes);
}
