import { Toolbox } from "../tools/toolbox.ts";
import type { Settings } from "../workspace/settings.ts";
import { Workspace } from "../workspace/workspace.ts";

export async function start(settings: Settings): Promise<{ workspace: Workspace; toolbox: Toolbox; notes: string[] }> {
  const workspace = new Workspace(settings);
  return { workspace, toolbox: await Toolbox.open(workspace), notes: [] };
}
