import { toToolError, UsageError } from "../errors.ts";
import { exit, exitOnSignals } from "../platform/exit.ts";
import { flushBothOutputs, writeErrorOutput, writeOutput } from "../platform/stdio.ts";
import { forTerminal } from "../text/styles.ts";
import { quoted } from "../text/wording.ts";
import { VERSION } from "../version.ts";
import { serveCommand } from "./serve.ts";

/** Returns the exit status. */
type Command = (args: string[], workingDirectory: string) => Promise<number>;

const printHelp: Command = async () => {
  writeOutput((await import("./help.ts")).help());
  return 0;
};

const printVersion: Command = async () => {
  writeOutput(`filewright ${VERSION}\n`);
  return 0;
};

const COMMANDS = new Map<string, Command>([
  ["serve", serveCommand],
  ["call", async (...given) => (await import("./call.ts")).callCommand(...given)],
  ["tools", async (...given) => (await import("./reference.ts")).toolsCommand(...given)],
  ["config", async (...given) => (await import("./config.ts")).configCommand(...given)],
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
  // A mistyped command must not start a server that waits for ever.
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
