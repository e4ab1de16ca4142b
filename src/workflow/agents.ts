// Runs the `--agent` commands, and serves what they have said as agent:// and history://.
import { runAsStep, startInBackground } from "../copy/commands.ts";
import { cancelled, ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { MIB } from "../limits.ts";
import { randomHex } from "../platform/hash.ts";
import type { Scheme } from "../read/schemes.ts";
import { formatJobState, type JobOutput, type JobState, jobLabel, jobsOf, ShellJob } from "../shell/job.ts";
import { Output } from "../shell/output.ts";
import { listed, quoted } from "../text/wording.ts";
import { splitSelector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { saveFirst } from "../workspace/editor.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { generatedText } from "./mount.ts";
import type { Worktree } from "./worktree.ts";

/** A longer answer keeps only its head and tail in memory, and is saved whole to an artifact. */
const MAX_ANSWER_BYTES = 4 * MIB;
const MAX_STDERR_BYTES = 4000;

/** The arguments that carry over when a later call resumes the agent. */
interface AgentSettings {
  subagent_type: string;
  description: string;
  name?: string;
  mode?: string;
  isolation?: "worktree";
}

interface AgentRequest extends Partial<AgentSettings> {
  prompt: string;
  run_in_background?: boolean;
  resume?: string;
}

interface AgentResult extends JobState, JobOutput {
  agent_id: string;
  job_id?: string;
  worktree?: string;
  branch?: string;
  /** Missing if it changed no file of the project. */
  step?: number;
}

function answerOf(job: ShellJob | undefined): string {
  return job?.command.stdout.excerpt(MAX_ANSWER_BYTES).output ?? "";
}

/** One conversation with an `--agent` command. Each turn starts the command again, with the transcript on stdin. */
class Subagent {
  readonly id = `agent-${randomHex(8)}`;
  readonly turns: { prompt: string; job: ShellJob }[] = [];
  /** After the agent ends, it is kept only if something in it changed. */
  worktree: Worktree | undefined;
  #starting = false;

  constructor(
    public settings: AgentSettings,
    private readonly workspace: Workspace,
  ) {}

  get state(): JobState {
    return this.turns.at(-1)?.job.state ?? { status: "running", exit_code: null };
  }

  get transcript(): string {
    const exchanges = this.turns.map(({ prompt, job }) => {
      const ending = job.state.exit_code === 0 ? "" : ` (${formatJobState(job.state)})`;
      return `## User\n\n${prompt.trimEnd()}\n\n## Agent${ending}\n\n${answerOf(job).trimEnd()}\n`;
    });
    return exchanges.join("\n");
  }

  async start(prompt: string, changes: Partial<AgentSettings>, signal: AbortSignal): Promise<ShellJob> {
    if (this.#starting || this.turns.at(-1)?.job.state.status === "running") {
      throw new ToolError("invalid_arguments", `${this.id} is still running. Wait for it, or stop it with jobs.`);
    }
    this.#starting = true;
    const before = this.settings;
    this.settings = { ...before, ...changes };
    try {
      await this.#prepareWorktree();
      if (signal.aborted) throw cancelled();
      const job = await this.#run(prompt);
      this.turns.push({ prompt, job });
      jobsOf(this.workspace).add({ id: this.id, description: jobLabel(this.settings.description), job });
      return job;
    } catch (error) {
      this.settings = before;
      await this.#removeUnchangedWorktree();
      throw error;
    } finally {
      this.#starting = false;
    }
  }

  #run(prompt: string): Promise<ShellJob> {
    const { workspace, settings } = this;
    const command = {
      script: workspace.settings.agents.get(settings.subagent_type) as string,
      input: this.turns.length > 0 ? `${this.transcript}\n## User\n\n${prompt}` : prompt,
      cwd: this.worktree?.cwd ?? workspace.roots.first,
      env: { FILEWRIGHT_AGENT_MODE: settings.mode },
      stdout: new Output(workspace, MAX_ANSWER_BYTES),
      stderr: new Output(workspace, MAX_STDERR_BYTES, { onlyTail: true }),
      cleanup: () => this.#removeUnchangedWorktree(),
    };
    return ShellJob.start(command, workspace);
  }

  async #prepareWorktree(): Promise<void> {
    if (!this.settings.isolation || (this.worktree && lstatIfPresent(this.worktree.cwd))) return;
    const { Worktree } = await import("./worktree.ts");
    // The branch of an earlier turn may have outlived its worktree.
    const name = this.turns.length > 0 ? `${this.id}-${this.turns.length + 1}` : this.id;
    this.worktree = await Worktree.create(name, this.workspace);
  }

  async #removeUnchangedWorktree(): Promise<void> {
    if (await this.worktree?.removeIfUnchanged()) this.worktree = undefined;
  }
}

