import type { PatchReader } from "./reader.ts";
import type { FilePatch, Hunk } from "./types.ts";

export const BEGIN = "*** Begin Patch";
const END = "*** End Patch";

function skipBlankLines(reader: PatchReader): void {
  while (reader.peek() === "" && reader.peek(1)?.match(/^(\*\*\* |$)/)) reader.skip();
}

function readHunks(reader: PatchReader): Hunk[] {
  const hunks: Hunk[] = [];
  skipBlankLines(reader);
  while (reader.peek() !== undefined && !reader.peek()?.startsWith("*** ")) {
    if (hunks.length > 0 && !reader.peek()?.startsWith("@@")) {
      throw reader.malformed("Each line of a hunk starts with a space, - or +.");
    }
    const hunk = reader.hunk(hunks.length + 1, () => false);
    if (reader.take("*** End of File") !== undefined) hunk.atEndOfFile = true;
    hunks.push(hunk);
    skipBlankLines(reader);
  }
  return hunks;
}

function readSection(reader: PatchReader): FilePatch {
  reader.startFile();
  const [, verb, path] = /^\*\*\* (Add|Update|Delete) File: *(\S.*)$/.exec(reader.peek()?.trimEnd() ?? "") ?? [];
  if (!path)
    throw reader.malformed(
      `Expected "*** Add File: PATH", "*** Update File: PATH", "*** Delete File: PATH" or "${END}".`,
    );
  reader.skip();
  const destination = verb === "Update" ? reader.take("*** Move to:")?.trim() : undefined;
  const hunks = readHunks(reader);
  if (verb === "Update" && hunks.length === 0 && !destination)
    throw reader.malformed("An update needs a hunk or a move.");
  return { action: verb === "Add" ? "add" : verb === "Delete" ? "delete" : "update", path, destination, hunks };
}

/** The reader stands at the line that begins the envelope. */
export function parseEnvelope(reader: PatchReader): FilePatch[] {
  const sections: FilePatch[] = [];
  while (reader.peek() !== undefined) {
    if (reader.peek()?.trim() === BEGIN) {
      reader.skip();
      skipBlankLines(reader);
      while (reader.peek()?.trim() !== END) sections.push(readSection(reader));
    } else if (/^(\*\*\* \w+ File|@@|[-+])/.test(reader.peek() ?? ""))
      throw reader.malformed(`This comes after "${END}".`);
    reader.skip();
  }
  return sections;
}
