import { ToolError } from "../errors.ts";
import { clip } from "../text/characters.ts";
import { forTerminal } from "../text/styles.ts";
import { listed, quoted } from "../text/wording.ts";
import { abortable, type Call } from "../workspace/call.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { type Exit, launch, type RunningCommand, type ShellCommand } from "./launch.ts";
import type { Excerpt } from "./output.ts";

const MAX_FINISHED_JOBS = 100;
const PROGRESS_INTERVAL_MS = 1000;

export interface JobState {
  status: "running" | "exited" | "timed_out" | "stopped";
  /** Null while the command runs, and if it was stopped or timed out. */
  exit_code: number | null;
}

export function formatJobState({ status, exit_code }: JobState): string {
  return status === "exited" ? `exit ${exit_code}` : status.replace("_", " ");
}

/** Shortens a command or a prompt to one line, for a list. */
export function jobLabel(text: string): string {
  return forTerminal(clip(text.trim(), 100).replace(/\s+/g, " "));
}

export interface JobOutput extends Excerpt {
  /** The end of stderr. Present only if stderr is captured separately and the command has not succeeded. */
  stderr?: string;
}

interface JobCommand extends ShellCommand {
  timeoutMs?: number;
  /** Runs after the command exits and before the job counts as finished. It must not throw. */
  cleanup?: () => Promise<void>;
}

/** One run of a command, for `bash` and `agent` alike. */
export class ShellJob {
  readonly done: Promise<Exit>;
  state: JobState = { status: "running", exit_code: null };
  #stopReason: "timed_out" | "stopped" | undefined;

  private constructor(
    readonly command: JobCommand,
    private readonly running: RunningCommand,
  ) {
    this.done = this.#supervise();
  }

  static async start(command: JobCommand, workspace: Workspace): Promise<ShellJob> {
    const job = new ShellJob(command, await launch(command, workspace));
    // Closing the workspace waits for the job's cleanup, and not only for its processes.
    job.done.then(workspace.onClose(() => job.stop()));
    return job;
  }

  /** What the job has written so far. Up to a quarter of the budget goes to stderr, unless the job succeeded. */
  output(budget: number): JobOutput {
    const stderr = this.state.exit_code === 0 ? undefined : this.command.stderr?.tail(Math.floor(budget / 4));
    return { ...this.command.stdout.excerpt(budget - Buffer.byteLength(stderr ?? "")), stderr };
  }

  /** Ends the job, or whatever it has left running. */
  async stop(why: "timed_out" | "stopped" = "stopped"): Promise<void> {
    this.#stopReason ??= why;
    await this.running.stop();
    await this.done;
  }

  /** Waits in the foreground, where cancelling the call stops the job. */
  async wait({ signal, progress }: Call): Promise<Exit> {
    const started = performance.now();
    // Hosts give up on a call that stays silent.
    const ticker = setInterval(
      () => progress(Math.round(performance.now() - started), this.command.timeoutMs ?? Number.POSITIVE_INFINITY),
      PROGRESS_INTERVAL_MS,
    );
    try {
      return await abortable(this.done, signal);
    } finally {
      clearInterval(ticker);
      if (signal.aborted) await this.stop();
    }
  }

  async #supervise(): Promise<Exit> {
    const { timeoutMs, cleanup } = this.command;
    const timer = timeoutMs === undefined ? undefined : setTimeout(() => this.stop("timed_out"), timeoutMs);
    const exit = await this.running.ended;
    clearTimeout(timer);
    const stopReason = this.#stopReason;
    // The shell may exit on SIGTERM while its children ignore it, so wait for the whole process group.
    if (stopReason) await this.running.stop();
    await cleanup?.();
    this.state = stopReason ? { status: stopReason, exit_code: null } : { status: "exited", exit_code: exit.exitCode };
    return exit;
  }
}

export interface ListedJob {
  id: string;
  description: string;
  job: ShellJob;
}

/** Background commands and agents, by id. It keeps every running job and the latest finished ones. */
class JobTable {
  readonly #jobs = new Map<string, ListedJob>();

  get all(): ListedJob[] {
    return [...this.#jobs.values()];
  }

  add(entry: ListedJob): void {
    this.#jobs.delete(entry.id);
    const finished = this.all.filter(({ job }) => job.state.status !== "running");
    for (const { id } of finished.slice(0, -MAX_FINISHED_JOBS)) this.#jobs.delete(id);
    this.#jobs.set(entry.id, entry);
  }

  get(id: string): ListedJob {
    const entry = this.#jobs.get(id);
    if (entry) return entry;
    const known = [...this.#jobs.keys()].reverse();
    const nextStep = known.length > 0 ? `The jobs are ${listed(known)}.` : "Start one with run_in_background.";
    throw new ToolError("not_found", `There is no job ${quoted(id)}. ${nextStep}`);
  }
}

export const jobsOf: (workspace: Workspace) => JobTable = perWorkspace(() => new JobTable());
