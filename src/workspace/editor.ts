// The files whose latest text is in an editor's buffer, and not on the disk. Whatever is about to read, search or change
// files first has the editor save those that it could see.
import { ToolError } from "../errors.ts";
import { orNothing, realPath } from "../files/lookup.ts";
import { withinAny } from "../files/paths.ts";
import { listed } from "../text/wording.ts";
import type { Call } from "./call.ts";
import type { Roots } from "./paths/roots.ts";

/** Asks the editor to save these files, and returns those that it has saved. It fails only if the call is cancelled. */
export type Save = (paths: string[], signal: AbortSignal) => Promise<string[]>;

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

/** Has the editor save the files that `couldSee` picks. Those that stay unsaved go into the call's trace. */
export async function saveFirst(
  { workspace, signal, trace }: Call,
  couldSee = (_path: string): boolean => true,
): Promise<void> {
  const { unsaved, roots } = workspace;
  const isOpen = (path: string): boolean => roots.canRead(path) && !roots.denies(path, false);
  const wanted = [...(unsaved?.names ?? [])].filter(
    ([path]) => !trace.unsaved.has(path) && isOpen(path) && couldSee(path),
  );
  if (!unsaved || wanted.length === 0) return;
  const names = wanted.map(([, name]) => name);
  const saved = namesByRealPath(await unsaved.save(names, signal), roots);
  for (const [path] of wanted) {
    // If the editor has sent a newer list meanwhile, that one stays as it is.
    if (saved.has(path)) unsaved.names.delete(path);
    else if (workspace.unsaved?.names.has(path)) trace.unsaved.add(path);
  }
}

function inWords(paths: string[], roots: Roots): string {
  const shown = paths.map((path) => roots.show(path));
  return `The editor has unsaved changes to ${listed(shown, 10)}`;
}

/** Refuses a change to these files or folders if the editor does not save what it holds of them. */
export async function requireSaved(paths: string[], call: Call): Promise<void> {
  if (!call.workspace.unsaved) return;
  const isChanged = withinAny(new Set(paths));
  await saveFirst(call, isChanged);
  const unsaved = [...call.trace.unsaved].filter(isChanged);
  if (unsaved.length === 0) return;
  const message = `${inWords(unsaved, call.workspace.roots)}. Nothing was written. Ask the user to save or discard them, and try again.`;
  throw new ToolError("unsaved", message, { path: unsaved[0], paths: unsaved });
}

export function notesOnUnsaved(paths: Set<string>, roots: Roots): string[] {
  return paths.size > 0 ? [`${inWords([...paths], roots)}, which this call did not see.`] : [];
}
