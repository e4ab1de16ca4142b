// `filewright doctor`: says whether filewright works here, what it can promise, and what is wrong with its set-up.
import { isTerminal, writeOutput } from "../platform/stdio.ts";
import { type Colour, coloured } from "../text/colours.ts";
import { forTerminal } from "../text/styles.ts";
import { counted } from "../text/wording.ts";
import { VERSION } from "../version.ts";
import type { DoctorCheck } from "./doctor/check.ts";
import { checkHosts } from "./doctor/hosts.ts";
import { checkLanguageServers } from "./doctor/language-servers.ts";
import { checkSystem } from "./doctor/system.ts";
import { optionArity, parseCommandLine } from "./options.ts";
import { projectAround } from "./project.ts";
import { openWorkspace, settingsFrom } from "./startup.ts";

const COLOURS: Record<DoctorCheck["status"], Colour> = { ok: "green", off: "dim", warning: "yellow", failed: "red" };

function present(root: string, checks: DoctorCheck[]): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const lines = checks.map(({ name, status, message }) => {
    const mark = coloured(status.padEnd("warning".length), isTerminal(1) ? COLOURS[status] : undefined);
    return `${mark}  ${name.padEnd(width)}  ${forTerminal(message.replace(/\s*\n\s*/g, " "))}`;
  });
  const count = (wanted: DoctorCheck["status"]): number => checks.filter(({ status }) => status === wanted).length;
  const summary = `${counted(count("failed"), "failure")}, ${counted(count("warning"), "warning")}.`;
  return [forTerminal(`filewright ${VERSION} in ${root}`), ...lines, summary].join("\n");
}

export async function doctorCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parseCommandLine(args, (flag) => (flag === "json" ? "switch" : optionArity(flag)));
  const hasRoots = line.positionals.length > 0 || line.flags.has("root");
  const folders = hasRoots ? line.positionals : [projectAround(line, workingDirectory)];
  const own = { singleCall: true, index: false, approve: false, logFile: undefined, diff: false };
  await using workspace = openWorkspace({ ...settingsFrom(line, folders, workingDirectory), ...own });
  const checks = [
    ...(await checkSystem(workspace)),
    ...(await checkHosts(workspace.settings)),
    ...(await checkLanguageServers(workspace)),
  ];
  const ok = checks.every(({ status }) => status !== "failed");
  const root = workspace.roots.first;
  writeOutput(
    `${line.flags.has("json") ? JSON.stringify({ ok, version: VERSION, root, checks }) : present(root, checks)}\n`,
  );
  return ok ? 0 : 1;
}
