import { artifactScheme } from "../../shell/artifacts.ts";
import { JobTable } from "../../shell/job.ts";
import { Shell } from "../../shell/shell.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Group } from "../core/tool.ts";
import { bashTool } from "./bash.ts";
import { jobsTool } from "./jobs.ts";

export function group({ roots }: Workspace) {
  const jobs = new JobTable();
  return {
    tools: [bashTool(new Shell(roots.first, jobs)), jobsTool(jobs)],
    schemes: [artifactScheme],
    jobs,
  } satisfies Group;
}
