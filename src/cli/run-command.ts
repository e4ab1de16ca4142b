// `filewright run`: runs a program on the same terminal, and records what it changes as one step.
import { runAsStep } from "../copy/commands.ts";
import { UsageError } from "../errors.ts";
import { tryStat } from "../files/lookup.ts";
import { withoutIncidentalFolders } from "../history/change.ts";
import { RUN_VARIABLE } from "../history/open-steps.ts";
import { divertSignal } from "../platform/exit.ts";
import { type Ending, endAs, runInForeground } from "../platform/foreground.ts";
import { flushBothOutputs } from "../platform/stdio.ts";
import { counted } from "../text/wording.ts";
import { notesOnNotKept } from "../undo/reach.ts";
import { selectSteps } from "../undo/select.ts";
import { optionArity, parseCommandLine } from "./options.ts";
import { netChangesOf } from "./present-steps.ts";
import { COPYING, inProject, projectSettings, refuseReadOnly, requireProjectFolder } from "./project.ts";
import { tell } from "./terminal.ts";

/** Our options end at `--`, or at the first word that is neither one nor its value. */
function splitAtCommand(args: string[]): [options: string[], command: string[]] {
  let at = 0;
  while (args[at]?.startsWith("-") && args[at] !== "--")
    at += optionArity((args[at] as string).slice(2)) === "value" ? 2 : 1;
  return [args.slice(0, at), args.slice(args[at] === "--" ? at + 1 : at)];
}

/** Only for a person to read, so quotes just show where each argument ends. */
function labelOf(command: string[]): string {
  return command.map((word) => (/^$|\s/.test(word) ? `'${word}'` : word)).join(" ");
}

export async function runAndRecord(args: string[], workingDirectory: string): Promise<number> {
  const [options, command] = splitAtCommand(args);
  const settings = projectSettings(parseCommandLine(options), workingDirectory);
  if (command.length === 0) throw new UsageError("run needs a command, as in: filewright run -- make clean");
  refuseReadOnly("run", settings);
  requireProjectFolder(settings);
  let ending: Ending = { status: 1 };
  await inProject(settings, { tool: "run", doing: COPYING }, async (call) => {
    const run = async (key: string): Promise<Ending> => {
      await call.tellNotes();
      ending = await runInForeground(command, workingDirectory, { [RUN_VARIABLE]: key });
      // People leave an agent by pressing Ctrl-C several times, which must not leave its step unfinished.
      divertSignal("SIGINT", () => {});
      if (ending.failure) tell(`filewright: ${ending.failure}`);
      await call.tellNotes();
      return ending;
    };
    if (!settings.keepsHistory) return void (await run(""));
    const { step } = await runAsStep(call, labelOf(command), run, true);
    if (!step || !call.workspace.history.isOnDisk) return;
    const query = { who: "all" as const, steps: [step] };
    const { parts } = await call.workspace.history.use((project) => selectSteps(project, query, call));
    await call.tellNotes();
    const count = withoutIncidentalFolders(netChangesOf(parts)).length;
    // No command can start in a folder that is gone.
    const next = tryStat(workingDirectory)
      ? "See filewright diff, or filewright undo."
      : `This folder is gone. From another, run: filewright undo --root ${labelOf([settings.roots[0]])}`;
    if (count > 0) tell(`filewright: step ${step} changed ${counted(count, "file")}. ${next}`);
    await call.tellNotes(notesOnNotKept(parts, call));
  });
  await flushBothOutputs();
  return endAs(ending);
}
