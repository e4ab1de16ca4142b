import { ToolError } from "../errors.ts";
import type { Scheme } from "../read/schemes.ts";
import { type JobState, labelOf, stateInWords, type Written } from "../shell/jobs.ts";
import { splitSelector } from "../text/selector.ts";
import { listed, quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { Agent, type AgentSettings } from "./agent.ts";
import { madeText } from "./made-text.ts";

const agentsOf = perWorkspace((): Agent[] => []);

/** By id, or else the newest with that name. */
function findAgent(wanted: string, workspace: Workspace): Agent {
  const agents = agentsOf(workspace);
  const agent = agents.find(({ id }) => id === wanted) ?? agents.findLast(({ settings }) => settings.name === wanted);
  if (agent) return agent;
  const ids = agents.map(({ id }) => id).reverse();
  const known = ids.length > 0 ? `The agents are ${listed(ids)}.` : "None has run in this process.";
  throw new ToolError("not_found", `There is no agent ${quoted(wanted)}. ${known}`);
}

export interface AgentRequest extends Partial<AgentSettings> {
  prompt: string;
  run_in_background?: boolean;
  resume?: string;
}

export interface AgentResult extends JobState, Written {
  agent_id: string;
  job_id?: string;
  worktree?: string;
  branch?: string;
}

function worktreeNotes({ worktree, state }: Agent): string[] {
  if (!worktree) return [];
  const place = `the worktree ${worktree.path}, on the branch ${worktree.branch}`;
  return [state.status === "running" ? `It works in ${place}.` : `Its changes are in ${place}.`];
}

export async function runAgent(request: AgentRequest, call: Call): Promise<AgentResult> {
  const { prompt, run_in_background, resume, ...given } = request;
  const { workspace, budget } = call;
  if (given.mode?.includes("\0")) throw new ToolError("invalid_arguments", "mode holds a NUL. Pass a plain word.");
  const [subagent_type = ""] = workspace.settings.agents.keys();
  const agent = resume ? findAgent(resume, workspace) : new Agent({ subagent_type, description: prompt }, workspace);
  const job = await agent.start(prompt, given, call);
  if (!resume) agentsOf(workspace).push(agent);
  if (!run_in_background) await job.wait(call);
  const { notes, ...written } = job.written(budget);
  return {
    agent_id: agent.id,
    job_id: run_in_background ? agent.id : undefined,
    ...job.state,
    ...written,
    worktree: agent.worktree?.path,
    branch: agent.worktree?.branch,
    notes: [...notes, ...worktreeNotes(agent)],
  };
}

function stateNotes(agent: Agent): string[] {
  const { state } = agent;
  if (state.exit_code === 0) return worktreeNotes(agent);
  const ending = `The agent did not succeed (${stateInWords(state)}); jobs gives the end of its stderr.`;
  return [state.status === "running" ? "The agent is still running." : ending, ...worktreeNotes(agent)];
}

function listLine({ id, settings: { subagent_type, name, description }, state }: Agent): string {
  const parts = [`history://${id}`, name && labelOf(name), subagent_type, stateInWords(state), labelOf(description)];
  return `${parts.filter(Boolean).join(" | ")}\n`;
}

/** A scheme that shows one text of an agent, and lists the agents when it names none. */
function schemeShowing(name: string, textOf: (agent: Agent) => string): Scheme {
  const prefix = `${name}://`;
  return {
    name,
    async open(address, { workspace }) {
      const [wanted, selector] = splitSelector(address.slice(prefix.length));
      if (wanted === "") return madeText(prefix, selector, "directory", agentsOf(workspace).map(listLine).join(""));
      const agent = findAgent(wanted, workspace);
      return madeText(prefix + agent.id, selector, "text", textOf(agent), stateNotes(agent));
    },
  };
}

export const AGENT_SCHEMES: Scheme[] = [
  schemeShowing("agent", (agent) => agent.answer),
  schemeShowing("history", (agent) => agent.transcript),
];
