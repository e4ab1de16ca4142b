// The tasks that can run in a child process, and that process's end of platform/child-pool.ts. Each layer exports its
// own from its `tasks.ts`, and the types here let the compiler check every task's name, input and result.
import { type ErrorCode, ToolError, toToolError } from "./errors.ts";
import { dieWithParent } from "./platform/processes.ts";

const TASK_MODULES = {
  code: () => import("./code/tasks.ts"),
  edit: () => import("./edit/tasks.ts"),
  formats: () => import("./formats/tasks.ts"),
  web: () => import("./web/tasks.ts"),
};

type Modules = { [Layer in keyof typeof TASK_MODULES]: Awaited<ReturnType<(typeof TASK_MODULES)[Layer]>> };

/** `layer/export`, such as `code/outline`. */
export type TaskName = { [Layer in keyof Modules]: `${Layer}/${keyof Modules[Layer] & string}` }[keyof Modules];

type Task<Name> = Name extends `${infer Layer extends keyof Modules}/${infer Export}`
  ? Modules[Layer][Export & keyof Modules[Layer]]
  : never;

export type TaskInput<Name> = Task<Name> extends (input: infer Input, ...rest: never) => unknown ? Input : never;
export type TaskOutput<Name> = Task<Name> extends (...args: never) => infer Output ? Awaited<Output> : never;

export interface TaskRequest {
  task: TaskName;
  input: unknown;
}

export type TaskReply =
  | { progress: [done: number, total: number] }
  | { output: unknown; memory: number }
  | { error: { code: ErrorCode; message: string; details: Record<string, unknown> }; crashed: boolean };

type AnyTask = (input: unknown, progress: (done: number, total: number) => void) => unknown;

function reply(message: TaskReply): void {
  process.send?.(message);
}

async function perform({ task, input }: TaskRequest): Promise<void> {
  try {
    // The compiler has checked the name and the input at the call of `runTask`.
    const [layer, name] = task.split("/") as [keyof typeof TASK_MODULES, string];
    const run: AnyTask = Reflect.get(await TASK_MODULES[layer](), name);
    const output = await run(input, (done, total) => reply({ progress: [done, total] }));
    reply({ output, memory: process.memoryUsage.rss() });
  } catch (thrown) {
    const { code, message, details } = toToolError(thrown);
    // A library that threw may have left its wasm heap in any state, so the pool replaces this child.
    const crashed = !(thrown instanceof ToolError) || code === "unreadable" || code === "too_large";
    reply({ error: { code, message, details }, crashed });
  }
}

/** `filewright --child`, which is sent one task at a time. */
export function serveTasks(): void {
  dieWithParent();
  process.on("message", perform).on("disconnect", () => process.exit(0));
}
