import { UsageError } from "../errors.ts";
import { schemeOf } from "../files/paths.ts";
import type { Scheme } from "../read/schemes.ts";
import { artifactScheme } from "../shell/artifacts.ts";
import { agentSchemes } from "../workflow/agents.ts";
import { mountScheme } from "../workflow/mount.ts";
import { skillScheme } from "../workflow/skills.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Group } from "./core/tool.ts";
import { jobs } from "./shell.ts";
import { agentTool } from "./workflow/agent.ts";
import { askUserQuestion } from "./workflow/ask-user-question.ts";
import { inspectImageTool, visionEndpointFrom } from "./workflow/inspect-image.ts";
import { skillTool } from "./workflow/skill.ts";
import { todoWrite } from "./workflow/todo-write.ts";

/** These are reserved even while their group is off, so that turning a group on never breaks a mount. */
const RESERVED_SCHEMES = [
  "file",
  "filewright",
  "artifact",
  "http",
  "https",
  "issue",
  "pr",
  "skill",
  "agent",
  "history",
];

const mcpScheme: Scheme = {
  name: "mcp",
  remote: true,
  open: async (address, call) => (await import("../workflow/mcp-resources.ts")).openMcpAddress(address, call),
};

function checkMountName(name: string): void {
  if (!RESERVED_SCHEMES.includes(name) && schemeOf(`${name}://`)) return;
  throw new UsageError(`--mount cannot serve ${name}://, which is built in or reads as a drive. Choose another name.`);
}

export function group(workspace: Workspace) {
  const { mounts, skills, agents, mcpServers } = workspace.settings;
  const schemes: Group["schemes"] = [];
  const tools = [];
  tools.push(todoWrite, askUserQuestion);
  for (const [name, folder] of mounts) {
    checkMountName(name);
    schemes.push(mountScheme(name, folder, workspace));
  }
  if (mcpServers.size > 0) {
    if (mounts.has("mcp")) throw new UsageError("--mcp serves mcp://, so --mount cannot. Give the mount another name.");
    schemes.push(mcpScheme);
  }
  const vision = visionEndpointFrom(workspace.settings);
  if (vision) tools.push(inspectImageTool(vision));
  if (skills.length > 0) {
    tools.push(skillTool(workspace));
    schemes.push(skillScheme);
  }
  if (agents.size > 0) {
    // `jobs` is offered without the shell group too, so that a background agent can still be stopped.
    tools.push(agentTool([...agents.keys()]), jobs);
    schemes.push(...agentSchemes, artifactScheme);
  }
  return { tools, schemes } satisfies Group;
}
