import { serve } from "../rpc/serve.ts";
import { parseCommandLine } from "./options.ts";
import { settingsFrom } from "./settings.ts";
import { start } from "./start.ts";

export async function serveCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parseCommandLine(args);
  const { workspace, toolbox, notes } = await start(settingsFrom(line, line.positionals, workingDirectory));
  return serve(workspace, toolbox, notes);
}
