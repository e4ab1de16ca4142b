// The shell group: `bash`, `jobs`, and the scheme for the output that they save.
import * as v from "valibot";
import { ToolError } from "../errors.ts";
import { artifactScheme } from "../shell/artifacts.ts";
import { formatJobState, type JobOutput, type JobState, jobsOf, type ListedJob } from "../shell/job.ts";
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, shellOf } from "../shell/shell.ts";
import { lineCost, Page } from "../text/page.ts";
import { counted } from "../text/wording.ts";
import { boolean, hidden, integer, oneOf, string, token } from "./core/schema.ts";
import { defineTool, type Group } from "./core/tool.ts";

const bash = defineTool({
  name: "bash",
  description: `Run a bash command; stdout and stderr come back together. The working directory persists between calls; variables do not. Calls sent together run side by side, so join dependent steps with &&. There is no stdin, terminal or pager, so pass flags such as -y.
Long output keeps its head and tail; read the rest with read_file at the artifact:// address given. For servers and long work use run_in_background, then jobs.
To read, search or change files, prefer the file tools. Read a file again before editing it if a command changed it.`,
  schema: v.strictObject({
    command: string(),
    description: v.optional(string("A few words on what it does")),
    timeout: v.optional(
      integer(
        `In ms, at most ${MAX_TIMEOUT_MS}. Default ${DEFAULT_TIMEOUT_MS}; none in the background`,
        1,
        MAX_TIMEOUT_MS,
      ),
    ),
    run_in_background: v.optional(boolean("Return a job_id at once")),
    dangerouslyDisableSandbox: v.optional(hidden(boolean())),
  }),
  readOnly: false,
  openWorld: () => true,
  order: () => "independent",
  run(args, call) {
    call.ignore(["dangerouslyDisableSandbox"], "there is no sandbox");
    return shellOf(call.workspace).run(args, call);
  },
  present({ exit_code, timed_out, job_id, cwd, step, ...output }, { roots }) {
    const state = job_id ? `started ${job_id}; see it with jobs` : timed_out ? "timed out" : `exit ${exit_code}`;
    return withOutput(`${state} | cwd ${roots.show(cwd)}${step ? ` | step ${step}` : ""}`, output);
  },
});

interface JobSummary extends JobState {
  job_id: string;
  description: string;
}

function jobSummary({ id, description, job }: ListedJob): JobSummary {
  return { job_id: id, description, ...job.state };
}

function formatJob(summary: JobSummary): string {
  return `${summary.job_id} | ${formatJobState(summary)} | ${summary.description}`;
}

/** Lists jobs in the order they started. If they do not all fit, the oldest finished ones are left out first. */
function listJobs(all: JobSummary[], budget: number): { jobs: JobSummary[]; truncated?: true; notes: string[] } {
  const byPriority = all.toReversed().sort((a, b) => Number(b.status === "running") - Number(a.status === "running"));
  const { items, truncated } = new Page<JobSummary>({ budget, cost: (job) => lineCost(formatJob(job)) }).fill(
    byPriority,
  );
  if (!truncated) return { jobs: all, notes: [] };
  const notes = [`The output budget left out ${counted(all.length - items.length, "job")}.`];
  return { jobs: all.filter((job) => items.includes(job)), truncated, notes };
}

/** A summary line, then what the command wrote. */
export function withOutput(summary: string, { artifact, output, stderr }: JobOutput): string {
  const first = artifact ? `${summary} | all output at ${artifact}` : summary;
  return [first, output, stderr && `The end of stderr:\n${stderr}`].filter(Boolean).join("\n");
}

export const jobs = defineTool({
  name: "jobs",
  description:
    "Manage work started with run_in_background: list the jobs, get one's status and output so far, or stop one with all its processes. Jobs end when this server does.",
  schema: v.strictObject({
    action: v.optional(oneOf(["list", "output", "stop"], "Default list, or output when job_id is given")),
    job_id: v.optional(token("For output and stop. An agent_id is one too")),
  }),
  readOnly: false,
  order: () => "independent",
  async run({ job_id, action = job_id ? "output" : "list" }, { workspace, budget, ignore }) {
    const table = jobsOf(workspace);
    if (action === "list") {
      ignore(["job_id"], "only for output and stop");
      return listJobs(table.all.map(jobSummary), budget);
    }
    if (!job_id) throw new ToolError("invalid_arguments", `${action} needs job_id. The action list shows the ids.`);
    const entry = table.get(job_id);
    if (action === "stop") await entry.job.stop();
    return { ...jobSummary(entry), ...entry.job.output(budget) };
  },
  present(result) {
    if ("jobs" in result) return [counted(result.jobs.length, "job"), ...result.jobs.map(formatJob)].join("\n");
    return withOutput(formatJob(result), result);
  },
});

export function group() {
  return { tools: [bash, jobs], schemes: [artifactScheme] } satisfies Group;
}
