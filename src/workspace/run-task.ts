import { ChildPool, type TaskOptions } from "../platform/child-pool.ts";
import type { TaskInput, TaskName, TaskOutput } from "../tasks.ts";
import type { Call } from "./call.ts";
import { perWorkspace } from "./workspace.ts";

const poolOf = perWorkspace(() => new ChildPool());

/** Runs a task in one of the workspace's child processes. It stops if the call is cancelled, or at its own `signal`. */
export function runTask<Name extends TaskName>(
  { workspace, signal }: Pick<Call, "workspace" | "signal">,
  task: Name,
  input: TaskInput<Name>,
  options: Omit<TaskOptions, "signal"> & { signal?: AbortSignal },
): Promise<TaskOutput<Name>> {
  return poolOf(workspace).run(task, input, { ...options, signal: options.signal ?? signal });
}
