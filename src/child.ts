// The other end of platform/child-pool.ts: `filewright --child` runs one task at a time.
import { ToolError, toToolError } from "./errors.ts";
import { onMessage, sendMessage, type TaskReply, type TaskRequest } from "./platform/child-messages.ts";
import { dieWithParent } from "./platform/processes.ts";
import { TASK_MODULES } from "./tasks.ts";

type Task = (input: unknown, progress: (done: number, total: number) => void) => unknown;

async function runTask({ task, input }: TaskRequest): Promise<TaskReply> {
  try {
    // The compiler has checked the name and the input at the call of `runInChild`.
    const [layer, name] = task.split("/") as [keyof typeof TASK_MODULES, string];
    const run: Task = Reflect.get(await TASK_MODULES[layer](), name);
    const output = await run(input, (done, total) => sendMessage(process.stdout, { progress: [done, total] }));
    return { output, memory: process.memoryUsage.rss() };
  } catch (thrown) {
    const { code, message, details } = toToolError(thrown);
    // A library that threw may have left its wasm heap in any state, so the pool replaces this child.
    const crashed = !(thrown instanceof ToolError) || code === "unreadable" || code === "too_large";
    return { error: { code, message, details }, crashed };
  }
}

export function serveTasks(): void {
  dieWithParent();
  // Libraries print warnings, and stdout carries the replies.
  for (const method of ["log", "info", "debug"] as const) console[method] = console.error;
  onMessage<TaskRequest>(process.stdin, async (request) => sendMessage(process.stdout, await runTask(request)));
  process.stdin.on("end", () => process.exit(0));
}
