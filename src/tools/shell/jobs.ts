import * as v from "valibot";
import { ToolError } from "../../errors.ts";
import { type JobState, jobsOf, type ListedJob, stateInWords } from "../../shell/jobs.ts";
import { counted } from "../../text/wording.ts";
import { oneOf, string } from "../schema.ts";
import { defineTool, type Tool } from "../tool.ts";
import { withWritten } from "./written.ts";

interface Summary extends JobState {
  job_id: string;
  description: string;
}

function summaryOf({ id, description, job }: ListedJob): Summary {
  return { job_id: id, description, ...job.state };
}

function inWords(summary: Summary): string {
  return `${summary.job_id} | ${stateInWords(summary)} | ${summary.description}`;
}

/** In the order that they started. Where the budget is short, running jobs come before finished, and new before old. */
function listWithin(all: Summary[], budget: number): { jobs: Summary[]; truncated?: true; notes: string[] } {
  const byInterest = all.toReversed().sort((a, b) => Number(b.status === "running") - Number(a.status === "running"));
  let room = budget;
  const kept = byInterest.filter((summary) => {
    room -= Buffer.byteLength(inWords(summary)) + 1;
    return room >= 0;
  });
  if (kept.length === all.length) return { jobs: all, notes: [] };
  const notes = [`The output budget left out ${counted(all.length - kept.length, "job")}.`];
  return { jobs: all.filter((summary) => kept.includes(summary)), truncated: true, notes };
}

export const jobs: Tool = defineTool({
  name: "jobs",
  description:
    "Manage work started with run_in_background: list the jobs, get one's status and output so far, or stop one with all its processes. Jobs end when this server does.",
  schema: v.strictObject({
    action: v.optional(oneOf(["list", "output", "stop"], "Default list, or output when job_id is given")),
    job_id: v.optional(string("For output and stop. An agent_id is one too")),
  }),
  readOnly: false,
  order: () => "apart",
  async run({ job_id, action = job_id ? "output" : "list" }, { workspace, budget }) {
    const table = jobsOf(workspace);
    if (action === "list") return listWithin(table.all.map(summaryOf), budget);
    if (!job_id) throw new ToolError("invalid_arguments", `${action} needs job_id. The action list shows the ids.`);
    const entry = table.get(job_id);
    if (action === "stop") await entry.job.stop();
    return { ...summaryOf(entry), ...entry.job.written(budget) };
  },
  present(result) {
    if ("jobs" in result) return [counted(result.jobs.length, "job"), ...result.jobs.map(inWords)].join("\n");
    return withWritten(inWords(result), result);
  },
});
