// What the tools that change files have in common: their arguments, their result, and the fields of it that a program gets.

import * as v from "valibot";
import { type Committed, type CommittedFile, commit } from "../../commit/commit.ts";
import type { Stage } from "../../commit/stage.ts";
import { type Diff, NO_DIFF } from "../../edit/diff.ts";
import { ToolError } from "../../errors.ts";
import { revisionOf } from "../../files/entry.ts";
import { actionOf, changesAnything, diffsOf, withoutIncidentalFolders } from "../../history/change.ts";
import type { LineRange } from "../../text/ranges.ts";
import { quoted } from "../../text/wording.ts";
import { isSelector, parseAddress } from "../../workspace/address.ts";
import { type Call, paceWithoutCancel } from "../../workspace/call.ts";
import { boolean, token } from "./schema.ts";
import type { ToolCall } from "./tool.ts";

export interface ChangedFile {
  change: CommittedFile;
  diff: Diff;
  /** The lines that an edit by line number now covers. */
  numbered?: LineRange[];
  /** Set if its lines are shown without marks, whatever style is in force. */
  style?: "plain";
}

export interface ChangeResult extends Omit<Committed, "files"> {
  files: ChangedFile[];
}

export interface FileReport {
  path: string;
  /** Null once the file is gone, and for a folder or symlink. */
  revision: string | null;
  changed: boolean;
  action: "created" | "changed" | "moved" | "deleted";
  moved_from?: string;
  dry_run?: true;
  diff: string;
  diff_truncated: boolean;
  /** On the result of a tool that changes one file. */
  step?: number;
  notes: string[];
}

export interface FilesReport {
  files: FileReport[];
  /** Missing if nothing was written. */
  step?: number;
  notes: string[];
}

/** Each file's notes are among those of the whole, under its name unless the tool changes only one file. */
export async function changeResultOf(
  committed: Committed,
  call: ToolCall,
  { isOneFile, hasDiffs }: { isOneFile?: boolean; hasDiffs?: boolean } = {},
): Promise<ChangeResult> {
  const { roots } = call.workspace;
  const changes = withoutIncidentalFolders(committed.files);
  // A model knows what it wrote, and a diff of a large change takes a while.
  const isDiffRead =
    call.reader !== "model" || call.isReported || committed.isDryRun || changes.some(({ rebased }) => rebased);
  const diffs = (hasDiffs ?? isDiffRead) ? await diffsOf(changes, call.budget, roots, paceWithoutCancel(call)) : [];
  const fileNotes = changes.flatMap((file) =>
    file.notes.map((note) => (isOneFile ? note : `${roots.show(file.path)}: ${note}`)),
  );
  return {
    ...committed,
    files: changes.map((change, index) => ({ change, diff: diffs[index] ?? NO_DIFF })),
    notes: [...fileNotes, ...committed.notes],
  };
}

/** Commits the stage of a tool that changes one file. */
export async function commitFile(stage: Stage, call: ToolCall): Promise<ChangeResult> {
  return changeResultOf(await commit(stage), call, { isOneFile: true });
}

export function reportOfFile({ change, diff }: ChangedFile, isDryRun: boolean): FileReport {
  const { oldPath, path, after, notes } = change;
  const action = actionOf(change);
  return {
    path,
    revision: revisionOf(after),
    changed: changesAnything(change),
    action,
    moved_from: action === "moved" ? oldPath : undefined,
    dry_run: isDryRun || undefined,
    diff: diff.diff,
    diff_truncated: diff.diff_truncated,
    notes,
  };
}

export function reportFile({ files, step, isDryRun, notes }: ChangeResult): FileReport {
  return { ...reportOfFile(files[0] as ChangedFile, isDryRun), step, notes };
}

export function reportFiles({ files, step, isDryRun, notes }: ChangeResult): FilesReport {
  return { files: files.map((file) => reportOfFile(file, isDryRun)), step, notes };
}

/** Each `filewright call` is a new session, which has no steps of its own. */
export function defaultWho({ workspace }: Call): "me" | "agents" {
  return workspace.settings.singleCall ? "agents" : "me";
}

export const dryRunArgument = v.optional(boolean(), false);
export const changeArguments = { revision: v.optional(token()), dry_run: dryRunArgument };
export const validateArgument = v.optional(boolean("Refuse new syntax errors"), false);

/** Files whose suffix may name a member or a table, and not only lines. */
const CONTAINER = /\.(zip|jar|tar|tgz|gz|sqlite3?|db3?)$/i;

/** The real path that a change to `input` goes to. With `entry`, a symlink there is itself the thing to change. */
export function pathToChange(
  input: string,
  { workspace: { roots }, session }: Call,
  options?: { entry: boolean },
): string {
  let path: string;
  try {
    path = roots.forWriting(input, session, options);
  } catch (error) {
    throw roots.errorAbout(input, error);
  }
  const { path: file, type, suffix, regex } = parseAddress(input, roots);
  if (type === "file" && suffix && (isSelector(suffix) || regex || CONTAINER.test(file))) {
    throw new ToolError(
      "invalid_arguments",
      `Selectors such as ${quoted(suffix)} are for reading. To change ${roots.show(file)}, name it alone.`,
      { path: roots.absolute(file) },
    );
  }
  return path;
}
