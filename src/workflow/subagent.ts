import { cancelled, ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { MIB } from "../limits.ts";
import { onExit } from "../platform/exit.ts";
import { randomHex } from "../platform/hash.ts";
import { formatJobState, Job, type JobState, type JobTable, labelOf } from "../shell/job.ts";
import { Output } from "../shell/output.ts";
import type { Call } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Worktree } from "./worktree.ts";

/** A longer answer keeps only its head and tail in memory, and is saved whole to an artifact. */
const MAX_ANSWER_BYTES = 4 * MIB;
const MAX_STDERR_BYTES = 4000;

/** The arguments that carry over when a later call resumes the agent. */
export interface AgentSettings {
  subagent_type: string;
  description: string;
  name?: string;
  mode?: string;
  isolation?: "worktree";
}

/** One conversation with an `--agent` command. Each turn starts the command again, with the transcript on stdin. */
export class Subagent {
  readonly id = `agent-${randomHex(8)}`;
  readonly #turns: { prompt: string; job: Job }[] = [];
  #starting = false;
  #worktree: Worktree | undefined;

  constructor(
    public settings: AgentSettings,
    private readonly workspace: Workspace,
    private readonly jobs: JobTable,
  ) {}

  get state(): JobState {
    return this.#turns.at(-1)?.job.state ?? { status: "running", exit_code: null };
  }

  /** The agent's worktree. After the agent ends, it is kept only if something in it changed. */
  get worktree(): Worktree | undefined {
    return this.#worktree;
  }

  get answer(): string {
    return this.#turns.at(-1)?.job.stdout.excerpt(MAX_ANSWER_BYTES).output ?? "";
  }

  get transcript(): string {
    return this.#turns
      .map(({ prompt, job: { state, stdout } }) => {
        const ending = state.exit_code === 0 ? "" : ` (${formatJobState(state)})`;
        return `## User\n\n${prompt.trimEnd()}\n\n## Agent${ending}\n\n${stdout.excerpt(MAX_ANSWER_BYTES).output.trimEnd()}\n`;
      })
      .join("\n");
  }

  async start(prompt: string, changes: Partial<AgentSettings>, { signal }: Call): Promise<Job> {
    if (this.#starting || this.#turns.at(-1)?.job.state.status === "running") {
      throw new ToolError("invalid_arguments", `${this.id} is still running. Wait for it, or stop it with jobs.`);
    }
    this.#starting = true;
    const before = this.settings;
    this.settings = { ...before, ...changes };
    try {
      await this.#prepareWorktree();
      if (signal.aborted) throw cancelled();
      const job = await this.#run(prompt);
      this.#turns.push({ prompt, job });
      this.jobs.add({ id: this.id, description: labelOf(this.settings.description), job });
      // If the server exits first, it stops the job and waits, so that an unchanged worktree is still removed.
      job.done.then(onExit(() => job.stop()));
      return job;
    } catch (error) {
      this.settings = before;
      await this.#removeUnchangedWorktree();
      throw error;
    } finally {
      this.#starting = false;
    }
  }

  #run(prompt: string): Promise<Job> {
    const { workspace, settings } = this;
    const command = {
      script: workspace.settings.agents.get(settings.subagent_type) as string,
      input: this.#turns.length > 0 ? `${this.transcript}\n## User\n\n${prompt}` : prompt,
      cwd: this.#worktree?.cwd ?? workspace.roots.first,
      env: { FILEWRIGHT_AGENT_MODE: settings.mode },
      stdout: new Output(workspace, MAX_ANSWER_BYTES),
      stderr: new Output(workspace, MAX_STDERR_BYTES, { onlyTail: true }),
    };
    return Job.start(command, { cleanup: () => this.#removeUnchangedWorktree() });
  }

  async #prepareWorktree(): Promise<void> {
    if (!this.settings.isolation || (this.#worktree && lstatIfPresent(this.#worktree.cwd))) return;
    const { Worktree } = await import("./worktree.ts");
    // The branch of an earlier turn may have outlived its worktree.
    const name = this.#turns.length > 0 ? `${this.id}-${this.#turns.length + 1}` : this.id;
    this.#worktree = await Worktree.create(name, this.workspace);
  }

  async #removeUnchangedWorktree(): Promise<void> {
    if (await this.#worktree?.removeIfUnchanged()) this.#worktree = undefined;
  }
}
