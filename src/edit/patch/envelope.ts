// Parses the `*** Begin Patch` format, which OpenAI's models write.

import { ToolError } from "../../errors.ts";
import type { FilePatch, Hunk, Patch } from "./file-patch.ts";
import { asMarker, type IsContext, type PatchReader, REPLACE } from "./patch-reader.ts";

export const BEGIN = "*** Begin Patch";
const END = "*** End Patch";
const END_OF_FILE = "*** End of File";
const FILE_MARKER = /^\*\*\* (Add|Update|Delete) File:\s*(\S.*)$/;
const MOVE_MARKER = /^\*\*\* Move to:\s*(.*)$/;

/** Says whether a file has this text. Only that tells an indented marker from a context line that quotes one. */
export type FileHolds = (path: string, text: string) => boolean;

const isEnd = (line: string | undefined): boolean => asMarker(line) === END;

function skipBlankLines(reader: PatchReader): void {
  const blanks = reader.distanceTo((line) => line !== "") ?? 0;
  if (reader.peek(blanks)?.trimStart().startsWith("*** ")) reader.skip(blanks);
}

function atMarker(reader: PatchReader, isContext: IsContext): boolean {
  if (reader.peek()?.startsWith("*** ")) return reader.peekReference()?.kind !== "copy";
  const marker = asMarker(reader.peek());
  if (marker !== END) return (marker === END_OF_FILE || FILE_MARKER.test(marker)) && !isContext(marker);
  return reader.distanceTo(isEnd, 1) === undefined;
}

/** Whether a hunk would go at the end of the file, though it may be meant as the new lines of the `*** Replace:` above it. */
function isCutOffReplacement({ lines, anchors, expectedAt, atEndOfFile, target }: Hunk, above?: Hunk): boolean {
  const hasPlace = anchors.length > 0 || expectedAt !== undefined || atEndOfFile || target;
  if (hasPlace || !above?.target || above.lines.length > 0) return false;
  return lines.every(({ sign, source }) => sign === "+" && !source);
}

async function readEnvelopeHunks(reader: PatchReader, isContext: IsContext): Promise<Hunk[]> {
  const hunks: Hunk[] = [];
  skipBlankLines(reader);
  const atReplacement = (): boolean => reader.peekReference()?.kind === "replace";
  while (reader.peek() !== undefined && (atReplacement() || !atMarker(reader, isContext))) {
    if (hunks.length > 0 && !atReplacement() && !reader.peek()?.startsWith("@@")) {
      throw reader.malformed(
        hunks.at(-1)?.target
          ? `Only + lines follow "${REPLACE}". Start another hunk with @@.`
          : "Each line of a hunk starts with a space, - or +.",
      );
    }
    if (reader.isPaceDue) await reader.pace();
    const hunk = atReplacement()
      ? await reader.readReplacement(hunks.length + 1)
      : await reader.readHunk(hunks.length + 1, () => atMarker(reader, isContext));
    if (hunk) hunks.push(hunk);
    if (asMarker(reader.peek()).startsWith(END_OF_FILE)) {
      reader.skip();
      if (hunk) hunk.atEndOfFile = true;
    }
    if (hunk && isCutOffReplacement(hunk, hunks.at(-2))) {
      throw reader.malformed(
        `Put the new lines right after "${REPLACE}", with no @@. If they go at the end of the file, follow them with "${END_OF_FILE}".`,
      );
    }
    skipBlankLines(reader);
  }
  return hunks;
}

async function readEnvelopeSection(reader: PatchReader, fileHolds: FileHolds): Promise<FilePatch> {
  if (reader.isPaceDue) await reader.pace();
  const [, verb, path = ""] = FILE_MARKER.exec(asMarker(reader.peek())) ?? [];
  const isContext = (marker: string): boolean => verb === "Update" && fileHolds(path, marker);
  reader.startFile((marker) => verb === "Delete" || isContext(marker));
  if (!path)
    throw reader.malformed(
      `Expected "*** Add File: PATH", "*** Update File: PATH", "*** Delete File: PATH" or "${END}".`,
    );
  reader.skip();
  const [move, destination] = (verb === "Update" && MOVE_MARKER.exec(asMarker(reader.peek()))) || [];
  const moves = move !== undefined && (reader.peek()?.startsWith("*") || !isContext(move));
  if (moves) reader.skip();
  const hunks = await readEnvelopeHunks(reader, isContext);
  if (verb !== "Update" && hunks.some(({ target }) => target))
    throw reader.malformed(`"${REPLACE}" belongs under "*** Update File:".`);
  if (verb === "Update" && hunks.length === 0 && !(moves && destination))
    throw reader.malformed("An update needs a hunk or a move.");
  const action = verb === "Add" ? "add" : verb === "Delete" ? "delete" : "update";
  return { action, path, destination: moves ? destination : undefined, hunks };
}

/** A file may quote a marker, so it is written as given. But if it was to be the copy of what is deleted, that is lost. */
function notesOnAddedMarker(line: number | undefined, sections: FilePatch[]): string[] {
  if (line === undefined) return [];
  const slip = `Line ${line} of the patch has a + before a marker, which makes it text.`;
  if (!sections.some(({ hunks }) => hunks.some(({ target }) => target)))
    return [`${slip} It was written as given; if that was a slip, undo the patch and send it without the +.`];
  const message = `${slip} Remove the +. If that text is meant, write it in a patch with no "${REPLACE}".`;
  throw new ToolError("invalid_arguments", message, { line });
}

export async function parseEnvelope(reader: PatchReader, fileHolds: FileHolds): Promise<Patch> {
  const sections: FilePatch[] = [];
  while (reader.peek() !== undefined) {
    if (asMarker(reader.peek()) === BEGIN) {
      reader.dedent(reader.distanceTo(isEnd) ?? 0);
      reader.skip();
      skipBlankLines(reader);
      while (!isEnd(reader.peek())) sections.push(await readEnvelopeSection(reader, fileHolds));
    } else if (sections.length > 0 && /^(\s*\*\*\* \w+ File|@@|[-+])/.test(reader.peek() ?? ""))
      throw reader.malformed(`This comes after "${END}".`);
    reader.skip();
  }
  return { sections, notes: notesOnAddedMarker(reader.lineWithAddedMarker, sections) };
}
