import { spawnSync } from "node:child_process";
import { afterTest } from "./cleanup.ts";
import { Client, commandFor } from "./client.ts";
import { scratch } from "./scratch.ts";

export const runtime = process.env.FILEWRIGHT_TEST_RUNTIME ?? "bun";
/** The command line that starts filewright on the runtime under test. */
export const command = commandFor(runtime);

/** Starts a server in `folder`, which is its root unless `args` name others. It is stopped when the test ends. */
export function connect(folder, args = [], { env = {}, start = command } = {}) {
  const state = args.includes("--state-dir") ? [] : ["--state-dir", scratch().root];
  const client = new Client([...start, ...args, ...state], { cwd: folder.root, env: { ...process.env, ...env } });
  afterTest(() => client.stop());
  return client;
}

/** A scratch folder holding `files`, and a server on it. */
export function serve(files = {}, args = [], options = {}) {
  const folder = scratch(files);
  return { folder, server: connect(folder, args, options) };
}

/** Runs one command line to its end. */
export function run(folder, args, { input = "", env = {} } = {}) {
  const { status, stdout, stderr } = spawnSync(command[0], [...command.slice(1), ...args], {
    cwd: folder.root,
    env: { ...process.env, XDG_CACHE_HOME: scratch().root, XDG_STATE_HOME: scratch().root, ...env },
    input,
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  return { status, stdout, stderr };
}
