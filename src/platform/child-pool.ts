// Runs work that may take too long or use too much memory in child processes of this same binary. Worker threads would
// not do, because terminating a worker stops neither wasm nor SQLite.
import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { cancelled, ToolError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import type { TaskInput, TaskName, TaskOutput } from "../tasks.ts";
import { onMessage, sendMessage, type TaskReply } from "./child-messages.ts";
import { onExit } from "./exit.ts";
import { residentBytes } from "./processes.ts";
import { SMALL_JIT_RESERVATION, selfCommand } from "./runtime.ts";
import { Semaphore } from "./semaphore.ts";

const MAX_CHILDREN = 4;
const IDLE_MS = 60_000;
/** A wasm heap never shrinks, so a child that has grown past this is stopped instead of reused. */
const MAX_REUSABLE_MEMORY = 512 * MIB;
/** The default for `maxMemory`. Decoding the largest allowed image needs less than this. */
const MAX_MEMORY = 2560 * MIB;
const MEMORY_CHECK_MS = 100;

export interface TaskOptions {
  signal: AbortSignal;
  /** What the task is doing, for its errors: "Converting a.pdf". */
  doing: string;
  progress?: (done: number, total: number) => void;
  timeoutMs?: number;
  /** How many bytes the task may add to the child's memory. */
  maxMemory?: number;
}

class Child {
  /** Gets each reply to the running task, or undefined when the process has died. */
  listener: ((reply: TaskReply | undefined) => void) | undefined;
  idleTimer: ReturnType<typeof setTimeout> | undefined;
  /** The child's memory use, in bytes, after its last result. */
  memory = 0;
  readonly process: ChildProcessByStdio<Writable, Readable, null>;

  constructor(private readonly pool: { all: Set<Child>; idle: Set<Child> }) {
    const [command, ...args] = selfCommand("--child");
    this.process = spawn(command, args, {
      stdio: ["pipe", "pipe", "ignore"],
      windowsHide: true,
      env: { ...SMALL_JIT_RESERVATION, ...process.env },
    });
    pool.all.add(this);
    const died = (): void => {
      pool.all.delete(this);
      pool.idle.delete(this);
      this.listener?.(undefined);
    };
    this.process.on("error", died).on("close", died);
    this.process.stdin.on("error", () => this.stop());
    onMessage<TaskReply>(this.process.stdout, (reply) => this.listener?.(reply));
  }

  returnToPool(): void {
    this.pool.idle.add(this);
    this.idleTimer = setTimeout(() => this.stop(), IDLE_MS);
  }

  stop(): void {
    this.pool.idle.delete(this);
    clearTimeout(this.idleTimer);
    this.process.kill("SIGKILL");
  }
}

/**
 * Waits for the running task's result. The child is killed on a timeout, a cancel, a crash or too much memory. After a
 * result or an ordinary error it returns to the pool.
 */
function supervise(
  child: Child,
  { signal, doing, progress, timeoutMs = LIMITS.work_ms, maxMemory = MAX_MEMORY }: TaskOptions,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const finish = (keep: boolean): void => {
      child.listener = undefined;
      clearTimeout(timer);
      clearInterval(memoryCheck);
      signal.removeEventListener("abort", abort);
      if (keep) child.returnToPool();
      else child.stop();
    };
    const fail = (error: ToolError, keep = false): void => {
      finish(keep);
      reject(error);
    };
    const abort = (): void => fail(cancelled());
    const timer = setTimeout(() => {
      fail(new ToolError("timeout", `${doing} took over ${timeoutMs / 1000} s and was stopped. Ask for less at once.`));
    }, timeoutMs);
    const outOfMemory = (): void =>
      fail(new ToolError("too_large", `${doing} took too much memory and was stopped. Ask for less at once.`));
    const memoryCheck = setInterval(() => {
      if (residentBytes(child.process.pid) - child.memory > maxMemory) outOfMemory();
    }, MEMORY_CHECK_MS);
    signal.addEventListener("abort", abort);
    child.listener = (reply) => {
      // SIGKILL is how the system ends a process when memory runs out.
      if (!reply && child.process.signalCode === "SIGKILL") outOfMemory();
      else if (!reply) fail(new ToolError("unreadable", `${doing} crashed: the input is damaged, or memory ran out.`));
      else if ("progress" in reply) progress?.(...reply.progress);
      else if ("error" in reply) {
        fail(new ToolError(reply.error.code, reply.error.message, reply.error.details), !reply.crashed);
      } else {
        child.memory = reply.memory;
        finish(reply.memory < MAX_REUSABLE_MEMORY);
        resolve(reply.output);
      }
    };
  });
}

export class ChildPool {
  readonly #children = { all: new Set<Child>(), idle: new Set<Child>() };
  readonly #semaphore = new Semaphore(MAX_CHILDREN);

  /** Runs a task in a child process, which a timeout or a cancel kills. */
  run<Name extends TaskName>(task: Name, input: TaskInput<Name>, options: TaskOptions): Promise<TaskOutput<Name>> {
    return this.#semaphore.run(options.signal, () => {
      const { idle } = this.#children;
      const child = [...idle].pop() ?? new Child(this.#children);
      idle.delete(child);
      clearTimeout(child.idleTimer);
      sendMessage(child.process.stdin, { task, input });
      return supervise(child, options) as Promise<TaskOutput<Name>>;
    });
  }

  close(): void {
    for (const child of this.#children.all) child.stop();
  }
}

const shared = new ChildPool();
onExit(() => shared.close());
export const runInChild: ChildPool["run"] = (task, input, options) => shared.run(task, input, options);
