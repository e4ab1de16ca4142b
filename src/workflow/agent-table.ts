import { ToolError } from "../errors.ts";
import type { Scheme } from "../read/schemes.ts";
import { formatJobState, type JobOutput, type JobState, type JobTable, labelOf } from "../shell/job.ts";
import { splitSelector } from "../text/selector.ts";
import { listed, quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { generatedText } from "./mount.ts";
import { type AgentSettings, Subagent } from "./subagent.ts";

export interface AgentRequest extends Partial<AgentSettings> {
  prompt: string;
  run_in_background?: boolean;
  resume?: string;
}

export interface AgentResult extends JobState, JobOutput {
  agent_id: string;
  job_id?: string;
  worktree?: string;
  branch?: string;
}

function worktreeNotes({ worktree, state }: Subagent): string[] {
  if (!worktree) return [];
  const place = `the worktree ${worktree.path}, on the branch ${worktree.branch}`;
  return [state.status === "running" ? `It works in ${place}.` : `Its changes are in ${place}.`];
}

function stateNotes(agent: Subagent): string[] {
  const { state } = agent;
  if (state.exit_code === 0) return worktreeNotes(agent);
  const ending = `The agent did not succeed (${formatJobState(state)}); jobs gives the end of its stderr.`;
  return [state.status === "running" ? "The agent is still running." : ending, ...worktreeNotes(agent)];
}

function listLine({ id, settings: { subagent_type, name, description }, state }: Subagent): string {
  const parts = [`history://${id}`, name && labelOf(name), subagent_type, formatJobState(state), labelOf(description)];
  return `${parts.filter(Boolean).join(" | ")}\n`;
}

/** The agents that this process has started. It runs the `agent` tool, and serves agent:// and history://. */
export class AgentTable {
  readonly #agents: Subagent[] = [];

  constructor(
    private readonly workspace: Workspace,
    private readonly jobs: JobTable,
  ) {}

  async run(request: AgentRequest, call: Call): Promise<AgentResult> {
    const { prompt, run_in_background, resume, ...settings } = request;
    const { workspace } = this;
    if (settings.mode?.includes("\0")) throw new ToolError("invalid_arguments", "mode holds a NUL. Pass a plain word.");
    const [subagent_type = ""] = workspace.settings.agents.keys();
    const agent = resume
      ? this.#find(resume)
      : new Subagent({ subagent_type, description: prompt }, workspace, this.jobs);
    const job = await agent.start(prompt, settings, call);
    if (!resume) this.#agents.push(agent);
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

  schemes(): Scheme[] {
    return [this.#scheme("agent", (agent) => agent.answer), this.#scheme("history", (agent) => agent.transcript)];
  }

  /** Finds the agent with this id, or else the newest one with this name. */
  #find(wanted: string): Subagent {
    const agents = this.#agents;
    const agent = agents.find(({ id }) => id === wanted) ?? agents.findLast(({ settings }) => settings.name === wanted);
    if (agent) return agent;
    const ids = agents.map(({ id }) => id).reverse();
    const known = ids.length > 0 ? `The agents are ${listed(ids)}.` : "None has run in this process.";
    throw new ToolError("not_found", `There is no agent ${quoted(wanted)}. ${known}`);
  }

  /** `NAME://ID` reads `textOf` that agent, and `NAME://` alone lists the agents. */
  #scheme(name: string, textOf: (agent: Subagent) => string): Scheme {
    const prefix = `${name}://`;
    return {
      name,
      open: async (address) => {
        const [wanted, selector] = splitSelector(address.slice(prefix.length));
        if (wanted === "") return generatedText(prefix, selector, "directory", this.#agents.map(listLine).join(""));
        const agent = this.#find(wanted);
        return generatedText(prefix + agent.id, selector, "text", textOf(agent), stateNotes(agent));
      },
    };
  }
}
