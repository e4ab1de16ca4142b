import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { onExit } from "./exit.ts";
import { isLinux, isWindows } from "./runtime.ts";

/** Between SIGTERM and SIGKILL. Hosts wait about two seconds for a server to exit. */
const GRACE_SECONDS = 1;
const FIRST_PAUSE_MS = 10;
const CHECK_LINGERING_MS = 1000;

/** Is sent the list of groups whenever that changes. Its input ends when this process does, even by `kill -9`. */
const REAPER = `
while read -r line; do groups=$line; done
end() { for id in $groups; do kill -s $1 -- -$id; pkill -$1 -s $id; done; }
[ -z "$groups" ] || { end TERM; sleep ${GRACE_SECONDS}; end KILL; }`;

const live = new Set<number>();
let reaper: Writable | undefined;

function tellReaper(): void {
  if (isWindows) return;
  if (!reaper) {
    const child = spawn("/bin/sh", ["-c", REAPER], { stdio: ["pipe", "ignore", "ignore"], detached: true });
    const lost = (): void => {
      if (reaper === child.stdin) reaper = undefined;
    };
    reaper = child.on("error", lost).on("exit", lost).stdin.on("error", lost);
  }
  reaper.write(`${[...live].join(" ")}\n`);
}

/** Whether the group had a process to take the signal. */
function signalGroup(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-id, signal);
  } catch {
    return false;
  }
}

/** The fields of /proc/PID/stat that follow the program's name. */
function statusOf(pid: string): string[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  } catch {
    return [];
  }
}

/**
 * The groups that still run under a leader. Linux shows more than a signal can: the groups that `timeout` and `set -m`
 * make within the leader's session, and which processes are only zombies.
 */
function groupsUnder(leader: number): number[] {
  if (!isLinux) return signalGroup(leader, 0) ? [leader] : [];
  const groups = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(statusOf)
    .flatMap(([state, , group, session]) => (Number(session) === leader && state !== "Z" ? Number(group) : []));
  return [...new Set(groups)];
}

async function endGroups(leader: number): Promise<void> {
  if (isWindows) {
    return new Promise((resolve) => execFile("taskkill", ["/T", "/F", "/PID", String(leader)], () => resolve()));
  }
  let groups = groupsUnder(leader);
  for (const id of groups) signalGroup(id, "SIGTERM");
  const deadline = performance.now() + GRACE_SECONDS * 1000;
  for (let pause = FIRST_PAUSE_MS; groups.length > 0 && performance.now() < deadline; pause *= 2) {
    await sleep(Math.max(1, Math.min(pause, deadline - performance.now())));
    groups = groupsUnder(leader);
  }
  for (const id of new Set([leader, ...groups])) signalGroup(id, "SIGKILL");
}

/** A child with no terminal, and all that it starts. None of them outlives this process. */
export class ProcessGroup {
  readonly leader: ChildProcessWithoutNullStreams;
  #stopping: Promise<void> | undefined;

  constructor(program: string, args: string[], options: { cwd: string; env: NodeJS.ProcessEnv }) {
    this.leader = spawn(program, args, { ...options, detached: !isWindows, windowsHide: true });
    const id = this.leader.pid;
    if (id === undefined) return;
    live.add(id);
    tellReaper();
    const withdraw = onExit(() => this.stop());
    // An empty group's number may be given to a stranger, so it must be forgotten.
    const forgetOnceEmpty = (): void => {
      if (signalGroup(id, 0)) return void setTimeout(forgetOnceEmpty, CHECK_LINGERING_MS).unref();
      live.delete(id);
      tellReaper();
      Promise.resolve(this.#stopping).then(withdraw);
    };
    this.leader.on("exit", forgetOnceEmpty);
  }

  /** Asks every process to end, then kills those that have not. */
  async stop(): Promise<void> {
    const id = this.leader.pid;
    if (id !== undefined && live.has(id)) this.#stopping ??= endGroups(id);
    await this.#stopping;
  }
}
