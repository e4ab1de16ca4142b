import * as v from "valibot";
import { DEFAULT_TIMEOUT_MS, LONGEST_TIMEOUT_MS, runBash } from "../../shell/bash.ts";
import { boolean, hidden, integer, string } from "../schema.ts";
import { defineTool, type Tool } from "../tool.ts";
import { withWritten } from "./written.ts";

export const bash: Tool = defineTool({
  name: "bash",
  description: `Run a bash command; stdout and stderr come back together. The working directory persists between calls; variables do not. Calls sent together run side by side, so join dependent steps with &&. There is no stdin, terminal or pager, so pass flags such as -y.
Long output keeps its head and tail; read the rest with read_file at the artifact:// address given. For servers and long work use run_in_background, then jobs.
To read, search or change files, prefer the file tools. Read a file again before editing it if a command changed it.`,
  schema: v.strictObject({
    command: string(),
    description: v.optional(string("A few words on what it does")),
    timeout: v.optional(
      integer(
        `In ms, at most ${LONGEST_TIMEOUT_MS}. Default ${DEFAULT_TIMEOUT_MS}; none in the background`,
        1,
        LONGEST_TIMEOUT_MS,
      ),
    ),
    run_in_background: v.optional(boolean("Return a job_id at once")),
    dangerouslyDisableSandbox: v.optional(hidden(boolean())),
  }),
  readOnly: false,
  order: () => "apart",
  run: runBash,
  present({ exit_code, timed_out, job_id, cwd, ...written }, { roots }) {
    const state = job_id ? `started ${job_id}; see it with jobs` : timed_out ? "timed out" : `exit ${exit_code}`;
    return withWritten(`${state} | cwd ${roots.show(cwd)}`, written);
  },
});
