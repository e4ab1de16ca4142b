// `filewright recover`: lists the roots' interrupted changes, and restores or drops their recovery copies.
import { findSets, pathsIn, type RecoverySet } from "../commit/recovery-set.ts";
import { differencesIn, discardSet, restoreSet, UNKNOWN_MODE } from "../commit/restore.ts";
import { toToolError, UsageError } from "../errors.ts";
import { writeOutput } from "../platform/stdio.ts";
import { forTerminal } from "../text/styles.ts";
import { counted } from "../text/wording.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { optionArity, parseCommandLine } from "./options.ts";
import { openWorkspace, settingsFrom } from "./startup.ts";

const ACTIONS = ["restore", "discard"] as const;
type Action = (typeof ACTIONS)[number];

type Print = (line: string) => void;

function printDifferences(set: RecoverySet, { roots }: Workspace, print: Print): void {
  const differences = differencesIn(set);
  for (const { path, how } of differences) print(`  ${roots.show(path)}: ${how}`);
  if (!set.isActive) print("  It left no file half changed, only spare files.");
  else if (differences.length === 0) print("  Every file is as it was before the change.");
}

async function act(action: Action, set: RecoverySet, workspace: Workspace, print: Print): Promise<void> {
  if (action === "discard") {
    await discardSet(set, workspace);
    return print("  Discarded the copies. The files stay as they are.");
  }
  const restored = await restoreSet(set, workspace, (path, copy) =>
    print(`  Saved the present ${workspace.roots.show(path)} as ${copy}`),
  );
  for (const { path } of restored.filter(({ isModeUnknown }) => isModeUnknown))
    print(`  ${workspace.roots.show(path)}: its mode was not recorded, so it is now 0${UNKNOWN_MODE.toString(8)}.`);
  print(`  Restored ${counted(restored.length, "file")}.`);
}

export async function recoverCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parseCommandLine(args, (name) => (ACTIONS.includes(name as Action) ? "switch" : optionArity(name)));
  const [action, another] = ACTIONS.filter((name) => line.flags.has(name));
  if (another) throw new UsageError("Give --restore or --discard, not both.");
  // A person runs this, and it shows no contents. The default protections would only keep a change half done.
  await using workspace = openWorkspace({
    ...settingsFrom(line, line.positionals, workingDirectory),
    allowPath: ["*"],
  });
  if (action && workspace.settings.readOnly) throw new UsageError(`--${action} changes files, so drop --read-only.`);

  const { sets, unreadable } = findSets(workspace);
  // Nothing is written until the work is done, because a closed stdout, as under `| head`, ends the process.
  const report: string[] = [];
  const print: Print = (text) => void report.push(text);
  let status = 0;
  // Newest first, so that a file which two changes left half done ends as it was before both.
  for (const set of sets) {
    print(`Change of ${set.created} to ${counted(pathsIn(set).length, "file")}, with copies in ${set.folder}`);
    try {
      if (set.isRunning) print(`  Skipped: its process (${set.pid}) is still running.`);
      else if (action) await act(action, set, workspace, print);
      else printDifferences(set, workspace, print);
    } catch (error) {
      print(`  Failed, and the copies are kept: ${toToolError(error).message}`);
      status = 1;
    }
  }
  if (sets.length === 0) print(`No interrupted changes in ${workspace.settings.roots.join(", ")}.`);
  else if (!action) print("Add --restore to put the files back, or --discard to keep them as they are.");
  for (const folder of unreadable) print(`Left alone, since it has no manifest that this release can read: ${folder}`);
  writeOutput(forTerminal(`${report.join("\n")}\n`));
  return status;
}
