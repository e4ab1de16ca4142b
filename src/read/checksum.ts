import { ToolError } from "../errors.ts";
import { createHasher } from "../platform/hash.ts";
import type { Call } from "../workspace/call.ts";
import { addressToRead, requireFile, withLocation } from "./location.ts";

const CHUNK_BYTES = 256 * 1024;

interface Checksum {
  path: string;
  md5: string;
  size: number;
  revision: string;
  notes: string[];
}

export async function checksum(input: string | undefined, call: Call): Promise<Checksum> {
  return withLocation(addressToRead(input, call), call, async (located) => {
    const { resource, original, suffix, notes } = requireFile(located, call);
    const { path, revision } = resource;
    const bytes = original ?? resource.bytes;
    if (suffix && input !== undefined) {
      throw new ToolError(
        "invalid_arguments",
        `md5_file hashes whole files. Pass ${call.workspace.roots.show(path)} alone.`,
      );
    }
    const hasher = createHasher("md5");
    const scratch = bytes.whole ? undefined : Buffer.allocUnsafeSlow(CHUNK_BYTES);
    let size = 0;
    while (true) {
      const chunk = bytes.read(size, CHUNK_BYTES, scratch);
      if (chunk.length === 0) break;
      hasher.update(chunk);
      size += chunk.length;
      await call.pace(size, bytes.size);
    }
    return { path, md5: hasher.digest("hex"), size, revision, notes };
  });
}
