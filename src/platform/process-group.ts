// Starts commands and servers in process groups, so that a command and everything it starts can be stopped.

import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Owner } from "./exit.ts";
import { orElse, processIds } from "./processes.ts";
import { bashProgram } from "./programs.ts";
import { isWindows } from "./runtime.ts";
import { system } from "./system.ts";

/** The time between SIGTERM and SIGKILL. Hosts wait about two seconds for a server to exit. */
const GRACE_SECONDS = 1;
const FIRST_PAUSE_MS = 10;
const CHECK_LINGERING_MS = 1000;
const STDERR_CHARACTERS = 500;
/** After a server exits, its last output is waited for this long, since a child of it may keep the pipes open. */
const LAST_OUTPUT_MS = 100;

/**
 * A shell script that kills our process groups if we die without doing so. We send it the list of groups whenever that
 * changes. Its input ends when this process ends, even by `kill -9`, and it then kills the groups last listed.
 */
const REAPER = `
while read -r line; do groups=$line; done
end() { for id in $groups; do kill -s $1 -- -$id; pkill -$1 -s $id; done; }
[ -z "$groups" ] || { end TERM; sleep ${GRACE_SECONDS}; end KILL; }`;

const liveGroups = new Set<number>();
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
  reaper.write(`${[...liveGroups].join(" ")}\n`);
}

/** Sends a signal to a process group. Returns false if no process received it. */
function signalGroup(id: number, signal: NodeJS.Signals | 0): boolean {
  return orElse(() => process.kill(-id, signal), false);
}

/** The fields of /proc/PID/stat that follow the program's name. */
function statFields(pid: string): string[] {
  const stat = orElse(() => readFileSync(`/proc/${pid}/stat`, "latin1"), "");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

/**
 * The process groups that are still running under a leader. On Linux, /proc also reveals the groups that `timeout` and
 * `set -m` create in the leader's session, and lets us skip zombies. Elsewhere only the leader's group is known.
 */
function groupsUnder(leader: number): number[] {
  if (system.processInfo !== "procfs") return signalGroup(leader, 0) ? [leader] : [];
  const groups = processIds()
    .map(statFields)
    .flatMap(([state, , group, session]) => (Number(session) === leader && state !== "Z" ? Number(group) : []));
  return [...new Set(groups)];
}

async function terminateGroups(leader: number): Promise<void> {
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

/** A child process with no terminal, together with every process that it starts. None of them outlives its owner. */
export class ProcessGroup {
  readonly leader: ChildProcessWithoutNullStreams;
  #stopping: Promise<void> | undefined;

  constructor(program: string, args: string[], options: { cwd: string; env: NodeJS.ProcessEnv }, owner: Owner) {
    this.leader = spawn(program, args, { ...options, detached: !isWindows, windowsHide: true });
    const id = this.leader.pid;
    if (id === undefined) return;
    liveGroups.add(id);
    tellReaper();
    const unregister = owner.onClose(() => this.stop());
    // The system may reuse an empty group's id for an unrelated process, so we must stop tracking it.
    const forgetOnceEmpty = (): void => {
      if (signalGroup(id, 0)) return void setTimeout(forgetOnceEmpty, CHECK_LINGERING_MS).unref();
      liveGroups.delete(id);
      tellReaper();
      Promise.resolve(this.#stopping).then(unregister);
    };
    this.leader.on("exit", forgetOnceEmpty);
  }

  /** Asks every process to end, then kills those that have not. */
  async stop(): Promise<void> {
    const id = this.leader.pid;
    if (id !== undefined && liveGroups.has(id)) this.#stopping ??= terminateGroups(id);
    await this.#stopping;
  }
}

/**
 * Starts a bash command that serves on stdio. `onEnd` gets how it ended, as in "exited with status 1", and the end of
 * its stderr. It may be called twice.
 */
export function startServer(
  command: string,
  options: { cwd: string; env: NodeJS.ProcessEnv },
  owner: Owner,
  onEnd: (how: string, stderr: string) => void,
): ProcessGroup {
  // Without --norc, bash takes a socket on stdin for a remote login and runs ~/.bashrc.
  const group = new ProcessGroup(bashProgram(), ["--norc", "-c", command], options, owner);
  const { leader } = group;
  leader.on("error", ({ message }) => onEnd(`could not be started: ${message}`, ""));
  if (leader.pid === undefined) return group;
  let stderr = "";
  const exited = (status: number | null, signal: string | null): void =>
    onEnd(`exited with ${signal ?? `status ${status}`}`, stderr.trim());
  leader.on("close", exited).on("exit", (status, signal) => setTimeout(exited, LAST_OUTPUT_MS, status, signal));
  leader.stdin.on("error", () => {});
  leader.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-STDERR_CHARACTERS);
  });
  return group;
}
