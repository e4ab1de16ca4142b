// Terminating a worker stops neither wasm nor SQLite, so work that can run away runs in children of this same binary.
import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { cancelled, ToolError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import { onMessage, sendMessage, type TaskReply } from "./child-messages.ts";
import { onExit } from "./exit.ts";
import { residentBytes } from "./memory.ts";
import { selfCommand } from "./runtime.ts";
import { Slots } from "./slots.ts";

const MOST_CHILDREN = 4;
const IDLE_MS = 60_000;
/** A wasm heap never shrinks, so a child that has grown past this is not kept. */
const MOST_KEPT_MEMORY = 512 * MIB;
/** The largest image that is allowed needs less than this. */
const MOST_MEMORY = 2560 * MIB;
const WATCH_MS = 100;

export interface TaskOptions {
  signal: AbortSignal;
  /** What the task is doing, for its errors: "Converting a.pdf". */
  doing: string;
  progress?: (done: number, total: number) => void;
  timeoutMs?: number;
  /** How many bytes the task may add to the child's memory. */
  mostMemory?: number;
}

class Child {
  /** Gets each reply to the running task, or undefined when the process has died. */
  listener: ((reply: TaskReply | undefined) => void) | undefined;
  idleTimer: ReturnType<typeof setTimeout> | undefined;
  /** What it held after its last result. */
  memory = 0;
  readonly process: ChildProcessByStdio<Writable, Readable, null>;

  constructor() {
    const [command, ...args] = selfCommand("--child");
    this.process = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    const forget = onExit(() => this.stop());
    const died = (): void => {
      forget();
      idle.delete(this);
      this.listener?.(undefined);
    };
    this.process.on("error", died).on("close", died);
    this.process.stdin.on("error", () => this.stop());
    onMessage<TaskReply>(this.process.stdout, (reply) => this.listener?.(reply));
  }

  rest(): void {
    idle.add(this);
    this.idleTimer = setTimeout(() => this.stop(), IDLE_MS);
  }

  stop(): void {
    idle.delete(this);
    this.process.kill("SIGKILL");
  }
}

const idle = new Set<Child>();
const slots = new Slots(MOST_CHILDREN);

function takeChild(): Child {
  const child = [...idle].pop() ?? new Child();
  idle.delete(child);
  clearTimeout(child.idleTimer);
  return child;
}

function supervise(
  child: Child,
  { signal, doing, progress, timeoutMs = LIMITS.work_ms, mostMemory = MOST_MEMORY }: TaskOptions,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const finish = (keep: boolean): void => {
      child.listener = undefined;
      clearTimeout(timer);
      clearInterval(watch);
      signal.removeEventListener("abort", abort);
      if (keep) child.rest();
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
    const watch = setInterval(() => {
      if (residentBytes(child.process.pid) - child.memory > mostMemory) outOfMemory();
    }, WATCH_MS);
    signal.addEventListener("abort", abort);
    child.listener = (reply) => {
      // That is how the system ends a process when memory runs out.
      if (!reply && child.process.signalCode === "SIGKILL") outOfMemory();
      else if (!reply) fail(new ToolError("unreadable", `${doing} crashed: the input is damaged, or memory ran out.`));
      else if ("progress" in reply) progress?.(...reply.progress);
      else if ("error" in reply) {
        fail(new ToolError(reply.error.code, reply.error.message, reply.error.details), !reply.crashed);
      } else {
        child.memory = reply.memory;
        finish(reply.memory < MOST_KEPT_MEMORY);
        resolve(reply.output);
      }
    };
  });
}

/** Runs `folder/name`, a function exported by that folder's `tasks.ts`, in a child that a timeout or cancel kills. */
export function runInChild<Output>(task: string, input: unknown, options: TaskOptions): Promise<Output> {
  return slots.run(options.signal, () => {
    const child = takeChild();
    sendMessage(child.process.stdin, { task, input });
    return supervise(child, options) as Promise<Output>;
  });
}
