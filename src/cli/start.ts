import { writeErrorOutput } from "../platform/stdio.ts";
import { forTerminal } from "../text/styles.ts";
import { Toolbox } from "../tools/toolbox.ts";
import { leftoverCopies } from "../workspace/recovery.ts";
import type { Settings } from "../workspace/settings.ts";
import { Workspace } from "../workspace/workspace.ts";

export async function start(settings: Settings): Promise<{ workspace: Workspace; toolbox: Toolbox; notes: string[] }> {
  const workspace = new Workspace(settings);
  const notes = leftoverCopies(workspace);
  for (const note of notes) writeErrorOutput(forTerminal(`filewright: ${note}\n`));
  return { workspace, toolbox: await Toolbox.open(workspace), notes };
}
