import { UsageError } from "../../errors.ts";
import { artifactScheme } from "../../shell/artifacts.ts";
import { AGENT_SCHEMES } from "../../workflow/agents.ts";
import { mountScheme } from "../../workflow/mount.ts";
import { skillScheme } from "../../workflow/skills.ts";
import { schemeOf } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { jobs } from "../shell/jobs.ts";
import type { Group } from "../tool.ts";
import { agentTool } from "./agent.ts";
import { askUserQuestion } from "./ask-user-question.ts";
import { skillTool } from "./skill.ts";
import { todoWrite } from "./todo-write.ts";

/** Whether they are on or not, so that turning a group on never breaks a mount. */
const OWN_SCHEMES = ["file", "filewright", "artifact", "http", "https", "issue", "pr", "skill", "agent", "history"];

function checkMountName(name: string): void {
  if (!OWN_SCHEMES.includes(name) && schemeOf(`${name}://`)) return;
  throw new UsageError(`--mount cannot serve ${name}://, which is built in or reads as a drive. Choose another name.`);
}

export function group(workspace: Workspace): Group {
  const { mounts, skills, agents, groups } = workspace.settings;
  const { tools, schemes }: Group = { tools: [todoWrite, askUserQuestion], schemes: [] };
  for (const [name, folder] of mounts) {
    checkMountName(name);
    schemes.push(mountScheme(name, folder, workspace));
  }
  if (skills.length > 0) {
    tools.push(skillTool(workspace));
    schemes.push(skillScheme);
  }
  if (agents.size > 0) {
    tools.push(agentTool([...agents.keys()]));
    schemes.push(...AGENT_SCHEMES, artifactScheme);
    // An agent in the background must be stoppable without the shell too.
    if (!groups.includes("shell")) tools.push(jobs);
  }
  return { tools, schemes };
}
