import { resolve } from "node:path";
import { cancelled, ToolError } from "../errors.ts";
import { randomHex } from "../platform/hash.ts";
import type { Call } from "../workspace/call.ts";
import { Job, type JobTable, labelOf } from "./job.ts";
import { type Excerpt, Output } from "./output.ts";
import { WorkingDirectory } from "./working-directory.ts";

export const DEFAULT_TIMEOUT_MS = 120_000;
export const MAX_TIMEOUT_MS = 600_000;

export interface BashRequest {
  command: string;
  description?: string;
  timeout?: number;
  run_in_background?: boolean;
}

export interface BashResult extends Excerpt {
  /** Null after a timeout, and in the background. */
  exit_code: number | null;
  cwd: string;
  timed_out: boolean;
  job_id?: string;
}

/** Runs the commands of the `bash` tool, which share a working directory and a job table. */
export class Shell {
  readonly #directory: WorkingDirectory;

  constructor(
    firstRoot: string,
    private readonly jobs: JobTable,
  ) {
    this.#directory = new WorkingDirectory(firstRoot);
  }

  async run(request: BashRequest, call: Call): Promise<BashResult> {
    if (request.command.includes("\0")) {
      throw new ToolError(
        "invalid_arguments",
        "command holds a NUL, which bash cannot take. Write it as printf '\\0'.",
      );
    }
    return this.#directory.use(request.command, (cwd, moveTo) => {
      if (call.signal.aborted) throw cancelled();
      return request.run_in_background
        ? this.#runInBackground(request, cwd, call)
        : this.#runInForeground(request, cwd, moveTo, call);
    });
  }

  #start(script: string, cwd: string, stdout: Output, timeoutMs: number | undefined): Promise<Job> {
    // With the server's own OLDPWD, `cd -` would go to wherever its host had last been.
    return Job.start({ script, cwd, stdout, env: { OLDPWD: this.#directory.previous } }, { timeoutMs });
  }

  async #runInBackground(request: BashRequest, cwd: string, { workspace, budget }: Call): Promise<BashResult> {
    const { command: script, description = script, timeout } = request;
    const stdout = new Output(workspace, Math.max(budget, workspace.settings.maxOutputBytes));
    const job = await this.#start(script, cwd, stdout, timeout);
    const id = `job-${randomHex(8)}`;
    this.jobs.add({ id, description: labelOf(description), job });
    stdout.save();
    return { exit_code: null, cwd, timed_out: false, job_id: id, ...stdout.excerpt(budget) };
  }

  async #runInForeground(
    { command: script, timeout = DEFAULT_TIMEOUT_MS }: BashRequest,
    cwd: string,
    moveTo: (path: string) => void,
    call: Call,
  ): Promise<BashResult> {
    const directory = this.#directory;
    const stdout = new Output(call.workspace, call.budget);
    const job = await this.#start(script, cwd, stdout, timeout);
    const exit = await job.wait(call);
    const { exit_code, status } = job.state;
    const timed_out = status === "timed_out";
    const excerpt = stdout.excerpt(call.budget);
    if (timed_out) excerpt.notes.push(`Stopped after ${timeout} ms. Pass a longer timeout, or run_in_background.`);
    else if (exit.cwd) moveTo(exit.cwd);
    const endedIn = resolve(cwd, (!timed_out && exit.cwd) || ".");
    if (endedIn !== directory.path) {
      excerpt.notes.push(`This ran in ${endedIn}. A command that ran beside it has moved the working directory.`);
    }
    const change = directory.recover();
    if (change) excerpt.notes.push(change);
    return { exit_code, cwd: directory.path, timed_out, ...excerpt };
  }
}
