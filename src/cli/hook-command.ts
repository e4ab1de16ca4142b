// `filewright hook`: makes steps of a host's own commands and edits, and checkpoints of its prompts.
import { beginCommand, checkpoint, endCommand } from "../copy/commands.ts";
import { isTooWideForRoot, tryStat } from "../files/lookup.ts";
import { ancestors } from "../platform/processes.ts";
import { readInput } from "../platform/stdio.ts";
import { parseHookEvent } from "./hook-events.ts";
import { parseCommandLine } from "./options.ts";
import { COPYING, inProject, projectSettings } from "./project.ts";
import { tell } from "./terminal.ts";

/** What may stand between a host and its hook, and ends with the hook. */
const WRAPPER = /^-?((ba|da|z|k|fi|a)?sh|env|timeout|pwsh|powershell|cmd|filewright)(\.exe)?$/i;

async function handleEvent(args: string[], workingDirectory: string): Promise<void> {
  const chunks: Buffer[] = [];
  await readInput((chunk) => chunks.push(chunk));
  const line = parseCommandLine(args);
  const [host = ""] = line.positionals;
  const event = parseHookEvent(host, JSON.parse(Buffer.concat(chunks).toString()));
  if (!event) return;
  if (event.root && !line.flags.has("root")) line.flags.set("root", [event.root]);
  const settings = projectSettings(line, workingDirectory, event.cwd);
  const [root] = settings.roots;
  // Only the end of a command can find its project gone.
  if (!settings.keepsHistory || isTooWideForRoot(root) || (event.kind !== "after" && !tryStat(root))) return;
  await inProject(settings, { tool: "hook", session: event.session, doing: COPYING }, async (call) => {
    if (event.kind === "prompt") await checkpoint(call, event.label, host);
    else if (event.kind === "after") await endCommand(call, event.key);
    else {
      const owner = ancestors().find(({ name }) => !WRAPPER.test(name))?.pid ?? process.ppid;
      await beginCommand(call, { host, key: event.key, label: event.label, process: owner });
    }
  });
}

/** It never fails, and prints nothing on stdout: a host would refuse its tool's call, or show that text to its model. */
export async function hookCommand(args: string[], workingDirectory: string): Promise<number> {
  await handleEvent(args, workingDirectory).catch((error: Error) =>
    tell(`filewright: nothing was recorded. ${error.message}`),
  );
  return 0;
}
