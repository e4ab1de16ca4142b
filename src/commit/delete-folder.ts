// Deletes a folder with all that it holds, as one change. It needs no reads, because the history keeps every file.
import { join } from "node:path";
import { ToolError } from "../errors.ts";
import { ABSENT } from "../files/entry.ts";
import { foldersFrom, tryStat } from "../files/lookup.ts";
import { LIMITS } from "../limits.ts";
import type { Call } from "../workspace/call.ts";
import { saveBeforeChanging } from "../workspace/editor.ts";
import { refusal } from "../workspace/paths/policy.ts";
import { beginChange, type Committed, commit } from "./commit.ts";
import type { ChangeOptions } from "./stage.ts";

/** The error for a protected path names nothing that is in the folder. */
async function entriesToDelete(top: string, call: Call): Promise<{ files: string[]; folders: string[] }> {
  const { roots } = call.workspace;
  const found: { files: string[]; folders: string[] } = { files: [], folders: [] };
  for (const [folder, entries] of foldersFrom(top, () => true)) {
    found.folders.push(folder);
    for (const entry of entries) {
      const path = join(folder, entry.name);
      const rule = roots.policy.ruleAgainst("write", path, { session: call.session });
      if (rule) throw refusal(`${roots.show(top)} was not deleted: it holds a path which`, rule).about(top);
      if (!entry.isDirectory()) found.files.push(path);
    }
    if (found.files.length + found.folders.length > LIMITS.deleted_files) {
      const message = `${roots.show(top)} holds over ${LIMITS.deleted_files} files, more than one step keeps. Delete its folders one by one.`;
      throw new ToolError("too_large", message, { path: top });
    }
    await call.pace(0, 1);
  }
  return found;
}

/** The folder itself is the last of the files in the result. */
export async function deleteFolder(top: string, options: ChangeOptions, call: Call): Promise<Committed> {
  await saveBeforeChanging([top], call);
  const { files, folders } = await entriesToDelete(top, call);
  const forgotten = await call.workspace.history.use((project) => files.find(project.forgottenTest()));
  if (forgotten) {
    const message = `The user has had the history forget ${call.workspace.roots.show(forgotten)}, so this could not be undone. Nothing was deleted.`;
    throw new ToolError("too_large", message, { path: top });
  }
  using stage = await beginChange([...files, ...folders], options, call);
  let room: number = LIMITS.replaced_bytes;
  for (const [index, path] of files.entries()) {
    room -= tryStat(path)?.size ?? 0;
    stage.read(path, room < 0);
    stage.put(path, ABSENT, { how: "written", withoutRead: true, ignoresReadOnly: true });
    await call.pace(index, files.length);
  }
  await stage.deleteIfEmpty(folders, "written");
  if (stage.read(top).type === "absent") return await commit(stage);
  const message = `${call.workspace.roots.show(top)} has changed meanwhile, or holds a name that is not UTF-8. Nothing was deleted.`;
  throw new ToolError("stale_revision", message, { path: top });
}
