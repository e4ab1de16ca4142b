// What a change is checked for once all of it is staged. A check refuses it, or gives a note.

import { join } from "node:path";
import { hasSyntaxCheck } from "../code/languages.ts";
import type { SyntaxErrorReport } from "../code/syntax/added-error.ts";
import { ToolError, toToolError } from "../errors.ts";
import { bytesOf, isInPackage, otherNamesOf } from "../files/entry.ts";
import { filesInFolder, lstatIfPresent } from "../files/lookup.ts";
import { ARCHIVE_NAME } from "../formats/signatures.ts";
import { changesContent, type FileChange, isMove } from "../history/change.ts";
import { LIMITS } from "../limits.ts";
import { isArchiveFile } from "../search/file-kinds.ts";
import { codecFor } from "../text/encoding.ts";
import { counted, listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { NewNames } from "../workspace/paths/new-names.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { ChangeOptions, StagedFile } from "./stage.ts";

const MAX_NAMED = 5;

/** Gives the files with their further notes, and the notes on the change as a whole. */
export async function checkStaged(
  staged: StagedFile[],
  { undo, validate_syntax: refuse = false, maxSyntaxChecks }: ChangeOptions,
  call: Call,
): Promise<{ files: StagedFile[]; notes: string[] }> {
  const { roots } = call.workspace;
  await checkMovedArchives(staged, call);
  const leaving = staged.filter(({ oldPath, path, after }) => oldPath !== path || after.type === "absent");
  const names = new NewNames(roots, new Set(leaving.map(({ oldPath }) => oldPath)));
  const code = refuse
    ? staged
    : staged.filter(({ path, before }) => hasSyntaxCheck(path) && !(undo && before.type === "absent"));
  const checked = new Set(code.slice(0, refuse ? undefined : maxSyntaxChecks));
  const files: StagedFile[] = [];
  for (const file of staged) {
    // An undo only brings back names that were there before.
    const isNewName = !undo && (file.before.type === "absent" || file.oldPath !== file.path);
    const notes = [...file.notes, ...(isNewName ? names.notesOn(file.path) : [])];
    if (checked.has(file)) notes.push(...(await syntaxNotes(file, refuse, call)));
    await call.pace(files.push({ ...file, notes }), staged.length);
  }
  const unchecked = `Only the first ${counted(checked.size, "file")} had a syntax check. validate_syntax checks all.`;
  return {
    files,
    notes: [...(checked.size < code.length && !undo ? [unchecked] : []), ...notesOnHardLinks(files, roots)],
  };
}

/** A note if the change adds a syntax error. With `refuse`, it throws if the error is certain. */
async function syntaxNotes(change: StagedFile, refuse: boolean, call: Call): Promise<string[]> {
  const { path, how } = change;
  const [before, after] = [bytesOf(change.before), bytesOf(change.after)];
  if (!after || how === undefined || before?.equals(after)) return [];
  if (!hasSyntaxCheck(path) || after.length > LIMITS.syntax_check_bytes) {
    return refuse ? ["The syntax was not checked: that needs a known language, of up to 1 MiB."] : [];
  }
  const codec = change.codec ?? codecFor(after);
  const text = (bytes: Buffer): string => codec.decode(bytes).replace(/^\ufeff/, "");
  const { addedSyntaxError } = await import("../code/queries.ts");
  let found: SyntaxErrorReport | undefined;
  try {
    found = await addedSyntaxError(path, before && text(before), text(after), call);
  } catch (error) {
    // The check is advice, unless the caller has made it a condition.
    if (refuse || call.signal.aborted) throw toToolError(error).about(path);
    return [`The syntax was not checked: ${toToolError(error).message}`];
  }
  if (!found) return [];
  const { line, column, message, isCertain } = found;
  const where = `a syntax error at line ${line}, column ${column} (${message})`;
  if (!isCertain) return [`This may add ${where}, or valid syntax that the grammar lacks.`];
  if (!refuse) return [`This adds ${where}.`];
  const shown = call.workspace.roots.show(path);
  const next = "Mend the new text, or omit validate_syntax to write it as it is.";
  const refusal = `This would give ${shown} ${where}. Nothing was written. ${next}`;
  throw new ToolError("syntax_error", refusal, { path, line, column });
}

/** Keeps a move or a copy from taking an archive's members out from under the rules that protect them. */
export async function checkIfArchive(from: string, to: string, call: Call): Promise<void> {
  if (!lstatIfPresent(from)?.isFile() || !isArchiveFile(from)) return;
  await (await import("../formats/archive/protected-members.ts")).checkMembersStayProtected(from, to, call);
}

/** To open every file of a folder would slow its move, so there an archive is known by its name. */
async function checkMovedArchives(files: FileChange[], call: Call): Promise<void> {
  for (const { oldPath, path, before } of files.filter(isMove)) {
    const looksInside = before.type === "folder" && call.workspace.roots.policy.hasPatterns;
    const inside = (looksInside && (await filesInFolder(oldPath, call.pace))) || [];
    for (const name of ["", ...inside.filter((each) => ARCHIVE_NAME.test(each))])
      await checkIfArchive(join(oldPath, name), join(path, name), call);
  }
}

function notesOnHardLinks(files: FileChange[], roots: Roots): string[] {
  const [shared, unlinked]: [string[], string[]] = [[], []];
  for (const file of files) {
    const { oldPath, path, before, after } = file;
    const others = otherNamesOf(before);
    if (others < 1 || file.leavesLinks || after.type !== "file" || !changesContent(file)) continue;
    if (isInPackage(oldPath, path)) unlinked.push(roots.show(path));
    else shared.push(`${roots.show(path)} has ${counted(others, "other name")}`);
  }
  const notes = [];
  if (shared.length > 0) notes.push(`Hard links change too: ${listed(shared, MAX_NAMED)}.`);
  if (unlinked.length > 0)
    notes.push(`Unlinked from the package store, which stays as it is: ${listed(unlinked, MAX_NAMED)}.`);
  return notes;
}
