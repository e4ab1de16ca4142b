import * as v from "valibot";
import { ToolError } from "../../errors.ts";
import { formatJobState, type JobOutput, type JobState, type JobTable, type ListedJob } from "../../shell/job.ts";
import { counted } from "../../text/wording.ts";
import { oneOf, string } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";

interface JobSummary extends JobState {
  job_id: string;
  description: string;
}

function summaryOf({ id, description, job }: ListedJob): JobSummary {
  return { job_id: id, description, ...job.state };
}

function formatJob(summary: JobSummary): string {
  return `${summary.job_id} | ${formatJobState(summary)} | ${summary.description}`;
}

/**
 * Lists jobs in the order they started. If they do not all fit the budget, the oldest finished jobs are left out first.
 */
function listWithin(all: JobSummary[], budget: number): { jobs: JobSummary[]; truncated?: true; notes: string[] } {
  const byPriority = all.toReversed().sort((a, b) => Number(b.status === "running") - Number(a.status === "running"));
  let room = budget;
  const kept = byPriority.filter((summary) => {
    room -= Buffer.byteLength(formatJob(summary)) + 1;
    return room >= 0;
  });
  if (kept.length === all.length) return { jobs: all, notes: [] };
  const notes = [`The output budget left out ${counted(all.length - kept.length, "job")}.`];
  return { jobs: all.filter((summary) => kept.includes(summary)), truncated: true, notes };
}

/** A summary line, then what the command wrote. */
export function withOutput(summary: string, { artifact, output, stderr }: JobOutput): string {
  const first = artifact ? `${summary} | all output at ${artifact}` : summary;
  return [first, output, stderr && `The end of stderr:\n${stderr}`].filter(Boolean).join("\n");
}

export const jobsTool = (table: JobTable) =>
  defineTool({
    name: "jobs",
    description:
      "Manage work started with run_in_background: list the jobs, get one's status and output so far, or stop one with all its processes. Jobs end when this server does.",
    schema: v.strictObject({
      action: v.optional(oneOf(["list", "output", "stop"], "Default list, or output when job_id is given")),
      job_id: v.optional(string("For output and stop. An agent_id is one too")),
    }),
    readOnly: false,
    order: () => "independent",
    async run({ job_id, action = job_id ? "output" : "list" }, { budget, ignore }) {
      if (action === "list") {
        ignore(["job_id"], "only for output and stop");
        return listWithin(table.all.map(summaryOf), budget);
      }
      if (!job_id) throw new ToolError("invalid_arguments", `${action} needs job_id. The action list shows the ids.`);
      const entry = table.get(job_id);
      if (action === "stop") await entry.job.stop();
      return { ...summaryOf(entry), ...entry.job.output(budget) };
    },
    present(result) {
      if ("jobs" in result) return [counted(result.jobs.length, "job"), ...result.jobs.map(formatJob)].join("\n");
      return withOutput(formatJob(result), result);
    },
  });
