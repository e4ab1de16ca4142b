// Keeps a move or a copy from taking an archive's members out from under the rules that protect them.
import { join } from "node:path";
import { lstatIfPresent } from "../files/lookup.ts";
import { ARCHIVE_NAME } from "../formats/signatures.ts";
import { type FileChange, isMove } from "../history/change.ts";
import { isArchiveFile } from "../search/file-kinds.ts";
import type { Call } from "../workspace/call.ts";
import { filesMovedWith } from "../workspace/paths/folder-move.ts";

export async function checkIfArchive(from: string, to: string, call: Call): Promise<void> {
  if (!lstatIfPresent(from)?.isFile() || !isArchiveFile(from)) return;
  await (await import("../formats/archive/protected-members.ts")).checkMembersStayProtected(from, to, call);
}

/** To open every file of a folder would slow its move, so there an archive is known by its name. */
export async function checkMovedArchives(files: FileChange[], call: Call): Promise<void> {
  for (const { oldPath, path, before } of files.filter(isMove)) {
    const looksInside = before.type === "folder" && call.workspace.roots.policy.hasPatterns;
    const inside = (looksInside && (await filesMovedWith(oldPath, call.pace, Number.POSITIVE_INFINITY))) || [];
    for (const name of ["", ...[...inside].filter((each) => ARCHIVE_NAME.test(each))])
      await checkIfArchive(join(oldPath, name), join(path, name), call);
  }
}