const agentsOf = perWorkspace((): Subagent[] => []);

/** Finds the agent with this id, or else the newest one with this name. */
function findAgent(wanted: string, agents: Subagent[]): Subagent {
  const agent = agents.find(({ id }) => id === wanted) ?? agents.findLast(({ settings }) => settings.name === wanted);
  if (agent) return agent;
  const ids = agents.map(({ id }) => id).reverse();
  const known = ids.length > 0 ? `The agents are ${listed(ids)}.` : "None has run in this process.";
  throw new ToolError("not_found", `There is no agent ${quoted(wanted)}. ${known}`);
}

function worktreeNotes({ worktree, state }: Subagent): string[] {
  if (!worktree) return [];
  const place = `the worktree ${worktree.path}, on the branch ${worktree.branch}`;
  return [state.status === "running" ? `It works in ${place}.` : `Its changes are in ${place}.`];
}

export async function runAgent(request: AgentRequest, call: Call): Promise<AgentResult> {
  const { prompt, run_in_background, resume, ...settings } = request;
  const { workspace } = call;
  if (settings.mode?.includes("\0")) throw new ToolError("invalid_arguments", "mode holds a NUL. Pass a plain word.");
  const [subagent_type = ""] = workspace.settings.agents.keys();
  const agents = agentsOf(workspace);
  const agent = resume ? findAgent(resume, agents) : new Subagent({ subagent_type, description: prompt }, workspace);
  const run = (): Promise<AgentResult> => runTurn(agent, request, settings, call);
  const command = workspace.settings.agents.get(settings.subagent_type ?? agent.settings.subagent_type) ?? "";
  call.requireApproval?.({ files: [], command: `${command}\n\n${prompt}`, cwd: workspace.roots.first });
  await saveFirst(call);
  return run_in_background ? startInBackground(call, run) : runAsStep(call, command, run);
}

async function runTurn(
  agent: Subagent,
  { prompt, run_in_background, resume }: AgentRequest,
  settings: Partial<AgentSettings>,
  call: Call,
): Promise<AgentResult> {
  const job = await agent.start(prompt, settings, call.signal);
  if (!resume) agentsOf(call.workspace).push(agent);
  if (!run_in_background) await job.wait(call);
  const { notes, ...output } = job.output(call.budget);
  return {
    agent_id: agent.id,
    job_id: run_in_background ? agent.id : undefined,
    ...job.state,
    ...output,
    worktree: agent.worktree?.path,
    branch: agent.worktree?.branch,
    notes: [...notes, ...worktreeNotes(agent)],
  };
}

function stateNotes({ state }: Subagent): string[] {
  if (state.status === "running") return ["The agent is still running."];
  const failure = `The agent did not succeed (${formatJobState(state)}); jobs gives the end of its stderr.`;
  return state.exit_code === 0 ? [] : [failure];
}

function agentLine({ id, settings: { subagent_type, name, description }, state }: Subagent): string {
  const parts = [
    `history://${id}`,
    name && jobLabel(name),
    subagent_type,
    formatJobState(state),
    jobLabel(description),
  ];
  return `${parts.filter(Boolean).join(" | ")}\n`;
}

/** `NAME://ID` gives `read` of that agent, and `NAME://` alone lists the agents. */
function agentScheme(name: string, read: (agent: Subagent) => string): Scheme {
  const prefix = `${name}://`;
  return {
    name,
    async open(address, { workspace }) {
      const agents = agentsOf(workspace);
      const [wanted, selector] = splitSelector(address.slice(prefix.length));
      if (wanted === "") return generatedText(prefix, selector, "directory", agents.map(agentLine).join(""));
      const agent = findAgent(wanted, agents);
      const notes = [...stateNotes(agent), ...worktreeNotes(agent)];
      return generatedText(prefix + agent.id, selector, "text", read(agent), notes);
    },
  };
}

export const agentSchemes: Scheme[] = [
  agentScheme("agent", ({ turns }) => answerOf(turns.at(-1)?.job)),
  agentScheme("history", ({ transcript }) => transcript),
];
