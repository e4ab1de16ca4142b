// Makes steps of what happens without our tools: commands, other programs' changes and checkpoints. Each of these begins
// with a scan, whose findings go to the open command that started last, or else to an `outside` step.
import { ToolError, toToolError } from "../errors.ts";
import { isTooWideForRoot } from "../files/lookup.ts";
import { enclosingRun, isOrphaned, lastCommand, settle, settleIfIdle } from "../history/open-steps.ts";
import type { Project } from "../history/project.ts";
import { CHECKPOINT, COMMAND, type Head, type NewStep, OUTSIDE, type Step } from "../history/steps.ts";
import { randomHex } from "../platform/hash.ts";
import { processIdentity } from "../platform/processes.ts";
import { clip } from "../text/characters.ts";
import { limitedTo } from "../turns.ts";
import { type Call, withoutCancel } from "../workspace/call.ts";
import { headOf } from "../workspace/paths/git.ts";
import { perWorkspace } from "../workspace/workspace.ts";
import { scan } from "./scan.ts";

/** Another process may be making the first copy of a large project. */
const WAIT_MS = 600_000;
const START_IS_GONE = "The history has no record of a command's start, or has been deleted since. So it made no step.";
const MAX_LABEL_CHARACTERS = 1000;

/** Commands start in the order of their calls. */
const inTurnOf = perWorkspace(() => limitedTo(1));

export interface Command extends Pick<NewStep, "host" | "isRun"> {
  label: string;
  /** What its end will name it by, within its session. */
  key: string;
  /** The id of the process that runs it. */
  process: number;
}

interface Occasion<T> {
  /** Set for a host's hook. */
  host?: string;
  insists?: boolean;
  /** Says which open commands will never be ended, besides those whose process has gone. */
  isAbandoned?(command: Step): boolean;
  /** Runs in the transaction that ends the scan. `fields` are those that any new step of this caller has. */
  finish(project: Project, fields: Pick<NewStep, "session" | "run" | "host" | "headAfter">): T;
}

/** A command that changed nothing makes no step. A run does if a step inside it changed something. */
function close({ steps }: Project, command: Step, headAfter: Head | undefined): number | undefined {
  if ([command, ...steps.inside(command)].some((step) => steps.hasParts(step)))
    return steps.finish({ ...command, headAfter });
  steps.discard(command);
  return undefined;
}

function afterScan<T>(call: Call, { host, insists, isAbandoned, finish }: Occasion<T>): Promise<T> {
  const { workspace, signal, pace } = call;
  requireCopyable(call);
  const work = async (project: Project): Promise<T> => {
    const { steps, database } = project;
    using _lock = await project.lock({ signal, timeoutMs: WAIT_MS });
    await settle(project, pace);
    workspace.refreshPolicy();
    const [{ open }, head] = [steps, headOf(project.root)];
    const [last, run] = [lastCommand(open), enclosingRun(open)];
    // Inside a run, hooks mark where the agent's own work begins and ends. What lies between is someone else's.
    const command = host && last === run ? undefined : last;
    const step =
      command ?? steps.begin({ tool: OUTSIDE, session: null, headBefore: project.copy.state?.head, headAfter: head });
    await scan(project, step, { workspace, head, pace, insists });
    return database.transaction(() => {
      if (!command) close(project, step, head);
      for (const each of open.toReversed())
        if (isOrphaned(each) || isAbandoned?.(each)) close(project, { ...each, unfinished: true }, head);
      return finish(project, {
        session: call.session.name,
        run: run && steps.withId(run.id)?.id,
        host,
        headAfter: head,
      });
    });
  };
  return inTurnOf(workspace)(signal, () => workspace.history.use(work));
}

function requireCopyable({ workspace: { roots } }: Call): void {
  if (!isTooWideForRoot(roots.first)) return;
  const message = `${roots.first} is never copied into the history, as it holds far more than a project. Work in a project's folder.`;
  throw new ToolError("unsupported", message);
}

/** Returns the step's number. A prompt ends what its session's hooks have left open. */
export function checkpoint(call: Call, label: string | undefined, host?: string): Promise<number> {
  return afterScan(call, {
    host,
    insists: !host,
    isAbandoned: (command) => !!host && !!command.host && command.session === call.session.name,
    finish: ({ steps }, fields) =>
      steps.finish(steps.begin({ ...fields, tool: CHECKPOINT, label: label && clip(label, MAX_LABEL_CHARACTERS) })),
  });
}

export async function beginCommand(call: Call, { label, process: pid, ...command }: Command): Promise<void> {
  const owner = processIdentity(pid);
  await afterScan(call, {
    host: command.host,
    finish: ({ steps }, { headAfter: headBefore, ...fields }) =>
      steps.begin({
        ...fields,
        ...command,
        tool: COMMAND,
        label: clip(label, MAX_LABEL_CHARACTERS),
        owner,
        headBefore,
      }),
  });
}

/** Returns the number of the command's step, if it made one. */
export async function endCommand(call: Call, key: string): Promise<number | undefined> {
  const find = ({ steps }: Project): Step | undefined =>
    steps.open.findLast((step) => step.key === key && step.session === call.session.name);
  const { history } = call.workspace;
  if (!(await history.use(find))) return void history.notify(START_IS_GONE);
  return afterScan(call, {
    finish(project, { headAfter }) {
      const command = find(project);
      return command && close(project, command, headAfter);
    },
  });
}

/** Closes what dead processes have left open. Whoever is about to look at the steps calls this first. */
export async function closeOrphans(call: Call): Promise<void> {
  const hasOrphans = await call.workspace.history.use(async (project) => {
    await settleIfIdle(project, call.pace);
    return project.steps.open.some(isOrphaned);
  });
  if (hasOrphans) await afterScan(call, { finish: () => {} });
}

/** A failure of the history does not keep a command from running, or hide its result. Returns whether `work` succeeded. */
async function succeeds({ workspace }: Call, work: () => Promise<unknown>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (thrown) {
    const error = toToolError(thrown);
    if (error.code === "cancelled") throw error;
    workspace.history.notify(`What commands change may not be recorded. ${error.message}`);
    return false;
  }
}

/** Runs a command of this process, and adds its step to the result. `run` gets the step's key. */
export async function runAsStep<Result extends object>(
  call: Call,
  label: string,
  run: (key: string) => Promise<Result>,
  isRun?: true,
): Promise<Result & { step?: number }> {
  const key = randomHex(16);
  const isOpen = await succeeds(call, () => beginCommand(call, { label, isRun, key, process: process.pid }));
  const outcome = run(key);
  await outcome.catch(() => {});
  let step: number | undefined;
  // A command that was cancelled has changed files too.
  if (isOpen) await succeeds(call, async () => (step = await endCommand(withoutCancel(call), key)));
  return { ...(await outcome), step };
}

/** A background job is no step. Its changes are found later, against the copy as it is when the job starts. */
export async function startInBackground<Result>(call: Call, start: () => Promise<Result>): Promise<Result> {
  await succeeds(call, () => afterScan(call, { finish: () => {} }));
  return start();
}
