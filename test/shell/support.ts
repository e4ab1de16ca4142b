import { existsSync } from "node:fs";
import { until } from "../support/scratch.ts";

/** The process id that a command writes to `name`, once it has. */
export async function pidIn(folder, name = "pid") {
  await until(() => existsSync(folder.path(name)) && folder.text(name).endsWith("\n"));
  return Number(folder.text(name));
}

/** A command that waits until the test makes the file `name`. */
export const waitFor = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;

/** Starts a child that ignores SIGTERM and writes its id to `pid`, and waits for it. */
export const STUBBORN = `bash -c 'trap "" TERM; echo $$ > pid; while :; do sleep 1; done' & wait`;

export async function finished(server, job_id) {
  await until(async () => (await server.call("jobs", { action: "output", job_id })).status !== "running");
  return server.call("jobs", { action: "output", job_id });
}
