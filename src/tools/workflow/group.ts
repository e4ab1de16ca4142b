import type { Workspace } from "../../workspace/workspace.ts";
import type { Group } from "../tool.ts";

export function group(_workspace: Workspace): Group {
  return { tools: [], schemes: [] };
}
