import { cancelled, ToolError } from "../errors.ts";
import { MIB } from "../limits.ts";
import { onExit } from "../platform/exit.ts";
import { randomHex } from "../platform/hash.ts";
import { Job, type JobState, jobsOf, labelOf, stateInWords } from "../shell/jobs.ts";
import { Output } from "../shell/output.ts";
import type { Call } from "../workspace/call.ts";
import { lstatIfPresent } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Worktree } from "./worktree.ts";

/** An answer is held in memory up to this size. A longer one keeps its head and tail, and an artifact the whole. */
const ANSWER_BYTES = 4 * MIB;
const STDERR_BYTES = 4000;

/** What a call may set, and a later one that resumes inherits. */
export interface AgentSettings {
  subagent_type: string;
  description: string;
  name?: string;
  mode?: string;
  isolation?: "worktree";
}

/** One conversation with a configured command, which runs anew for each turn. */
export class Agent {
  readonly id = `agent-${randomHex(8)}`;
  readonly #turns: { prompt: string; job: Job }[] = [];
  #starting = false;
  #worktree: Worktree | undefined;

  constructor(
    public settings: AgentSettings,
    private readonly workspace: Workspace,
  ) {}

  get state(): JobState {
    return this.#turns.at(-1)?.job.state ?? { status: "running", exit_code: null };
  }

  /** Present while the agent runs in one, and afterwards if it changed anything there. */
  get worktree(): Worktree | undefined {
    return this.#worktree;
  }

  get answer(): string {
    return this.#turns.at(-1)?.job.stdout.excerpt(ANSWER_BYTES).output ?? "";
  }

  get transcript(): string {
    return this.#turns
      .map(({ prompt, job: { state, stdout } }) => {
        const ending = state.exit_code === 0 ? "" : ` (${stateInWords(state)})`;
        return `## User\n\n${prompt.trimEnd()}\n\n## Agent${ending}\n\n${stdout.excerpt(ANSWER_BYTES).output.trimEnd()}\n`;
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
      jobsOf(this.workspace).add({ id: this.id, description: labelOf(this.settings.description), job });
      // An exit waits for the job, and so for its worktree to be tidied.
      job.done.then(onExit(() => job.stop()));
      return job;
    } catch (error) {
      this.settings = before;
      await this.#tidyWorktree();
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
      stdout: new Output(workspace, ANSWER_BYTES),
      stderr: new Output(workspace, STDERR_BYTES, { onlyTail: true }),
    };
    return Job.start(command, { afterwards: () => this.#tidyWorktree() });
  }

  async #prepareWorktree(): Promise<void> {
    if (!this.settings.isolation || (this.#worktree && lstatIfPresent(this.#worktree.cwd))) return;
    const { Worktree } = await import("./worktree.ts");
    // The branch of an earlier turn may have outlived its worktree.
    const name = this.#turns.length > 0 ? `${this.id}-${this.#turns.length + 1}` : this.id;
    this.#worktree = await Worktree.create(name, this.workspace);
  }

  async #tidyWorktree(): Promise<void> {
    if (await this.#worktree?.removeIfUnchanged()) this.#worktree = undefined;
  }
}
