// What the commands of the history have in common: they find the project, open it, and say what went wrong.
import { dirname } from "node:path";
import { toToolError, UsageError } from "../errors.ts";
import { isTooWideForRoot, realPath, tryStat } from "../files/lookup.ts";
import { absolutePath } from "../files/paths.ts";
import { rootsWithHistory } from "../history/history.ts";
import { withNotices } from "../tools/core/runner.ts";
import { backgroundCall, type Call } from "../workspace/call.ts";
import { headOf, workTreeOf } from "../workspace/paths/git.ts";
import type { Settings } from "../workspace/settings.ts";
import type { CommandLine } from "./options.ts";
import { openWorkspace, settingsWithRoots, stateFoldersFrom } from "./startup.ts";
import { ProgressLine, tell } from "./terminal.ts";

export const COPYING = "Copying the project's files";
/** For a command that a person runs, and that shows no contents. The rules that keep files from agents do not apply, but `--deny` does. */
export const FOR_A_PERSON: Partial<Settings> = { allowPath: ["*"] };

/** The nearest folder that has a history, from `start` up to its work tree's top and short of the home folder. */
function nearestProject(start: string, historyFolder: string): string | undefined {
  const folders: string[] = [];
  const top = workTreeOf(start)?.top;
  for (let folder = start; !isTooWideForRoot(folder) && !(top && folders.includes(top)); folder = dirname(folder))
    folders.push(folder);
  const known = folders.length > 1 ? rootsWithHistory(historyFolder) : [];
  return folders.find((folder) => known.includes(folder));
}

/** The project that a host is to work on, seen from a folder in it. Without a history, that is the work tree's top. */
export function projectAround(line: CommandLine, workingDirectory: string): string {
  const { historyFolder } = stateFoldersFrom(line.flags.get("state-dir")?.at(-1), workingDirectory);
  const start = realPath(workingDirectory);
  // A sandbox may have left an empty `.git` in a folder above.
  const top = headOf(start) && workTreeOf(start)?.top;
  return nearestProject(start, historyFolder) ?? (top && !isTooWideForRoot(top) ? top : start);
}

/** A named root may be gone, since an undo can bring it back. */
export function projectSettings(
  line: CommandLine,
  workingDirectory: string,
  start: string = workingDirectory,
): Settings {
  const { historyFolder } = stateFoldersFrom(line.flags.get("state-dir")?.at(-1), workingDirectory);
  const named = (line.flags.get("root") ?? []).map((path) => realPath(absolutePath(path, workingDirectory)));
  const [first = nearestProject(realPath(start), historyFolder) ?? realPath(start), ...others] = named;
  if (tryStat(first)?.isDirectory() === false)
    throw new UsageError(`${first} is not a folder. Name a project's folder.`);
  return { ...settingsWithRoots(line, [first, ...others], workingDirectory), singleCall: true };
}

export interface ProjectCall extends Call {
  /** Prints notes, and what the history has to say of itself. */
  tellNotes(notes?: string[]): Promise<void>;
}

/** Runs `work`, and returns the exit status: 1 if it fails. `doing` names it in a line of progress. */
export async function inProject(
  settings: Settings,
  { tool, session, doing }: { tool: string; session?: string; doing: string },
  work: (call: ProjectCall) => Promise<void>,
): Promise<number> {
  await using workspace = openWorkspace(settings);
  const progress = new ProgressLine(doing);
  const call = backgroundCall(tool, workspace, { session, progress: progress.report });
  const notices = (): string[] => workspace.history.takeNotices(call.session);
  const tellNotes = async (notes: string[] = []): Promise<void> => {
    await progress.clear();
    for (const note of [...notes, ...notices()]) tell(`Note: ${note}`);
    await progress.clear();
  };
  try {
    await work({ ...call, tellNotes });
    return 0;
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const { code, message } = withNotices(toToolError(error), notices);
    await progress.clear();
    tell(`${code}: ${message}`);
    return 1;
  } finally {
    await tellNotes();
  }
}

export function refuseReadOnly(command: string, { readOnly }: Settings): void {
  if (readOnly) throw new UsageError(`${command} changes things, so drop --read-only.`);
}

/** For a command that copies the project. */
export function requireProjectFolder({ roots: [root] }: Settings): void {
  if (isTooWideForRoot(root))
    throw new UsageError(
      `${root} is never copied into the history. Go to a project's folder, or name one with --root.`,
    );
  if (!tryStat(root)) throw new UsageError(`${root} is not a folder. Name one that exists.`);
}
