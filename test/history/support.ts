import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterTest } from "../support/cleanup.ts";
import { scratch, snapshot } from "../support/scratch.ts";
import { command, connect, run } from "../support/server.ts";

export const MIB = 1 << 20;

/** A project with a history of its own, and the ways in which a person, a server and a host's hooks use it. */
export function project(files = {}, env = {}) {
  const [folder, state] = [scratch(files), scratch()];
  const stateArgs = ["--state-dir", state.root];
  const filewright = (name, ...args) => run(folder, [...name.split(" "), ...stateArgs, ...args], { env });
  const hook = (hook_event_name, fields = {}) => {
    const input = JSON.stringify({
      hook_event_name,
      session_id: "host",
      tool_name: "Bash",
      tool_use_id: "1",
      ...fields,
    });
    return run(folder, ["hook", "claude-code", ...stateArgs], { input, env: { CLAUDE_PROJECT_DIR: "", ...env } });
  };
  const steps = (...args) => JSON.parse(filewright("log", "--json", ...args).stdout).steps;
  return {
    folder,
    state,
    database: state.path("history/history.db"),
    filewright,
    hook,
    steps,
    /** Each step as its tool and the names of its files. */
    summary: () =>
      steps().map(({ tool, files }) => [tool, ...files.map((path) => path.slice(folder.root.length + 1))].join(" ")),
    /** Runs a script under `filewright run`. In it, `fw` is filewright on the same history. */
    sh: (script, ...args) => {
      const self = `fw() { ${command.join(" ")} "$@" ${stateArgs.join(" ")}; }`;
      return filewright("run", ...args, "--", "sh", "-c", script.includes("fw ") ? `${self}; ${script}` : script);
    },
    start: (name, ...args) => {
      const started = Bun.spawn([...command, name, ...stateArgs, ...args], {
        cwd: folder.root,
        stdin: "pipe",
        stderr: "ignore",
      });
      afterTest(() => started.kill());
      return started;
    },
    serve: (...args) => connect(folder, [...stateArgs, "--allow-unread", ...args], { env }),
    snapshot: () => snapshot(folder.root),
    historyBytes: () =>
      Number.parseInt(execFileSync("du", ["-sb", join(state.root, "history")], { encoding: "utf8" }), 10),
  };
}

export function noise(size) {
  const bytes = Buffer.alloc(size);
  for (let at = 0; at < size; at += 65_536) crypto.getRandomValues(bytes.subarray(at, at + 65_536));
  return bytes;
}
