import { leaveWorkingDirectory } from "./platform/runtime.ts";

const workingDirectory = leaveWorkingDirectory();
const args = process.argv.slice(2);

if (args[0] === "--child") (await import("./tasks.ts")).serveTasks();
else await (await import("./cli/commands.ts")).runCommand(args, workingDirectory);
