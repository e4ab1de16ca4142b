import { linesShiftedBy, linesThatMayDiffer } from "../edit/moved-lines.ts";
import { UTF8 } from "../text/encoding.ts";
import { bytesOf, identityOf, revisionOf } from "./entry.ts";
import { changesContent, changesMode, removeFolders } from "./perform.ts";
import type { Change } from "./stage.ts";
import type { Workspace } from "./workspace.ts";

function recordUndo(change: Change, madeFolders: string[], { history }: Workspace): void {
  const { path, before, after, how } = change;
  if (how === "undone") {
    removeFolders(history.lastStep(path)?.madeFolders ?? []);
    history.popStep(path);
  } else if (before.type === "file" && !before.bytes) history.forgetSteps(path);
  else history.pushStep(path, { before, after: identityOf(after), changedMode: changesMode(change), madeFolders });
}

/** Brings the session and the history up to date with a change that has been made. */
export function record(change: Change, madeFolders: string[], workspace: Workspace): void {
  const { origin, path, before, after, how, codec = UTF8 } = change;
  const { session, history } = workspace;
  if (origin !== path) workspace.moved(origin, path);
  // A move alone tells the caller nothing of the content.
  if (how === undefined) return;
  if (changesContent(change)) recordUndo(change, madeFolders, workspace);
  if (after.type !== "file") {
    history.forgetReads(path);
    return session.forget(path);
  }
  session.lastFile = { path, inner: "" };
  if (after.bytes) history.hold(path, after.revision, after.bytes);
  const old = bytesOf(before);
  if (how === "written" || !old || !after.bytes) return session.knowsWhole(path, after.revision);
  const known = session.knowledgeOf(path)?.revision;
  session.edited(path, after.revision);
  // A revision from a search or an error says nothing of where the lines that were read have gone.
  if (known && known !== revisionOf(before))
    session.doubt(path, linesThatMayDiffer(history.contentOf(path, known), old, codec));
  const { splices } = change;
  session.doubt(path, splices ? linesShiftedBy(splices, old, codec) : linesThatMayDiffer(old, after.bytes, codec));
}
