import { closeSync, fsync, fsyncSync, openSync, writeSync } from "node:fs";
import { systemCode } from "../errors.ts";
import { MIB } from "../limits.ts";
import { isWindows } from "./runtime.ts";

export function writeAt(descriptor: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(descriptor, bytes, done, bytes.length - done, position + done);
  }
}

/** A small sync is quicker than the trip to a thread; a large one would hold up other calls. */
export async function syncFile(descriptor: number, size: number): Promise<void> {
  if (size < MIB) return fsyncSync(descriptor);
  await new Promise<void>((resolve, reject) => fsync(descriptor, (error) => (error ? reject(error) : resolve())));
}

/** Makes a rename, creation or deletion in this folder last. Windows and some file systems have no such call. */
export function syncFolder(folder: string): void {
  if (isWindows) return;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(folder, "r");
    fsyncSync(descriptor);
  } catch (error) {
    if (!["EINVAL", "ENOTSUP", "EACCES"].includes(systemCode(error) ?? "")) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
