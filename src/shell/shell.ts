import { isAbsolute, resolve } from "node:path";
import { runAsStep, startInBackground } from "../copy/commands.ts";
import { cancelled, ToolError } from "../errors.ts";
import { tryStat } from "../files/lookup.ts";
import { randomHex } from "../platform/hash.ts";
import type { Call } from "../workspace/call.ts";
import { saveFirst } from "../workspace/editor.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { jobLabel, jobsOf, ShellJob } from "./job.ts";
import { type Excerpt, Output } from "./output.ts";

export const DEFAULT_TIMEOUT_MS = 120_000;
export const MAX_TIMEOUT_MS = 600_000;
/** One `cd`, with no second command, substitution or redirection that could take time. */
const LONE_CD = /^cd(?:[ \t](?:"(?:[^"`$]|\$(?!\())*"|'[^']*'|[^"'`;&|(<>\n])*)?;?$/;

interface BashRequest {
  command: string;
  description?: string;
  timeout?: number;
  run_in_background?: boolean;
}

interface BashResult extends Excerpt {
  /** Null after a timeout, and in the background. */
  exit_code: number | null;
  cwd: string;
  timed_out: boolean;
  job_id?: string;
  /** Missing if it changed no file. */
  step?: number;
}

interface Place {
  cwd: string;
  /** Where `cd -` leads. */
  previous: string | undefined;
}

/**
 * Runs the commands of the `bash` tool, which share a working directory.
 * - Commands run in parallel. Only a lone `cd` is waited for, because it ends at once.
 * - If two commands change the directory, the one sent later wins, whichever ends last.
 */
class Shell {
  #cwd: string;
  /** Where `cd -` leads. */
  #previous: string | undefined;
  /** Settles when every lone `cd` so far has ended. */
  #pendingCds: Promise<unknown> = Promise.resolve();
  #lastSequence = 0;
  #lastMoveSequence = 0;

  constructor(private readonly workspace: Workspace) {
    this.#cwd = workspace.roots.first;
  }

  async run(request: BashRequest, call: Call): Promise<BashResult> {
    if (request.command.includes("\0")) {
      const message = "command holds a NUL, which bash cannot take. Write it as printf '\\0'.";
      throw new ToolError("invalid_arguments", message);
    }
    const sequence = ++this.#lastSequence;
    const isLoneCd = LONE_CD.test(request.command.trim());
    const result = this.#pendingCds.then(async () => {
      if (!isLoneCd) await saveFirst(call);
      // A command such as `rm -r *` must not run in a folder that it was not meant for.
      const change = this.#leaveIfDeleted();
      if (change) throw new ToolError("not_found", `${change} Nothing was run. Check the command and send it again.`);
      if (call.signal.aborted) throw cancelled();
      // The history may hold this command up while a later `cd` ends.
      const place = { cwd: this.#cwd, previous: this.#previous };
      call.requireApproval?.({ files: [], command: request.command, cwd: place.cwd });
      if (isLoneCd && !request.run_in_background) return this.#runInForeground(request, place, sequence, call);
      if (request.run_in_background) return startInBackground(call, () => this.#runInBackground(request, place, call));
      return runAsStep(call, request.command, () => this.#runInForeground(request, place, sequence, call));
    });
    if (isLoneCd) this.#pendingCds = result.catch(() => {});
    return result;
  }

  #start(
    script: string,
    { cwd, previous }: Place,
    timeoutMs: number | undefined,
    bufferBytes: number,
  ): Promise<ShellJob> {
    const stdout = new Output(this.workspace, bufferBytes);
    // With the server's own OLDPWD, `cd -` would go to wherever its host had last been.
    return ShellJob.start({ script, cwd, stdout, env: { OLDPWD: previous }, timeoutMs }, this.workspace);
  }

  async #runInBackground(request: BashRequest, place: Place, { workspace, budget }: Call): Promise<BashResult> {
    const { command, description = command, timeout } = request;
    const job = await this.#start(command, place, timeout, Math.max(budget, workspace.settings.maxOutputBytes));
    const { cwd, stdout } = job.command;
    const id = `job-${randomHex(8)}`;
    jobsOf(workspace).add({ id, description: jobLabel(description), job });
    stdout.save();
    return { exit_code: null, cwd, timed_out: false, job_id: id, ...stdout.excerpt(budget) };
  }

  async #runInForeground(request: BashRequest, place: Place, sequence: number, call: Call): Promise<BashResult> {
    const { command, timeout = DEFAULT_TIMEOUT_MS } = request;
    const job = await this.#start(command, place, timeout, call.budget);
    const exit = await job.wait(call);
    const { cwd: startedIn, stdout } = job.command;
    const timed_out = job.state.status === "timed_out";
    const endedIn = !timed_out && exit.cwd && isAbsolute(exit.cwd) ? resolve(exit.cwd) : startedIn;
    if (endedIn !== startedIn && sequence > this.#lastMoveSequence) {
      this.#previous = startedIn;
      this.#cwd = endedIn;
      this.#lastMoveSequence = sequence;
    }
    const excerpt = stdout.excerpt(call.budget);
    if (timed_out) excerpt.notes.push(`Stopped after ${timeout} ms. Pass a longer timeout, or run_in_background.`);
    if (endedIn !== this.#cwd) {
      excerpt.notes.push(`This ran in ${endedIn}. A command that ran beside it has moved the working directory.`);
    }
    const change = this.#leaveIfDeleted();
    if (change) excerpt.notes.push(change);
    return { exit_code: job.state.exit_code, cwd: this.#cwd, timed_out, ...excerpt };
  }

  /** If the directory has been deleted, goes back to the first root and returns a note that says so. */
  #leaveIfDeleted(): string | undefined {
    const gone = this.#cwd;
    if (tryStat(gone, { follow: true })?.isDirectory()) return undefined;
    this.#cwd = this.workspace.roots.first;
    return `The working directory ${gone} is gone${gone === this.#cwd ? "" : `, so it is now ${this.#cwd}`}.`;
  }
}

export const shellOf: (workspace: Workspace) => Shell = perWorkspace((workspace) => new Shell(workspace));
