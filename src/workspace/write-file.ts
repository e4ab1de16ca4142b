// The two ways that bytes reach a file: a new file renamed into place, or, where that would lose something, in place.
import {
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { systemCode } from "../errors.ts";
import { syncFile, writeAt } from "../platform/durability.ts";
import { randomHex } from "../platform/hash.ts";
import { hasExtendedAttributes } from "../platform/permissions.ts";
import type { Inode } from "./entry.ts";
import { renameWithoutOverwriting } from "./move-entry.ts";

export interface Content {
  bytes: Buffer;
  mode: number | undefined;
  /** The file whose owner it should have. */
  like: Inode | undefined;
}

/** A rename is refused for a folder that is not ours to write, an owner that we cannot give, or a mounted file. */
const NEEDS_IN_PLACE = ["EACCES", "EPERM", "EBUSY", "EXDEV", "EROFS", "EINVAL"];

async function withTemporary(
  path: string,
  { bytes, mode, like }: Content,
  install: (temporary: string) => void,
): Promise<void> {
  const temporary = join(dirname(path), `.filewright-${randomHex(12)}.tmp`);
  const descriptor = openSync(temporary, "wx", mode === undefined ? 0o666 : 0o600);
  try {
    try {
      const made = like && fstatSync(descriptor);
      if (made && (made.uid !== like.uid || made.gid !== like.gid)) fchownSync(descriptor, like.uid, like.gid);
      writeAt(descriptor, bytes, 0);
      // Last, because a change of owner or content clears the set-id bits.
      if (mode !== undefined) fchmodSync(descriptor, mode);
      await syncFile(descriptor, bytes.length);
    } finally {
      closeSync(descriptor);
    }
    install(temporary);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

export async function createFile(path: string, content: Content): Promise<void> {
  const install = (temporary: string): void => renameWithoutOverwriting(temporary, path);
  try {
    await withTemporary(path, content, install);
  } catch (error) {
    // Bringing a deleted file back under our own name is better than not at all.
    if (!content.like || systemCode(error) !== "EPERM") throw error;
    await withTemporary(path, { ...content, like: undefined }, install);
  }
}

export interface Precautions {
  /** Throws if the file is no longer what the change was based on. */
  checkUnchanged(): void;
  saveCopy(): Promise<void>;
  /** Told that an in-place write has failed, and so has putting the old bytes back. */
  damaged(): void;
}

async function writeInPlace(path: string, { bytes, mode }: Content, precautions: Precautions): Promise<void> {
  const descriptor = openSync(path, constants.O_RDWR | (constants.O_NOFOLLOW ?? 0));
  try {
    await precautions.saveCopy();
    precautions.checkUnchanged();
    const { size, mode: oldMode } = fstatSync(descriptor);
    const overwritten = Buffer.alloc(Math.min(size, bytes.length));
    readSync(descriptor, overwritten, 0, overwritten.length, 0);
    let began = false;
    let shortened = false;
    try {
      // Growing first means that a full disk or a size limit is met while the old bytes are still there.
      writeAt(descriptor, bytes.subarray(size), size);
      began = true;
      writeAt(descriptor, bytes.subarray(0, size), 0);
      if (mode !== undefined && mode !== (oldMode & 0o7777)) fchmodSync(descriptor, mode);
      ftruncateSync(descriptor, bytes.length);
      shortened = bytes.length < size;
      await syncFile(descriptor, bytes.length);
    } catch (error) {
      try {
        ftruncateSync(descriptor, size);
        if (began) writeAt(descriptor, overwritten, 0);
        await syncFile(descriptor, size);
        if (shortened) precautions.damaged();
      } catch {
        precautions.damaged();
      }
      throw error;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Replaces the content of the file `content.like`, keeping its mode, owner, links and attributes. */
export async function replaceFile(path: string, content: Content, precautions: Precautions): Promise<void> {
  if (content.like?.links === 1 && !hasExtendedAttributes(path)) {
    try {
      return await withTemporary(path, content, (temporary) => {
        precautions.checkUnchanged();
        renameSync(temporary, path);
      });
    } catch (error) {
      if (!NEEDS_IN_PLACE.includes(systemCode(error) ?? "")) throw error;
    }
  }
  await writeInPlace(path, content, precautions);
}
