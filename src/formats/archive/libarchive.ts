// Reads 7z and RAR archives, with libarchive. It takes the whole archive in memory, and goes through it in order.
import { ArchiveReader, libarchiveWasm } from "libarchive-wasm";
import { ToolError } from "../../errors.ts";
import { once, readAsset } from "../../platform/assets.ts";
import { type Job, passwordProtected, readAll } from "../job.ts";
import {
  type ArchiveEntry,
  memberName,
  requireUnpackable,
  type SequentialEntry,
  symlinkTarget,
} from "./archive-entry.ts";

type StoredEntry = NonNullable<ReturnType<ArchiveReader["nextEntry"]>>;

const MAX_EMPTY_BYTES = 32;
const ZIP_SEARCH_BYTES = 16_384;
const TYPES: Record<string, ArchiveEntry["type"]> = { File: "file", Directory: "folder", SymbolicLink: "link" };

const loadLibarchive = once(async () => {
  const wasmBinary = readAsset("node_modules/libarchive-wasm/dist/libarchive.wasm");
  // libarchive converts names to the locale's charset, which is ASCII, so "été" would be "*t*". This build has no way to
  // choose another: it never calls setlocale, and exports neither that nor archive_read_set_options.
  wasmBinary.write("UTF-8", wasmBinary.indexOf("ASCII\0"));
  return libarchiveWasm({ wasmBinary, printErr: () => {} });
});

function libarchiveError(cause: string, shown: string): Error {
  if (/encrypt/i.test(cause)) return passwordProtected(shown);
  if (!/unsupported|not support|support unavailable/i.test(cause)) return new Error(cause);
  return new ToolError("unsupported", `${shown} cannot be read (${cause.trim()}). Unpack it with another program.`);
}

/** libarchive would take a RAR whose last member is a stored zip for that zip. Padding moves it out of sight. */
function withoutZipEnding(archive: Buffer): Buffer {
  const endsLikeZip = archive.subarray(-ZIP_SEARCH_BYTES).includes("PK\x05\x06");
  return endsLikeZip ? Buffer.concat([archive, Buffer.alloc(ZIP_SEARCH_BYTES)]) : archive;
}

/** Calls `visit` for each entry, until it returns true. */
async function visitEntries(job: Job, visit: (entry: StoredEntry, position: number) => boolean): Promise<void> {
  const libarchive = await loadLibarchive();
  const { buffer, byteOffset, length } = withoutZipEnding(readAll(job.bytes));
  let reader: ArchiveReader | undefined;
  try {
    reader = new ArchiveReader(libarchive, new Int8Array(buffer, byteOffset, length));
    for (let position = 0, entry = reader.nextEntry(); entry; entry = reader.nextEntry()) {
      if (visit(entry, position++)) return;
    }
    // The end of the entries and a failure to read the next one look the same, but for this.
    const failure = libarchive.error_string(reader.archive);
    if (failure) throw new Error(failure);
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) throw error;
    throw libarchiveError((error as Error).message || "its headers cannot be read", job.shown);
  } finally {
    reader?.free();
  }
}

export async function libarchiveEntries(job: Job): Promise<SequentialEntry[]> {
  const entries: SequentialEntry[] = [];
  await visitEntries(job, (entry, position) => {
    const name = memberName(entry.getPathname());
    const linked = entry.getHardlinkTarget();
    const type = linked ? "link" : (TYPES[entry.getFiletype()] ?? "special");
    const target = type === "link" ? linked || symlinkTarget(name, entry.getSymlinkTarget()) : undefined;
    entries.push({ name, type, target, position, size: Number(entry.getSize()), encrypted: entry.isEncrypted() });
    return false;
  });
  // A 7z has its directory at its end, and libarchive takes one that has lost it for empty.
  if (entries.length === 0 && job.bytes.size > MAX_EMPTY_BYTES)
    throw new Error("its directory is missing, so it may have been cut short");
  return entries;
}

export async function libarchiveMember(job: Job, entry: SequentialEntry): Promise<Uint8Array> {
  const { name, size, position } = entry;
  requireUnpackable(entry, job.shown);
  let member: Int8Array | undefined;
  await visitEntries(job, ({ reader }, at) => {
    // Asking for one byte more makes libarchive reach the member's end, where it tests the checksum.
    if (at === position) member = reader.readData(size + 1);
    return at === position;
  });
  if (member?.length !== size) throw new Error(`${name} does not unpack to its stated size`);
  return new Uint8Array(member.buffer);
}
