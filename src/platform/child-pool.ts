// Runs work that may take too long or use too much memory in child processes of this same binary. Worker threads would
// not do, because terminating a worker stops neither wasm nor SQLite.
import { type ChildProcess, spawn } from "node:child_process";
import { cancelled, ToolError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import type { TaskInput, TaskName, TaskOutput, TaskReply, TaskRequest } from "../tasks.ts";
import { limitedTo } from "../turns.ts";
import { residentBytes } from "./processes.ts";
import { selfCommand } from "./runtime.ts";

const MAX_CHILDREN = 4;
const IDLE_MS = 60_000;
/** A wasm heap never shrinks, so a child that has grown past this is stopped instead of reused. */
const MAX_REUSABLE_MEMORY = 512 * MIB;
/** The default for `maxMemory`. Decoding the largest allowed image needs less than this. */
const MAX_MEMORY = 2560 * MIB;
const MEMORY_CHECK_MS = 100;
/**
 * Bun reserves 1 GiB for compiled code, which counts against `ulimit -d`, and if that is refused it only interprets, at
 * a twentieth of the speed. filewright's code takes about 10 MB.
 */
const SMALL_JIT_RESERVATION = { BUN_JSC_jitMemoryReservationSize: `${128 * MIB}` };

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
  /** Resolves when the process has gone. */
  readonly ended: Promise<void>;
  readonly #process: ChildProcess;
  /** Gets each reply to the running task, or undefined when the process has died. */
  #listener: ((reply: TaskReply | undefined) => void) | undefined;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;
  /** The child's memory use, in bytes, after its last result. */
  #memory = 0;

  constructor() {
    const [command, ...args] = selfCommand("--child");
    this.#process = spawn(command, args, {
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      // Messages are structured clones, so binary data needs no base64.
      serialization: "advanced",
      windowsHide: true,
      env: { ...SMALL_JIT_RESERVATION, ...process.env },
    });
    this.#process.on("message", (reply: TaskReply) => this.#listener?.(reply));
    // Deno sends no "close" for a child that is killed before it has opened the channel.
    this.ended = new Promise((resolve) => this.#process.on("error", resolve).on("exit", resolve)).then(() => {
      clearTimeout(this.#idleTimer);
      this.#listener?.(undefined);
    });
  }

  get isIdle(): boolean {
    return !this.#listener && !this.#process.killed;
  }

  /** The process is killed on a timeout, a cancel, a crash or too much memory, and kept after a result or an ordinary error. */
  async run(request: TaskRequest, options: TaskOptions): Promise<unknown> {
    const { signal, doing, progress, timeoutMs = LIMITS.work_ms, maxMemory = MAX_MEMORY } = options;
    const { promise: finalReply, resolve, reject } = Promise.withResolvers<Exclude<TaskReply, { progress: unknown }>>();
    const overLimit = (code: "timeout" | "too_large", amount: string): void =>
      reject(new ToolError(code, `${doing} took ${amount} and was stopped. Ask for less at once.`));
    const outOfMemory = (): void => overLimit("too_large", "too much memory");
    const abort = (): void => reject(cancelled());
    this.#listener = (reply) => {
      if (reply) return "progress" in reply ? progress?.(...reply.progress) : resolve(reply);
      if (this.#process.killed) abort();
      // SIGKILL is how the system ends a process when memory runs out.
      else if (this.#process.signalCode === "SIGKILL") outOfMemory();
      else reject(new ToolError("unreadable", `${doing} crashed: the input is damaged, or memory ran out.`));
    };
    clearTimeout(this.#idleTimer);
    const timer = setTimeout(() => overLimit("timeout", `over ${timeoutMs / 1000} s`), timeoutMs);
    const memoryCheck = setInterval(() => {
      if (residentBytes(this.#process.pid) - this.#memory > maxMemory) outOfMemory();
    }, MEMORY_CHECK_MS);
    signal.addEventListener("abort", abort);
    let isReusable = false;
    try {
      // A send fails only if the process has died, which its end reports.
      this.#process.send(request, () => {});
      const reply = await finalReply;
      if ("error" in reply) {
        isReusable = !reply.crashed;
        throw new ToolError(reply.error.code, reply.error.message, reply.error.details);
      }
      this.#memory = reply.memory;
      isReusable = reply.memory < MAX_REUSABLE_MEMORY;
      return reply.output;
    } finally {
      this.#listener = undefined;
      clearTimeout(timer);
      clearInterval(memoryCheck);
      signal.removeEventListener("abort", abort);
      if (isReusable) this.#idleTimer = setTimeout(() => this.stop(), IDLE_MS);
      else this.stop();
    }
  }

  stop(): void {
    this.#process.kill("SIGKILL");
  }
}

export class ChildPool {
  readonly #children = new Set<Child>();
  readonly #whenFree = limitedTo(MAX_CHILDREN);
  #isClosed = false;

  /** Runs a task in a child process, which a timeout or a cancel kills. */
  run<Name extends TaskName>(task: Name, input: TaskInput<Name>, options: TaskOptions): Promise<TaskOutput<Name>> {
    return this.#whenFree(options.signal, () => {
      if (this.#isClosed) throw cancelled();
      const child = this.#children.values().find(({ isIdle }) => isIdle) ?? this.#start();
      return child.run({ task, input }, options) as Promise<TaskOutput<Name>>;
    });
  }

  /** Cancels every task, and resolves when the processes have gone. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const child of this.#children) child.stop();
    await Promise.all([...this.#children].map(({ ended }) => ended));
  }

  #start(): Child {
    const child = new Child();
    this.#children.add(child);
    child.ended.then(() => this.#children.delete(child));
    return child;
  }
}
