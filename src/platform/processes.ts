// Watches other processes: whether one is running, how much memory it uses, and whether our parent has gone.

import { readdirSync, readFileSync } from "node:fs";
import { systemCode } from "../errors.ts";
import { bindLibc } from "./libc.ts";
import { system } from "./system.ts";

const CHECK_EVERY_MS = 1000;
const POLLERR = 0x8;
const POLLHUP = 0x10;
const PR_SET_PDEATHSIG = 1;
const SIGKILL = 9n;

const poll = bindLibc({ poll: [["buffer", "i64", "i32"], "i32"] });
const prctl = bindLibc({ prctl: [["i32", "i64"], "i32"] }, system.hasParentDeathSignal);

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

/** For a failure that is expected, as when a process ends while /proc is read. */
export function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

/** The ids of the processes that /proc shows. */
export function processIds(): string[] {
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name));
}

/** Linux gives /proc's times in hundredths of a second, on every machine. */
const MS_PER_TICK = 10;
/** Allows for a clock that has been set since. */
const CLOCK_SLACK_MS = 5000;

export interface ProcessInfo {
  pid: number;
  parent: number;
  name: string;
  /** When it started, in ticks since the boot. Only /proc tells. */
  started?: number;
  hasEnded?: boolean;
}

function infoFromProc(pid: number): ProcessInfo {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const [state, parent, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const name = stat.slice(stat.indexOf("(") + 1, stat.lastIndexOf(")"));
  return { pid, parent: Number(parent), name, started: Number(fields[17]), hasEnded: state === "Z" };
}

function infoFromPs(pid: number): ProcessInfo | undefined {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const { stdout } = spawnSync("/bin/ps", ["-o", "ppid=,comm=", "-p", `${pid}`], { encoding: "utf8" });
  const [, parent, name] = /(\d+) +(?:.*\/)?(.+)/.exec(stdout ?? "") ?? [];
  return name ? { pid, parent: Number(parent), name } : undefined;
}

/** This process's parent, that one's parent, and so on, as far as the system tells. */
export function* ancestors(): Generator<ProcessInfo> {
  for (let pid = process.ppid; pid > 0; ) {
    const info = orElse(() => (system.processInfo === "procfs" ? infoFromProc : infoFromPs)(pid), undefined);
    yield info ?? { pid, parent: 0, name: "" };
    pid = info?.parent ?? 0;
  }
}

/** Names a running process whatever the clock says. With /proc, a later one that gets its id has another name. */
export function processIdentity(pid: number): string | undefined {
  const info = orElse(() => infoFromProc(pid), undefined);
  if (info) return info.hasEnded ? undefined : `${pid} ${info.started}`;
  return isRunning(pid) ? `${pid}` : undefined;
}

/** Whether the process that had this id at `time` still runs. Without /proc, any process with the id counts. */
export function isRunningSince(pid: number, time: number): boolean {
  try {
    const { started = 0, hasEnded } = infoFromProc(pid);
    const bootTime = Date.now() - 1000 * Number.parseFloat(readFileSync("/proc/uptime", "utf8"));
    return !hasEnded && bootTime + MS_PER_TICK * started < time + CLOCK_SLACK_MS;
  } catch {
    return isRunning(pid);
  }
}

/** Polls stdout for a closed reader. A failed write would show that too, but an idle server writes nothing. */
function stdoutHasNoReader(): boolean {
  const pollfd = new Int32Array([1, 0]);
  poll()?.poll(new Uint8Array(pollfd.buffer), 1n, 0);
  const revents = new Int16Array(pollfd.buffer)[3] ?? 0;
  return (revents & (POLLERR | POLLHUP)) !== 0;
}

/** Calls back once the process that started this one has died, or has stopped reading its output. */
export function onHostGone(callback: () => void): void {
  const parent = process.ppid;
  // `docker exec` starts a process with no parent in its namespace.
  const parentDied = (): boolean => parent > 0 && (process.ppid !== parent || !isRunning(parent));
  setInterval(() => {
    if (parentDied() || stdoutHasNoReader()) callback();
  }, CHECK_EVERY_MS).unref();
}

/** Asks the kernel, where it can, to kill this process when its parent dies. That works even during an endless loop. */
export function dieWithParent(): void {
  prctl()?.prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/** The memory that another process holds, or 0 where there is no `/proc` to tell. */
export function residentBytes(pid: number | undefined): number {
  try {
    return 1024 * Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);
  } catch {
    return 0;
  }
}
