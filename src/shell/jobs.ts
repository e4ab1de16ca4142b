import { cancelled, ToolError } from "../errors.ts";
import { clip } from "../text/characters.ts";
import { forTerminal } from "../text/styles.ts";
import { listed, quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { type Command, type Ending, launch, type Running } from "./launch.ts";
import type { Excerpt, Output } from "./output.ts";

const MOST_FINISHED_KEPT = 100;
const PROGRESS_EVERY_MS = 1000;

export type JobStatus = "running" | "exited" | "timed_out" | "stopped";

export interface JobState {
  status: JobStatus;
  /** Null unless the command has exited of its own accord. */
  exit_code: number | null;
}

export function stateInWords({ status, exit_code }: JobState): string {
  return status === "exited" ? `exit ${exit_code}` : status.replace("_", " ");
}

/** A command or a prompt, as it can stand in a list. */
export function labelOf(text: string): string {
  return forTerminal(clip(text.trim(), 100).replace(/\s+/g, " "));
}

export interface Written extends Excerpt {
  /** The end of it, where it is kept apart and the command has not succeeded. */
  stderr?: string;
}

export interface JobOptions {
  timeoutMs?: number;
  /** Work that belongs to the job but follows its command. It must not throw. */
  afterwards?: () => Promise<void>;
}

/** One run of a command, for `bash` and `agent` alike. */
export class Job {
  readonly done: Promise<Ending>;
  #state: JobState = { status: "running", exit_code: null };
  #cutShort: "timed_out" | "stopped" | undefined;

  private constructor(
    private readonly running: Running,
    readonly stdout: Output,
    readonly stderr: Output | undefined,
    private readonly options: JobOptions,
  ) {
    this.done = this.#supervise();
  }

  static async start(command: Command, options: JobOptions): Promise<Job> {
    return new Job(await launch(command), command.stdout, command.stderr, options);
  }

  get state(): JobState {
    return this.#state;
  }

  written(budget: number): Written {
    const stderr = this.#state.exit_code === 0 ? undefined : this.stderr?.tail(Math.floor(budget / 4));
    return { ...this.stdout.excerpt(budget - Buffer.byteLength(stderr ?? "")), stderr };
  }

  /** Ends the job, or whatever it has left running. */
  async stop(why: "timed_out" | "stopped" = "stopped"): Promise<void> {
    this.#cutShort ??= why;
    await this.running.stop();
    await this.done;
  }

  /** Waits in the foreground, where cancelling the call stops the job. */
  async wait({ signal, progress }: Call): Promise<Ending> {
    const stop = (): Promise<void> => this.stop();
    const started = performance.now();
    // Hosts give up on a call that stays silent.
    const ticker = setInterval(
      () => progress(Math.round(performance.now() - started), this.options.timeoutMs ?? Number.POSITIVE_INFINITY),
      PROGRESS_EVERY_MS,
    );
    signal.addEventListener("abort", stop);
    const ending = await (signal.aborted ? stop().then(() => this.done) : this.done);
    signal.removeEventListener("abort", stop);
    clearInterval(ticker);
    if (signal.aborted) throw cancelled();
    return ending;
  }

  async #supervise(): Promise<Ending> {
    const { timeoutMs, afterwards } = this.options;
    const timer = timeoutMs === undefined ? undefined : setTimeout(() => this.stop("timed_out"), timeoutMs);
    const ending = await this.running.ended;
    clearTimeout(timer);
    const cutShort = this.#cutShort;
    // The shell may go at the first signal while its children hold out.
    if (cutShort) await this.running.stop();
    await afterwards?.();
    this.#state = cutShort ? { status: cutShort, exit_code: null } : { status: "exited", exit_code: ending.exitCode };
    return ending;
  }
}

export interface ListedJob {
  id: string;
  description: string;
  job: Job;
}

/** The jobs that can be named in later calls. */
class JobTable {
  readonly #jobs = new Map<string, ListedJob>();

  get all(): ListedJob[] {
    return [...this.#jobs.values()];
  }

  add(entry: ListedJob): void {
    this.#jobs.delete(entry.id);
    const finished = this.all.filter(({ job }) => job.state.status !== "running");
    for (const { id } of finished.slice(0, -MOST_FINISHED_KEPT)) this.#jobs.delete(id);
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
