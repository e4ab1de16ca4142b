import * as v from "valibot";
import { formatJobState } from "../../shell/job.ts";
import { runAgent } from "../../workflow/agents.ts";
import { boolean, string, unsetOrOneOf } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";
import { withOutput } from "../shell.ts";

/** The value for a model that must give one. No agent can have this name. */
const SAME_TYPE = "(default)";

export const agentTool = (types: string[]) =>
  defineTool({
    name: "agent",
    description: `Hand a task to a sub-agent and get its answer. It sees nothing of this conversation, so give it all that it needs in prompt. Calls sent together run side by side.
With read_file, agent://ID is its latest answer, history://ID its transcript, and history:// the list of agents. jobs shows or stops one that runs in the background.`,
    schema: v.strictObject({
      prompt: string("The whole task"),
      subagent_type: v.optional(
        unsetOrOneOf(SAME_TYPE, types, `By default ${types[0]}, or on resume the same as before`),
      ),
      description: v.optional(string("A few words on the task")),
      name: v.optional(string("Usable in place of its ID")),
      mode: v.optional(string("Passed to the agent's command, such as plan")),
      run_in_background: v.optional(boolean("Return its ID at once")),
      isolation: v.optional(
        unsetOrOneOf(
          "none",
          ["worktree"],
          "worktree: work in a new git worktree of HEAD, without uncommitted changes. It is kept if changed",
        ),
      ),
      resume: v.optional(string("The ID of a finished agent, to go on from its transcript")),
    }),
    readOnly: false,
    openWorld: () => true,
    order: () => "independent",
    run: runAgent,
    present(result) {
      const step = result.step ? ` | step ${result.step}` : "";
      const next = result.status === "running" ? `; its answer will be at agent://${result.agent_id}` : step;
      return withOutput(`${result.agent_id} | ${formatJobState(result)}${next}`, result);
    },
  });
