import * as v from "valibot";
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, type Shell } from "../../shell/shell.ts";
import { boolean, hidden, integer, string } from "../core/schema.ts";
import { defineTool } from "../core/tool.ts";
import { withOutput } from "./jobs.ts";

export const bashTool = (shell: Shell) =>
  defineTool({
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
      return shell.run(args, call);
    },
    present({ exit_code, timed_out, job_id, cwd, ...output }, { roots }) {
      const state = job_id ? `started ${job_id}; see it with jobs` : timed_out ? "timed out" : `exit ${exit_code}`;
      return withOutput(`${state} | cwd ${roots.show(cwd)}`, output);
    },
  });
