import { systemCode } from "../errors.ts";
import { bindLibc } from "./libc.ts";
import { isLinux } from "./runtime.ts";

const CHECK_EVERY_MS = 1000;
const POLLERR = 0x8;
const POLLHUP = 0x10;
const PR_SET_PDEATHSIG = 1;
const SIGKILL = 9n;

const poll = bindLibc({ poll: [["buffer", "i64", "i32"], "i32"] });
const prctl = bindLibc({ prctl: [["i32", "i64"], "i32"] });

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

/** A write would tell, but an idle server makes none. */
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

/** On Linux, has the kernel end this process with its parent, even in the middle of a runaway loop. */
export function dieWithParent(): void {
  if (isLinux) prctl()?.prctl(PR_SET_PDEATHSIG, SIGKILL);
}
