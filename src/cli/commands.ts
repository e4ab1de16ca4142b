// Chooses the command that the arguments name, runs it, and exits with its status.
import { toToolError, UsageError } from "../errors.ts";
import { exit, exitOnSignals } from "../platform/exit.ts";
import { flushBothOutputs, writeErrorOutput, writeOutput } from "../platform/stdio.ts";
import { serve } from "../rpc/server.ts";
import { forTerminal } from "../text/styles.ts";
import { quoted } from "../text/wording.ts";
import { Toolbox } from "../tools/toolbox.ts";
import { VERSION } from "../version.ts";
import { helpText, parseCommandLine } from "./options.ts";
import { openWorkspace, settingsFrom, warnOfInterruptedChanges } from "./startup.ts";

/** Returns the exit status. */
type Subcommand = (args: string[], workingDirectory: string) => Promise<number>;

async function serveCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parseCommandLine(args);
  await using workspace = openWorkspace(settingsFrom(line, line.positionals, workingDirectory));
  const notes = warnOfInterruptedChanges(workspace);
  await serve(workspace, await Toolbox.open(workspace), notes);
  // The other commands wait for their stderr to be read, which a host may never do.
  return await exit(0);
}

const printHelp: Subcommand = async () => {
  writeOutput(helpText());
  return 0;
};

const printVersion: Subcommand = async () => {
  writeOutput(`filewright ${VERSION}\n`);
  return 0;
};

const COMMANDS = new Map<string, Subcommand>([
  ["serve", serveCommand],
  ["call", async (...given) => (await import("./call-command.ts")).callCommand(...given)],
  ["tools", async (...given) => (await import("./tools-command.ts")).toolsCommand(...given)],
  ["config", async (...given) => (await import("./config-command.ts")).configCommand(...given)],
  ["doctor", async (...given) => (await import("./doctor-command.ts")).doctorCommand(...given)],
  ["run", async (...given) => (await import("./run-command.ts")).runAndRecord(...given)],
  ["hook", async (...given) => (await import("./hook-command.ts")).hookCommand(...given)],
  ...(["log", "diff", "undo", "checkpoint", "forget"] as const).map((name): [string, Subcommand] => [
    name,
    async (...given) => (await import("./history-commands.ts"))[`${name}Command`](...given),
  ]),
  ["recover", async (...given) => (await import("./recover-command.ts")).recoverCommand(...given)],
  ["help", printHelp],
  ["--help", printHelp],
  ["-h", printHelp],
  ["--version", printVersion],
  ["-V", printVersion],
]);

function dispatch(args: string[], workingDirectory: string): Promise<number> {
  const [first = "", ...rest] = args;
  if (args.length === 2 && rest[0] === "--help") return printHelp(rest, workingDirectory);
  const asksAboutTool = first === "call" && rest.length === 2 && rest[1] === "--help";
  if (asksAboutTool) return dispatch(["tools", ...rest.slice(0, 1)], workingDirectory);
  const command = COMMANDS.get(first);
  if (command) return command(rest, workingDirectory);
  // With no command, serve only if the first argument is absent, an option or clearly a path. Otherwise a mistyped
  // command would start a server that waits for input for ever.
  if (args.length === 0 || /^-|^\.\.?$|[/\\]/.test(first)) return serveCommand(args, workingDirectory);
  throw new UsageError(`There is no command ${quoted(first)}. To serve a folder of that name, write ./${first}.`);
}

export async function runCommand(args: string[], workingDirectory: string): Promise<never> {
  exitOnSignals();
  let status: number;
  try {
    status = await dispatch(args, workingDirectory);
  } catch (error) {
    const { message } = error instanceof UsageError ? error : toToolError(error);
    writeErrorOutput(forTerminal(`filewright: ${message}\nSee filewright --help.\n`));
    status = 2;
  }
  await flushBothOutputs();
  return exit(status);
}
