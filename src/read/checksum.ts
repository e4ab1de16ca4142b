import { ToolError } from "../errors.ts";
import { createHasher } from "../platform/hash.ts";
import type { Call } from "../workspace/call.ts";
import { notAFileError, withLocation } from "./location.ts";

const CHUNK_BYTES = 256 * 1024;

export interface Checksum {
  path: string;
  md5: string;
  size: number;
  revision: string;
  notes: string[];
}

export function checksum(input: string | undefined, call: Call): Promise<Checksum> {
  return withLocation(input, call, async (located) => {
    if ("folder" in located) throw notAFileError(located, call);
    const { resource, suffix, notes } = located;
    const { path, revision } = resource;
    const bytes = located.original ?? resource.bytes;
    if (suffix && input !== undefined) {
      throw new ToolError(
        "invalid_arguments",
        `md5_file hashes whole files. Pass ${call.workspace.roots.show(path)} alone.`,
      );
    }
    const hasher = createHasher("md5");
    const scratch = bytes.whole ? undefined : Buffer.allocUnsafeSlow(CHUNK_BYTES);
    let size = 0;
    for (
      let chunk = bytes.read(0, CHUNK_BYTES, scratch);
      chunk.length > 0;
      chunk = bytes.read(size, CHUNK_BYTES, scratch)
    ) {
      hasher.update(chunk);
      size += chunk.length;
      await call.pace(size, bytes.size);
    }
    return { path, md5: hasher.digest("hex"), size, revision, notes };
  });
}
