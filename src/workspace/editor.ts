// The files whose latest text is in an editor's buffer, and not on the disk. Whatever is about to read, search or change
// files first has the editor save those that it could see.
import type { Stats } from "node:fs";
import { ToolError } from "../errors.ts";
import { orNothing, realPath, tryStat } from "../files/lookup.ts";
import { withinAny } from "../files/paths.ts";
import { listed } from "../text/wording.ts";
import type { Call } from "./call.ts";
import type { Roots } from "./paths/roots.ts";
import type { Workspace } from "./workspace.ts";

/** Asks the editor to save these files, and returns those that it has saved. It fails only if the call is cancelled. */
export type Save = (paths: string[], signal: AbortSignal) => Promise<string[]>;

/** A file that the editor lists again after this many saves counts as unsaved. */
const MAX_ROUNDS = 3;

/** What an editor last said of its buffers. */
export class UnsavedFiles {
  /** The editor's own name for each file, by its real path. It knows its buffers by those names. */
  readonly names: Map<string, string>;

  constructor(
    paths: string[],
    roots: Roots,
    readonly save: Save,
  ) {
    this.names = namesByRealPath(paths, roots);
  }
}

/** A buffer that is no local file, such as a terminal's, is left out. */
function namesByRealPath(paths: string[], roots: Roots): Map<string, string> {
  const entryOf = (path: string): [string, string][] => [[realPath(roots.absolute(path)), roots.absolute(path)]];
  return new Map(paths.flatMap((path) => (path && orNothing(() => entryOf(path))) || []));
}

/** The real path and the editor's name of each unsaved file that tools may reach, and that `picks` picks. */
function unsavedAmong({ unsaved, roots }: Workspace, picks: (path: string) => boolean): [string, string][] {
  return [...(unsaved?.names ?? [])].filter(
    ([path]) => roots.canRead(path) && !roots.denies(path, false) && picks(path),
  );
}

/** Has the editor save the files that `couldSee` picks. Those that stay unsaved go into the call's trace. */
export async function saveFirst(call: Call, couldSee = (_path: string): boolean => true): Promise<void> {
  const { workspace, signal, trace } = call;
  // The editor may send a newer list while it saves, which is then asked about in its turn.
  for (let round = 1; workspace.unsaved; round++) {
    const { names, save } = workspace.unsaved;
    const wanted = unsavedAmong(workspace, (path) => !trace.unsaved.has(path) && couldSee(path));
    if (wanted.length === 0) return;
    const toSave = wanted.map(([, name]) => name);
    const answer = round > MAX_ROUNDS ? [] : await save(toSave, signal);
    const saved = namesByRealPath(answer, workspace.roots);
    for (const [path] of wanted) {
      if (saved.has(path)) names.delete(path);
      else if (workspace.unsaved.names.has(path)) trace.unsaved.add(path);
    }
  }
}

function inWords(paths: string[], roots: Roots): string {
  const shown = paths.map((path) => roots.show(path));
  return `The editor has unsaved changes to ${listed(shown, 10)}`;
}

/** Returns a test of whether a change to these files and folders reaches a file, if only by a hard link. */
function reachOf(paths: string[]): (path: string) => boolean {
  const isUnderOne = withinAny(new Set(paths));
  return (path) => {
    const file = tryStat(path);
    const isSameFile = (other?: Stats): boolean => other?.ino === file?.ino && other?.dev === file?.dev;
    return isUnderOne(path) || (!!file && file.nlink > 1 && paths.some((each) => isSameFile(tryStat(each))));
  };
}

export async function saveBeforeChanging(paths: string[], call: Call): Promise<void> {
  if (call.workspace.unsaved) await saveFirst(call, reachOf(paths));
  requireSaved(paths, call);
}

/** Refuses a change to these files or folders while the editor has unsaved changes there. */
export function requireSaved(paths: string[], { workspace }: Call): void {
  const unsaved = workspace.unsaved?.names.size ? unsavedAmong(workspace, reachOf(paths)).map(([path]) => path) : [];
  if (unsaved.length === 0) return;
  const message = `${inWords(unsaved, workspace.roots)}. Nothing was written. Ask the user to save or discard them, and try again.`;
  throw new ToolError("unsaved", message, { path: unsaved[0], paths: unsaved });
}

export function notesOnUnsaved(paths: Set<string>, roots: Roots): string[] {
  return paths.size > 0 ? [`${inWords([...paths], roots)}. This call had only what is on the disk.`] : [];
}
